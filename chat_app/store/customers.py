"""Who a website's visitors are. There is no table of them: each turn keeps what their token said."""

from collections.abc import Iterable

from sqlalchemy import Connection, or_, select

from chat_app.engine.turn import Turn
from chat_app.store.audit import audit_log
from chat_app.store.base import decode
from chat_app.store.notes import notes
from chat_app.store.spending import charges
from chat_app.store.threads import threads
from chat_app.store.turns import turns
from chat_app.workspace.definitions import Person

_ID_COLUMNS = (threads.c.owner, notes.c.owner, charges.c.person, audit_log.c.actor)


def last_seen_as(connection: Connection, workspace: str, ids: Iterable[str]) -> dict[str, Person]:
    """Each as they were at their latest message. Those with no conversation are left out."""
    found = {}
    for id in ids:
        query = select(turns.c.body).join(threads).where(threads.c.owner == id, turns.c.person == id)
        query = query.where(threads.c.workspace == workspace).order_by(turns.c.started_at.desc())
        if body := connection.scalar(query.limit(1)):
            found[id] = decode(Turn, body).person
    return found


def is_known(connection: Connection, workspace: str, id: str) -> bool:
    queries = (select(each).where(each.table.c.workspace == workspace, each == id) for each in _ID_COLUMNS)
    return any(connection.scalar(query.limit(1)) for query in queries)


def ids_starting(connection: Connection, workspace: str, prefixes: tuple[str, ...]) -> set[str]:
    found: set[str] = set()
    for each in _ID_COLUMNS:
        query = select(each).where(each.table.c.workspace == workspace, or_(*map(each.startswith, prefixes)))
        found.update(connection.scalars(query.distinct()))
    return found
