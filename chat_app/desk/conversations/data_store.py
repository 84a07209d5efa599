"""A workspace's `ctx.data`: read by any tool, and written by one at a time, across all processes."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any
from weakref import WeakValueDictionary

from chat_app.desk.conversations.step_writer import StepWriter
from chat_app.engine.data import Data
from chat_app.store import data as stored
from chat_app.store.database import Database, with_retries
from chat_app.store.threads import Thread
from chat_app.workspace.workspace import Workspace

_RETRY_SECONDS = 0.03


def scope_of(thread: Thread) -> str:
    return stored.dry_run_scope(thread.id) if thread.dry_run else thread.workspace


class DataStore:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._known: dict[str, stored.Contents] = {}
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def texts(self, workspace: Workspace, thread: Thread) -> Mapping[str, str]:
        scope = scope_of(thread)
        contents = await with_retries(lambda: self._db.read(stored.read, scope, self._known.get(scope)))
        if not thread.dry_run:
            self._known[scope] = contents
        entries = {**workspace.seeds, **contents[1]}
        return {name: text for name, text in entries.items() if text is not None}

    async def values(self, workspace: Workspace, thread: Thread) -> dict[str, Any]:
        return {name: json.loads(text) for name, text in (await self.texts(workspace, thread)).items()}

    @asynccontextmanager
    async def held(self, thread: Thread, turn_id: str, step_writer: StepWriter) -> AsyncIterator[None]:
        scope = scope_of(thread)
        async with self._locks.setdefault(scope, asyncio.Lock()):
            try:
                while not await with_retries(lambda: self._db.write_unsynced(stored.lock, scope, turn_id)):
                    await asyncio.sleep(_RETRY_SECONDS)
                yield
            finally:
                step_writer.also(lambda connection: stored.unlock(connection, scope, turn_id))
                await step_writer.stored()

    def commit(self, thread: Thread, step_writer: StepWriter, data: Data) -> None:
        if data.changes:
            step_writer.also(lambda connection: stored.write(connection, scope_of(thread), data.changes))

    async def reset(self, workspace: Workspace) -> None:
        while not await self._db.write(stored.reset, workspace.id, workspace.seeds):
            await asyncio.sleep(_RETRY_SECONDS)
