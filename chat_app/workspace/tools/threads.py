"""The threads that an author's function runs in. Python cannot end one that hangs, so they are counted."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, ParamSpec, TypeVar
from weakref import WeakSet, WeakValueDictionary

from chat_app.workspace.tools.time_limit import time_limit_paused

P = ParamSpec("P")
T = TypeVar("T")

RUNNING_LIMIT = 64
"""Calls of one plain function that run at once. More wait their turn."""
HUNG_LIMIT = 32
"""Threads of one function that may outlive their calls before it is refused."""
_THREADS_PER_CALL = 32


class TooManyHung(Exception):
    """The function was not called."""


_lock = threading.Lock()
_hung: dict[Future[Any], object] = {}
"""Jobs that still run after their call was cancelled, each with its tool's function."""
_queues: WeakValueDictionary[tuple[int, int], asyncio.Semaphore] = WeakValueDictionary()
_routed_loops: WeakSet[asyncio.AbstractEventLoop] = WeakSet()


class _Job(Future[T]):
    def __init__(self, work: Callable[[], T], function: object) -> None:
        super().__init__()
        self._work = work
        self._function = function

    def cancel(self) -> bool:
        """asyncio calls it when whoever awaits the job is cancelled."""
        if super().cancel():
            return True
        with _lock:
            _hung[self] = self._function
        self.add_done_callback(_no_longer_hung)
        return False

    def run(self) -> None:
        if self.set_running_or_notify_cancel():
            try:
                self.set_result(self._work())
            except BaseException as error:
                self.set_exception(as_failure(error))


def _no_longer_hung(job: Future[Any]) -> None:
    with _lock:
        _hung.pop(job, None)


class _CallThreads:
    """One call's own threads. They are daemons, so one that hangs does not hold up the process's exit."""

    def __init__(self, function: object) -> None:
        self._function = function
        self._jobs: deque[_Job[Any]] = deque()
        self._threads = 0
        self._lock = threading.Lock()
        self.ended = False

    def submit(self, work: Callable[[], T]) -> Future[T]:
        job = _Job(work, self._function)
        with self._lock:
            if self._threads < _THREADS_PER_CALL:
                threading.Thread(target=self._run_jobs, name="tool", daemon=True).start()
                self._threads += 1
            self._jobs.append(job)
        return job

    def _run_jobs(self) -> None:
        while True:
            with self._lock:
                if not self._jobs:
                    self._threads -= 1
                    return
                job = self._jobs.popleft()
            job.run()


def as_failure(error: BaseException) -> Exception:
    """An exception that fails one call: it cannot cancel a task, stop the loop, or end an iteration."""
    if isinstance(error, Exception) and not isinstance(error, StopIteration):
        return error
    wrapper = RuntimeError(f"The function raised {type(error).__name__}.")
    wrapper.__cause__ = error
    return wrapper


_CURRENT: ContextVar[_CallThreads] = ContextVar("call_threads")


class _DefaultExecutor(ThreadPoolExecutor):
    """Sends a call's `asyncio.to_thread` to its own threads, since a few that hung would fill this pool."""

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        if (threads := _CURRENT.get(None)) and not threads.ended:
            return threads.submit(partial(fn, *args, **kwargs))
        return super().submit(fn, *args, **kwargs)


@asynccontextmanager
async def own_threads(function: object, *, queue: bool) -> AsyncIterator[None]:
    """Within it, `asyncio.to_thread` uses threads of this call's own. Raises TooManyHung."""
    loop = asyncio.get_running_loop()
    if loop not in _routed_loops:
        _routed_loops.add(loop)
        loop.set_default_executor(_DefaultExecutor(thread_name_prefix="asyncio"))
    slots = asyncio.Semaphore(RUNNING_LIMIT)
    if queue:
        slots = _queues.setdefault((id(loop), id(function)), slots)
    with time_limit_paused():
        await slots.acquire()
    threads = _CallThreads(function)
    token = _CURRENT.set(threads)
    try:
        with _lock:
            if sum(each is function for each in _hung.values()) >= HUNG_LIMIT:
                raise TooManyHung(f"{HUNG_LIMIT} earlier calls never returned, so this one was not made.")
        yield
    finally:
        threads.ended = True
        slots.release()
        _CURRENT.reset(token)
