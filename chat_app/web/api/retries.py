"""OpenAI's clients resend a request that times out. The retry gets the first request's turn."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable

from starlette.requests import Request

from chat_app.engine.turn import Turn

_KEPT_SECONDS = 600
_undelivered: dict[Hashable, dict[asyncio.Future[Turn], Request]] = {}
"""By caller and body: each turn that no client has yet, and the latest request for it."""


async def turn_for(request: Request, key: Hashable, start: Callable[[], Awaitable[Turn]]) -> Turn:
    """Starts a turn, unless this retries an identical request that disconnected before it got its turn."""
    is_retry = request.headers.get("x-stainless-retry-count", "0") != "0"
    turn = (await _abandoned(key) if is_retry else None) or asyncio.ensure_future(start())
    _undelivered.setdefault(key, {})[turn] = request

    def forget() -> None:
        if _undelivered.get(key, {}).get(turn) is request:
            del _undelivered[key][turn]
            if not _undelivered[key]:
                del _undelivered[key]

    kept = False
    try:
        result = await asyncio.shield(turn)
        kept = await request.is_disconnected()
        return result
    finally:
        if kept:
            asyncio.get_running_loop().call_later(_KEPT_SECONDS, forget)
        else:
            forget()


async def _abandoned(key: Hashable) -> asyncio.Future[Turn] | None:
    for turn, request in list(_undelivered.get(key, {}).items()):
        if await request.is_disconnected() and _undelivered.get(key, {}).get(turn) is request:
            return turn
    return None
