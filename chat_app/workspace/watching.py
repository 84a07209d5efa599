"""Noticing that a workspace's files have changed, on any file system."""

import os
from collections.abc import Iterator
from pathlib import Path

from chat_app.workspace.workspace import Workspace

Stamp = frozenset[tuple[str, int, int, int]]

_ALWAYS_READ = (".py", ".yaml", ".yml", ".env")
_SOURCES = (*_ALWAYS_READ, ".json", ".md", ".txt")
_READ_WHEN_USED = ("knowledge", "skills")
_NEVER_LOADED = ("files", "recordings", "__pycache__", "node_modules", "venv")
_DEPTH = 4


def stamp(folder: Path) -> Stamp:
    """Differs from the last one whenever loading the workspace again might give something else."""
    return frozenset(_walk(str(folder), 0))


def touches(workspace: Workspace, before: Stamp, after: Stamp) -> bool:
    """Whether it was loaded from anything that changed, and not merely has a tool that writes a log."""
    folder = workspace.folder
    named = (agent.instructions_file for agent in workspace.agents.values())
    instructions = {folder / name.replace("\\", "/") for name in named if name}
    return any(
        path in instructions
        or path.name.lower().endswith(_ALWAYS_READ)
        or path.parent in (folder / name for name in ("data", *_READ_WHEN_USED))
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
                if entry.name.lower().endswith(_SOURCES):
                    stat = entry.stat()
                    yield entry.path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
            elif depth < _DEPTH and not entry.name.startswith(".") and entry.name not in _NEVER_LOADED:
                yield from _walk(entry.path, depth + 1, not depth and entry.name in _READ_WHEN_USED)
        except OSError:  # It went while we looked.
            continue
