"""Tables at The Galley."""

import datetime as dt
from typing import Annotated, Any

from pydantic import Field

from chat_app import Context, ToolError, tool
from desks.records import Diary, Record, record_of, require_future
from desks.wording import counted, long_date

Day = Annotated[dt.date, Field(title="Day", description="The day")]
Time = Annotated[dt.time, Field(title="Time", description="The time, from 12:30 to 22:00")]
People = Annotated[int, Field(ge=1, le=12, title="People", description="The number of people")]
Reference = Annotated[
    str,
    Field(
        pattern=r"^TB-\d{4}$",
        title="Table reference",
        description="The table's reference",
        examples=["TB-3001"],
    ),
]

# The first and last times at which a party is seated.
SITTINGS = {"lunch": ("12:30", "14:30"), "dinner": ("19:00", "22:00")}
SEATS = 48


def _describe(table: Record) -> str:
    day = long_date(dt.date.fromisoformat(table["day"]))
    return f"a table for {counted(table['people'], 'person', 'people')} on {day} at {table['time']}"


TABLES = Diary("tables", "TB", 3001, "table reservation", _describe)


def _table_card(ctx: Context, day: dt.date, time: dt.time, people: int) -> str:
    return f"Book {_describe(_seated(ctx, record_of(day=day, time=time, people=people)))}, at The Galley."


@tool(
    title="Book a table",
    says="You have {table}, at The Galley. Your reference is {reference}.",
    needs_approval=True,
    preview=_table_card,
    local=True,
    examples=[
        "Book a table.",
        "Reserve us a table for this evening.",
        "We would like to have dinner with you on Friday.",
        "Can you fit four of us in for lunch?",
        "I want a restaurant reservation.",
        "Is a table available at eight?",
        "Make a dinner booking for my family.",
        "We are hoping to dine or eat at The Galley tomorrow.",
        "A table for two tomorrow night.",
        "Can I make a table booking for Saturday at noon?",
        "We need a table in March for six adults.",
        "We need a dining reservation for our party.",
    ],
)
def book_table(ctx: Context, day: Day, time: Time, people: People) -> dict[str, Any]:
    """Book or reserve a table in the restaurant, as a new reservation for lunch or dinner."""
    table = _seated(ctx, record_of(day=day, time=time, people=people))
    return {"reference": TABLES.add(ctx, table), "table": _describe(table)}


@tool(
    title="List your tables",
    says="{summary}",
    examples=[
        "What time is our table?",
        "Is my dinner reservation confirmed?",
        "Show my restaurant bookings.",
        "We already have a table booked for lunch.",
    ],
)
def list_tables(ctx: Context) -> dict[str, Any]:
    """Show or confirm the restaurant reservations that the guest already has."""
    return TABLES.listing(ctx)


def _change_card(
    ctx: Context,
    reference: str,
    day: dt.date | None = None,
    time: dt.time | None = None,
    people: int | None = None,
) -> str:
    table = _seated(ctx, TABLES.changed(ctx, reference, day=day, time=time, people=people), reference)
    return TABLES.change_card(ctx, reference, table)


@tool(
    title="Change a table",
    says="{reference} is now {table}.",
    after="list_tables",
    needs_approval=True,
    preview=_change_card,
    local=True,
    examples=[
        "Move our table to a later time.",
        "Change my dinner reservation.",
        "Two more are joining our lunch booking.",
        "Amend the restaurant booking to another day.",
        "Could we modify or reschedule our table?",
    ],
)
def change_table(
    ctx: Context,
    reference: Reference,
    day: Day | None = None,
    time: Time | None = None,
    people: People | None = None,
) -> dict[str, Any]:
    """Change, amend, modify or move an existing restaurant booking. Give only what changes."""
    table = _seated(ctx, TABLES.changed(ctx, reference, day=day, time=time, people=people), reference)
    ctx.data["tables"][reference] = table
    return {"table": _describe(table)}


@tool(
    title="Cancel a table",
    says="Table reservation {reference} is cancelled.",
    after="list_tables",
    needs_approval=True,
    preview=TABLES.cancellation_card,
    local=True,
    examples=[
        "Cancel our table.",
        "We cannot make it to dinner.",
        "Call off my restaurant reservation.",
        "Drop our lunch booking.",
        "Please cancel the dinner reservation.",
    ],
)
def cancel_table(ctx: Context, reference: Reference) -> dict[str, Any]:
    """Cancel or call off a restaurant booking or reservation for lunch or dinner."""
    return TABLES.cancel(ctx, reference)


def _seated(ctx: Context, table: Record, replacing: str | None = None) -> Record:
    """The same table, or a ToolError that says why it cannot be had."""
    sitting = _sitting(table)
    if sitting is None:
        hours = " and ".join(f"{name} from {first} to {last}" for name, (first, last) in SITTINGS.items())
        raise ToolError(f"The Galley takes bookings for {hours}. Which time suits you?", "invalid_time")
    require_future(ctx, dt.date.fromisoformat(table["day"]), dt.time.fromisoformat(table["time"]))
    others = TABLES.confirmed(ctx, besides=replacing)
    taken = sum(
        other["people"] for other in others if (other["day"], _sitting(other)) == (table["day"], sitting)
    )
    if taken + table["people"] > SEATS:
        raise ToolError(f"The Galley has no table of that size left for {sitting} that day.", "sold_out")
    return table


def _sitting(table: Record) -> str | None:
    return next((name for name, (first, last) in SITTINGS.items() if first <= table["time"] <= last), None)
