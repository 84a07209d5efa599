"""Which spending caps apply to a person now, and the rate limit. `limits.py` enforces the caps."""

import math
import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from chat_app.desk.errors import Refused
from chat_app.store import spending, workspaces
from chat_app.store.spending import Spenders
from chat_app.workspace.workspace import Workspace


@dataclass(frozen=True)
class ActiveCap:
    """A daily or monthly cap, in its current period."""

    person: str | None
    """None for the whole workspace."""
    usd: Decimal
    since: datetime
    until: datetime
    guests: bool = False
    """Whether only guests' spending counts."""

    def spenders(self, workspace_id: str) -> Spenders:
        return Spenders(workspace_id, self.person, self.guests)


def active_caps(workspace: Workspace, person: str, *, guest: bool = False) -> list[ActiveCap]:
    """Monthly caps come first: someone who has reached both needs to be told the later date."""
    settings = workspace.settings
    zone = ZoneInfo(settings.timezone) if settings.timezone else None
    day = datetime.now(zone).replace(hour=0, minute=0, second=0, microsecond=0)
    month = day.replace(day=1)
    periods = {
        "monthly_usd": (month, (month + timedelta(days=32)).replace(day=1)),
        "daily_usd": (day, day + timedelta(days=1)),
    }
    return [
        ActiveCap(
            person if scope in ("person", "each_guest") else None, usd, *period, guests="guest" in scope
        )
        for name, period in periods.items()
        for scope, cap in settings.caps.in_force(guest=guest).items()
        if (usd := getattr(cap, name)) is not None
    ]


def count_message(connection: Connection, workspace: Workspace, person: str, *, guest: bool = False) -> None:
    """Counts a message towards the rate limit. Raises Refused if the person is over it."""
    if not (per_minute := workspace.settings.caps.rate_limit(guest=guest)):
        return
    workspaces.lock(connection, workspace.id)
    now = time.time()
    if lifts_at := spending.arrive(connection, workspace.id, person, now, per_minute):
        raise Refused("limited", "desk.too_fast", seconds=math.ceil(lifts_at - now))
