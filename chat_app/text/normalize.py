"""Normalizes text for comparison."""

import itertools
import unicodedata
from collections.abc import Iterator


def fold(text: str) -> str:
    """Text without case, accents, width or invisible characters."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return "".join(char for char in decomposed if unicodedata.category(char) not in ("Mn", "Me", "Cf"))


def numbered(stem: str) -> Iterator[str]:
    """`stem`, `stem_2`, `stem_3`…: names to try until one is free."""
    yield stem
    yield from (f"{stem}_{number}" for number in itertools.count(2))
