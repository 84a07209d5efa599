"""Lets synchronous code inside a coroutine, such as `ctx.data[key]`, wait without blocking the event loop.

Each step of the coroutine runs in a greenlet, which can be left halfway and entered again.
"""

import asyncio
import types
from collections.abc import Coroutine, Generator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from greenlet import getcurrent, greenlet

_SUSPENDABLE = ContextVar("suspendable", default=False)


class _Step(greenlet):  # type: ignore[misc]
    pass


def suspend_until(future: asyncio.Future[Any]) -> bool:
    """Waits as `await` would. False, at once, where the caller is not in a suspendable task."""
    step = getcurrent()
    if not isinstance(step, _Step) or step.parent is None:
        return False
    step.parent.switch(future)
    return True


@contextmanager
def suspendable_tasks() -> Iterator[None]:
    """Tasks that start within it, and those that they start, may call `suspend_until`."""
    loop = asyncio.get_running_loop()
    if not isinstance(factory := loop.get_task_factory(), _TaskFactory):
        loop.set_task_factory(_TaskFactory(factory))
    token = _SUSPENDABLE.set(True)
    try:
        yield
    finally:
        _SUSPENDABLE.reset(token)


class _TaskFactory:
    def __init__(self, previous: Any) -> None:
        self._previous = previous

    def __call__(self, loop: asyncio.AbstractEventLoop, coroutine: Any, **options: Any) -> asyncio.Task[Any]:
        context = options.get("context")
        if not (_SUSPENDABLE.get() if context is None else context.get(_SUSPENDABLE)):
            return self._create(loop, coroutine, options)
        task = self._create(loop, _suspendable(coroutine), options)
        task.add_done_callback(lambda _: coroutine.close())  # It may be cancelled before its first step.
        return task

    def _create(self, loop: asyncio.AbstractEventLoop, coroutine: Any, options: Any) -> asyncio.Task[Any]:
        if self._previous is None:
            return asyncio.Task(coroutine, loop=loop, **options)
        task: asyncio.Task[Any] = self._previous(loop, coroutine, **options)
        return task


async def _suspendable(coroutine: Coroutine[Any, Any, Any]) -> Any:
    return await _run_steps(coroutine)


@types.coroutine
def _run_steps(coroutine: Coroutine[Any, Any, Any]) -> Generator[Any, Any, Any]:
    resume: Any = coroutine.send
    value: Any = None
    while True:
        step = _Step(resume)
        step.gr_context = getcurrent().gr_context
        try:
            awaited = step.switch(value)
            while not step.dead:  # It is in `suspend_until`.
                try:
                    yield from awaited
                except BaseException as error:
                    awaited = step.throw(error)
                else:
                    awaited = step.switch()
        except StopIteration as finished:
            return finished.value
        try:
            resume, value = coroutine.send, (yield awaited)
        except BaseException as error:
            resume, value = coroutine.throw, error
