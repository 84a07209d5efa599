"""Decides whether a message from the network starts its turn now, after a short wait, or not at all.

What is limited is the rate at which turns start, not their number: one that waits for a slow model costs
nothing. Callers inside the process, decisions, Stop and staff replies do not come here.
"""

import asyncio
import random
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from chat_app.desk.access import Member
from chat_app.desk.config import Config
from chat_app.desk.conversations.running_turns import RunningTurns
from chat_app.desk.errors import Refused
from chat_app.store.database import Database, StoreUnavailable
from chat_app.workspace.definitions import Person

FLOOR = 8
"""So many turns may run however the process is doing."""
BURST = 24
"""So many more may start at one instant. Their cost shows only later, so no signal can vouch for more."""
BEHIND_SECONDS = 0.06
"""The process is behind if a job that does nothing takes longer, through the event loop and the store."""
REQUEST_WAIT_SECONDS = 1
PAGE_WAIT_SECONDS = 2

_TICK_SECONDS = 0.04
_UNNOTICED_SECONDS = 0.3
_USUAL_RATE = 40.0
_LEAST_RATE = 1.0
_GROWTH_A_SECOND = 1.6
_DECAY_A_SECOND = 0.4
_LONGEST_STEP_SECONDS = 0.25
_LASTING_SECONDS = 0.35
_RETRY_AFTER_SECONDS = (1, 3)


@dataclass
class Pace:
    """A token bucket of turns. It fills while the process keeps up, at a rate that finds the capacity."""

    tokens: float = BURST
    rate: float = _USUAL_RATE
    _rate_when_calm: float = _USUAL_RATE
    _behind_for: float = 0.0

    def observe(self, seconds: float, delay: float) -> None:
        """`delay` is how late the process ran during the last `seconds`."""
        step = min(seconds, _LONGEST_STEP_SECONDS)  # One long stall says little about the capacity.
        if delay >= BEHIND_SECONDS:
            # At most by half for one spell, or people would be refused long after it had passed.
            self.rate = max(self.rate * _DECAY_A_SECOND**step, self._rate_when_calm / 2, _LEAST_RATE)
            self._behind_for += step
            earned = _LEAST_RATE * seconds
        else:
            if self.tokens < BURST / 2 or self.rate < _USUAL_RATE:
                self.rate *= _GROWTH_A_SECOND**step
            self._rate_when_calm, self._behind_for = self.rate, 0.0
            earned = self.rate * seconds
        # A process that stays behind has no room for the burst that it saved up.
        self.tokens = min(self.tokens + earned, BURST if self._behind_for < _LASTING_SECONDS else 1)


async def delays(db: Database) -> AsyncGenerator[float]:
    """How late a timer, and then an empty read and write, finish. It also reports while the store hangs."""

    async def through(queue: Callable[[Callable[[object], None]], Awaitable[None]]) -> None:
        with suppress(StoreUnavailable):  # A turn will fail with that cause, which says more than "busy".
            await queue(lambda connection: None)

    while True:
        due = time.monotonic() + _TICK_SECONDS
        await asyncio.sleep(_TICK_SECONDS)
        pending = {asyncio.create_task(through(queue)) for queue in (db.read, db.write_unsynced)}
        while pending:
            _, pending = await asyncio.wait(pending, timeout=BEHIND_SECONDS)
            yield time.monotonic() - due


@dataclass(eq=False)
class _Waiter:
    since: float
    seconds: float
    task: asyncio.Task[Any] | None = field(default_factory=asyncio.current_task)
    noticeable: asyncio.Event = field(default_factory=asyncio.Event)
    decided: asyncio.Event = field(default_factory=asyncio.Event)
    admitted: bool = False


