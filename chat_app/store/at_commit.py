"""Lets the rows that several parts of a transaction add be written together, just before it commits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from sqlalchemy import Connection

T = TypeVar("T")
_KEY = "at_commit"


def at_commit(connection: Connection, write: Callable[[Connection, list[T]], None], item: T) -> None:
    """`write` is called once with all its items, as `collecting` ends. Outside one, it is called now."""
    if (pending := connection.info.get(_KEY)) is None:
        write(connection, [item])
    else:
        pending.setdefault(write, []).append(item)


@contextmanager
def collecting(connection: Connection) -> Iterator[None]:
    """Enter it inside the transaction. If the block raises, nothing is written."""
    pending: dict[Callable[[Connection, list[Any]], None], list[Any]] = {}
    info = connection.info
    info[_KEY] = pending
    try:
        yield
    finally:
        info.pop(_KEY, None)
    for write, items in pending.items():
        write(connection, items)
