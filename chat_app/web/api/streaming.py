"""A turn as server-sent events."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any

from chat_app.desk.errors import Refused
from chat_app.engine.turn import Turn
from chat_app.store.database import StoreUnavailable
from chat_app.text.catalogue import t
from chat_app.web.api import protocol
from chat_app.web.statuses import STATUS

# Sent text cannot be retracted, but a model's "Let me check…" before a tool call is soon replaced. So an
# answer is held until it is this long or this old.
_SURE_CHARACTERS = 120
_SURE_SECONDS = 0.5
_KEEP_ALIVE_SECONDS = 10


async def events(turn: Turn, updates: AsyncGenerator[Turn], include_usage: bool) -> AsyncIterator[str]:
    try:
        async with aclosing(_events(turn, updates, include_usage)) as stream:
            async for event in stream:
                yield event
    except Refused as refusal:
        yield _event(
            protocol.error(
                STATUS[refusal.reason], refusal.sentence(turn.language), refusal.key.partition(".")[2]
            )
        )
    except StoreUnavailable:
        yield _event(protocol.error(503, t("api.lost_sight", turn.language, turn=turn.id), "unavailable"))


async def _events(turn: Turn, updates: AsyncGenerator[Turn], include_usage: bool) -> AsyncGenerator[str]:
    yield _event(protocol.chunk(turn, {"role": "assistant", "content": ""}))
    sent, began, last_word = "", None, time.monotonic()
    async with aclosing(_with_heartbeats(turn, updates)) as states:
        async for turn in states:
            now = time.monotonic()
            if turn.status != "running":
                break
            began = (began or now) if turn.answer else None
            sure = began and (sent or len(turn.answer) >= _SURE_CHARACTERS or now - began >= _SURE_SECONDS)
            # Trailing space waits, as the finished answer has none.
            if sure and (text := turn.answer.strip()) != sent and not sent.startswith(text):
                yield _event(protocol.chunk(turn, {"content": _more(sent, text)}))
                sent, last_word = text, now
            elif now - last_word > _KEEP_ALIVE_SECONDS:
                yield ": working\n\n"
                last_word = now

    if status := protocol.failure_status(turn):
        yield _event(protocol.turn_error(turn, status))
        return
    if rest := _more(sent, protocol.content_of(turn)):
        yield _event(protocol.chunk(turn, {"content": rest}))
    yield _event(protocol.chunk(turn, {}, protocol.finish_reason(turn), frontdesk=turn.to_json()))
    if include_usage:
        yield _event(protocol.chunk(turn, None, usage=protocol.usage_of(turn)))
    yield "data: [DONE]\n\n"


async def _with_heartbeats(turn: Turn, updates: AsyncGenerator[Turn]) -> AsyncGenerator[Turn]:
    """Yields the turn when it changes, and again at intervals while it does not."""
    yield turn
    coming = asyncio.ensure_future(anext(updates))
    try:
        while True:
            if (await asyncio.wait([coming], timeout=_SURE_SECONDS))[0]:
                turn = latest if (latest := coming.result()).id == turn.id else turn
                coming = asyncio.ensure_future(anext(updates))
            yield turn
    finally:
        if not coming.cancel() and not coming.exception():
            await updates.aclose()


def _more(sent: str, text: str) -> str:
    return text[len(sent) :] if text.startswith(sent) else f"\n\n{text}"


def _event(body: dict[str, Any]) -> str:
    return f"data: {json.dumps(body)}\n\n"
