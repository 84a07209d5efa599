"""Removing erased text from a SQLite file and its write-ahead log (WAL).

`secure_delete` zeroes a deleted row, but not its older versions in the log, nor the copies that were
left behind when it moved between pages. So the log is emptied, and the file is rewritten with VACUUM.
"""

import sqlite3
import time
from typing import Any

from sqlalchemy import Connection, CursorResult, Delete, Update

REWRITTEN_AT_ONCE_BYTES = 20_000_000
SECONDS_BETWEEN_REWRITES_PER_MEGABYTE = 10
"""Writes wait while the file is rewritten, so a larger file is rewritten less often."""

# Stored in the file's `user_version`, so that a pending scrub survives a crash. A new file has 0.
_NEVER_SCRUBBED, _CLEAN, _HOLDS_ERASED, _BEING_REWRITTEN = range(4)
_WAIT_FOR_READERS_MS = 100


def mark_erased(connection: Connection) -> None:
    """Call it in a transaction that removes personal text. Conversations and notes need no call."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"PRAGMA user_version={_HOLDS_ERASED}")
        connection.info["erased"] = True


def notice_erasure(connection: Connection, statement: Any, *details: Any) -> None:
    """A SQLAlchemy hook that calls `mark_erased` when a conversation or note is deleted or a note edited."""
    if isinstance(statement, Delete | Update):
        result: CursorResult[Any] = details[-1]
        tables = ("threads", "notes") if isinstance(statement, Delete) else ("notes",)
        # With RETURNING, the count is not known until the rows have been read.
        if statement.table.description in tables and (result.returns_rows or result.rowcount):
            mark_erased(connection)


class Scrubber:
    def __init__(self) -> None:
        self._rewritten_at = float("-inf")

    def scrub(self, connection: sqlite3.Connection) -> bool:
        """Removes any erased text, if a rewrite is due. Returns False if a reader still needs the log."""
        if (state := _pragma(connection, "user_version")) == _CLEAN:
            return True
        if not _truncate_wal(connection):
            return False
        size = _pragma(connection, "page_count") * _pragma(connection, "page_size")
        due = self._rewritten_at + size / 1e6 * SECONDS_BETWEEN_REWRITES_PER_MEGABYTE
        if state != _NEVER_SCRUBBED and size > REWRITTEN_AT_ONCE_BYTES and time.monotonic() < due:
            return True
        self._rewritten_at = time.monotonic()
        connection.execute(f"PRAGMA user_version={_BEING_REWRITTEN}")
        _merge_full_text_indexes(connection)
        connection.execute("VACUUM")
        if not _truncate_wal(connection):
            return False
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            # Another process may have erased more meanwhile.
            if _pragma(connection, "user_version") == _BEING_REWRITTEN:
                connection.execute(f"PRAGMA user_version={_CLEAN}")
        return True


def _merge_full_text_indexes(connection: sqlite3.Connection) -> None:
    """FTS5 only marks a term as deleted, until the segments that hold it are merged."""
    for (name,) in connection.execute(
        "SELECT name FROM sqlite_master WHERE sql LIKE '% USING fts5%'"
    ).fetchall():
        connection.execute(f"INSERT INTO {name} ({name}) VALUES ('optimize')")


def _truncate_wal(connection: sqlite3.Connection) -> bool:
    """Uses a short timeout, because writers are blocked while it waits for a long reader such as a backup."""
    previous_timeout = _pragma(connection, "busy_timeout")
    connection.execute(f"PRAGMA busy_timeout={_WAIT_FOR_READERS_MS}")
    try:
        return not _pragma(connection, "wal_checkpoint(TRUNCATE)")
    finally:
        connection.execute(f"PRAGMA busy_timeout={previous_timeout}")


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchall()[0][0])
