"""A tool's timeout, which does not count the time that the call spends in a queue."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from contextvars import ContextVar


class TimeLimit:
    def __init__(self, seconds: float) -> None:
        self._timeout = asyncio.timeout(seconds)
        self._running = False

    @property
    def expired(self) -> bool:
        return self._timeout.expired()

    @asynccontextmanager
    async def enforced(self) -> AsyncIterator[None]:
        async with self._timeout:
            self._running, token = True, _CURRENT.set(self)
            try:
                yield
            finally:
                self._running = False
                _CURRENT.reset(token)

    @contextmanager
    def paused(self) -> Iterator[None]:
        if not self._running or self.expired or (deadline := self._timeout.when()) is None:
            yield
            return
        loop = asyncio.get_running_loop()
        left = deadline - loop.time()
        self._timeout.reschedule(None)
        try:
            yield
        finally:
            if self._running:
                self._timeout.reschedule(loop.time() + left)


_CURRENT: ContextVar[TimeLimit] = ContextVar("time_limit")


@contextmanager
def time_limit_paused() -> Iterator[None]:
    """Pauses the limit that the caller runs under, if there is one."""
    limit = _CURRENT.get(None)
    with limit.paused() if limit else nullcontext():
        yield
