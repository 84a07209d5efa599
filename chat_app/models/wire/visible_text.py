"""Sorts streamed text into what may be shown and what is `<think>` reasoning, wherever chunks split it."""

import re
from collections.abc import Callable

_OPEN, _CLOSE = "<think>", "</think>"
_TAG = re.compile("</?think>")


class VisibleText:
    def __init__(self, on_text: Callable[[str], None]) -> None:
        self._on_text = on_text
        self._shown: list[str] = []
        self._thoughts: list[str] = []
        self._thinking = False
        self._held = ""
        """An end that may turn out to be the start of a tag, or half of a character."""

    @property
    def text(self) -> str:
        return "".join(self._shown)

    @property
    def reasoning(self) -> str:
        return mended("".join(self._thoughts)).strip()

    def think(self, text: str) -> None:
        self._thoughts.append(text)

    def add(self, text: str) -> None:
        text, self._held = self._held + text, ""
        if "\ud800" <= text[-1:] <= "\udbff":
            text, self._held = text[:-1], text[-1]
        if "<" in text:
            start = 0
            for tag in _TAG.finditer(text):
                self._pass(text[start : tag.start()])
                self._meet(tag[0])
                start = tag.end()
            text = text[start:]
            tail = text[text.rfind("<") :]
            if not self._held and (_OPEN.startswith(tail) or _CLOSE.startswith(tail)):
                text, self._held = text.removesuffix(tail), tail
        self._pass(text)

    def finish(self) -> None:
        held, self._held = self._held, ""
        self._pass(held)

    def _meet(self, tag: str) -> None:
        if self._thinking:
            self._thinking = tag == _OPEN
        elif self._shown and self._shown[-1].endswith("`"):
            self._pass(tag)  # An answer that speaks of the tag.
        elif tag == _OPEN:
            self._thinking = True
        else:
            # Some chat templates open the tag themselves, so all that came before was reasoning.
            self._thoughts += self._shown
            self._shown.clear()

    def _pass(self, text: str) -> None:
        if self._thinking:
            self._thoughts.append(text)
        elif text := text if self._shown else text.lstrip():
            self._shown.append(mended(text))
            self._on_text(self._shown[-1])


def mended(text: str) -> str:
    """Joins surrogate pairs that came in separate chunks, and replaces halves, which no store accepts."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
