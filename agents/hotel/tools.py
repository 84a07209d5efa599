"""Harbour Hotel's tools. The hotel is invented: these read and write the files in data/."""

from datetime import date, timedelta
from typing import Annotated, Any, Literal

from pydantic import Field

from chat_app import Context, ToolError, tool

Room = Annotated[Literal["Courtyard", "Harbour View", "Lighthouse Suite"], Field(description="The room")]
Arrival = Annotated[date, Field(description="The day you arrive")]
Nights = Annotated[int, Field(ge=1, le=21, description="The number of nights")]
InvoiceNumber = Annotated[int, Field(description="The invoice number")]
Reference = Annotated[str, Field(pattern=r"^HB-\d{4}$", description="The booking reference")]

ROOM_NAMES = {
    "room": {
        "Courtyard": ["standard", "garden"],
        "Harbour View": ["harbor view", "sea view"],
        "Lighthouse Suite": ["suite", "lighthouse"],
    }
}


@tool(title="List the rooms", says="We have {rooms}. Breakfast is included.")
def list_rooms(ctx: Context) -> dict[str, Any]:
    """List the kinds of room, with how many people each sleeps and its nightly rate."""
    rooms = [
        f"the {name} (sleeps {room['sleeps']}, {_euros(room['night_cents'])} a night)"
        for name, room in ctx.data["rooms"].items()
    ]
    return {"rooms": f"{', '.join(rooms[:-1])} and {rooms[-1]}"}


@tool(
    title="Check a room",
    says="The {room} is available from {day} for {stay}, at €{total_cents:cents} in all.",
    aliases=ROOM_NAMES,
)
def check_room(ctx: Context, room: Room, arrival: Arrival, nights: Nights) -> dict[str, Any]:
    """Check that a room is available for a stay, and give its price."""
    return _offer(ctx, room, arrival, nights)


def _booking_card(ctx: Context, room: str, arrival: date, nights: int) -> str:
    offer = _offer(ctx, room, arrival, nights)
    return f"Book the {room} from {offer['day']} for {offer['stay']}, at {_euros(offer['total_cents'])}."


@tool(
    title="Book a room",
    says="You are booked into the {room} from {day} for {stay}, at €{total_cents:cents}. "
    "Your reference is {reference}.",
    aliases=ROOM_NAMES,
    after="check_room",
    needs_approval=True,
    preview=_booking_card,
    local=True,
)
def book_room(ctx: Context, room: Room, arrival: Arrival, nights: Nights) -> dict[str, Any]:
    """Book a room for the guest to stay in."""
    offer = _offer(ctx, room, arrival, nights)
    bookings = ctx.data["bookings"]
    reference = f"HB-{2001 + len(bookings)}"
    bookings[reference] = {
        "guest": ctx.user.id,
        "room": room,
        "arrival": arrival.isoformat(),
        "nights": nights,
        "state": "confirmed",
    }
    return {"reference": reference, **offer}


@tool(title="List your bookings", says="{summary}")
def list_bookings(ctx: Context) -> dict[str, Any]:
    """Show the guest's own bookings and reservations."""
    own = {
        reference: booking
        for reference, booking in ctx.data["bookings"].items()
        if booking["guest"] == ctx.user.id and booking["state"] == "confirmed"
    }
    stays = "; ".join(f"{reference}, {_describe(booking)}" for reference, booking in own.items())
    return {"summary": f"You have booked: {stays}." if own else "You have no bookings.", "references": [*own]}


def _cancellation_card(ctx: Context, reference: str) -> str:
    return f"Cancel {reference}, {_describe(_own(ctx, 'bookings', reference, 'booking'))}."


@tool(
    title="Cancel a booking",
    says="Booking {reference} is cancelled.",
    after="list_bookings",
    needs_approval=True,
    preview=_cancellation_card,
    local=True,
)
def cancel_booking(ctx: Context, reference: Reference) -> dict[str, Any]:
    """Cancel one of the guest's bookings."""
    booking = _own(ctx, "bookings", reference, "booking")
    if booking["state"] == "cancelled":
        raise ToolError(f"Booking {reference} is already cancelled.", code="already_cancelled")
    booking["state"] = "cancelled"
    return {"state": "cancelled"}


