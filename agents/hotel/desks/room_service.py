"""Food and drink brought to a room. knowledge/room_service shows guests the prices of data/dishes.json."""

import datetime as dt
from typing import Annotated, Any, Literal

from pydantic import Field

from chat_app import Context, tool
from desks.records import RoomNumber, add, record_of, require_future
from desks.wording import euros, long_date

Dish = Annotated[
    Literal[
        "Breakfast tray", "Omelette", "Club sandwich", "Burger", "Pizza", "Pasta", "Caesar salad", "Soup",
        "Fruit plate", "Chocolate cake", "Coffee", "Tea", "Orange juice", "Mineral water", "Beer",
        "House wine", "Champagne",
    ],
    Field(title="Dish or drink", description="The dish or drink"),
]  # fmt: skip
Quantity = Annotated[int, Field(ge=1, le=10, title="Quantity", description="The quantity")]
Day = Annotated[dt.date, Field(title="Day, if not today", description="The day")]
Time = Annotated[dt.time, Field(title="Time, if not now", description="The time")]

DISH_NAMES = {
    "dish": {
        "Breakfast tray": ["continental breakfast", "breakfast in bed"],
        "Omelette": ["omelet"],
        "Burger": ["hamburger"],
        "Caesar salad": ["salad"],
        "Fruit plate": ["fruit"],
        "Mineral water": ["water"],
        "House wine": ["wine"],
    }
}


def _order(
    ctx: Context, dish: str, room_number: int, quantity: int, day: dt.date | None, time: dt.time | None
) -> dict[str, Any]:
    day = day or ctx.now.date()
    require_future(ctx, day, time or dt.time.max)
    if time:
        when = f"on {long_date(day)} at {time:%H:%M}"
    else:
        when = (
            "within 30 minutes"
            if day == ctx.now.date()
            else f"on {long_date(day)}, at a time we will ring to agree"
        )
    return {
        "order": f"{dish} ({quantity}) to room {room_number} {when}",
        "total_cents": ctx.data["dishes"][dish] * quantity,
    }


def _order_card(
    ctx: Context,
    dish: str,
    room_number: int,
    quantity: int = 1,
    day: dt.date | None = None,
    time: dt.time | None = None,
) -> str:
    order = _order(ctx, dish, room_number, quantity, day, time)
    return f"Bring {order['order']}, at {euros(order['total_cents'])}."


@tool(
    title="Order room service",
    says="We will bring {order}, at €{total_cents:cents}. Your reference is {reference}.",
    aliases=DISH_NAMES,
    needs_approval=True,
    preview=_order_card,
    local=True,
    examples=[
        "I would like room service.",
        "Send a burger up to my room.",
        "We are hungry, so please deliver something to eat.",
        "Bring us two coffees.",
        "Could we have breakfast in bed?",
        "I'd like to place a food order.",
        "Have dinner brought to our room.",
        "A bottle of wine and some snacks, please.",
        "Can you bring up water, ice or a drink?",
        "Two beers and a pizza to room 210.",
        "I am starving, so can I order a sandwich?",
        "How can I get a meal delivered?",
        "Send up tea, milk and pastries.",
        "We want to eat in our room.",
    ],
)
def order_food(
    ctx: Context,
    dish: Dish,
    room_number: RoomNumber,
    quantity: Quantity = 1,
    day: Day | None = None,
    time: Time | None = None,
) -> dict[str, Any]:
    """Order food, a meal, a snack or a drink, and have it sent, brought or delivered up to the room."""
    order = _order(ctx, dish, room_number, quantity, day, time)
    record = record_of(dish=dish, quantity=quantity, room_number=room_number, day=day, time=time)
    return {"reference": add(ctx, "orders", "RS", 6001, record), **order}
