"""What was said in some turns, without the cost of reading their steps."""

from collections.abc import Collection
from contextlib import suppress

from sqlalchemy import Connection, select

from chat_app.engine.turn import Turn
from chat_app.store.base import decode
from chat_app.store.turns import turns


def read(connection: Connection, turn_ids: Collection[str]) -> dict[str, tuple[Turn, str | None]]:
    """By id, each turn with its rating's comment. One that cannot be read is left out."""
    found = {}
    query = select(turns.c.id, turns.c.body, turns.c.comment).where(turns.c.id.in_(turn_ids))
    for id, body, comment in connection.execute(query):
        with suppress(ValueError):
            found[id] = decode(Turn, body), comment
    return found
