"""Appointments at the Tide Spa. knowledge/spa shows guests the prices of data/treatments.json."""

import datetime as dt
from typing import Annotated, Any, Literal

from pydantic import Field

from chat_app import Context, ToolError, tool
from desks.records import Diary, Record, record_of, require_future
from desks.wording import euros, long_date

Treatment = Annotated[
    Literal[
        "Massage", "Hot stones", "Reflexology", "Facial", "Body scrub", "Acupuncture", "Manicure", "Pedicure",
        "Haircut",
    ],
    Field(title="Treatment", description="The treatment"),
]  # fmt: skip
Day = Annotated[dt.date, Field(title="Day", description="The day")]
Time = Annotated[dt.time, Field(title="Time", description="The time, from 09:00 to 20:00")]
People = Annotated[int, Field(ge=1, le=3, title="People", description="The number of people")]
Reference = Annotated[
    str,
    Field(
        pattern=r"^SP-\d{4}$",
        title="Appointment reference",
        description="The appointment's reference",
        examples=["SP-4001"],
    ),
]

TREATMENT_NAMES = {
    "treatment": {
        "Massage": ["massages", "full body massage"],
        "Hot stones": ["hot stone", "hot stone massage"],
        "Reflexology": ["foot massage", "foot bath"],
        "Facial": ["skincare", "skin care", "face treatment"],
        "Body scrub": ["body treatment", "body wrap"],
        "Manicure": ["nails"],
        "Haircut": ["hair", "hairdresser", "blow-dry"],
    }
}
OPENS, CLOSES = dt.time(9), dt.time(20)
THERAPISTS = 3


def _describe(visit: Record) -> str:
    party = f" for {visit['people']} people" if visit["people"] > 1 else ""
    day = long_date(dt.date.fromisoformat(visit["day"]))
    return f"the {visit['treatment'].lower()} treatment{party} on {day} at {visit['time']}"


APPOINTMENTS = Diary("appointments", "SP", 4001, "spa appointment", _describe)


def _treatment_card(ctx: Context, treatment: str, day: dt.date, time: dt.time, people: int = 1) -> str:
    offer = _offer(ctx, record_of(treatment=treatment, day=day, time=time, people=people))
    return f"Book {offer['visit']}: {offer['minutes']} minutes, at {euros(offer['total_cents'])}."


@tool(
    title="Book a treatment",
    says="You are booked for {visit}, at €{total_cents:cents}. Your reference is {reference}.",
    aliases=TREATMENT_NAMES,
    needs_approval=True,
    preview=_treatment_card,
    local=True,
    examples=[
        "Book me a massage.",
        "I would like a facial tomorrow morning.",
        "Reserve a spa session for the two of us.",
        "Is there a free slot for a manicure?",
        "I need an appointment with the hairdresser.",
        "Can you fit me in for a treatment on Friday?",
        "Make a reservation at the spa.",
        "Could I have my nails done?",
        "I want a pedicure or reflexology on Saturday.",
        "Can I get acupuncture or a body scrub today?",
        "Book a couples massage for tonight.",
    ],
)
def book_treatment(
    ctx: Context, treatment: Treatment, day: Day, time: Time, people: People = 1
) -> dict[str, Any]:
    """Book, reserve or schedule a new appointment, session or slot at the spa."""
    visit = record_of(treatment=treatment, day=day, time=time, people=people)
    offer = _offer(ctx, visit)
    return {"reference": APPOINTMENTS.add(ctx, visit), **offer}


@tool(
    title="List your spa appointments",
    says="{summary}",
    examples=[
        "When is my massage?",
        "Is my spa appointment confirmed?",
        "Show the treatments that I have booked.",
    ],
)
def list_appointments(ctx: Context) -> dict[str, Any]:
    """Show or confirm the spa bookings that the guest already has."""
    return APPOINTMENTS.listing(ctx)


def _change_card(
    ctx: Context,
    reference: str,
    treatment: str | None = None,
    day: dt.date | None = None,
    time: dt.time | None = None,
    people: int | None = None,
) -> str:
    visit = APPOINTMENTS.changed(ctx, reference, treatment=treatment, day=day, time=time, people=people)
    total = euros(_offer(ctx, visit, replacing=reference)["total_cents"])
    return f"{APPOINTMENTS.change_card(ctx, reference, visit)} The new total is {total}."


@tool(
    title="Change a spa appointment",
    says="{reference} is now {visit}, at €{total_cents:cents}.",
    aliases=TREATMENT_NAMES,
    after="list_appointments",
    needs_approval=True,
    preview=_change_card,
    local=True,
    examples=[
        "Move my massage to the afternoon.",
        "Change my spa booking.",
        "Reschedule my treatment for another day.",
        "Amend the time of my appointment.",
    ],
)
def change_treatment(
    ctx: Context,
    reference: Reference,
    treatment: Treatment | None = None,
    day: Day | None = None,
    time: Time | None = None,
    people: People | None = None,
) -> dict[str, Any]:
    """Change, amend, move or reschedule an existing spa booking. Give only what changes."""
    visit = APPOINTMENTS.changed(ctx, reference, treatment=treatment, day=day, time=time, people=people)
    offer = _offer(ctx, visit, replacing=reference)
    ctx.data["appointments"][reference] = visit
    return offer


@tool(
    title="Cancel a spa appointment",
    says="Spa appointment {reference} is cancelled.",
    after="list_appointments",
    needs_approval=True,
    preview=APPOINTMENTS.cancellation_card,
    local=True,
    examples=[
        "Cancel my massage.",
        "I cannot make my spa appointment.",
        "Call off the treatment that I booked.",
        "Please cancel our spa reservation.",
    ],
)
def cancel_treatment(ctx: Context, reference: Reference) -> dict[str, Any]:
    """Cancel or call off a spa booking, such as a massage."""
    return APPOINTMENTS.cancel(ctx, reference)


def _offer(ctx: Context, visit: Record, replacing: str | None = None) -> dict[str, Any]:
    """The length and price of a visit, or a ToolError that says why it cannot be had."""
    start, end = _span(ctx, visit)
    if start.time() < OPENS or end > dt.datetime.combine(start, CLOSES):
        problem = f"Treatments start from {OPENS:%H:%M} and end by {CLOSES:%H:%M}. Which time suits you?"
        raise ToolError(problem, code="invalid_time")
    require_future(ctx, start.date(), start.time())
    others = [
        (*_span(ctx, other), other["people"]) for other in APPOINTMENTS.confirmed(ctx, besides=replacing)
    ]
    if (
        sum(people for begins, ends, people in others if begins < end and start < ends) + visit["people"]
        > THERAPISTS
    ):
        raise ToolError(f"The spa is fully booked at {visit['time']} that day.", code="sold_out")
    kind = ctx.data["treatments"][visit["treatment"]]
    return {
        "visit": _describe(visit),
        "minutes": kind["minutes"],
        "total_cents": kind["cents"] * visit["people"],
    }


def _span(ctx: Context, visit: Record) -> tuple[dt.datetime, dt.datetime]:
    start = dt.datetime.fromisoformat(f"{visit['day']}T{visit['time']}")
    return start, start + dt.timedelta(minutes=ctx.data["treatments"][visit["treatment"]]["minutes"])
