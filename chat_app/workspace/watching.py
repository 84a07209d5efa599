"""Detects changes to a workspace's files by comparing sizes and times, which works on any file system.

Not watchfiles: events often do not reach a container, and its polling misses edits within the same second.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from chat_app.workspace.workspace import Workspace

Stamp = frozenset[tuple[str, int, int, int]]
"""Each file's path, size, modification time and change time."""

_ALWAYS_LOADED = (".py", ".yaml", ".yml", ".env")
_WATCHED_SUFFIXES = (*_ALWAYS_LOADED, ".json", ".md", ".txt")
_LAZY_FOLDERS = ("knowledge", "skills")
"""Their contents are read when used, so only the names in them count."""
_IGNORED_FOLDERS = ("files", "recordings", "__pycache__", "node_modules", "venv")
_MAX_DEPTH = 4


def stamp(folder: Path) -> Stamp:
    """A snapshot that differs from the last whenever reloading the workspace might give another result."""
    return frozenset(_walk(str(folder), 0))


def touches(workspace: Workspace, before: Stamp, after: Stamp) -> bool:
    """Whether a file that the workspace loads has changed, and not just, say, a log that a tool writes."""
    folder = workspace.folder
    named = (agent.instructions_file for agent in workspace.agents.values())
    instructions = {folder / name.replace("\\", "/") for name in named if name}
    descriptions = {api.spec_path(folder) for api in workspace.settings.apis.values()}
    return any(
        path in instructions
        or path in descriptions
        or path.name.lower().endswith(_ALWAYS_LOADED)
        or path.parent in (folder / name for name in ("data", *_LAZY_FOLDERS))
        for path in (Path(entry[0]) for entry in before ^ after)
    )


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
                if entry.name.lower().endswith(_WATCHED_SUFFIXES):
                    stat = entry.stat()
                    yield entry.path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
            elif depth < _MAX_DEPTH and not entry.name.startswith(".") and entry.name not in _IGNORED_FOLDERS:
                yield from _walk(entry.path, depth + 1, not depth and entry.name in _LAZY_FOLDERS)
        except OSError:  # Deleted during the walk.
            continue
