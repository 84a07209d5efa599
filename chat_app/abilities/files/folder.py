"""One conversation's folder: the workspace's `files/` and its stored files, which win on a clash."""

import asyncio
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from chat_app.abilities.files.contents import text_in
from chat_app.abilities.helpers import files_inside
from chat_app.abilities.knowledge.blocks import Unreadable, tidy
from chat_app.abilities.knowledge.readers import check_size

MOST_FILES = 50
MOST_MEGABYTES = 100
MOST_NAME = 120


@dataclass(frozen=True)
class Listed:
    name: str
    bytes: int
    origin: str
    """`workspace`, `upload` or `agent`."""


class FileStore(Protocol):
    """Where one conversation's uploads and written files are kept."""

    async def listing(self) -> list[Listed]: ...

    async def text(self, name: str) -> str | None:
        """None for a picture."""

    async def write(self, name: str, data: bytes, text: str) -> str | None:
        """Returns the name under which this revision is downloaded, such as `summary (2).md`.

        None, with nothing stored, if it would pass MOST_FILES or MOST_MEGABYTES.
        """


@dataclass(frozen=True)
class Folder:
    workspace_files: Path
    store: FileStore

    async def listing(self) -> dict[str, Listed]:
        on_disk = await asyncio.to_thread(files_inside, self.workspace_files)
        listed = {name: Listed(name, found.stamp[0], "workspace") for name, found in on_disk.items()}
        return listed | {each.name: each for each in await self.store.listing()}

    async def text(self, file: Listed) -> str:
        """Raises Unreadable."""
        if file.origin == "workspace":
            return await asyncio.to_thread(self._workspace_text, file.name)
        if (text := await self.store.text(file.name)) is None:
            raise Unreadable("files.is_picture")
        return text

    def _workspace_text(self, name: str) -> str:
        if (found := files_inside(self.workspace_files).get(name)) is None:
            raise Unreadable("files.not_found", name=name)
        check_size(found.stamp[0])
        return _text_on_disk(found.path, tuple(found.stamp))


def plain_name(name: str) -> str:
    """A name that any system can save, with no folder in it."""
    last = tidy(name).replace("\\", "/").rpartition("/")[2]
    safe = "".join(char for char in re.sub(r'[<>:"|?*]', "_", last) if char.isprintable()).strip(". ")
    suffix = Path(safe).suffix[:10]
    return safe.removesuffix(suffix)[: MOST_NAME - len(suffix)] + suffix


@lru_cache(maxsize=32)
def _text_on_disk(path: str, stamp: tuple[int, ...]) -> str:
    try:
        return text_in(path, Path(path).read_bytes())
    except OSError as error:
        raise Unreadable("knowledge.cannot_open", cause=error.strerror) from error
