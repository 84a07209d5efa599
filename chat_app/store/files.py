"""A conversation's uploads, and the files that agents wrote in it.

A stored name's content never changes, because answers link to it. Rewriting a file adds a revision.
"""

from typing import NamedTuple

from sqlalchemy import Column, Connection, ForeignKey, Integer, LargeBinary, Table, Text, func, select

from chat_app.store.base import metadata, storable, upsert

files = Table(
    "files",
    metadata,
    Column("thread_id", Text, ForeignKey("threads.id", ondelete="CASCADE"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("origin", Text, nullable=False),
    Column("size", Integer, nullable=False),
    Column("text", Text),  # What agents read. NULL for a picture.
    Column("data", LargeBinary, nullable=False),
    Column("written_as", Text),  # The name that agents know it by. NULL where that is `name`.
    Column("revision", Integer, nullable=False, server_default="0"),
)


class Revision(NamedTuple):
    name: str
    size: int
    origin: str
    number: int


def latest(connection: Connection, thread_id: str) -> dict[str, Revision]:
    """The last revision of each file, by the name that agents know."""
    query = select(files.c.written_as, files.c.name, files.c.size, files.c.origin, files.c.revision)
    rows = connection.execute(query.where(files.c.thread_id == thread_id).order_by(files.c.revision))
    return {written_as or name: Revision(name, *rest) for written_as, name, *rest in rows}


def listing(connection: Connection, thread_id: str) -> list[tuple[str, int, str]]:
    """The name, size and origin of each file."""
    query = select(files.c.name, files.c.size, files.c.origin).where(files.c.thread_id == thread_id)
    return sorted((name, size, origin) for name, size, origin in connection.execute(query))


def text_of(connection: Connection, thread_id: str, name: str) -> str | None:
    """The text of the latest revision of the file that agents know as `name`."""
    known_as = func.coalesce(files.c.written_as, files.c.name)
    query = select(files.c.text).where(files.c.thread_id == thread_id, known_as == name)
    query = query.order_by(files.c.revision.desc()).limit(1)
    text: str | None = connection.scalar(query)
    return text


def data_of(connection: Connection, thread_id: str, name: str) -> bytes | None:
    query = select(files.c.data).where(files.c.thread_id == thread_id, files.c.name == storable(name))
    data: bytes | None = connection.scalar(query)
    return data


def put(
    connection: Connection,
    thread_id: str,
    name: str,
    origin: str,
    data: bytes,
    text: str | None,
    written_as: str | None = None,
    revision: int = 0,
) -> None:
    row = {"thread_id": thread_id, "name": name, "origin": origin, "size": len(data), "data": data}
    upsert(
        connection,
        files,
        [row | {"text": text and storable(text), "written_as": written_as, "revision": revision}],
    )
