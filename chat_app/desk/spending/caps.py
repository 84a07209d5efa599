"""Spending caps and the rate limit. The store arbitrates, so they hold across turns and replicas."""

from __future__ import annotations

import asyncio
import math
import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from chat_app.desk.errors import Refused
from chat_app.engine.spending import Grant, OverBudget
from chat_app.engine.turn import Turn
from chat_app.models.money import plain
from chat_app.store import spending, workspaces
from chat_app.store.database import with_retries
from chat_app.store.spending import Spenders
from chat_app.text.catalogue import t
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk

_RETRY_SECONDS = 0.1


@dataclass(frozen=True)
class Claim:
    least: Decimal
    most: Decimal
    optional: bool = False
    waits: bool = True


@dataclass(frozen=True)
class Allowance:
    person: str | None
    """None for the whole workspace."""
    usd: Decimal
    since: datetime
    until: datetime
    guests: bool = False
    """Whether only guests' spending counts."""

    def spenders(self, workspace_id: str) -> Spenders:
        return Spenders(workspace_id, self.person, self.guests)


@dataclass(frozen=True)
class Room:
    """What the caps leave for one call."""

    usd: Decimal | None
    """None if it is refused."""
    tightest: Allowance | None = None
    """The cap that refuses it, or gives it less than it claimed."""


def allowances(workspace: Workspace, person: str, *, guest: bool = False) -> list[Allowance]:
    """Those that lift last come first, since that is the date a person needs."""
    settings = workspace.settings
    zone = ZoneInfo(settings.timezone) if settings.timezone else None
    day = datetime.now(zone).replace(hour=0, minute=0, second=0, microsecond=0)
    month = day.replace(day=1)
    periods = {
        "monthly_usd": (month, (month + timedelta(days=32)).replace(day=1)),
        "daily_usd": (day, day + timedelta(days=1)),
    }
    return [
        Allowance(
            person if scope in ("person", "each_guest") else None, usd, *period, guests="guest" in scope
        )
        for name, period in periods.items()
        for scope, cap in settings.caps.in_force(guest=guest).items()
        if (usd := getattr(cap, name)) is not None
    ]


def room_for(connection: Connection, limits: list[Allowance], workspace_id: str, claim: Claim) -> Room | None:
    """Locks the workspace. None while other calls hold room that this one would use, and may give back."""
    workspaces.lock(connection, workspace_id)
    if too_small := next((limit for limit in limits if claim.least > limit.usd), None):
        return Room(None, too_small)
    room, must_wait = Room(claim.most), False
    for limit in limits:
        # Reservations first: a call that settles in between is then counted twice, never missed.
        held = spending.reserved(connection, limit.spenders(workspace_id))
        left = limit.usd - spending.spent(connection, limit.spenders(workspace_id), limit.since.timestamp())
        if claim.least > (left if claim.waits else left - held) or left <= 0:
            return Room(None, limit)
        must_wait |= claim.waits and bool(held) and held + claim.most > left
        if room.usd and left - held < room.usd:
            room = Room(left - held, limit)
    return None if must_wait else room


async def reserve(desk: Desk, limits: list[Allowance], turn: Turn, step_id: str, claim: Claim) -> Grant:
    while not (
        room := await with_retries(
            lambda: desk.db.write_unsynced(_try_to_reserve, limits, turn, step_id, claim)
        )
    ):
        await asyncio.sleep(_RETRY_SECONDS)
    over = over_cap(room.tightest, claim, turn.language) if room.tightest else None
    if room.usd is None:
        assert over
        raise over
    return Grant(room.usd, over)


def _try_to_reserve(
    connection: Connection, limits: list[Allowance], turn: Turn, step_id: str, claim: Claim
) -> Room | None:
    spending.release(connection, [step_id])  # Its own, from an attempt whose answer was lost.
    room = room_for(connection, limits, turn.workspace, claim)
    if room and room.usd is not None:
        spending.reserve(connection, turn, step_id, room.usd)
    elif room and not claim.optional:
        spending.refuse(connection, turn, claim.least, time.time())
    return room


def over_cap(limit: Allowance, claim: Claim, language: str) -> OverBudget:
    if claim.least > limit.usd:
        return OverBudget(t("usage.cap_too_small", language, cap=plain(limit.usd)), "spending_cap")
    return OverBudget(_cap_sentence(limit, language), "spending_cap")


def _cap_sentence(limit: Allowance, language: str) -> str:
    from babel.dates import format_date

    until = limit.until if limit.until.tzinfo else limit.until.astimezone()
    when = f"{format_date(until, 'long', locale=language)} {until:%H:%M %Z}"
    shared = "usage.guests_cap" if limit.guests else "desk.workspace_cap"
    return t("desk.person_cap" if limit.person else shared, language, when=when)


def count_message(connection: Connection, workspace: Workspace, person: str, *, guest: bool = False) -> None:
    if not (per_minute := workspace.settings.caps.rate_limit(guest=guest)):
        return
    workspaces.lock(connection, workspace.id)
    now = time.time()
    if lifts_at := spending.arrive(connection, workspace.id, person, now, per_minute):
        raise Refused("limited", "desk.too_fast", seconds=math.ceil(lifts_at - now))
