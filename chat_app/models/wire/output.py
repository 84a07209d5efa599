"""Cleans up a model's output, whatever the protocol: its text and its tool calls."""

import json
import re
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from chat_app.models.protocol import ToolCall
from chat_app.models.wire import harmony

_OPEN, _CLOSE = "<think>", "</think>"
_TAG = re.compile("</?think>")


class VisibleText:
    """Separates streamed text from `<think>` or harmony reasoning, wherever chunks split the tags."""

    def __init__(self, on_text: Callable[[str], None]) -> None:
        self._on_text = on_text
        self._shown: list[str] = []
        self._reasoning: list[str] = []
        self._thinking = False
        self._held = ""
        """Trailing text held back because it may be the start of a tag, or half of a character."""
        self._is_harmony: bool | None = None
        self._unparsed: list[str] = []
        """A reply that is in harmony, or may be. It is read once it is whole."""

    @property
    def text(self) -> str:
        return "".join(self._shown)

    @property
    def reasoning(self) -> str:
        return fix_surrogates("".join([*self._reasoning, *self._unparsed])).strip()

    def think(self, text: str) -> None:
        self._reasoning.append(text)

    def add(self, text: str) -> None:
        if self._is_harmony is False:
            self._add(text)
            return
        self._unparsed.append(text)
        if self._is_harmony is None:
            start = "".join(self._unparsed).lstrip()
            self._is_harmony, self._unparsed = harmony.is_harmony(start), [start]
            if self._is_harmony is False:
                self._add(self._unparsed.pop())

    def _add(self, text: str) -> None:
        text, self._held = self._held + text, ""
        if "\ud800" <= text[-1:] <= "\udbff":
            text, self._held = text[:-1], text[-1]
        if "<" in text:
            start = 0
            for tag in _TAG.finditer(text):
                self._emit(text[start : tag.start()])
                self._handle_tag(tag[0])
                start = tag.end()
            text = text[start:]
            tail = text[text.rfind("<") :]
            if not self._held and (_OPEN.startswith(tail) or _CLOSE.startswith(tail)):
                text, self._held = text.removesuffix(tail), tail
        self._emit(text)

    def finish(self) -> None:
        text = "".join(self._unparsed)
        if self._is_harmony:
            thinking, text = harmony.thinking_and_text(text)
            self.think(thinking)
        self._is_harmony, self._unparsed = False, []
        self._add(text)
        held, self._held = self._held, ""
        self._emit(held)

    def _handle_tag(self, tag: str) -> None:
        if self._thinking:
            self._thinking = tag == _OPEN
        elif self._shown and self._shown[-1].endswith("`"):
            self._emit(tag)  # The answer quotes the tag.
        elif tag == _OPEN:
            self._thinking = True
        else:
            # Some chat templates open the tag themselves, so all that came before was reasoning.
            self._reasoning += self._shown
            self._shown.clear()

    def _emit(self, text: str) -> None:
        if self._thinking:
            self._reasoning.append(text)
        elif text := text if self._shown else text.lstrip():
            self._shown.append(fix_surrogates(text))
            self._on_text(self._shown[-1])


def finalize_calls(raw_calls: Sequence[tuple[str, str, str]], *, cut_off: bool) -> tuple[ToolCall, ...]:
    """ToolCalls from (id, name, arguments). A missing or repeated id is replaced."""
    calls: dict[str, ToolCall] = {}
    for number, (call_id, name, arguments) in enumerate(raw_calls, 1):
        if not (call_id and call_id.isprintable()) or call_id in calls:
            call_id = secrets.token_hex(5)[:9]
        call = ToolCall(call_id, fix_surrogates(name), fix_surrogates(_unquoted(arguments)))
        # No arguments mean {}, unless the reply stopped just where they would have begun.
        if cut_off and (call.parsed() is None or (number == len(raw_calls) and not arguments.strip())):
            call = replace(call, cut_off=True)
        calls[call_id] = call
    return tuple(calls.values())


def _unquoted(arguments: str) -> str:
    """Arguments are always an object, so a JSON string that holds one was encoded twice."""
    if re.match(r'\s*"\s*\{', arguments):
        with suppress(ValueError):
            return str(json.loads(arguments))
    return arguments


def fix_surrogates(text: str) -> str:
    """Joins surrogate pairs that came in separate chunks, and replaces halves, which no store accepts."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
