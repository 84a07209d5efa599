"""What a workspace has used, for its administrators."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from chat_app.desk import access, caps
from chat_app.store import usage as stored
from chat_app.store.usage import Figures, Grouping
from chat_app.workspace.definitions import Person

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk


@dataclass(frozen=True)
class Report:
    by: Grouping
    days: list[date]
    rows: dict[str, Figures]
    """By ISO date, with every day of the period; or by id."""
    total: Figures


@dataclass(frozen=True)
class CapUse:
    cap: caps.Allowance
    figures: Figures

    @property
    def usd(self) -> Decimal:
        """All that counts towards the cap, which estimated and simulated amounts do too."""
        return _counted(self.figures)


async def report(desk: Desk, person: Person, workspace_id: str, by: Grouping, days: int) -> Report:
    """The last `days` days, today included, by the workspace's clock."""
    access.require_role(person, workspace_id, "admin")
    name = desk.workspace(workspace_id).settings.timezone
    zone = ZoneInfo(name) if name else None
    today = datetime.now(zone).date()
    dates = [today - timedelta(days=days - 1 - index) for index in range(days + 1)]
    edges = [datetime.combine(day, time(), zone).timestamp() for day in dates]

    def load(connection: Connection) -> Report:
        rows = stored.figures(connection, workspace_id, edges, by)
        if by == "day":
            rows = {day.isoformat(): rows.get(str(index), Figures()) for index, day in enumerate(dates[:-1])}
        total = stored.figures(connection, workspace_id, (edges[0], edges[-1]), "day").get("0", Figures())
        return Report(by, dates[:-1], dict(sorted(rows.items())), total)

    return await desk.db.read(load)


async def cap_use(desk: Desk, person: Person, workspace_id: str, *, people: int = 5) -> list[CapUse]:
    """Each of the workspace's caps, and each personal cap for the `people` who are nearest to it."""
    access.require_role(person, workspace_id, "admin")
    found = []
    for cap in caps.allowances(desk.workspace(workspace_id), person.id):
        period = (cap.since.timestamp(), cap.until.timestamp())
        rows = await desk.db.read(stored.spending, workspace_id, period, "person" if cap.person else "day")
        if not cap.person:
            found.append(CapUse(cap, rows.get("0", Figures())))
            continue
        nearest = sorted(rows, key=lambda who: (-_counted(rows[who]), who))[:people] or [person.id]
        found += [CapUse(replace(cap, person=who), rows.get(who, Figures())) for who in nearest]
    return found


def _counted(figures: Figures) -> Decimal:
    return sum((calls.usd for calls in figures.calls.values()), Decimal(0))
