"""What each agent has cost lately."""

from decimal import Decimal
from time import time
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import Connection, func, select

from chat_app.desk import access
from chat_app.models.money import Basis, weakest
from chat_app.store.spending import NANO, charges
from chat_app.workspace.definitions import Person

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk

RECENT_DAYS = 7


class Cost(NamedTuple):
    usd: Decimal | None
    """None if any call was unpriced."""
    basis: Basis


async def recent_costs(desk: "Desk", person: Person, workspace_id: str) -> dict[str, Cost]:
    access.require_role(person, workspace_id, "builder")
    return await desk.db.read(_by_agent, workspace_id, time() - RECENT_DAYS * 86400)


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
