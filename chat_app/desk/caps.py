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
from chat_app.engine.budget import OverBudget
from chat_app.engine.turn import Turn
from chat_app.store import spending, workspaces
from chat_app.store.database import patiently
from chat_app.text.catalogue import t
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk

_RETRY_SECONDS = 0.1


@dataclass(frozen=True)
class Allowance:
    person: str | None
    """None for the whole workspace."""
    usd: Decimal
    since: datetime
    until: datetime


def allowances(workspace: Workspace, person: str) -> list[Allowance]:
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
        Allowance(who, usd, *period)
        for name, period in periods.items()
        for who, cap in ((None, settings.caps.workspace), (person, settings.caps.person))
        if (usd := getattr(cap, name)) is not None
    ]


async def reserve(desk: Desk, limits: list[Allowance], turn: Turn, step_id: str, usd: Decimal) -> None:
    """Waits while other calls hold the room that this one needs; raises OverBudget once it is spent."""
    while not await patiently(lambda: desk.db.jot(_try_to_reserve, limits, turn, step_id, usd)):
        await asyncio.sleep(_RETRY_SECONDS)


def _try_to_reserve(
    connection: Connection, limits: list[Allowance], turn: Turn, step_id: str, usd: Decimal
) -> bool:
    workspaces.lock(connection, turn.workspace)
    spending.release(connection, [step_id])  # Its own, from an attempt whose answer was lost.
    fits = True
    for limit in limits:
        # Reservations first: a call that settles in between is then counted twice, never missed.
        held = spending.reserved(connection, turn.workspace, limit.person)
        room = limit.usd - spending.spent(connection, turn.workspace, limit.person, limit.since.timestamp())
        if usd > room:
            raise OverBudget(_cap_sentence(limit, turn.language), "spending_cap")
        fits &= held + usd <= room
    if fits:
        spending.reserve(connection, turn.id, step_id, usd)
    return fits


def _cap_sentence(limit: Allowance, language: str) -> str:
    from babel.dates import format_date

    until = limit.until if limit.until.tzinfo else limit.until.astimezone()
    when = f"{format_date(until, 'long', locale=language)} {until:%H:%M %Z}"
    return t("desk.person_cap" if limit.person else "desk.workspace_cap", language, when=when)


def count_message(connection: Connection, workspace: Workspace, person: str) -> None:
    if not (per_minute := workspace.settings.caps.messages_per_minute):
        return
    workspaces.lock(connection, workspace.id)
    now = time.time()
    if lifts_at := spending.arrive(connection, workspace.id, person, now, per_minute):
        raise Refused("limited", "desk.too_fast", seconds=math.ceil(lifts_at - now))
