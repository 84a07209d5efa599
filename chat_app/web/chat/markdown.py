"""Plain text, for a place where Chainlit reads Markdown. public/chat/markdown.js reads agents' answers."""

import re

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)


def literal(text: str) -> str:
    """Shows exactly as typed."""
    escaped = _PUNCTUATION.sub(r"\\\g<0>", text)
    return _INDENT.sub(lambda indent: "\u00a0" * len(indent[0]), escaped)
