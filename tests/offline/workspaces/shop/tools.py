from typing import Literal

from pydantic import BaseModel

from chat_app import Context, ToolError, tool

ORDERS = {"W1001": ("kettle", "shipped"), "W1002": ("desk lamp", "packing")}
STOCK = {"kettle": 4, "desk lamp": 0, "toaster": 9}


class Line(BaseModel):
    product: Literal["kettle", "toaster"]
    quantity: int


@tool(says="Order {order_id} is {state}.")
def find_order(order_id: str) -> dict:
    """Look an order up."""
    if order_id.lstrip("#") not in ORDERS:
        raise ToolError("No such order.", code="not_found")
    return {"state": ORDERS[order_id.lstrip("#")][1]}


@tool
def my_orders(ctx: Context) -> list:
    """List the customer's orders."""
    return [{"id": key, "item": item} for key, (item, _) in ORDERS.items()]


@tool(needs_approval=True, after="find_order", local=True)
def refund_order(order_id: str, reason: str) -> str:
    """Refund a whole order."""
    return f"Refunded order {order_id} in full."


@tool(writes=True, local=True, says="Order {order_id} now goes to {address}.")
def change_address(order_id: str, address: str) -> dict:
    """Change where an order is delivered."""
    return {}


@tool(needs_approval=True, local=True)
def place_order(lines: list[Line], email: str, gift_wrap: bool = False) -> dict:
    """Buy products."""
    return {"order_id": "W1003"}


@tool
def check_stock(product: str) -> dict:
    """How many of a product are in stock."""
    if product.lower().rstrip("s") not in STOCK:
        raise ToolError(f"We do not sell {product}.", code="not_found")
    return {"in_stock": STOCK[product.lower().rstrip("s")]}


@tool(says="{speed} shipping to {city} costs ${cost_cents:cents}.")
def shipping_cost(city: str, weight_kg: float, speed: Literal["standard", "express"] = "standard") -> dict:
    """Quote shipping for a parcel."""
    return {"cost_cents": round(weight_kg * 100 * len(city)) * (2 if speed == "express" else 1)}
