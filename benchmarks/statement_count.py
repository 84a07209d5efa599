"""Counts the statements that a server sends to its database, for a benchmark in another process to read."""

import itertools
import mmap
import struct
from functools import cache
from pathlib import Path

from sqlalchemy import Engine, event

_COUNT = struct.Struct("Q")


class StatementCount:
    """Make it before the server starts. The workspace's tools carry the counter into the server's process."""

    def __init__(self, workspace):
        self._file = workspace.parent / "statements"
        self._file.write_bytes(_COUNT.pack(0))
        with (workspace / "tools.py").open("a") as tools:
            tools.write(f"\nimport {__name__}\n{__name__}.count_into({str(self._file)!r})\n")

    def read(self):
        return _COUNT.unpack(self._file.read_bytes())[0]


@cache
def count_into(path):
    with Path(path).open("r+b") as file:
        shared = mmap.mmap(file.fileno(), _COUNT.size)
    numbers = itertools.count(1)
    event.listen(Engine, "after_cursor_execute", lambda *_: _COUNT.pack_into(shared, 0, next(numbers)))
