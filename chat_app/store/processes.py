"""Process heartbeats, used to find and close the turns of a process that died."""

import os
import socket
from pathlib import Path
from time import time
from typing import Any

from sqlalchemy import Column, Connection, Double, Integer, Row, Table, Text, delete, select, text

from chat_app.store.base import metadata, upsert

SILENT_SECONDS = 30

processes = Table(
    "processes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("host", Text, nullable=False),
    Column("pid", Integer, nullable=False),
    Column("seen_at", Double, nullable=False),
    Column("serves", Text),  # Equal for processes that can do one another's housekeeping.
)
# One index lookup for each process that runs turns, however many turns that is.
_HOLDERS = text("""
    WITH RECURSIVE holders (id) AS (
        SELECT min(process) FROM turns WHERE process > ''
        UNION ALL
        SELECT (SELECT min(process) FROM turns WHERE process > holders.id) FROM holders WHERE id IS NOT NULL
    )
    SELECT holders.id, host, pid, seen_at FROM holders LEFT JOIN processes ON processes.id = holders.id
    WHERE holders.id IS NOT NULL AND (host IS NULL OR host = :host OR seen_at < :silent_since)
""")


def _host() -> str:
    # Containers can share a host name, yet not see each other's processes.
    namespace = Path("/proc/self/ns/pid")
    return socket.gethostname() + (str(namespace.readlink()) if namespace.exists() else "")


def heartbeat(connection: Connection, process: str, serves: str) -> None:
    row = {"id": process, "host": _host(), "pid": os.getpid(), "seen_at": time(), "serves": serves}
    upsert(connection, processes, [row])


def is_first(connection: Connection, process: str, serves: str, seen_since: float) -> bool:
    """Whether it has the lowest id of the processes that serve the same, and have been seen since then."""
    others = select(processes.c.id).filter_by(serves=serves).where(processes.c.seen_at >= seen_since)
    return connection.scalar(others.where(processes.c.id < process).limit(1)) is None


def prune(connection: Connection, now: float) -> None:
    connection.execute(delete(processes).where(processes.c.seen_at < now - 24 * 3600))


def unregister(connection: Connection, process: str) -> None:
    connection.execute(delete(processes).where(processes.c.id == process))


def is_alive(connection: Connection, process: str, *, trust_silence: bool) -> bool:
    """Pass `trust_silence=False` just after a database outage, when live processes missed heartbeats too."""
    row = connection.execute(select(processes).where(processes.c.id == process)).first()
    return row is not None and _is_alive(row, trust_silence)


def to_check_for_orphans(connection: Connection, asker: str, *, trust_silence: bool) -> list[str]:
    """Of the processes that have running turns: those that are dead, and the asker."""
    rows = connection.execute(_HOLDERS, {"host": _host(), "silent_since": time() - SILENT_SECONDS})
    return [row.id for row in rows if row.id == asker or not _is_alive(row, trust_silence)]


def _is_alive(row: Row[*tuple[Any, ...]], trust_silence: bool) -> bool:
    import psutil

    if row.host is None or (trust_silence and row.seen_at < time() - SILENT_SECONDS):
        return False
    try:
        return bool(row.host != _host() or psutil.Process(row.pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
