"""Normalizes text for comparison."""

import unicodedata


def fold(text: str) -> str:
    """Text without case, accents, width or invisible characters."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return "".join(char for char in decomposed if unicodedata.category(char) not in ("Mn", "Me", "Cf"))
