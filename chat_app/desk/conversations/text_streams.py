"""The text that a turn's agents are still writing, which is never stored. Watchers hear of it in batches."""

import asyncio
import math
import time
from collections.abc import Callable

_SHORTEST_SECONDS = 0.05
_LONGEST_SECONDS = 0.25
_BATCHES_A_SECOND = 200
"""For all the turns of a process. Larger batches leave CPU for other people's first words."""


class TextStreams:
    """A stream's key is its consultation's step id, or None for the turn's answer."""

    def __init__(self, announce: Callable[[], None]) -> None:
        self._announce = announce
        self._texts: dict[str | None, Callable[[], str]] = {}
        self._flowing: set[str | None] = set()
        """Those that have shown some text. Until then, a stream is announced as often as any may be."""
        self._seconds = _SHORTEST_SECONDS
        self._announced_at = -math.inf
        self._timer: asyncio.TimerHandle | None = None
        self._due_at = math.inf

    def __contains__(self, key: str | None) -> bool:
        return key in self._texts

    def share_with(self, turns: int) -> None:
        self._seconds = min(max(turns / _BATCHES_A_SECOND, _SHORTEST_SECONDS), _LONGEST_SECONDS)

    def text(self, key: str | None) -> str:
        text = self._texts[key]() if key in self._texts else ""
        if text:
            self._flowing.add(key)
        return text

    def update(self, key: str | None, text: Callable[[], str] | None) -> None:
        """No `text` ends the stream."""
        if text:
            self._texts[key] = text
        elif self._texts.pop(key, None):
            self._flowing.discard(key)
        else:
            return
        due_at = self._announced_at + self._seconds_between_batches(key)
        if due_at < self._due_at:
            self._cancel_timer()
            self._due_at = due_at
            wait = max(0, due_at - time.monotonic())
            self._timer = asyncio.get_running_loop().call_later(wait, self._announce_now)

    def close(self) -> None:
        """The texts refer back to the turn's host, which only the garbage collector could then free."""
        self._texts.clear()
        self._cancel_timer()

    def _seconds_between_batches(self, key: str | None) -> float:
        if key not in self._flowing:
            return _SHORTEST_SECONDS
        return self._seconds if key is None else 2 * self._seconds  # A consultation is closed until opened.

    def _announce_now(self) -> None:
        self._cancel_timer()
        self._announced_at = time.monotonic()
        self._announce()

    def _cancel_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._due_at = None, math.inf
