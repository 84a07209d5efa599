"""Noticing that a workspace's files have changed, on any file system."""

import os
from collections.abc import Iterator
from pathlib import Path

Stamp = frozenset[tuple[str, int, int, int]]

_SOURCES = (".py", ".yaml", ".yml", ".json", ".md", ".txt", ".env")
_READ_WHEN_USED = ("knowledge", "skills", "files")
_NOT_THE_AUTHORS = ("__pycache__", "node_modules", "venv", "recordings")
_DEPTH = 4


def stamp(folder: Path) -> Stamp:
    """Differs from the last one whenever loading the workspace again might give something else."""
    return frozenset(_walk(str(folder), 0))


def _walk(folder: str, depth: int, names_only: bool = False) -> Iterator[tuple[str, int, int, int]]:
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        try:
            if names_only:
                yield entry.path, 0, 0, 0
            elif not entry.is_dir():
                if entry.name.lower().endswith(_SOURCES):
                    stat = entry.stat()
                    yield entry.path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
            elif depth < _DEPTH and not entry.name.startswith(".") and entry.name not in _NOT_THE_AUTHORS:
                yield from _walk(entry.path, depth + 1, not depth and entry.name in _READ_WHEN_USED)
        except OSError:  # It went while we looked.
            continue
