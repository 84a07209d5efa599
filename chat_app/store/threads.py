"""Conversations. A thread's row is also its lock: one turn at a time, in whichever process."""

from collections.abc import Collection
from dataclasses import dataclass, field, fields
from time import time
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Double,
    Index,
    Integer,
    Select,
    Table,
    Text,
    bindparam,
    delete,
    insert,
    select,
    tuple_,
    update,
)

from chat_app.engine.transcript import Checkpoint
from chat_app.store.base import decode, encode, metadata, storable

threads = Table(
    "threads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("workspace", Text, nullable=False),
    Column("owner", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("draft", Boolean, nullable=False),
    Column("rehearsal", Boolean, nullable=False, key="dry_run"),
    Column("listed", Boolean, nullable=False, server_default="1"),
    Column("updated_at", Double, nullable=False),
    Column("turn_count", Integer, nullable=False),
    Column("running_turn", Text),
    Column("waiting_turn", Text),
    Column("hand_off", Text),
    Column("checkpoint", Text),
    Index(None, "owner", "workspace", "updated_at"),
    Index(None, "workspace", "updated_at"),
)


@dataclass(frozen=True)
class Thread:
    id: str
    workspace: str
    owner: str
    agent: str
    title: str = ""
    draft: bool = False
    dry_run: bool = False
    listed: bool = True
    updated_at: float = field(default_factory=time)
    turn_count: int = 0
    running_turn: str | None = None
    waiting_turn: str | None = None
    hand_off: str | None = None
    """The id of its hand-off, while it is with an operator or waits for one."""


_SUMMARY = select(*(threads.c[each.name] for each in fields(Thread)))
_BY_ID = threads.c.id == bindparam("thread")
_GET = _SUMMARY.where(_BY_ID)
_LOCK = _GET.add_columns(threads.c.checkpoint).with_for_update()
_UPDATE = update(threads).where(_BY_ID)
_INSERT = insert(threads)


def add(connection: Connection, thread: Thread) -> None:
    connection.execute(_INSERT, vars(thread))


def get(connection: Connection, thread_id: str) -> Thread | None:
    row = connection.execute(_GET, {"thread": storable(thread_id)}).first()
    return Thread(*row) if row else None


def with_ids(connection: Connection, thread_ids: Collection[str]) -> list[Thread]:
    return [Thread(*row) for row in connection.execute(_SUMMARY.where(threads.c.id.in_(thread_ids)))]


def lock(connection: Connection, thread_id: str) -> tuple[Thread, Checkpoint] | None:
    if not (row := connection.execute(_LOCK, {"thread": thread_id}).first()):
        return None
    return Thread(*row[:-1]), decode(Checkpoint, row[-1]) if row[-1] else Checkpoint()


def change(
    connection: Connection, /, thread_id: str, checkpoint: Checkpoint | None = None, **values: Any
) -> None:
    if checkpoint:
        values["checkpoint"] = encode(checkpoint)
    connection.execute(_UPDATE, {"thread": thread_id, **values})


def owners(workspace: str) -> Select[Any]:
    """A subquery."""
    return select(threads.c.owner).where(threads.c.workspace == workspace)


def recent(
    connection: Connection,
    owner: str,
    workspace: str | None,
    search: str,
    before: str | None,
    limit: int,
) -> list[Thread]:
    """A page of non-empty threads older than the thread `before`, newest first."""
    last = get(connection, before) if before else None
    place = (last.updated_at, last.id) if last else None
    return older_than(connection, owner, workspace, search, place, limit)


def older_than(
    connection: Connection,
    owner: str,
    workspace: str | None,
    search: str,
    place: tuple[float, str] | None,
    limit: int,
) -> list[Thread]:
    """As `recent`, from a thread's `updated_at` and id."""
    query = _SUMMARY.where(threads.c.owner == owner, threads.c.turn_count > 0, threads.c.listed)
    if workspace is not None:
        query = query.where(threads.c.workspace == workspace)
    if search:
        query = query.where(threads.c.title.icontains(storable(search), autoescape=True))
    if place:
        query = query.where(tuple_(threads.c.updated_at, threads.c.id) < (place[0], storable(place[1])))
    query = query.order_by(threads.c.updated_at.desc(), threads.c.id.desc()).limit(limit)
    return [Thread(*row) for row in connection.execute(query)]


def reaches_inboxes(with_tours: bool) -> ColumnElement[bool]:
    """The condition for threads whose approvals and hand-offs staff see. Tours are listed dry runs."""
    return threads.c.listed if with_tours else ~threads.c.dry_run


def remove(connection: Connection, thread_ids: Collection[str]) -> None:
    """Deletes the threads, and by cascade all their rows. The desk calls it through `Followers`."""
    connection.execute(delete(threads).where(threads.c.id.in_(thread_ids)))


def any_idle(connection: Connection, workspace: str, since: float) -> bool:
    return connection.execute(_idle(workspace, since).limit(1)).first() is not None


def lock_idle(connection: Connection, workspace: str, since: float, limit: int) -> list[Thread]:
    """Any that another transaction holds is left for next time."""
    query = _idle(workspace, since).limit(limit).with_for_update(skip_locked=True)
    return [Thread(*row) for row in connection.execute(query)]


def _idle(workspace: str, since: float) -> Select[*tuple[Any, ...]]:
    """Those with no message since then, oldest first."""
    query = _SUMMARY.where(threads.c.workspace == workspace, threads.c.updated_at < since)
    return query.where(threads.c.running_turn.is_(None)).order_by(threads.c.updated_at)
