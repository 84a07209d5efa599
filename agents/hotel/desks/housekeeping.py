"""Jobs for housekeeping and maintenance, which share one list of requests."""

from typing import Annotated, Any

from pydantic import Field

from chat_app import Context, tool
from desks.records import RoomNumber, add

Items = Annotated[
    str, Field(min_length=1, max_length=500, title="What you need", description="What you need")
]
Problem = Annotated[
    str, Field(min_length=1, max_length=500, title="What is wrong", description="The problem")
]
LostItem = Annotated[
    str, Field(min_length=1, max_length=500, title="What you lost, and where", description="What you lost")
]


@tool(
    title="Ask for something for the room",
    says="Housekeeping will be at room {room_number} within {minutes} minutes. "
    "Your reference is {reference}.",
    needs_approval=True,
    preview=lambda items, room_number: f"Ask housekeeping, for room {room_number}: {items}",
    local=True,
    examples=[
        "We need more towels.",
        "Please bring another pillow and a duvet to my room.",
        "We have run out of toilet paper.",
        "The bathroom has no soap or shower gel.",
        "Could I borrow an iron, a hair dryer or an adapter?",
        "Send up some toothpaste and a razor.",
        "May we have fresh sheets and a spare blanket?",
        "The minibar needs refilling.",
        "Can I get a comb or a toothbrush?",
        "I need a phone charger or a plug adapter.",
        "We want an extra bathrobe, slippers and hangers.",
        "There is no hairdryer in our room.",
        "We are out of shampoo, conditioner and tissues.",
        "Could we have more tea bags, cups and glasses?",
        "Please put a cot or an extra bed in the room.",
    ],
)
def request_items(ctx: Context, items: Items, room_number: RoomNumber) -> dict[str, Any]:
    """Send or bring extra or missing supplies.

    Such as more towels, pillows, blankets, sheets, toilet paper, soap, shampoo, a toothbrush, toothpaste,
    a razor, a bathrobe, slippers, hangers, a hairdryer, an iron, an adapter, a charger or a cot.
    """
    return _request(ctx, kind="items", items=items, room_number=room_number) | {"minutes": 20}


@tool(
    title="Have the room cleaned",
    says="Housekeeping will clean room {room_number} within the hour. Your reference is {reference}.",
    needs_approval=True,
    preview=lambda room_number: f"Have room {room_number} cleaned within the hour.",
    local=True,
    examples=[
        "Please clean my room.",
        "Our room has not been made up today.",
        "The bathroom is dirty.",
        "Send housekeeping to tidy up.",
        "We spilled something on the carpet.",
        "Nobody came to empty the bins or make the bed.",
        "The room is a mess and smells bad.",
        "Can the maid change the bedsheets and linen?",
        "My room stinks and the floor is filthy.",
        "There are stains, dust and hair everywhere.",
        "We found a cockroach, ants or bugs in the room.",
        "Please take the rubbish or trash away and vacuum.",
    ],
)
def request_cleaning(ctx: Context, room_number: RoomNumber) -> dict[str, Any]:
    """Clean, tidy or make up a room that is dirty or was not cleaned, make the bed and empty the bins."""
    return _request(ctx, kind="cleaning", room_number=room_number)


@tool(
    title="Report lost property",
    says="We will search for it, and tell you within a day. Your reference is {reference}.",
    needs_approval=True,
    preview=lambda item: f"Report as lost: {item}",
    local=True,
    examples=[
        "I have lost my phone.",
        "I left my jacket behind.",
        "Has anybody found a wallet?",
        "We forgot a charger in the room when we checked out.",
        "My glasses have gone missing.",
        "I cannot find my ring anywhere.",
        "Were any keys or a bag handed in?",
        "I can't find my watch or my passport.",
        "I think that I left my laptop somewhere.",
        "My son has misplaced his toy.",
        "Did anyone hand in an earring or a purse?",
        "I dropped my camera by the pool.",
    ],
)
def report_lost_item(ctx: Context, item: LostItem) -> dict[str, Any]:
    """Report belongings that the guest lost, left behind, forgot, misplaced or cannot find."""
    return _request(ctx, kind="lost", item=item)


@tool(
    title="Report a fault",
    says="Sorry about that. A technician will be at room {room_number} within {minutes} minutes. "
    "Your reference is {reference}.",
    needs_approval=True,
    preview=lambda problem, room_number: f"Send a technician to room {room_number}: {problem}",
    local=True,
    examples=[
        "The air conditioning in my room is not working.",
        "We have no hot water in the shower.",
        "The TV won't turn on.",
        "Our toilet is blocked and the tap leaks.",
        "The room is freezing, as the heating doesn't work.",
        "The wifi keeps dropping and I can't connect.",
        "A lamp is broken.",
        "My key card does not open the door, and I am locked out.",
        "There is a problem with the fridge, so can you fix it?",
        "Something is wrong with the safe.",
        "The power is out.",
        "The light in the bathroom flickers.",
        "It is too hot or too cold in my room.",
        "The remote control is dead and needs batteries.",
        "The internet is down or very slow.",
        "The window is stuck and won't close.",
        "The hairdryer or kettle in our room is faulty.",
        "The sink is clogged and does not drain.",
        "The AC makes a loud noise.",
        "The heater and the phone are out of order.",
        "Move us to a different room, because the boiler has failed in this one.",
    ],
)
def report_fault(ctx: Context, problem: Problem, room_number: RoomNumber) -> dict[str, Any]:
    """Send a technician to fix or repair something broken, not working, dead, stuck, blocked or leaking.

    Such as the shower, hot water, toilet, heating, air conditioning, TV, lights, wifi, safe, door or key.
    """
    return _request(ctx, kind="fault", problem=problem, room_number=room_number) | {"minutes": 30}


def _request(ctx: Context, **details: Any) -> dict[str, Any]:
    return {"reference": add(ctx, "requests", "RQ", 5001, details)}