@tool(title="Look up an invoice", says="Invoice {number}, €{total_cents:cents} for {item}, is {state}.")
def find_invoice(ctx: Context, number: InvoiceNumber) -> dict[str, Any]:
    """Look an invoice up by its number, to see its amount and whether it is paid."""
    invoice = _own(ctx, "invoices", str(number), "invoice")
    return {key: invoice[key] for key in ("item", "total_cents", "state")}


@tool(
    title="List your invoices", says="You have €{owed_cents:cents} left to pay. You can settle at reception."
)
def list_invoices(ctx: Context) -> dict[str, Any]:
    """Show all my invoices, whether each payment arrived, and the balance that I owe."""
    own = [
        {"number": int(number), **{key: invoice[key] for key in ("item", "total_cents", "state")}}
        for number, invoice in ctx.data["invoices"].items()
        if invoice["guest"] == ctx.user.id
    ]
    if own:
        ctx.show(
            table=[
                {
                    "Invoice": str(row["number"]),
                    "For": row["item"],
                    "Amount": _euros(row["total_cents"]),
                    "State": row["state"],
                }
                for row in own
            ]
        )
    return {"invoices": own, "owed_cents": sum(row["total_cents"] for row in own if row["state"] == "unpaid")}


def _refund_card(ctx: Context, number: int, reason: str) -> str:
    amount = _euros(_own(ctx, "invoices", str(number), "invoice")["total_cents"])
    return f"Refund {amount} on invoice {number} to {ctx.user.name}. Reason: {reason}"


def _refund_approver(ctx: Context, number: int, reason: str) -> str | bool:
    # Staff are not called for a refund that the tool is going to refuse.
    return "operator" if _own(ctx, "invoices", str(number), "invoice")["state"] == "paid" else False


@tool(
    title="Refund an invoice",
    says="Invoice {number} is refunded: €{total_cents:cents} is on its way back to you.",
    after="find_invoice",
    needs_approval=_refund_approver,
    preview=_refund_card,
    local=True,
)
def refund_invoice(
    ctx: Context,
    number: InvoiceNumber,
    reason: Annotated[str, Field(description="The reason for the refund")],
) -> dict[str, Any]:
    """Refund a paid invoice in full, giving the guest their money back."""
    invoice = _own(ctx, "invoices", str(number), "invoice")
    if invoice["state"] != "paid":
        raise ToolError(f"Invoice {number} is {invoice['state']}, so there is nothing to refund.", "not_paid")
    invoice.update(state="refunded", reason=reason)
    return {"total_cents": invoice["total_cents"]}


def _offer(ctx: Context, room: str, arrival: date, nights: int) -> dict[str, Any]:
    if arrival < ctx.now.date():
        raise ToolError(f"{_day(arrival)} has already passed. Which day do you arrive?", "invalid_arrival")
    kind = ctx.data["rooms"][room]
    taken = [
        _nights(date.fromisoformat(booking["arrival"]), booking["nights"])
        for booking in ctx.data["bookings"].values()
        if booking["room"] == room and booking["state"] == "confirmed"
    ]
    for night in _nights(arrival, nights):
        if sum(night in stay for stay in taken) >= kind["count"]:
            raise ToolError(f"The {room} is taken on {_day(night)}.", code="sold_out")
    return {
        "day": _day(arrival),
        "stay": "one night" if nights == 1 else f"{nights} nights",
        "night_cents": kind["night_cents"],
        "total_cents": kind["night_cents"] * nights,
    }


def _own(ctx: Context, table: str, key: str, noun: str) -> dict[str, Any]:
    """Somebody else's record gets the same answer as one that does not exist."""
    record = ctx.data[table].get(key)
    if record is None or record["guest"] != ctx.user.id:
        raise ToolError(f"There is no {noun} {key} in your name.", code="not_found")
    return record


def _nights(arrival: date, nights: int) -> list[date]:
    return [arrival + timedelta(days=night) for night in range(nights)]


def _describe(booking: dict[str, Any]) -> str:
    return f"the {booking['room']} from {_day(date.fromisoformat(booking['arrival']))}"


def _day(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B %Y}"


def _euros(cents: int) -> str:
    return f"€{cents / 100:,.2f}"
