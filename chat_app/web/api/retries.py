"""OpenAI's clients resend a request that times out. The retry gets the first request's turn."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable

from starlette.requests import Request

from chat_app.engine.turn import Turn

_KEPT_SECONDS = 600


class Retries:
    def __init__(self) -> None:
        self.undelivered: dict[Hashable, dict[asyncio.Future[Turn], Request]] = {}
        """By caller and body: each turn that no client has yet, and the latest request for it."""

    async def turn_for(self, request: Request, key: Hashable, start: Callable[[], Awaitable[Turn]]) -> Turn:
        """Starts a turn, unless this retries an identical request that hung up before it got its turn."""
        is_retry = request.headers.get("x-stainless-retry-count", "0") != "0"
        turn = (await self._abandoned(key) if is_retry else None) or asyncio.ensure_future(start())
        self.undelivered.setdefault(key, {})[turn] = request

        def forget() -> None:
            if self.undelivered.get(key, {}).get(turn) is request:
                del self.undelivered[key][turn]
                if not self.undelivered[key]:
                    del self.undelivered[key]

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

    async def _abandoned(self, key: Hashable) -> asyncio.Future[Turn] | None:
        for turn, request in list(self.undelivered.get(key, {}).items()):
            if await request.is_disconnected() and self.undelivered.get(key, {}).get(turn) is request:
                return turn
        return None
