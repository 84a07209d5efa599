"""Stores the steps of many turns in one statement, so that they take one connection however many run."""

import asyncio
import logging
from collections.abc import Sequence

from chat_app.engine.steps import Step
from chat_app.store import turns
from chat_app.store.database import Database

log = logging.getLogger(__name__)


class SharedCommits:
    """The steps that arrive during one commit share the next."""

    def __init__(self, db: Database, process: str) -> None:
        self._db = db
        self._process = process
        self._queued: dict[str, Sequence[Step]] = {}
        self._next: asyncio.Task[set[str]] | None = None
        self._one_at_a_time = asyncio.Lock()

    async def save(self, turn_id: str, steps: Sequence[Step]) -> bool:
        """False if they may not be stored. The caller's own transaction then waits, or finds the cause."""
        self._queued[turn_id] = steps
        self._next = self._next or asyncio.create_task(self._commit())
        return turn_id in await asyncio.shield(self._next)

    async def _commit(self) -> set[str]:
        async with self._one_at_a_time:
            by_turn, self._queued, self._next = self._queued, {}, None
            try:
                return await self._db.write_statement(turns.save_steps_if_held, self._process, by_turn)
            except Exception as error:
                log.debug("A shared commit failed, so each turn makes its own: %s", error)
                return set()
