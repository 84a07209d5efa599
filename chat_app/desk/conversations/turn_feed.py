"""A conversation's turns as they change: the loop behind every tab, stream and command that watches one."""

import asyncio
import random
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from chat_app.desk import access
from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.running_turns import RunningTurns
from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.hub import Hub, Subscription
from chat_app.engine.steps import Status
from chat_app.engine.turn import Turn
from chat_app.store import turns
from chat_app.store.database import Database, with_retries
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Person

_REMOTE_POLL_SECONDS = 0.5
_SECONDS_BETWEEN_CHECKS = 0.05
_HEARTBEAT_GROUPS = 50
_TIMER_PRECISION_SECONDS = 0.002
"""A timer can fire so much too early."""

Updates = dict[str, Turn | None]
"""The ids of the turns to look at, each with the turn if it has ended. The empty id asks for all new ones."""
Who = Callable[[], Awaitable[Person]]
"""Checks the credential again, and raises Refused once it is revoked or has expired."""


class Batch(NamedTuple):
    person: Person
    turns: list[Turn]
    """Those that changed, as the person may see them. There may be none."""
    is_heartbeat: bool
    """Nothing was announced: only time has passed."""


class _Heartbeat:
    """Watchers beat in a few groups. Each group shares a query, and none holds the process up for long."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._offset = seconds * random.randrange(_HEARTBEAT_GROUPS) / _HEARTBEAT_GROUPS
        self._due_at = self._next_beat()

    def _next_beat(self) -> float:
        now = time.monotonic() + _TIMER_PRECISION_SECONDS
        return now + self._seconds - (now - self._offset) % self._seconds

    def seconds_left(self) -> float:
        return max(0, self._due_at - time.monotonic())

    def is_due(self) -> bool:
        """True once for each beat."""
        if self.seconds_left() > _TIMER_PRECISION_SECONDS:
            return False
        self._due_at = self._next_beat()
        return True


@dataclass
class _Watcher:
    person: Person
    thread: Thread
    who: Who | None
    beats: _Heartbeat | None
    seen: int
    """The highest number of a turn read for it."""
    unsettled: dict[str, Status] = field(default_factory=dict)
    """The turns that are running or waiting."""
    shown: list[Turn] = field(default_factory=list)
    """The last batch, if all of it was running."""
    is_new: bool = True

    def track(self, changed: list[Turn]) -> None:
        for turn in changed:
            self.seen = max(self.seen, turn.number)
            if turn.status in ("running", "waiting"):
                self.unsettled[turn.id] = turn.status
            else:
                self.unsettled.pop(turn.id, None)


@dataclass
class TurnFeed:
    _db: Database
    _hub: Hub
    _running: RunningTurns
    _visibility: Visibility
    _next_checks: asyncio.Event | None = None
    _checked_at: float = 0

    async def watch(
        self, person: Person, thread_id: str, from_number: int | None = None, *, who: Who | None = None
    ) -> AsyncGenerator[Turn]:
        """Yields the last turn, then each that changes. A change of operator yields the last turn again.

        `who` checks the watcher's login or key again, and raises Refused if it was revoked. It is called
        after each change is read, so nothing written after a revocation is shown.
        """
        with self._hub.subscribe(transactions.thread_topic(thread_id)) as changes:
            thread = await self._visibility.readable_thread(person, thread_id)
            async with aclosing(self.batches(person, thread, changes, from_number, who)) as batches:
                async for batch in batches:
                    for turn in batch.turns:
                        yield turn

    async def batches(
        self,
        person: Person,
        thread: Thread,
        changes: Subscription,
        from_number: int | None,
        who: Who | None,
        heartbeat: float | None = None,
    ) -> AsyncGenerator[Batch]:
        """For `watch`: a batch at once, and then at each of `changes` that the watcher could notice.

        `thread` must have been read since `changes` began. With a `heartbeat`, it also checks `who` and
        yields at least once in so many seconds.
        """
        beats = _Heartbeat(heartbeat) if heartbeat else None
        watcher = _Watcher(person, thread, who, beats, seen=from_number or thread.turn_count)
        updates = self._first_updates(thread, watcher.seen)
        while True:
            if batch := await self._batch(watcher, updates):
                yield batch
            del batch, updates  # An idle watcher keeps no turn in memory.
            watcher.is_new = False
            updates = await self._next_updates(changes, watcher)

    async def _batch(self, watcher: _Watcher, updates: Updates) -> Batch | None:
        """None if the watcher would see no difference, as while a specialist writes what they may not see."""
        read = partial(self._changed, watcher.thread.id, updates, watcher.seen)
        changed = await with_retries(read) if updates else []
        watcher.track(changed)
        person = watcher.person
        visible = [self._visibility.visible(person, turn) for turn in changed]
        is_due = watcher.beats and watcher.beats.is_due()
        if not is_due and watcher.shown and "" not in updates and visible == watcher.shown:
            return None
        await self._check_access(watcher, has_turns=bool(changed), thread_changed="" in updates)
        if watcher.person != person:
            visible = [self._visibility.visible(watcher.person, turn) for turn in changed]
        watcher.shown = visible if all(turn.status == "running" for turn in visible) else []
        return Batch(watcher.person, visible, is_heartbeat=not (watcher.is_new or updates))

    async def _check_access(self, watcher: _Watcher, *, has_turns: bool, thread_changed: bool) -> None:
        """Brings its person and thread up to date. Raises Refused if it may no longer watch."""
        was = watcher.person
        if watcher.who and (has_turns or watcher.beats):
            if not watcher.is_new:  # Streams that are opening hold places that others wait for.
                await self._until_others_check()
            watcher.person = await with_retries(watcher.who)
        person, thread = watcher.person, watcher.thread
        may_have_lost_it = not watcher.is_new and (thread_changed or not access.owns(person, thread))
        if person != was or may_have_lost_it:
            reread = partial(self._visibility.readable_thread, person, thread.id, logged=False)
            watcher.thread = await with_retries(reread)

    def _first_updates(self, thread: Thread, seen: int) -> Updates:
        """The empty key reads the store, which is needless if the only turn wanted is running here."""
        host = self._running.hosts.get(thread.running_turn or "")
        if host and host.turn.number == seen == thread.turn_count:
            return {host.turn.id: None}
        return {"": None} if thread.turn_count else {}

    async def _next_updates(self, changes: Subscription, watcher: _Watcher) -> Updates:
        unsettled, beats = watcher.unsettled, watcher.beats
        elsewhere = [id for id in unsettled if unsettled[id] == "running" and id not in self._running.hosts]
        patience = _REMOTE_POLL_SECONDS if elsewhere else beats.seconds_left() if beats else None
        updates = dict.fromkeys(elsewhere) | await changes.next(patience)
        # A signal about an unsettled turn may have been lost.
        return dict.fromkeys(unsettled) | updates if "" in updates else updates

    async def _until_others_check(self) -> None:
        """Watchers check their credentials together, so that they share a query. One alone does not wait."""
        if not self._next_checks:
            loop = asyncio.get_running_loop()
            self._next_checks = asyncio.Event()
            self._checked_at = max(loop.time(), self._checked_at + _SECONDS_BETWEEN_CHECKS)
            loop.call_at(self._checked_at, self._let_them_check)
        await self._next_checks.wait()

    def _let_them_check(self) -> None:
        assert self._next_checks
        self._next_checks.set()
        self._next_checks = None

    async def _changed(self, thread_id: str, updates: Updates, seen: int) -> list[Turn]:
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
