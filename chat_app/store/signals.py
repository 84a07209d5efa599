"""Publish/subscribe between processes, through a table that each process polls.

Not PostgreSQL's NOTIFY, which makes commits wait for one another, needs a connection in each process, and
does not pass through a pooler in transaction mode.
"""

import asyncio
import json
from collections.abc import AsyncIterator
from dataclasses import dataclass
from time import time

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Double,
    Index,
    Integer,
    Table,
    Text,
    delete,
    func,
    insert,
    select,
    text,
)

from chat_app.store.at_commit import at_commit
from chat_app.store.base import metadata, storable
from chat_app.store.database import Database
from chat_app.store.topic_filter import TopicFilter, topic_hash

NO_PROCESS = ""
"""An origin that matches no process, so that the sender receives the signal too."""
_POLL_SECONDS = 0.25
_KEPT_SECONDS = 60

Signal = tuple[str, str]
"""A topic and a key."""

signals = Table(
    "signals",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("at", Double, nullable=False),
    Column("origin", Text, nullable=False),
    Column("topic", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("topic_hash", Integer),  # These two are set only on PostgreSQL.
    Column("txid", BigInteger),
    Index(None, "txid", sqlite_where=text("txid IS NOT NULL")),
    sqlite_autoincrement=True,
)
_ADD = insert(signals)
_ADD_FROM_JSON = text("""
    INSERT INTO signals (at, origin, topic, key, topic_hash, txid)
    SELECT :at, each->>0, each->>1, each->>2, (each->>3)::integer, txid_current()
    FROM json_array_elements(CAST(:rows AS json)) AS each
""")
# The newest row is read whoever sent it, so that the next poll starts after it.
_AFTER_ID = text("""
    SELECT id, origin, topic, key FROM signals
    WHERE id > :last AND (origin != :process OR id = (SELECT max(id) FROM signals)) ORDER BY id
""")
_AFTER_SNAPSHOT = text("""
    SELECT snapshot::text, id, topic, key FROM txid_current_snapshot() AS snapshot
    LEFT JOIN signals
        ON (txid >= :next AND txid < txid_snapshot_xmax(snapshot) OR txid = ANY(CAST(:running AS bigint[])))
        AND origin != :process
        AND get_bit(:bits, topic_hash % :size) = 1 AND get_bit(:bits, topic_hash % (:size - 1)) = 1
    ORDER BY id
""")


def emit(connection: Connection, origin: str, topic: str, key: str = "") -> None:
    """Publishes a signal when the transaction commits. A transaction's signals share one statement."""
    at_commit(connection, _add, (origin, topic, key))


def _add(connection: Connection, emitted: list[tuple[str, str, str]]) -> None:
    now, distinct = time(), [(origin, topic, storable(key)) for origin, topic, key in dict.fromkeys(emitted)]
    if connection.dialect.name == "sqlite":
        rows = [{"at": now, "origin": origin, "topic": topic, "key": key} for origin, topic, key in distinct]
        connection.execute(_ADD, rows)
    else:
        hashed = [(origin, topic, key, topic_hash(topic)) for origin, topic, key in distinct]
        connection.execute(_ADD_FROM_JSON, {"at": now, "rows": json.dumps(hashed)})


def prune(connection: Connection, now: float) -> None:
    connection.execute(delete(signals).where(signals.c.at < now - _KEPT_SECONDS))


async def listen(db: Database, process: str, topics: TopicFilter) -> AsyncIterator[list[Signal] | None]:
    """Yields other processes' signals until a read fails, and None whenever some may have been missed.

    A signal that commits after its topic was added to `topics` is never skipped. A few others come too.
    """
    reader = _SqliteReader(db, process) if db.is_sqlite else _PostgresReader(db, process, topics)
    asked_at = time()
    await reader.start()
    yield None
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        asked_before, asked_at = asked_at, time()
        found = await reader.read()
        yield found
        if found is not None and time() - asked_before > _KEPT_SECONDS / 2:  # Some may have been pruned.
            yield None


@dataclass
class _SqliteReader:
    """SQLite has one writer, so ids are committed in order."""

    _db: Database
    _process: str
    _last: int = 0

    async def start(self) -> None:
        newest = select(func.max(signals.c.id))
        self._last = await self._db.read(lambda connection: connection.scalar(newest)) or 0

    async def read(self) -> list[Signal]:
        values = {"last": self._last, "process": self._process}
        if rows := await self._db.read(lambda connection: connection.execute(_AFTER_ID, values).all()):
            self._last = rows[-1].id
        return [(topic, key) for _, origin, topic, key in rows if origin != self._process]


@dataclass(frozen=True)
class _Snapshot:
    """Which transactions had not committed at some moment: those `running`, and all from `next` on."""

    next: int = 0
    running: str = ""

    @staticmethod
    def parse(written: str) -> "_Snapshot":
        _, first_unused, running = written.split(":")
        return _Snapshot(int(first_unused), running)


class _PostgresReader:
    """Ids are committed in any order, so it reads what the transactions unseen by its last snapshot wrote."""

    def __init__(self, db: Database, process: str, topics: TopicFilter) -> None:
        self._db, self._process, self._topics = db, process, topics
        self._since = self._latest = _Snapshot()
        self._seen: set[int] = set()

    async def start(self) -> None:
        now = text("SELECT txid_current_snapshot()::text")
        written = await self._db.read(lambda connection: connection.execute(now).scalar_one())
        self._since = self._latest = _Snapshot.parse(written)

    async def read(self) -> list[Signal] | None:
        additions, bits = self._topics.additions, self._topics.bits()
        values = {"next": self._since.next, "running": f"{{{self._since.running}}}", "process": self._process}
        values |= {"bits": bits, "size": 8 * len(bits)}
        rows = await self._db.read(lambda connection: connection.execute(_AFTER_SNAPSHOT, values).all())
        before, self._latest = self._latest, _Snapshot.parse(rows[0][0])
        if self._latest.next < before.next:  # Another server has taken over, without the latest commits.
            self._since, self._seen = self._latest, set()
            return None
        # A topic that was added during the read was not asked for, so the next read covers this span again.
        self._since = self._latest if additions == self._topics.additions else before
        seen, self._seen = self._seen, {row.id for row in rows}
        return [(topic, key) for _, id, topic, key in rows if id is not None and id not in seen]
