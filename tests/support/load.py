"""Stands in for a desk's clock and for its measure of delay, so that a test decides how the process does."""

import asyncio
from contextlib import asynccontextmanager, suppress

from chat_app.desk.errors import Refused
from chat_app.workspace.definitions import Person

CALM, BEHIND = 0.002, 0.5
TICK = 0.05


class Load:
    def __init__(self, desk):
        self.admission, self.now = desk.admission, 0.0
        self.admission.clock, self.admission.delays = lambda: self.now, self._delays
        self._next = None
        self._entered = []

    async def _delays(self):
        while True:
            self._next = asyncio.get_running_loop().create_future()
            yield await self._next

    async def tick(self, delay, seconds=TICK):
        await _let_others_run()
        self.now += seconds
        if self._next and not self._next.done():
            self._next.set_result(delay)
        await _let_others_run()

    async def run(self, delay, seconds):
        for _ in range(round(seconds / TICK)):
            await self.tick(delay)

    async def until_waiting(self, count=1):
        async with asyncio.timeout(60):
            while self.admission.waiting < count:
                await asyncio.sleep(0.01)

    async def arrive(self, count=1, person=None, **options):
        """Messages, by default from as many people. Once admitted, each keeps its place until it leaves."""
        people = [person or Person(id=f"p{len(self._entered) + n}", name="P") for n in range(count)]
        messages = [Message(self, each, options) for each in people]
        self._entered += messages
        await _let_others_run()
        return messages

    async def fill(self):
        """Takes every place that needs no wait, and gives their number."""
        count = 0
        while (message := (await self.arrive())[0]).state == "admitted":
            count += 1
        await message.leave()
        return count

    async def empty(self):
        for message in self._entered:
            await message.leave()


class Message:
    def __init__(self, load, person, options):
        self.state, self.waited = "waiting", None
        self._task = asyncio.create_task(self._enter(load, person, options))

    async def _enter(self, load, person, options):
        since = load.now
        try:
            async with load.admission.admit(person, **options):
                self.state, self.waited = "admitted", load.now - since
                await asyncio.Event().wait()
        except Refused as refusal:
            self.state, self.waited = refusal.reason, load.now - since

    async def leave(self):
        self._task.cancel()
        with suppress(asyncio.CancelledError):
            await self._task


@asynccontextmanager
async def controlled(desk):
    load = Load(desk)
    try:
        yield load
    finally:
        await load.empty()


async def _let_others_run():
    for _ in range(4):
        await asyncio.sleep(0)
