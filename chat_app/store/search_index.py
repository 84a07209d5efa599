"""Finds conversations by their terms, newest first: with FTS5 on SQLite, and a GIN index on PostgreSQL.

Words and filters are all terms of one entry, so the index itself intersects any combination of them. The
indexes are made by the migration, and the database keeps them in step with the table.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from typing import Any
from zlib import crc32

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Connection,
    Double,
    ForeignKey,
    Index,
    Integer,
    Select,
    Table,
    Text,
    and_,
    column,
    delete,
    func,
    insert,
    literal_column,
    or_,
    select,
    table,
)

from chat_app.store.base import metadata

FULL_TEXT_INDEX = "search_terms"
_KEYS_A_MILLISECOND = 2**16
_LAST_KEY = 2**63 - 1
_LONG_SECONDS = 3600
"""Few conversations last longer. They have a term, so that a period's end need not scan all that is newer."""
_SCANNED_FIRST = 400
_MOST_TERMS_SCANNED = 500
"""A pasted paragraph has thousands, whose scan takes seconds to compile. Few conversations match one."""

search_entries = Table(
    "search_entries",
    metadata,
    # The time of the last message, made unique. On SQLite it is the rowid, by which FTS5 orders its matches.
    Column("key", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False),
    Column("thread_id", Text, ForeignKey("threads.id", ondelete="CASCADE"), nullable=False, unique=True),
    Column("workspace", Text, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("terms", Text, nullable=False),
    Index(None, "workspace", "key"),
)
_entries = search_entries.c
_fts = table(FULL_TEXT_INDEX, column("rowid"), column(FULL_TEXT_INDEX))

Hit = tuple[int, str]
"""An entry's key and its thread's id."""


@dataclass(frozen=True)
class Entry:
    thread_id: str
    workspace: str
    started_at: float
    last_at: float
    terms: set[str]


@dataclass(frozen=True)
class Query:
    workspace: str
    needs: Sequence[Collection[str]] = ()
    """A conversation must have one term of each."""
    active_since: float | None = None
    started_since: float | None = None
    started_before: float | None = None


@lru_cache(maxsize=20_000)
def term(workspace: str, kind: str, value: str) -> str:
    """A hash, so that any value is one token to both databases, and no query syntax can come from a user."""
    return blake2b(f"{workspace}\0{kind}\0{value}".encode(errors="replace"), digest_size=6).hexdigest()


def save(connection: Connection, entries: Sequence[Entry]) -> None:
    connection.execute(delete(search_entries).where(_entries.thread_id.in_([e.thread_id for e in entries])))
    rows = []
    for key, entry in sorted(_free_keys(connection, entries).items()):
        is_long = entry.last_at - entry.started_at > _LONG_SECONDS
        terms = entry.terms | {_long(entry.workspace)} if is_long else entry.terms
        row = {"key": key, "thread_id": entry.thread_id, "workspace": entry.workspace}
        rows.append(row | {"started_at": entry.started_at, "terms": " ".join(sorted(terms))})
    if rows:
        connection.execute(insert(search_entries), rows)


def _free_keys(connection: Connection, entries: Sequence[Entry]) -> dict[int, Entry]:
    keyed: dict[int, Entry] = {}
    tried = [(_key(e.last_at) + crc32(e.thread_id.encode()) % _KEYS_A_MILLISECOND, e) for e in entries]
    while tried:
        taken = set(connection.scalars(select(_entries.key).where(_entries.key.in_([k for k, _ in tried]))))
        tried = [(k + 1, e) for k, e in tried if k in taken or keyed.setdefault(k, e) is not e]
    return keyed


def find(connection: Connection, query: Query, before: int | None, limit: int) -> list[Hit]:
    """The newest matches whose key is under `before`."""
    low = _key(max(query.active_since or 0, query.started_since or 0))
    high = _LAST_KEY if before is None else min(before, _LAST_KEY)
    if query.started_before is None:
        return _between(connection, query, query.needs, low, high, limit)
    edge = max(low, _key(query.started_before + _LONG_SECONDS + 1))
    hits = _between(connection, query, [*query.needs, [_long(query.workspace)]], edge, high, limit)
    return hits + _between(connection, query, query.needs, low, min(edge, high), limit - len(hits))


def _between(
    connection: Connection, query: Query, needs: Sequence[Collection[str]], low: int, high: int, limit: int
) -> list[Hit]:
    if low >= high or limit <= 0 or not all(needs):
        return []
    rows = select(_entries.key, _entries.thread_id)
    if query.started_since is not None:
        rows = rows.where(_entries.started_at >= query.started_since)
    if query.started_before is not None:
        rows = rows.where(_entries.started_at < query.started_before)
    if not needs:
        return _newest(connection, rows.where(*_within(query.workspace, low, high)), _entries.key, limit)
    if connection.dialect.name == "postgresql":
        return _with_gin(connection, rows, query.workspace, needs, low, high, limit)
    expression = " AND ".join("(" + " OR ".join(f'"{each}"' for each in need) + ")" for need in needs)
    rows = rows.select_from(_fts.join(search_entries, _entries.key == _fts.c.rowid))
    rows = rows.where(_fts.c[FULL_TEXT_INDEX].match(expression), _fts.c.rowid >= low, _fts.c.rowid < high)
    return _newest(connection, rows, _fts.c.rowid, limit)


def _with_gin(
    connection: Connection,
    rows: Select[*tuple[Any, ...]],
    workspace: str,
    needs: Sequence[Collection[str]],
    low: int,
    high: int,
    limit: int,
) -> list[Hit]:
    """GIN returns every match, in no order. So the newest entries are scanned first: common terms end there.

    Each query can be planned in one way only, since PostgreSQL cannot estimate how terms combine.
    """
    edge, hits = high, []
    if sum(map(len, needs)) <= _MOST_TERMS_SCANNED:
        newest = select(_entries.key).where(*_within(workspace, low, high)).order_by(_entries.key.desc())
        edge = connection.scalar(newest.offset(_SCANNED_FIRST).limit(1)) or low
        # A term is hexadecimal and of one length, so it cannot match inside another.
        scanned = (or_(*(func.strpos(_entries.terms, each) > 0 for each in need)) for need in needs)
        hits = _newest(connection, rows.where(*_within(workspace, edge, high), *scanned), _entries.key, limit)
        if len(hits) == limit or edge == low:
            return hits
    terms = func.string_to_array(_entries.terms, literal_column("' '"))
    # A subquery hides the terms from the planner, which then takes them to be rare and uses the index.
    wanted = (select(func.string_to_array(" ".join(need), " ")).scalar_subquery() for need in needs)
    matches = rows.where(and_(*(terms.bool_op("&&")(each) for each in wanted)))
    older = matches.cte().prefix_with("MATERIALIZED")
    rest = select(older).where(older.c.key >= low, older.c.key < edge)
    return hits + _newest(connection, rest, older.c.key, limit - len(hits))


def _within(workspace: str, low: int, high: int) -> list[ColumnElement[bool]]:
    return [_entries.workspace == workspace, _entries.key >= low, _entries.key < high]


def _newest(
    connection: Connection, rows: Select[*tuple[Any, ...]], key: ColumnElement[Any], limit: int
) -> list[Hit]:
    return [(row[0], row[1]) for row in connection.execute(rows.order_by(key.desc()).limit(limit))]


def _key(at: float) -> int:
    return min(max(int(at * 1000), 0) * _KEYS_A_MILLISECOND, _LAST_KEY)


def _long(workspace: str) -> str:
    return term(workspace, "lasted", "long")
