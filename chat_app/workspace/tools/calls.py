"""Calling an author's function, plain or async, from the event loop."""

import asyncio
import inspect
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

from chat_app.workspace.tools.context import Context
from chat_app.workspace.tools.json_values import JsonReader
from chat_app.workspace.tools.threads import as_failure, own_threads

ALL_ARGUMENTS = ("args", "arguments")
_CLEAN_UP_SECONDS = 1

_tasks: set[asyncio.Task[Any]] = set()
"""The event loop holds its tasks only weakly."""


async def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """What the function returns. A plain one gets a thread, so one that hangs holds up nothing else."""
    return await call_and_read(partial(function, *args, **kwargs), function, None)


async def call_read_only(ctx: Context, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """For a hook, which cannot declare `writes`. Raises DataChanged."""
    with ctx.data_unchanged():
        return await call(function, *args, **kwargs)


def runs_on_the_loop(function: object) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)


async def call_and_read(work: Callable[[], Any], function: object, reader: JsonReader | None) -> Any:
    """Calls `work`, which is `function` with its arguments, and gives its result to the reader.

    It runs in its own task, so that a CancelledError raised by the function is not mistaken for the
    caller's cancellation, and a function that swallows one cannot keep the caller waiting.
    """
    is_async = runs_on_the_loop(function)
    async with own_threads(function, queue=not is_async):
        task = asyncio.create_task(_result_or_failure(work, is_async, reader))
        _tasks.add(task)
        task.add_done_callback(_tasks.discard)
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            if reader:
                reader.stop()
            task.cancel()
            await asyncio.wait([task], timeout=_CLEAN_UP_SECONDS)
            raise
    if task.cancelled():
        raise RuntimeError("The function cancelled its own task.")
    result, failure = task.result()
    if failure is not None:
        raise failure
    return result


async def _result_or_failure(
    work: Callable[[], Any], is_async: bool, reader: JsonReader | None
) -> tuple[Any, Exception | None]:
    def in_thread() -> Any:
        # Read where it was made: a database cursor may refuse any other thread.
        result = work()
        return reader.read(result) if reader and not inspect.isawaitable(result) else result

    try:
        result = work() if is_async else await asyncio.to_thread(in_thread)
        if awaited := inspect.isawaitable(result):
            result = await result
        if reader:
            if is_async or awaited:
                result = await reader.read_off_the_loop(result)
            await reader.read_async_iterables()
    except BaseException as error:
        return None, as_failure(error)
    return result, None


def bind_hook(
    hook: Callable[..., Any], ctx: Context | None, arguments: Mapping[str, Any], names: Collection[str]
) -> inspect.BoundArguments:
    """Give `needs_approval` or `preview` what it asks for: `ctx`, and some or all of the arguments.

    Raises TypeError if it asks for something that is not among `names`, the tool's arguments.
    """
    signature = inspect.signature(hook)
    positional: list[Any] = []
    named: dict[str, Any] = {}
    for index, (name, parameter) in enumerate(signature.parameters.items()):
        if parameter.kind is parameter.VAR_KEYWORD:
            named |= arguments
        elif name in arguments:
            named[name] = arguments[name]
        elif name in names:
            named[name] = None if parameter.default is parameter.empty else parameter.default
        elif name in ALL_ARGUMENTS and parameter.kind is not parameter.VAR_POSITIONAL:
            named[name] = dict(arguments)
        elif index == 0:
            positional.append(ctx)
    return signature.bind(*positional, **named)
