"""Room prices, availability and bookings."""

from datetime import date, timedelta
from typing import Annotated, Any, Literal

from pydantic import Field

from chat_app import Context, ToolError, tool
from desks.records import Diary, Record, record_of
from desks.wording import counted, euros, long_date

Room = Annotated[
    Literal["Courtyard", "Harbour View", "Lighthouse Suite"], Field(title="Room", description="The room")
]
Arrival = Annotated[date, Field(title="Arrival", description="The day you arrive")]
Nights = Annotated[int, Field(ge=1, le=21, title="Nights", description="The number of nights")]
Rooms = Annotated[int, Field(ge=1, le=5, title="Number of rooms", description="The number of rooms")]
Guests = Annotated[int, Field(ge=1, le=20, title="Guests", description="The number of people")]
Reference = Annotated[
    str,
    Field(
        pattern=r"^HB-\d{4}$",
        title="Booking reference",
        description="The booking reference",
        examples=["HB-2001"],
    ),
]

# A bare "suite" would also match "en suite", which every room is.
ROOM_NAMES = {
    "room": {
        "Courtyard": ["standard", "garden"],
        "Harbour View": ["harbor view", "sea view"],
        "Lighthouse Suite": ["the suite", "a suite", "your suite", "lighthouse"],
    }
}


def _rooms_of(stay: Record) -> str:
    number = stay.get("rooms", 1)
    return f"the {stay['room']}" if number == 1 else f"{number} {stay['room']} rooms"


def _describe(stay: Record) -> str:
    party = f", for {counted(stay['guests'], 'guest', 'guests')}" if "guests" in stay else ""
    day = long_date(date.fromisoformat(stay["arrival"]))
    return f"{_rooms_of(stay)} from {day} for {counted(stay['nights'], 'night', 'nights')}{party}"


BOOKINGS = Diary("bookings", "HB", 2001, "booking", _describe)


@tool(
    title="List the rooms",
    says="We have {rooms}. Breakfast is included.",
    examples=[
        "What kinds of room do you have?",
        "What are your nightly rates?",
        "How much is a night in the suite?",
        "Which is your cheapest room?",
        "How many guests can one room sleep?",
        "Do you have family rooms, doubles or singles?",
    ],
)
def list_rooms(ctx: Context) -> dict[str, Any]:
    """List the kinds of room, with how many people each sleeps at most and its price or rate per night."""
    rooms = [
        f"the {name} (sleeps {room['sleeps']}, {euros(room['night_cents'])} a night)"
        for name, room in ctx.data["rooms"].items()
    ]
    return {"rooms": f"{', '.join(rooms[:-1])} and {rooms[-1]}"}


@tool(
    title="Check a room",
    says="We can offer {stay}, at €{total_cents:cents} in all.",
    aliases=ROOM_NAMES,
    examples=[
        "Do you have anything free next weekend?",
        "Any vacancies in June?",
        "Is the suite available on Monday?",
        "What would four nights in the Courtyard cost?",
        "Compare the price of two rooms for my dates.",
    ],
)
def check_room(
    ctx: Context, room: Room, arrival: Arrival, nights: Nights, rooms: Rooms = 1, guests: Guests | None = None
) -> dict[str, Any]:
    """Check that a room is available or free for a stay, and give its price, to see or compare the cost."""
    return _offer(ctx, record_of(room=room, arrival=arrival, nights=nights, rooms=rooms, guests=guests))


def _booking_card(
    ctx: Context, room: str, arrival: date, nights: int, rooms: int = 1, guests: int | None = None
) -> str:
    offer = _offer(ctx, record_of(room=room, arrival=arrival, nights=nights, rooms=rooms, guests=guests))
    return f"Book {offer['stay']}, at {euros(offer['total_cents'])}."


@tool(
    title="Book a room",
    says="You are booked into {stay}, at €{total_cents:cents}. Your reference is {reference}.",
    aliases=ROOM_NAMES,
    after="check_room",
    needs_approval=True,
    preview=_booking_card,
    local=True,
    examples=[
        "I'd like to book a room.",
        "Reserve the Harbour View for us.",
        "We need somewhere to stay for three nights.",
        "Make a new reservation, please.",
        "I am looking for a double or a single for tonight.",
        "Accommodation for a couple with two children, please.",
        "We arrive on Monday and leave on Friday.",
        "Put us down for a week in August.",
        "Book the hotel for our family of three adults and two kids.",
    ],
)
def book_room(
    ctx: Context, room: Room, arrival: Arrival, nights: Nights, rooms: Rooms = 1, guests: Guests | None = None
) -> dict[str, Any]:
    """Book or reserve a room for the guest to stay in, as a new reservation."""
    stay = record_of(room=room, arrival=arrival, nights=nights, rooms=rooms, guests=guests)
    offer = _offer(ctx, stay)
    return {"reference": BOOKINGS.add(ctx, stay), **offer}


