"""The character offsets of every value and comment in a YAML text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from ruamel.yaml import YAML, events, tokens

_COMMENT = re.compile(r"#.*")


@dataclass
class Span:
    kind: Literal["scalar", "list", "mapping", "alias"]
    start: int
    end: int
    style: str | None = None
    """A scalar's quote, `|` or `>`."""
    text: str = ""
    """A scalar's value, or the anchor that an alias repeats."""
    anchor: str | None = None
    flow: bool = False
    """Whether it is in brackets."""
    children: list["Span"] = field(default_factory=list)
    key: "Span | None" = None
    opening: int = 0
    """Where it starts as part of its parent: at its key, or its dash."""

    def walk(self) -> Iterator["Span"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def entries(self) -> dict[str, "Span"]:
        return {child.key.text: child for child in self.children if child.key}


class Positions:
    def __init__(self, text: str) -> None:
        self.text = text
        self.comments: dict[int, str] = {}
        """Keyed by start offset."""
        self.commas: list[int] = []
        self._dashes: list[int] = []
        self._scan()
        self._dashes.reverse()
        self._events: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)
        self.root = self._span(
            next(each for each in self._events if isinstance(each, events.MappingStartEvent))
        )

    def line_start(self, at: int) -> int:
        return self.text.rfind("\n", 0, at) + 1

    def line_end(self, at: int) -> int:
        return end if (end := self.text.find("\n", at)) >= 0 else len(self.text)

    def column(self, at: int) -> int:
        return at - self.line_start(at)

    def starts_line(self, at: int) -> bool:
        return not self.text[self.line_start(at) : at].strip()

    def after_colon(self, key: Span) -> int:
        return self.text.index(":", key.end) + 1

    def _scan(self) -> None:
        """Finds dashes, commas and comments. Comments are not tokens, so they are read from the gaps."""
        done = 0
        for token in YAML(typ="safe", pure=True).scan(self.text):
            start, end = token.start_mark.index, token.end_mark.index
            self._collect_comments(done, start)
            if isinstance(token, tokens.BlockEntryToken):
                self._dashes.append(start)
            elif isinstance(token, tokens.FlowEntryToken):
                self.commas.append(start)
            elif isinstance(token, tokens.ScalarToken) and token.style in ("|", ">"):
                self._collect_comments(start, self.line_end(start))
            done = max(done, end)

    def _collect_comments(self, start: int, end: int) -> None:
        self.comments |= {found.start(): found[0] for found in _COMMENT.finditer(self.text, start, end)}

    def _span(self, event: Any) -> Span:
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, events.AliasEvent):
            return Span("alias", start, end, text=str(event.anchor))
        if isinstance(event, events.ScalarEvent):
            end = start + len(self.text[start:end].rstrip())
            return Span("scalar", start, end, event.style or None, event.value, event.anchor)
        kind: Literal["list", "mapping"] = (
            "list" if isinstance(event, events.SequenceStartEvent) else "mapping"
        )
        span = Span(kind, start, end, anchor=event.anchor, flow=bool(event.flow_style))
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            span.children.append(self._item(event, span) if kind == "list" else self._entry(event))
        span.end = event.end_mark.index if span.flow else span.children[-1].end
        return span

    def _item(self, event: Any, parent: Span) -> Span:
        opening = event.start_mark.index if parent.flow else self._dashes.pop()
        item = self._span(event)
        item.opening = opening
        return item

    def _entry(self, event: Any) -> Span:
        key, value = self._span(event), self._span(next(self._events))
        value.key, value.opening = key, key.start
        if value.start == value.end:  # The parser puts an empty value at whatever follows it.
            value.start = value.end = self.after_colon(key)
        return value
