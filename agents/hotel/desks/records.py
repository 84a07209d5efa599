"""A guest's own records in `ctx.data`: bookings, tables, appointments, invoices and requests."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Annotated, Any

from pydantic import Field

from chat_app import Context, ToolError
from desks.wording import long_date

Record = dict[str, Any]
RoomNumber = Annotated[int, Field(ge=100, le=599, title="Room number", description="Your room number")]


def guest_of(ctx: Context) -> str:
    """The hotel's own id for a guest whom its website has signed in, and Frontdesk's for anyone else."""
    return ctx.user.external_id or ctx.user.id


def own(ctx: Context, table: str, key: str, noun: str) -> Record:
    """Somebody else's record gets the same answer as one that does not exist."""
    record: Record | None = ctx.data[table].get(key)
    if record is None or record["guest"] != guest_of(ctx):
        raise ToolError(f"There is no {noun} {key} in your name.", code="not_found")
    return record


def add(ctx: Context, table: str, prefix: str, first: int, record: Record) -> str:
    """Stores a record in the guest's name, and returns its reference."""
    reference = f"{prefix}-{first + len(ctx.data[table])}"
    ctx.data[table][reference] = {"guest": guest_of(ctx), **record}
    return reference


def require_future(ctx: Context, day: date, at: time) -> None:
    if datetime.combine(day, at.replace(tzinfo=None)) < ctx.now.replace(tzinfo=None):
        raise ToolError(f"{at:%H:%M} on {long_date(day)} has already passed.", code="in_the_past")


@dataclass(frozen=True)
class Diary:
    """One kind of reservation. Rooms, tables and treatments are listed, changed and cancelled alike."""

    table: str
    prefix: str
    first: int
    noun: str
    describe: Callable[[Record], str]

    def confirmed(self, ctx: Context, besides: str | None = None) -> list[Record]:
        """Everybody's. A reservation that is being changed is left out, or it would be in its own way."""
        entries = ctx.data[self.table].items()
        return [entry for key, entry in entries if entry["state"] == "confirmed" and key != besides]

    def add(self, ctx: Context, record: Record) -> str:
        return add(ctx, self.table, self.prefix, self.first, {**record, "state": "confirmed"})

    def find(self, ctx: Context, reference: str) -> Record:
        record = own(ctx, self.table, reference, self.noun)
        if record["state"] == "cancelled":
            raise ToolError(
                f"{self.noun.capitalize()} {reference} is already cancelled.", "already_cancelled"
            )
        return record

    def listing(self, ctx: Context) -> dict[str, Any]:
        mine = {
            reference: record
            for reference, record in ctx.data[self.table].items()
            if record["guest"] == guest_of(ctx) and record["state"] == "confirmed"
        }
        lines = "; ".join(f"{reference}, {self.describe(record)}" for reference, record in mine.items())
        summary = f"You have booked: {lines}." if mine else f"You have no {self.noun}s."
        return {"summary": summary, "references": [*mine]}

    def changed(self, ctx: Context, reference: str, **changes: Any) -> Record:
        """A copy with these changes. None leaves a value as it is."""
        before = self.find(ctx, reference)
        after = before | record_of(**changes)
        if after == before:
            problem = f"{reference} is {self.describe(before)}. What would you like to change?"
            raise ToolError(problem, code="nothing_to_change")
        return after

    def change_card(self, ctx: Context, reference: str, after: Record) -> str:
        before = self.find(ctx, reference)
        return f"Change {reference} to {self.describe(after)}. It was {self.describe(before)}."

    def cancellation_card(self, ctx: Context, reference: str) -> str:
        return f"Cancel {reference}, {self.describe(self.find(ctx, reference))}."

    def cancel(self, ctx: Context, reference: str) -> dict[str, Any]:
        self.find(ctx, reference)["state"] = "cancelled"
        return {"state": "cancelled"}


def record_of(**values: Any) -> Record:
    """These values as `ctx.data` keeps them."""
    return {key: _stored(value) for key, value in values.items() if value is not None}


def _stored(value: Any) -> Any:
    if isinstance(value, time):
        return f"{value:%H:%M}"
    return value.isoformat() if isinstance(value, date) else value
