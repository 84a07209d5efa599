"""Counters that expire, shared by all replicas: for sign-in attempts, and for what the public stores."""

from sqlalchemy import Column, Connection, Double, Integer, Table, Text, delete, select, update

from chat_app.store.base import metadata, upsert

attempts = Table(
    "sign_in_attempts",
    metadata,
    Column("key", Text, primary_key=True),
    Column("made", Integer, nullable=False),
    Column("until", Double, nullable=False, index=True),
)


def prune(connection: Connection, now: float) -> None:
    expired = select(attempts.c.key).where(attempts.c.until <= now).with_for_update(skip_locked=True)
    connection.execute(delete(attempts).where(attempts.c.key.in_(expired)))


def count(connection: Connection, key: str, until: float, amount: int = 1) -> tuple[int, float]:
    """Counts an attempt. Returns the total and the end of the window, which the first attempt sets."""
    increment = update(attempts).where(attempts.c.key == key).values(made=attempts.c.made + amount)
    while not (row := connection.execute(increment.returning(attempts.c.made, attempts.c.until)).first()):
        upsert(connection, attempts, [{"key": key, "made": 0, "until": until}], keep=True)
    return row.made, row.until


def uncount(connection: Connection, key: str) -> None:
    connection.execute(update(attempts).where(attempts.c.key == key).values(made=attempts.c.made - 1))


def clear(connection: Connection, prefix: str) -> None:
    connection.execute(delete(attempts).where(attempts.c.key.startswith(prefix, autoescape=True)))
