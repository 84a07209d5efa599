"""Files that a person has attached, until they send the message that goes with them."""

import asyncio
import shutil
from collections.abc import Sequence
from tempfile import TemporaryFile
from typing import IO

from chat_app.abilities.files.uploads import DOCUMENT_MEGABYTES, MOST_AT_ONCE, Upload
from chat_app.desk.errors import Refused
from chat_app.engine.steps import new_id

# The browser does not say when an attachment is removed, so the oldest are dropped.
_MAX_HELD = 2 * MOST_AT_ONCE
# One byte over the limit is enough for the desk to refuse the file.
_MAX_READ_BYTES = DOCUMENT_MEGABYTES * 2**20 + 1


class Attachments:
    """Kept in unnamed temporary files that vanish with the process, since no guardrail has seen them yet."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[str, IO[bytes]]] = {}

    async def put(self, name: str, source: IO[bytes]) -> str:
        file_id, copy = new_id(), TemporaryFile()  # noqa: SIM115
        await asyncio.to_thread(shutil.copyfileobj, source, copy)
        self._held[file_id] = name, copy
        if len(self._held) > _MAX_HELD:
            self._held.pop(next(iter(self._held)))[1].close()
        return file_id

    def require(self, file_ids: Sequence[str]) -> None:
        if len(file_ids) > MOST_AT_ONCE:
            raise Refused("invalid", "files.too_many", limit=MOST_AT_ONCE)
        if not self._held.keys() >= set(file_ids):
            raise Refused("not_found", "chat.attach_again")

    async def take(self, file_ids: Sequence[str]) -> list[Upload]:
        self.require(file_ids)
        taken = [self._held.pop(file_id) for file_id in dict.fromkeys(file_ids)]
        return [Upload(name, await asyncio.to_thread(_contents, file)) for name, file in taken]

    def clear(self) -> None:
        while self._held:
            self._held.popitem()[1][1].close()


def _contents(file: IO[bytes]) -> bytes:
    with file:
        file.seek(0)
        return file.read(_MAX_READ_BYTES)
