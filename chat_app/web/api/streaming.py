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
_HOLD_CHARACTERS = 120
_HOLD_SECONDS = 0.5
_KEEP_ALIVE_SECONDS = 10
_DONE = "data: [DONE]\n\n"


async def events(turn: Turn, updates: AsyncGenerator[Turn], include_usage: bool) -> AsyncIterator[str]:
    """The status line has already been sent, so a later error becomes the last event."""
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
    sent, began, last_sent_at = "", None, time.monotonic()
    async with aclosing(_with_heartbeats(turn, updates)) as states:
        async for turn in states:
            now = time.monotonic()
            if turn.status != "running":
                break
            began = (began or now) if turn.answer else None
            ready = began and (sent or len(turn.answer) >= _HOLD_CHARACTERS or now - began >= _HOLD_SECONDS)
            # Trailing whitespace is held back, because the finished answer is stripped.
            if ready and (text := turn.answer.strip()) != sent and not sent.startswith(text):
                yield _event(protocol.chunk(turn, {"content": _delta(sent, text)}))
                sent, last_sent_at = text, now
            elif now - last_sent_at > _KEEP_ALIVE_SECONDS:
                yield ": working\n\n"
                last_sent_at = now

    if status := protocol.failure_status(turn):
        yield _event(protocol.turn_error(turn, status))
        return
    if rest := _delta(sent, protocol.content_of(turn)):
        yield _event(protocol.chunk(turn, {"content": rest}))
    if annotations := protocol.annotations_of(turn):
        yield _event(protocol.chunk(turn, annotations))
    yield _event(protocol.chunk(turn, {}, protocol.finish_reason(turn), frontdesk=turn.to_json()))
    if include_usage:
        yield _event(protocol.chunk(turn, None, usage=protocol.usage_of(turn)))
    yield _DONE


def whole(only_chunk: dict[str, Any]) -> str:
    return _event(only_chunk) + _DONE


async def _with_heartbeats(turn: Turn, updates: AsyncGenerator[Turn]) -> AsyncGenerator[Turn]:
    """Yields the turn when it changes, and again at intervals while it does not."""
    yield turn
    next_update = asyncio.ensure_future(anext(updates))
    try:
        while True:
            if (await asyncio.wait([next_update], timeout=_HOLD_SECONDS))[0]:
                turn = latest if (latest := next_update.result()).id == turn.id else turn
                next_update = asyncio.ensure_future(anext(updates))
            yield turn
    finally:
        if not next_update.cancel() and not next_update.exception():
            await updates.aclose()


def _delta(sent: str, text: str) -> str:
    """The unsent part of `text`. If it replaces what was sent, all of it, as a new paragraph."""
    return text[len(sent) :] if text.startswith(sent) else f"\n\n{text}"


def _event(body: dict[str, Any]) -> str:
    return f"data: {json.dumps(body)}\n\n"
