"""Publish/subscribe between processes: NOTIFY on PostgreSQL, a polled table on SQLite."""

import asyncio
import json
import logging
import threading
from collections.abc import Callable
from time import time
from typing import Any

from sqlalchemy import Column, Connection, Double, Integer, Table, Text, delete, func, insert, select, text

from chat_app.store.base import metadata
from chat_app.store.database import Database, is_pooled

log = logging.getLogger(__name__)

NO_PROCESS = ""
"""An origin that matches no process, so that the sender receives the signal too."""
_CHANNEL = "frontdesk"
_POLL_SECONDS = 0.25
_PROBE_SECONDS = 2
_REREAD_SECONDS = 1

signals = Table(
    "signals",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Double, nullable=False),
    Column("payload", Text, nullable=False),
    sqlite_autoincrement=True,
)
_ADD = insert(signals)
_NOTIFY = text(f"SELECT pg_notify('{_CHANNEL}', :payload)")


def emit(connection: Connection, origin: str, topic: str, key: str = "") -> None:
    """Publishes a signal when the transaction commits."""
    payload = json.dumps([origin, topic, key])
    if connection.dialect.name == "sqlite":
        connection.execute(_ADD, {"at": time(), "payload": payload})
    else:
        connection.execute(_NOTIFY, {"payload": payload})


def prune(connection: Connection, now: float) -> None:
    connection.execute(delete(signals).where(signals.c.at < now - 60))


async def listen(
    db: Database, on_ready: Callable[[], None], on_signal: Callable[[str, str, str], None]
) -> None:
    """Calls `on_signal` with each signal's origin, topic and key, until the connection fails.

    `on_ready` is called whenever signals may have been missed.
    """
    await (_poll_sqlite if db.is_sqlite else _listen_postgres)(
        db, on_ready, lambda payload: on_signal(*json.loads(payload))
    )


async def _poll_sqlite(db: Database, on_ready: Callable[[], None], on_signal: Callable[[str], None]) -> None:
    last = await db.read(lambda connection: connection.scalar(select(func.max(signals.c.id)))) or 0
    on_ready()
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        for number, payload in await db.read(_signals_after, last):
            last = number
            on_signal(payload)


def _signals_after(connection: Connection, last: int) -> list[tuple[int, str]]:
    query = select(signals.c.id, signals.c.payload).where(signals.c.id > last).order_by(signals.c.id)
    return [(number, payload) for number, payload in connection.execute(query)]


async def _listen_postgres(
    db: Database, on_ready: Callable[[], None], on_signal: Callable[[str], None]
) -> None:
    # On a thread, because psycopg's async connections do not run on Windows' default event loop.
    import psycopg

    loop, stop = asyncio.get_running_loop(), threading.Event()
    address = db.url.set(drivername="postgresql").render_as_string(hide_password=False)

    def connect() -> Any:
        return psycopg.connect(address, autocommit=True, connect_timeout=10, keepalives_idle=30)

    def hears_others(connection: Any) -> bool:
        with connect() as other:
            other.execute("SELECT pg_notify(%s, %s)", [_CHANNEL, json.dumps(["", "probe", ""])])
        return bool(list(connection.notifies(timeout=_PROBE_SECONDS, stop_after=1)))

    def relay() -> None:
        with connect() as connection:
            connection.execute(f"LISTEN {_CHANNEL}")
            if is_pooled(connection) and not hears_others(connection):
                connection.execute(f"UNLISTEN {_CHANNEL}")
                return
            loop.call_soon_threadsafe(on_ready)
            while not stop.is_set():
                for notice in connection.notifies(timeout=_POLL_SECONDS):
                    loop.call_soon_threadsafe(on_signal, notice.payload)

    try:
        await asyncio.to_thread(relay)
    finally:
        stop.set()
    log.warning("The database's pooler does not carry LISTEN, so changes are polled. Prefer session mode.")
    while True:
        on_ready()
        await asyncio.sleep(_REREAD_SECONDS)
