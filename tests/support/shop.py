"""A small shop's HTTP service on loopback, with the description that FastAPI writes for it.

with running_shop() as shop:
    folder = shop.workspace(tmp_path / "shop", tools=["shop.getOrder"])
"""

import socket
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated, Literal

import uvicorn
from fastapi import Depends, FastAPI, HTTPException, Path, Request
from fastapi.security import APIKeyHeader
from pydantic import BaseModel, Field

from tests.support.workspaces import write_workspace

KEY = "shop-4fK92mQz7TbX"
PEOPLE = {"noor": {"name": "Noor"}, "ivo": {"name": "Ivo"}, "olga": {"name": "Olga", "role": "operator"}}
OrderId = Annotated[str, Path(description="The order's number, such as A-1001.", pattern=r"^[A-Z]-\d+$")]


class Order(BaseModel):
    id: str
    customer: str
    item: str
    status: Literal["packed", "shipped", "cancelled"]
    total_cents: int


class Cancellation(BaseModel):
    reason: str = Field(description="Why it is no longer wanted.")


class Search(BaseModel):
    customer: str
    text: str


def _orders():
    rows = [
        ("A-1001", "noor", "Blue kettle", "packed", 3400),
        ("A-1002", "noor", "Linen apron", "shipped", 1850),
        ("B-2001", "ivo", "Copper pan", "packed", 8900),
    ]
    return {row[0]: Order(**dict(zip(Order.model_fields, row, strict=True))) for row in rows}


@dataclass
class Shop:
    url: str = ""
    orders: dict = field(default_factory=_orders)
    requests: list = field(default_factory=list)
    """Starlette's, in order."""

    @property
    def writes(self):
        return [request for request in self.requests if request.url.path.endswith("/cancel")]

    @property
    def description(self):
        return self.app().openapi()

    def workspace(self, folder, tools=("shop.getOrder", "shop.cancelOrder"), **api):
        """One agent, `support`, whose calls are bound to whoever is asking."""
        settings = {
            "spec": "shop.json",
            "base_url": "${SHOP_URL}",
            "headers": {"X-Key": "${SHOP_KEY}"},
            "bind": {"customer": "user.id"},
        }
        files = {"shop.json": self.description, ".env": f"SHOP_URL={self.url}\nSHOP_KEY={KEY}\n"}
        agents = {"support": {"tools": list(tools)}}
        return write_workspace(folder, agents, files=files, people=PEOPLE, apis={"shop": settings | api})

    def app(self):
        def admit(request: Request, key: Annotated[str, Depends(APIKeyHeader(name="X-Key"))]):
            self.requests.append(request)
            if key != KEY:
                raise HTTPException(401, f"{key} is not a key of ours.")

        app = FastAPI(
            title="Kitchen shop", description="Orders of kitchenware.", dependencies=[Depends(admit)]
        )

        @app.get("/orders", operation_id="listOrders", summary="List my orders")
        def list_orders(customer: str, status: Literal["packed", "shipped"] | None = None) -> list[Order]:
            return [o for o in self.orders.values() if o.customer == customer and status in (None, o.status)]

        @app.get("/orders/{order_id}", operation_id="getOrder", summary="Look up an order")
        def get_order(order_id: OrderId, customer: str) -> Order:
            """Where an order is, and what it cost."""
            if (order := self.orders.get(order_id)) is None or order.customer != customer:
                raise HTTPException(404, f"You have no order {order_id}.")
            return order

        @app.post("/orders/{order_id}/cancel", operation_id="cancelOrder", summary="Cancel an order")
        def cancel_order(order_id: OrderId, customer: str, body: Cancellation) -> Order:
            if (order := get_order(order_id, customer)).status != "packed":
                raise HTTPException(409, f"Order {order_id} is already {order.status}.")
            order.status = "cancelled"
            return order

        @app.post("/orders/search", operation_id="searchOrders", summary="Search my orders")
        def search_orders(body: Search) -> list[Order]:
            return [o for o in list_orders(body.customer) if body.text.lower() in o.item.lower()]

        return app


@contextmanager
def running_shop():
    """In a thread, so that it also serves a command run as a process."""
    shop = Shop()
    server = uvicorn.Server(uvicorn.Config(shop.app(), log_config=None, access_log=False, lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        shop.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        try:
            yield shop
        finally:
            server.should_exit = True
            thread.join()
