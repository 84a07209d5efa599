"""Calling an author's function, plain or async, from the event loop."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future
from typing import Any

from chat_app.workspace.context import Context

ALL_ARGUMENTS = ("args", "arguments")


async def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Plain functions get a daemon thread each, so one that hangs holds up neither others nor exit."""
    try:
        if inspect.iscoroutinefunction(function):
            return await function(*args, **kwargs)
        result = await asyncio.wrap_future(_start_thread(lambda: function(*args, **kwargs)))
        return await result if inspect.isawaitable(result) else result
    except SystemExit as error:
        raise RuntimeError("The function called exit().") from error


def _start_thread(work: Callable[[], Any]) -> Future[Any]:
    future: Future[Any] = Future()

    def run() -> None:
        if not future.set_running_or_notify_cancel():
            return
        try:
            future.set_result(work())
        except Exception as error:
            # A future cannot carry StopIteration: whoever awaited it would wait for ever.
            future.set_exception(_wrapped(error) if isinstance(error, StopIteration) else error)
        except BaseException as error:
            future.set_exception(_wrapped(error))

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return future


def _wrapped(error: BaseException) -> RuntimeError:
    wrapper = RuntimeError(f"The function raised {type(error).__name__}.")
    wrapper.__cause__ = error
    return wrapper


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