@tool(
    title="List your bookings",
    says="{summary}",
    examples=[
        "Show me my reservations.",
        "What have I booked?",
        "Is my stay confirmed?",
        "I already have a booking with you.",
        "What is my booking reference?",
    ],
)
def list_bookings(ctx: Context) -> dict[str, Any]:
    """Show or confirm the bookings and reservations that the guest already has."""
    return BOOKINGS.listing(ctx)


def _change_card(
    ctx: Context,
    reference: str,
    room: str | None = None,
    arrival: date | None = None,
    nights: int | None = None,
    rooms: int | None = None,
    guests: int | None = None,
) -> str:
    stay = BOOKINGS.changed(
        ctx, reference, room=room, arrival=arrival, nights=nights, rooms=rooms, guests=guests
    )
    total = euros(_offer(ctx, stay, replacing=reference)["total_cents"])
    return f"{BOOKINGS.change_card(ctx, reference, stay)} The new total is {total}."


@tool(
    title="Change a booking",
    says="Booking {reference} is now {stay}, at €{total_cents:cents}.",
    aliases=ROOM_NAMES,
    after="list_bookings",
    needs_approval=True,
    preview=_change_card,
    local=True,
    examples=[
        "I have to move my stay to other dates.",
        "Please change my booking.",
        "Can we extend by one more night?",
        "Amend my reservation, as another adult is coming.",
        "Modify the arrival date that I booked.",
        "Switch us to a bigger room.",
        "We must shorten our stay, or postpone it.",
        "Can I have an upgrade?",
        "Rebook us for the following week.",
        "The number of guests or nights has changed.",
    ],
)
def change_booking(
    ctx: Context,
    reference: Reference,
    room: Room | None = None,
    arrival: Arrival | None = None,
    nights: Nights | None = None,
    rooms: Rooms | None = None,
    guests: Guests | None = None,
) -> dict[str, Any]:
    """Change, amend, modify, move, extend, shorten or upgrade an existing booking. Give only what changes."""
    stay = BOOKINGS.changed(
        ctx, reference, room=room, arrival=arrival, nights=nights, rooms=rooms, guests=guests
    )
    offer = _offer(ctx, stay, replacing=reference)
    ctx.data["bookings"][reference] = stay
    return offer


@tool(
    title="Cancel a booking",
    says="Booking {reference} is cancelled.",
    after="list_bookings",
    needs_approval=True,
    preview=BOOKINGS.cancellation_card,
    local=True,
    examples=[
        "Please cancel my booking.",
        "We cannot come after all.",
        "Call off our stay.",
        "I no longer need the room that I reserved.",
        "I would like a cancellation of my reservation.",
    ],
)
def cancel_booking(ctx: Context, reference: Reference) -> dict[str, Any]:
    """Cancel or call off one of the guest's bookings or reservations."""
    return BOOKINGS.cancel(ctx, reference)


def _offer(ctx: Context, stay: Record, replacing: str | None = None) -> dict[str, Any]:
    """The price of a stay, or a ToolError that says why it cannot be had."""
    room, wanted, arrival = stay["room"], stay.get("rooms", 1), date.fromisoformat(stay["arrival"])
    # A guest who has already arrived may still extend their stay.
    kept = replacing is not None and BOOKINGS.find(ctx, replacing)["arrival"] == stay["arrival"]
    if arrival < ctx.now.date() and not kept:
        raise ToolError(
            f"{long_date(arrival)} has already passed. Which day do you arrive?", "invalid_arrival"
        )
    kind = ctx.data["rooms"][room]
    if stay.get("guests", 1) > kind["sleeps"] * wanted:
        problem = (
            f"The {room} sleeps {kind['sleeps']}, so {stay['guests']} guests need more rooms or a larger one."
        )
        raise ToolError(problem, code="too_many_guests")
    if wanted > kind["count"]:
        raise ToolError(f"The hotel has only {kind['count']} {room}.", code="sold_out")
    others = [other for other in BOOKINGS.confirmed(ctx, besides=replacing) if other["room"] == room]
    for night in _nights(stay):
        if sum(other.get("rooms", 1) for other in others if night in _nights(other)) + wanted > kind["count"]:
            raise ToolError(f"The {room} is taken on {long_date(night)}.", code="sold_out")
    return {
        "stay": _describe(stay),
        "night_cents": kind["night_cents"],
        "total_cents": kind["night_cents"] * stay["nights"] * wanted,
    }


def _nights(stay: Record) -> list[date]:
    return [date.fromisoformat(stay["arrival"]) + timedelta(days=night) for night in range(stay["nights"])]
