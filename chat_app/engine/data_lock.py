"""A writing tool's `ctx.data`: locked from its first use until the call's end is stored."""

import asyncio
import contextvars
import threading
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager

from chat_app.engine.data import Data
from chat_app.engine.host import Host
from chat_app.workspace.tools.suspension import suspend_until
from chat_app.workspace.tools.time_limit import TimeLimit

_LOOP_SECONDS = 2


class DataConflict(Exception):
    """The tool changed its copy of the data after another call had changed the original."""


class LockingData(Data):
    def __init__(self, host: Host, snapshot: Data, limit: TimeLimit) -> None:
        super().__init__(snapshot.texts)
        self._host = host
        self._limit = limit
        self._loop = asyncio.get_running_loop()
        self._loop_thread = threading.get_ident()
        self._context = contextvars.copy_context()
        self._exit_stack = AsyncExitStack()
        self._locking: asyncio.Task[None] | None = None
        self._lock_attempted: Future[None] = Future()
        """Done once the lock is held, or never will be."""
        self._locked = False
        self._ended = False
        self._used_unlocked = False
        self._stale = False

    def _before_use(self) -> None:
        if not self._locked and not self._ended:
            if threading.get_ident() != self._loop_thread:
                if not self._wait_in_thread():
                    self._used_unlocked = True
                    return
            elif (locking := self._start_locking()) and not suspend_until(asyncio.shield(locking)):
                # A callback, or a task older than the call, cannot wait. `finish` checks what it was given.
                self._used_unlocked = True
                return
        if self._ended:
            raise RuntimeError("ctx.data was used after its call had ended, so nothing was read or saved.")
        if not self._locked:
            raise RuntimeError("ctx.data could not be locked, since the database is away.")

    def _wait_in_thread(self) -> bool:
        """False if the event loop does not respond, as when the tool blocks it to wait for this thread."""
        responded = threading.Event()
        self._loop.call_soon_threadsafe(responded.set)
        if self._used_unlocked or not responded.wait(_LOOP_SECONDS):
            return False
        self._loop.call_soon_threadsafe(self._start_locking)
        self._lock_attempted.result()
        return True

    def _start_locking(self) -> asyncio.Task[None] | None:
        if self._locking is None and not self._ended:
            self._locking = asyncio.create_task(self._lock(), context=self._context)
            self._locking.add_done_callback(lambda _: self._wake_waiting_threads())
        return self._locking

    async def _lock(self) -> None:
        with self._limit.paused():
            latest = await self._exit_stack.enter_async_context(self._host.data(writing=True))
        if self._used_unlocked:
            self._stale = latest.texts != self.texts
        else:
            self._load(latest.texts)
        self._locked = True

    def _wake_waiting_threads(self) -> None:
        if not self._lock_attempted.done():
            self._lock_attempted.set_result(None)

    async def lock_now(self) -> None:
        if locking := self._start_locking():
            await locking

    async def finish(self) -> None:
        """The tool has returned: works out `changes`, or raises DataConflict."""
        if self._used_unlocked:
            await self.lock_now()
        self.seal()
        self._ended = True
        if self._stale and self.changes:
            raise DataConflict(
                "ctx.data was first used where it cannot wait for its lock, such as in a callback, and "
                "another call changed it meanwhile. Use it in the tool's own body first."
            )

    async def release(self) -> None:
        self._ended = True
        self._wake_waiting_threads()
        async with self._exit_stack:
            if self._locking:
                self._locking.cancel()
                await asyncio.gather(self._locking, return_exceptions=True)


@asynccontextmanager
async def locked_on_first_use(host: Host, snapshot: Data, limit: TimeLimit) -> AsyncIterator[LockingData]:
    """The wait for the lock does not count against `limit`."""
    data = LockingData(host, snapshot, limit)
    try:
        yield data
    finally:
        await data.release()
