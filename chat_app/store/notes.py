"""What an agent remembers about a person."""

from dataclasses import dataclass
from time import time
from zlib import crc32

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Double,
    ForeignKey,
    Index,
    Table,
    Text,
    and_,
    delete,
    func,
    insert,
    or_,
    select,
    update,
)

from chat_app.engine.steps import new_id
from chat_app.store.base import metadata, storable
from chat_app.store.threads import threads

notes = Table(
    "notes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("workspace", Text, nullable=False),
    Column("owner", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("rehearsal", Text, ForeignKey("threads.id", ondelete="CASCADE"), index=True, key="dry_run"),
    Column("text", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Index(None, "owner", "workspace"),
)


@dataclass(frozen=True)
class Note:
    id: str
    agent: str
    text: str
    created_at: float


@dataclass(frozen=True)
class NoteFilter:
    """The filter that every query requires, so that none can reach another person's notes."""

    workspace: str
    owner: str
    agent: str | None = None
    """None matches all agents."""
    dry_run: str | None = None
    """The thread of a dry run, which has separate notes that are deleted with it."""

    def rows(self) -> ColumnElement[bool]:
        wanted = {name: value for name, value in vars(self).items() if name != "agent" or value}
        return and_(*(notes.c[name] == value for name, value in wanted.items()))


def read(connection: Connection, whose: NoteFilter) -> list[Note]:
    query = select(notes.c.id, notes.c.agent, notes.c.text, notes.c.created_at).where(whose.rows())
    return [Note(*row) for row in connection.execute(query.order_by(notes.c.created_at, notes.c.id))]


def add(connection: Connection, whose: NoteFilter, text: str, most: int) -> bool:
    """Adds a note unless it is a duplicate. Returns False if there are `most` notes already."""
    if connection.dialect.name == "postgresql":  # A first note has no row to lock. SQLite has one writer.
        connection.execute(select(func.pg_advisory_xact_lock(crc32(repr(whose).encode()))))
    existing = read(connection, whose)
    if any(note.text.casefold() == text.casefold() for note in existing):
        return True
    if len(existing) >= most:
        return False
    # Keeps the notes in order even if the clock is coarse.
    created_at = max([time(), *(note.created_at + 1e-6 for note in existing)])
    connection.execute(insert(notes), vars(whose) | {"id": new_id(), "text": text, "created_at": created_at})
    return True


def change(connection: Connection, whose: NoteFilter, note_id: str, text: str) -> None:
    connection.execute(update(notes).where(whose.rows(), notes.c.id == note_id).values(text=text))


def remove(connection: Connection, whose: NoteFilter, /, **filters: str) -> int:
    """Deletes the notes with the given `id` or `text`, or all with no filter. Returns how many."""
    chosen = [notes.c[name] == storable(value) for name, value in filters.items()]
    return connection.execute(delete(notes).where(whose.rows(), *chosen)).rowcount


def remove_abandoned(
    connection: Connection, workspace: str, prefixes: tuple[str, ...], before: float
) -> None:
    """Deletes the old notes on people whose ids start so, and who have no conversation left."""
    conversations = select(threads.c.id).filter_by(owner=notes.c.owner, workspace=workspace)
    old = delete(notes).filter_by(workspace=workspace).where(notes.c.created_at < before)
    connection.execute(old.where(or_(*map(notes.c.owner.startswith, prefixes)), ~conversations.exists()))
