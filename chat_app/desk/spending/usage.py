"""What a workspace has used: the usage report, the caps' meters, and each agent's recent cost."""

from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from chat_app.desk import access
from chat_app.desk.accounts.names import VISITOR
from chat_app.desk.spending import caps
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.models.money import Basis, weakest
from chat_app.store import spending
from chat_app.store import usage as stored
from chat_app.store.database import Database
from chat_app.store.spending import NANO, charges
from chat_app.store.usage import CallTotals, Grouping, UsageStats
from chat_app.workspace.definitions import Person


@dataclass(frozen=True)
class Report:
    by: Grouping
    days: list[date]
    rows: dict[str, UsageStats]
    """By ISO date, with every day of the period; or by id."""
    total: UsageStats


@dataclass(frozen=True)
class CapUse:
    cap: caps.ActiveCap
    figures: UsageStats
    held: Decimal
    """Reserved by calls that are running."""
    refused: Decimal | None
    """The least that the last refused call needed, if none has been let through since."""

    @property
    def usd(self) -> Decimal:
        """All that counts towards the cap, including estimated, simulated and assumed amounts."""
        return _counted(self.figures)

    @property
    def assumed(self) -> Decimal:
        return self.figures.calls.get("unpriced", CallTotals()).counted_usd

    @property
    def left(self) -> Decimal:
        return max(Decimal(0), self.cap.usd - self.usd)

    @property
    def reached(self) -> bool:
        return not self.left or (self.refused or 0) > self.left

    @property
    def lifts(self) -> bool:
        return self.cap.usd > 0 and (self.refused or 0) <= self.cap.usd


RECENT_DAYS = 7


class Cost(NamedTuple):
    usd: Decimal | None
    """None if any call was unpriced."""
    basis: Basis


@dataclass
class UsageReports:
    _db: Database
    _definitions: Definitions

    async def report(self, person: Person, workspace_id: str, by: Grouping, days: int) -> Report:
        """The last `days` days, today included, by the workspace's clock."""
        access.require_role(person, workspace_id, "admin")
        zone = self._definitions.workspace(workspace_id).settings.zone
        today = datetime.now(zone).date()
        dates = [today - timedelta(days=days - 1 - index) for index in range(days + 1)]
        edges = [datetime.combine(day, time(), zone).timestamp() for day in dates]

        def load(connection: Connection) -> Report:
            rows = stored.figures(connection, workspace_id, edges, by)
            if by == "day":
                rows = {
                    day.isoformat(): rows.get(str(index), UsageStats())
                    for index, day in enumerate(dates[:-1])
                }
            total = stored.figures(connection, workspace_id, (edges[0], edges[-1]), "day").get(
                "0", UsageStats()
            )
            return Report(by, dates[:-1], dict(sorted(rows.items())), total)

        return await self._db.read(load)

    async def cap_use(self, person: Person, workspace_id: str, *, people: int = 5) -> list[CapUse]:
        """Each of the workspace's caps, and each personal cap for the `people` who are nearest to it."""
        access.require_role(person, workspace_id, "admin")
        workspace = self._definitions.workspace(workspace_id)
        kinds = {"guest": workspace.settings.guests, "visitor": bool(workspace.settings.website.secret_env)}
        anyone = person.model_copy(update=kinds)

        def use_of(connection: Connection, cap: caps.ActiveCap, figures: UsageStats) -> CapUse:
            who = cap.spenders(workspace_id)
            refused = spending.last_refused(connection, who, cap.since.timestamp())
            return CapUse(cap, figures, spending.reserved(connection, who), refused)

        def load(connection: Connection) -> list[CapUse]:
            found = []
            for cap in caps.active_caps(workspace, anyone):
                period = (cap.since.timestamp(), cap.until.timestamp())
                by: Grouping = "person" if cap.person else "day"
                whose = replace(cap.spenders(workspace_id), person=None)
                rows = stored.spending(connection, workspace_id, period, by, whose)
                if not cap.person:
                    found.append(use_of(connection, cap, rows.get("0", UsageStats())))
                    continue
                capped = [who for who in rows if cap.scope != "each_visitor" or who.startswith(VISITOR)]
                nearest = sorted(capped, key=lambda who: (-_counted(rows[who]), who))[:people]
                for who in nearest or ([person.id] if cap.scope == "person" else []):
                    found.append(use_of(connection, replace(cap, person=who), rows.get(who, UsageStats())))
            return found

        return await self._db.read(load)

    async def recent_costs(self, person: Person, workspace_id: str) -> dict[str, Cost]:
        access.require_role(person, workspace_id, "builder")
        return await self._db.read(_by_agent, workspace_id, datetime.now().timestamp() - RECENT_DAYS * 86400)


def _counted(figures: UsageStats) -> Decimal:
    return sum((calls.counted_usd for calls in figures.calls.values()), Decimal(0))


def _by_agent(connection: Connection, workspace_id: str, since: float) -> dict[str, Cost]:
    query = (
        select(charges.c.agent, charges.c.basis, func.sum(charges.c.nano_usd))
        .where(charges.c.workspace == workspace_id, charges.c.at >= since)
        .group_by(charges.c.agent, charges.c.basis)
    )
    costs: dict[str, Cost] = {}
    for agent, basis, nano in connection.execute(query):
        so_far = costs.get(agent, Cost(Decimal(0), basis))
        usd = None if nano is None or so_far.usd is None else so_far.usd + int(nano) * NANO
        costs[agent] = Cost(usd, weakest([so_far.basis, basis]))
    return costs
