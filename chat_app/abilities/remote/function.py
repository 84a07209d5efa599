"""A specialist that is a function in tools.py, which can wrap an agent of any framework."""

import asyncio
import copy
import inspect
import json
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from functools import partial
from typing import Any

from chat_app.abilities.remote.call import RemoteCall, RemoteFailure
from chat_app.engine.recorder import Changes, as_texts
from chat_app.models.money import Usage
from chat_app.models.wire.events import count_at
from chat_app.workspace.remote import question_parameter
from chat_app.workspace.tools import calls
from chat_app.workspace.tools.context import Context, ToolError
from chat_app.workspace.tools.threads import TooManyHung

_COST_KEYS = {"cost_usd", "input_tokens", "output_tokens"}


async def ask(call: RemoteCall) -> str:
    function = call.workspace.functions[call.remote.target]
    ctx = call.question.ctx
    call.delivery = "delivered"
    # Its own copy, so that a function which outlives its turn, or stores what is not JSON, harms nothing.
    before, own = as_texts(ctx.state), replace(ctx, state=copy.deepcopy(ctx.state))
    try:
        result = await calls.call_read_only(own, function, **_arguments(call, function, own))
    except TooManyHung:
        call.delivery = "not_sent"
        raise
    except ToolError as error:
        # As from a tool, it says that nothing was done.
        call.delivery = "delivered" if error.code == "outcome_unknown" else "turned_away"
        raise
    if isinstance(result, AsyncIterator | Iterator):
        with own.data_unchanged():
            text = await calls.call_and_read(partial(_stream, call, result), function, None)
    else:
        text = _read(call, result)
    after = json.loads(json.dumps(own.state))  # Raises if it is not JSON.
    Changes.between(before, as_texts(after)).apply(ctx.state)
    return str(text)


def _arguments(call: RemoteCall, function: Callable[..., Any], ctx: Context) -> dict[str, Any]:
    history = [{"role": message.role, "content": message.text} for message in call.question.earlier]
    offered = {"ctx": ctx, "history": history}
    asked_for = {name: offered[name] for name in inspect.signature(function).parameters if name in offered}
    return asked_for | {question_parameter(function) or "question": call.question.text}


async def _stream(call: RemoteCall, pieces: AsyncIterator[Any] | Iterator[Any]) -> str:
    texts: list[str] = []
    loop, ended = asyncio.get_running_loop(), threading.Event()

    async def take(piece: Any) -> None:
        if piece is not None and not ended.is_set():  # A model's stream has chunks with no text.
            texts.append(_read(call, piece, without_text=""))
            call.write(texts[-1])
        await asyncio.sleep(0)  # A generator that never waits must still be stoppable.

    def take_all(plain: Iterator[Any]) -> None:
        """On one thread, since a generator may hold a database connection or a context variable."""
        for piece in plain:
            asyncio.run_coroutine_threadsafe(take(piece), loop).result()
            if ended.is_set():
                return

    try:
        if isinstance(pieces, AsyncIterator):
            async for piece in pieces:
                await take(piece)
        else:
            await asyncio.to_thread(take_all, pieces)
    finally:
        ended.set()
    return "".join(texts)


def _read(call: RemoteCall, result: Any, without_text: str | None = None) -> str:
    """Text, or a dictionary of `text`, `cost_usd`, `input_tokens` and `output_tokens`."""
    text = result
    if isinstance(result, Mapping):
        told = dict(result)
        tokens = count_at(told, "input_tokens"), count_at(told, "output_tokens")
        usage = Usage(*tokens, reported_usd=_amount(told.get("cost_usd")))
        call.usage = usage if usage != Usage() else call.usage
        text = told.get("text", without_text if told.keys() & _COST_KEYS else None)
    if not isinstance(text, str):
        detail = call.say("remote.not_text", function=call.remote.target, type=type(result).__name__)
        raise RemoteFailure("bad_reply", detail)
    return text


def _amount(cost: Any) -> Decimal | None:
    try:
        return Decimal(str(cost))
    except InvalidOperation:
        return None
