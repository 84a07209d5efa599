"""A conversation's turns as they change: the loop behind every tab, stream and command that watches one."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial

from chat_app.desk import access
from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.running_turns import RunningTurns
from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.hub import Hub, Subscription
from chat_app.engine.steps import Status, walk
from chat_app.engine.turn import Turn
from chat_app.store import turns
from chat_app.store.database import Database, with_retries
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Person

_BATCH_SECONDS = 0.05
_LONGEST_BATCH_SECONDS = 0.2
_TEXT_BATCHES_A_SECOND = 250
_REMOTE_POLL_SECONDS = 0.5

Who = Callable[[], Awaitable[Person]]
"""Checks the credential again, and raises Refused once it is revoked or has expired."""


@dataclass
class TurnFeed:
    _db: Database
    _hub: Hub
    _running: RunningTurns
    _visibility: Visibility

    async def watch(
        self,
        person: Person,
        thread_id: str,
        from_number: int | None = None,
        *,
        who: Who | None = None,
    ) -> AsyncGenerator[Turn]:
        """Yields the last turn, then each that changes. A change of operator yields the last turn again.

        `who` checks the watcher's login or key again, and raises Refused if it was revoked. It is called
        after each change is read, so nothing written after a revocation is shown.
        """
        with self._hub.subscribe(transactions.thread_topic(thread_id)) as changes:
            thread = await self._visibility.readable_thread(person, thread_id)
            async with aclosing(self.batches(person, thread, changes, from_number, who)) as batches:
                async for _, changed in batches:
                    for turn in changed:
                        yield turn

    async def batches(
        self,
        person: Person,
        thread: Thread,
        changes: Subscription,
        from_number: int | None,
        who: Who | None,
        heartbeat: float | None = None,
    ) -> AsyncGenerator[tuple[Person, list[Turn]]]:
        """For `watch`: the watcher and the changed turns, which may be none, at each of `changes`.

        With a `heartbeat`, it also checks `who` and yields after that many idle seconds.
        """
        seen = from_number or thread.turn_count
        updates: dict[str, Turn | None] = {"": None} if thread.turn_count else {}
        unsettled: dict[str, Status] = {}
        while True:
            changed = await with_retries(partial(self._changed, thread.id, updates, seen))
            if who and (changed or heartbeat) and (current := await with_retries(who)) != person:
                person = current
                await self._visibility.readable_thread(person, thread.id, logged=False)
            for turn in changed:
                seen, unsettled[turn.id] = max(seen, turn.number), turn.status
            unsettled = {id: status for id, status in unsettled.items() if status in ("running", "waiting")}
            elsewhere = [
                id for id in unsettled if unsettled[id] == "running" and id not in self._running.hosts
            ]
            yield person, [self._visibility.visible(person, turn) for turn in changed]
            await asyncio.sleep(self._batch_seconds(changed))
            updates = dict.fromkeys(elsewhere) | await changes.next(
                _REMOTE_POLL_SECONDS if elsewhere else heartbeat
            )
            if "" in updates:
                updates = dict.fromkeys(unsettled) | updates  # A signal about one may have been lost.
            if "" in updates or not access.owns(person, thread):
                await with_retries(partial(self._visibility.readable_thread, person, thread.id, logged=False))

    def _batch_seconds(self, shown: list[Turn]) -> float:
        """A busy process streams text in larger batches, which leaves CPU for other turns' first tokens."""
        flowing = any(
            turn.answer or any(step.output for step in walk(turn.steps) if step.status == "running")
            for turn in shown
            if turn.status == "running"
        )
        fair_share = len(self._running.hosts) / _TEXT_BATCHES_A_SECOND if flowing else 0
        return min(max(fair_share, _BATCH_SECONDS), _LONGEST_BATCH_SECONDS)

    async def _changed(self, thread_id: str, updates: dict[str, Turn | None], seen: int) -> list[Turn]:
        known = (
            {turn.id: turn for turn in await self._db.read(turns.of_thread, thread_id, seen)}
            if "" in updates
            else {}
        )
        for turn_id, ended in updates.items():
            if turn := turn_id and (self.live(turn_id) or ended or await self._db.read(turns.get, turn_id)):
                known[turn_id] = turn
        numbers = {turn.number for turn in known.values()}
        if not numbers.issuperset(
            range(seen + 1, max(numbers, default=0))
        ):  # News of a later turn came first.
            known = {
                turn.id: turn for turn in await self._db.read(turns.of_thread, thread_id, seen + 1)
            } | known
        latest = (turn if turn.id in updates else self.live(turn.id) or turn for turn in known.values())
        return sorted(latest, key=lambda turn: turn.number)

    def live(self, turn_id: str) -> Turn | None:
        host = self._running.hosts.get(turn_id)
        return host.step_writer.shown() if host else None
