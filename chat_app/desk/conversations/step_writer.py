"""Writes a running turn's steps to the store in batches. Watchers see a step only once it is stored."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.shared_commits import SharedCommits
from chat_app.desk.conversations.text_streams import TextStreams
from chat_app.desk.hub import Hub
from chat_app.engine.host import NotSaved
from chat_app.engine.steps import AgentStep, Step, ToolStep, as_tree, card_of, walk
from chat_app.engine.turn import Turn
from chat_app.store import turns
from chat_app.store.database import Database, with_retries

log = logging.getLogger(__name__)

Change = Callable[[Connection], object]

_BATCH_SECONDS = 0.03


class StepWriter:
    def __init__(self, db: Database, hub: Hub, shared_commits: SharedCommits, turn: Turn) -> None:
        self._db = db
        self._hub = hub
        self._shared_commits = shared_commits
        self._turn = turn
        self._topic = transactions.thread_topic(turn.thread)
        self._saved = {step.id: step.alone() for step in walk(turn.steps)}
        self._saved_turn = replace(turn, steps=[], shown=[])
        self._unsaved: dict[str, Step] = {}
        self._changes: list[Change] = []
        self.streams = TextStreams(partial(hub.publish, self._topic, turn.id))
        self._timer: asyncio.TimerHandle | None = None
        self._flush: asyncio.Task[None] | None = None
        self._durable = False
        self._failed = False

    def report(self, step: Step) -> None:
        self._unsaved[step.id] = step.alone()
        self._durable |= _may_change_something(step)
        self._schedule()

    def also(self, change: Change, *, durable: bool = False) -> None:
        """Adds a change to the next batch's transaction. A `durable` batch is synced to disk."""
        self._durable |= durable
        self._changes.append(change)
        self._schedule()

    async def try_to_store(self) -> bool:
        self._start_flush()
        if self._flush:
            await asyncio.shield(self._flush)
        return not self._failed

    async def stored(self) -> None:
        if not await self.try_to_store():
            raise NotSaved

    def shown(self) -> Turn:
        """The turn as it is stored, plus the text that is still streaming."""
        steps = [step.alone() for step in self._saved.values()]
        for step in steps:
            if step.status == "running" and step.id in self.streams:
                step.output = self.streams.text(step.id)
        answer = self.streams.text(None)
        return replace(self._saved_turn, status="running", answer=answer, steps=as_tree(steps))

    def _schedule(self) -> None:
        if not self._timer and not self._flush:
            self._timer = asyncio.get_running_loop().call_later(_BATCH_SECONDS, self._start_flush)

    def _start_flush(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        if not self._flush and (self._unsaved or self._changes):
            self._flush = asyncio.create_task(self._save_all())

    async def _save_all(self) -> None:
        try:
            while (self._unsaved or self._changes) and not self._failed:
                steps, changes, message = self._unsaved, self._changes, self._turn.message
                self._unsaved, self._changes = {}, []
                in_inbox = await self._save(list(steps.values()), changes)
                self._saved |= steps
                self._saved_turn.message, self._saved_turn.attachments = message, self._turn.attachments
                self._hub.publish(self._topic, self._turn.id)
                if in_inbox:
                    self._hub.publish(transactions.inbox_topic(self._turn.workspace))
        except Exception as error:
            log.error("A turn could not be saved", exc_info=error, extra={"turn": self._turn.id})
            self._failed = True
        finally:
            self._flush = None

    async def _save(self, steps: list[Step], changes: list[Change]) -> bool:
        """Returns whether an inbox has changed."""
        durable, self._durable = self._durable, False
        only_steps = not (durable or changes or any(map(card_of, steps)))
        if only_steps and await self._shared_commits.save(self._turn.id, steps):
            return False
        write = self._db.write if durable else self._db.write_unsynced
        return await with_retries(lambda: write(self._write, steps, changes))

    def _write(self, connection: Connection, steps: list[Step], changes: list[Change]) -> bool:
        process = self._hub.process
        if not turns.hold(connection, self._turn.id, process):
            raise NotSaved
        in_inbox = transactions.save_steps(connection, process, self._turn, steps)
        for change in changes:
            change(connection)
        return in_inbox


def _may_change_something(step: Step) -> bool:
    """If a power cut lost its intent or its result, it could be done again."""
    if isinstance(step, AgentStep):
        return step.outcome_unknown
    return isinstance(step, ToolStep) and step.write is not None
