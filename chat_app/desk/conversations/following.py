"""Streams that stay open for a client: one conversation as it changes, or an inbox."""

import asyncio
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial

from chat_app.desk import access
from chat_app.desk.conversations.running_turns import DRAINED, RunningTurns
from chat_app.desk.conversations.transactions import inbox_topic, thread_topic
from chat_app.desk.conversations.turn_feed import Batch, TurnFeed, Who
from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.errors import Refused
from chat_app.desk.handoffs.handoffs import HandOffs
from chat_app.desk.handoffs.inbox import Inboxes
from chat_app.desk.hub import Hub, Subscription
from chat_app.engine.turn import Turn
from chat_app.store.database import Database, with_retries
from chat_app.store.handoffs import HandOff
from chat_app.store.thread_lists import thread_list_topic
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Person

MOST_STREAMS = 50
"""For one person in one workspace, in each process."""
MOST_STREAMS_FROM_AN_ADDRESS = 200
"""For the anonymous guests there, since anyone can become a new guest."""
HEARTBEAT_SECONDS: float = 10
_OPENING_AT_ONCE = 8
"""When thousands reconnect together, the rest wait here, and not in the store's queue ahead of new turns."""


@dataclass(frozen=True)
class Update:
    person: Person
    turns: list[Turn]
    """Those that may have changed, in order, as the person may see them."""
    hand_off: HandOff | None


@dataclass
class Following:
    """Each stream is refused as it is entered, or else ends once this process has finished its last turn."""

    _db: Database
    _hub: Hub
    _running: RunningTurns
    _visibility: Visibility
    _feed: TurnFeed
    _hand_offs: HandOffs
    _inbox: Inboxes
    _open: Counter[tuple[str, str]] = field(default_factory=Counter)
    _opening: asyncio.Semaphore = field(default_factory=partial(asyncio.Semaphore, _OPENING_AT_ONCE))

    @asynccontextmanager
    async def thread(
        self, person: Person, who: Who, thread_id: str, from_number: int = 1, *, own_in: str | None = None
    ) -> AsyncIterator[AsyncGenerator[Update]]:
        """The turns from `from_number` on, then each change. Raises Refused once it may not be read.

        With `own_in`, it must be the person's own conversation in that workspace.
        """
        with self._hub.subscribe(thread_topic(thread_id)) as changes:
            if own_in:
                thread = await self._visibility.own_thread(person, thread_id, workspace_id=own_in)
            else:
                thread = await self._visibility.readable_thread(person, thread_id)
            with (
                self._counted(person, thread.workspace),
                self._hub.listening(DRAINED, changes.put),
                self._hub.listening(thread_list_topic(thread.workspace, thread.owner), changes.put),
            ):
                async with aclosing(self._updates(who, person, thread, changes, from_number)) as updates:
                    yield updates

    async def _updates(
        self, who: Who, person: Person, thread: Thread, changes: Subscription, from_number: int
    ) -> AsyncGenerator[Update]:
        hand_off, is_first, is_last = None, True, False
        batches = self._feed.batches(person, thread, changes, from_number, who, HEARTBEAT_SECONDS)
        async with aclosing(batches):
            while True:
                async with self._opening if is_first and not thread.running_turn else nullcontext():
                    batch = await anext(batches)
                if _may_change_hand_off(batch, thread, is_first):
                    hand_off = await with_retries(partial(self._hand_offs.current, batch.person, thread.id))
                yield Update(batch.person, batch.turns, hand_off)
                del batch  # An idle stream keeps no turn in memory.
                if is_last:
                    return
                is_first, is_last = False, self._running.drained
                if is_last:
                    changes.put("", None)  # One more read, for a turn that ended during this one.

    @asynccontextmanager
    async def inbox(self, who: Who, workspace_id: str) -> AsyncIterator[AsyncGenerator[Person]]:
        """Yields the operator whenever their inbox may have changed. They count as present meanwhile."""
        operator = await who()
        access.require_role(operator, workspace_id, "operator")

        async def until_drained() -> AsyncGenerator[Person]:
            async with aclosing(self._inbox.watch(who, workspace_id)) as changes:
                async for _ in changes:
                    if self._running.drained:
                        return
                    yield await who()

        with (
            self._counted(operator, workspace_id),
            self._hub.listening(DRAINED, lambda *_: self._hub.publish(inbox_topic(workspace_id))),
        ):
            async with aclosing(until_drained()) as changes:
                yield changes

    @contextmanager
    def _counted(self, person: Person, workspace_id: str) -> Iterator[None]:
        limits = {(workspace_id, person.id): MOST_STREAMS}
        if isinstance(person, access.Member) and person.address:
            limits[workspace_id, f"(address) {person.address}"] = MOST_STREAMS_FROM_AN_ADDRESS
        if self._running.drained:
            raise Refused("busy", "desk.busy")
        for key, limit in limits.items():
            if self._open[key] >= limit:
                raise Refused("limited", "api.too_many_streams", limit=limit, seconds=5)
        self._open.update(limits.keys())
        try:
            yield
        finally:
            for key in limits:
                self._open[key] -= 1
                if not self._open[key]:
                    del self._open[key]


def _may_change_hand_off(batch: Batch, opened: Thread, is_first: bool) -> bool:
    """Streamed text and heartbeats do not, so they cost no query. `opened` was read as the stream began."""
    if is_first:
        has_just_ended = opened.running_turn and all(turn.status != "running" for turn in batch.turns)
        return bool(opened.hand_off or has_just_ended)
    if batch.turns:
        return any(turn.status != "running" for turn in batch.turns)
    return not batch.is_heartbeat