class Admission:
    def __init__(self, config: Config, db: Database, running: RunningTurns) -> None:
        self._running = running
        # The last tenth is kept for decisions, so that new messages cannot shut them out.
        self._ceiling = config.max_turns - config.max_turns // 10
        self.delays: Callable[[], AsyncGenerator[float]] = partial(delays, db)
        self.clock: Callable[[], float] = time.monotonic
        self._pace = Pace()
        self._lines: dict[str, list[_Waiter]] = {}
        """By sender, oldest first."""
        self._needed = asyncio.Event()

    @property
    def waiting(self) -> int:
        return sum(map(len, self._lines.values()))

    @asynccontextmanager
    async def admit(
        self,
        person: Person,
        seconds: float = REQUEST_WAIT_SECONDS,
        on_wait: Callable[[], Awaitable[None]] | None = None,
    ) -> AsyncIterator[None]:
        """Raises Refused after `seconds` without room. Store nothing before it, and start the turn in it.

        `on_wait` is called once the wait is long enough for a person to notice, or ends in a refusal.
        """
        if self._running.draining:
            raise Refused("busy", "desk.busy")
        waiter = _Waiter(self.clock(), seconds)
        try:
            if self._lines or not self._take_place(waiter):
                await self._wait(person, waiter, on_wait)
            yield
        finally:
            self._running.release_place(waiter.task)

    async def _wait(
        self, person: Person, waiter: _Waiter, on_wait: Callable[[], Awaitable[None]] | None
    ) -> None:
        # An anonymous guest can become another at will, but keeps their address.
        sender = (isinstance(person, Member) and person.address) or person.id
        self._lines.setdefault(sender, []).append(waiter)
        self._needed.set()
        try:
            await waiter.noticeable.wait()
            if on_wait and not waiter.admitted:
                await on_wait()
            await waiter.decided.wait()
        except BaseException:
            if not waiter.decided.is_set():
                self._decide(sender, waiter, admitted=False)
            raise
        if not waiter.admitted:
            # At random, so that those who were refused together do not come back together.
            raise Refused("busy", "desk.busy", seconds=random.randint(*_RETRY_AFTER_SECONDS))

    def _take_place(self, waiter: _Waiter) -> bool:
        turns = self._running.count
        if turns >= self._ceiling or self._running.draining:
            return False
        if turns >= FLOOR:
            if self._pace.tokens < 1:
                return False
            self._pace.tokens -= 1
            self._needed.set()
        self._running.hold_place(waiter.task)
        return True

    async def run_forever(self) -> None:
        """Measures only while there are tokens to earn or messages waiting, so a quiet process does none."""
        while await self._needed.wait():
            before = self.clock()
            async with aclosing(self.delays()) as measured:
                async for delay in measured:
                    now = self.clock()
                    self._pace.observe(now - before, delay)
                    before = now
                    self._serve_lines(now)
                    if self._pace.tokens >= BURST and not self._lines:
                        self._needed.clear()
                        break

    def _serve_lines(self, now: float) -> None:
        """The sender with the fewest messages waiting goes first, so that a flood delays only its sender.

        Then the newest does. Under lasting overload as many get in either way, but oldest first would make
        each of them wait the longest time allowed.
        """
        lines = self._lines
        while lines:
            sender = min(lines, key=lambda each: (len(lines[each]), -lines[each][-1].since))
            if not self._take_place(lines[sender][-1]):
                break
            self._decide(sender, lines[sender][-1], admitted=True)
        for sender, waiter in [(sender, waiter) for sender, line in lines.items() for waiter in line]:
            if self._running.draining or now - waiter.since >= waiter.seconds:
                self._decide(sender, waiter, admitted=False)
            elif now - waiter.since >= _UNNOTICED_SECONDS:
                waiter.noticeable.set()

    def _decide(self, sender: str, waiter: _Waiter, *, admitted: bool) -> None:
        self._lines[sender].remove(waiter)
        if not self._lines[sender]:
            del self._lines[sender]
        waiter.admitted = admitted
        waiter.decided.set()
        waiter.noticeable.set()
