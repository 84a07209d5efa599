"""Formats new values as YAML, in the style of the surrounding file."""

import json
import re
import textwrap
from dataclasses import dataclass
from typing import Any

from chat_app.workspace.yaml.positions import Positions

_SHORT_LIST = 70
_WIDTH = 100
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\xa0\u2028\u2029\ufeff\ufffe\uffff]")
_NOT_PLAIN = re.compile(r"^[\W\d]|: |:$| #|[\t\n]|\s$|^(?i:null|true|false|yes|no|on|off)$")
_NOT_PLAIN_ITEM = re.compile(r"[,，、､;；]")
_NOT_PLAIN_IN_BRACKETS = re.compile(r"[,:?\[\]{}]")


@dataclass(frozen=True)
class Style:
    indent: int = 2
    dash_indent: int = 2
    """How far a list's dashes stand to the right of its key."""
    is_json: bool = False

    @classmethod
    def of(cls, outline: Positions) -> "Style":
        """Takes the indentation from the file's first nested mapping and first list."""
        steps = {
            span.kind: outline.column(span.children[0].opening) - outline.column(span.opening)
            for span in reversed(list(outline.root.walk()))
            if span.key and span.children and not span.flow
        }
        first = outline.root.children[0].key
        is_json = outline.root.flow and first is not None and first.style == '"'
        return cls(steps.get("mapping") or steps.get("list") or 2, steps.get("list", 2), is_json)

    def inline(self, value: Any, *, quote: str | None = None, item: bool = False, flow: bool = False) -> str:
        """Formats a value on one line. `quote` is the quote character of its neighbour or its old value."""
        if self.is_json:
            return _double_quoted(value)
        if isinstance(value, dict):
            return "{" + ", ".join(self.flow_entry(key, each) for key, each in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(self.inline(each, item=True, flow=True) for each in value) + "]"
        if not isinstance(value, str):
            return json.dumps(value).removesuffix(".0")
        if quote == '"' or not value or "\n" in value or _NEEDS_ESCAPE.search(value):
            return _double_quoted(value)
        if quote == "'":
            return "'" + value.replace("'", "''") + "'"
        unsafe = (item and _NOT_PLAIN_ITEM.search(value)) or (flow and _NOT_PLAIN_IN_BRACKETS.search(value))
        return _double_quoted(value) if unsafe or _NOT_PLAIN.search(value) else value

    def flow_entry(self, key: str, value: Any) -> str:
        return f"{self.inline(key)}: {self.inline(value, flow=True)}"

    def after_key(self, value: Any, column: int, quote: str | None = None) -> str:
        """What follows the colon of a key that stands at `column`."""
        if isinstance(value, dict) and value:
            inner = column + self.indent
            return "".join(f"\n{' ' * inner}{self.entry(key, each, inner)}" for key, each in value.items())
        if isinstance(value, list) and not _is_short(value):
            inner = column + self.dash_indent
            return "".join(f"\n{' ' * inner}- {self.item(each, inner + 2)}" for each in value)
        if isinstance(value, str) and "\n" in value and suits_a_block(value):
            return " |\n" + literal(value, column + self.indent)
        return f" {self.inline(value, quote=quote)}"

    def entry(self, key: str, value: Any, column: int) -> str:
        return f"{key}:{self.after_key(value, column)}"

    def item(self, value: Any, column: int, quote: str | None = None) -> str:
        """What follows a dash, from `column` on."""
        if isinstance(value, dict):
            return f"\n{' ' * column}".join(self.entry(key, each, column) for key, each in value.items())
        return self.inline(value, quote=quote, item=True)


def suits_a_block(text: str) -> bool:
    return bool(text) and text == text.strip() and not _NEEDS_ESCAPE.search(text)


def literal(text: str, column: int) -> str:
    """The body of a `|` block scalar."""
    return "\n".join(line and " " * column + line for line in text.split("\n"))


def folded(text: str, column: int, before: str) -> str | None:
    """The body of a `>` block scalar, or None if the text cannot be folded.

    Paragraphs that are also in `before` keep their line breaks.
    """
    if re.search(r"^[ \t]|[ \t]$|\t|  ", text, re.MULTILINE):
        return None
    blocks = ([line.strip() for line in each.split("\n")] for each in re.split(r"\n\s*\n", before.strip()))
    wrapped = {" ".join(lines): lines for lines in blocks}
    width = max((len(line) for lines in wrapped.values() if lines[1:] for line in lines), default=_WIDTH)

    def wrap(paragraph: re.Match[str]) -> str:
        fresh = textwrap.wrap(paragraph[0], width, break_long_words=False, break_on_hyphens=False)
        return "\n".join(wrapped.get(paragraph[0], fresh)) + "\n"

    return literal(re.sub(r".+", wrap, text).rstrip("\n"), column)


def _is_short(items: list[Any]) -> bool:
    return all(isinstance(each, str) and each.isidentifier() for each in items) and (
        len(str(items)) < _SHORT_LIST
    )


def _double_quoted(value: Any) -> str:
    written = json.dumps(value, ensure_ascii=False)
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", written)
