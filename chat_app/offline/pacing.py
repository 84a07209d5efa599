"""Giving out a ready-made reply at a pace that a person can watch."""

import asyncio
import re
from collections.abc import Callable

THINKING_SECONDS = 0.5
WORD_SECONDS = 0.025
STREAMING_SECONDS = 1.5
"""At a pace of 1: the pause before each reply, the gap between words, and the most that gaps add up to."""
_PIECE = re.compile(r"\s*(?:[\u3400-\u9fff]{1,2}|[^\s\u3400-\u9fff]+)|\s+")


async def speak(text: str, on_text: Callable[[str], None], pace: float) -> None:
    if not pace:
        if text:
            on_text(text)
        return
    await asyncio.sleep(pace * THINKING_SECONDS)
    pieces = _PIECE.findall(text)
    for piece in pieces:
        on_text(piece)
        await asyncio.sleep(pace * min(WORD_SECONDS, STREAMING_SECONDS / len(pieces)))
