"""Process heartbeats, used to find and close the turns of a process that died."""

import os
import socket
from pathlib import Path
from time import time

from sqlalchemy import Column, Connection, Double, Integer, Table, Text, delete, select

from chat_app.store.base import metadata, upsert

SILENT_SECONDS = 30

processes = Table(
    "processes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("host", Text, nullable=False),
    Column("pid", Integer, nullable=False),
    Column("seen_at", Double, nullable=False),
)


def _host() -> str:
    # Containers can share a host name, yet not see each other's processes.
    namespace = Path("/proc/self/ns/pid")
    return socket.gethostname() + (str(namespace.readlink()) if namespace.exists() else "")


def heartbeat(connection: Connection, process: str) -> None:
    upsert(connection, processes, [{"id": process, "host": _host(), "pid": os.getpid(), "seen_at": time()}])
    connection.execute(delete(processes).where(processes.c.seen_at < time() - 24 * 3600))


def unregister(connection: Connection, process: str) -> None:
    connection.execute(delete(processes).where(processes.c.id == process))


def is_alive(connection: Connection, process: str, *, trust_silence: bool) -> bool:
    """Pass `trust_silence=False` just after a database outage, when live processes missed heartbeats too."""
    import psutil

    if not (row := connection.execute(select(processes).where(processes.c.id == process)).first()):
        return False
    if trust_silence and row.seen_at < time() - SILENT_SECONDS:
        return False
    try:
        return bool(row.host != _host() or psutil.Process(row.pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
