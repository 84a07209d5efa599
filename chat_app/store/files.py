"""A conversation's uploads, and the files that agents wrote in it."""

from sqlalchemy import Column, Connection, ForeignKey, Integer, LargeBinary, Table, Text, select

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
)


def listing(connection: Connection, thread_id: str) -> list[tuple[str, int, str]]:
    """Name, size and origin."""
    query = select(files.c.name, files.c.size, files.c.origin).where(files.c.thread_id == thread_id)
    return sorted((name, size, origin) for name, size, origin in connection.execute(query))


def text_of(connection: Connection, thread_id: str, name: str) -> str | None:
    query = select(files.c.text).where(files.c.thread_id == thread_id, files.c.name == name)
    text: str | None = connection.scalar(query)
    return text


def data_of(connection: Connection, thread_id: str, name: str) -> bytes | None:
    query = select(files.c.data).where(files.c.thread_id == thread_id, files.c.name == storable(name))
    data: bytes | None = connection.scalar(query)
    return data


def put(
    connection: Connection, thread_id: str, name: str, origin: str, data: bytes, text: str | None
) -> None:
    row = {"thread_id": thread_id, "name": name, "origin": origin, "size": len(data), "data": data}
    upsert(connection, files, [row | {"text": text and storable(text)}])
