"""The part of a turn that a search matched, with the matching words marked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from chat_app.desk.review.summaries import terms
from chat_app.engine.turn import Turn

Field = Literal["message", "answer", "reply", "comment"]
_BEFORE, _LENGTH = 50, 180
_CHINESE = "\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
_LETTER = rf"(?:[^\W{_CHINESE}]|[\u0300-\u036f\u0900-\u0dff])"
_PIECE = re.compile(rf"(?P<chinese>[{_CHINESE}]+)|{_LETTER}+(?:[-.,/{terms.APOSTROPHES}]{_LETTER}+)*")


@dataclass(frozen=True)
class Excerpt:
    field: Field
    parts: tuple[tuple[str, bool], ...]
    """Its text in order, each part with whether it matched."""

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.parts)


def excerpt_of(turn: Turn, comment: str | None, search: terms.Wanted) -> Excerpt | None:
    """From the text that holds most of the words searched for; with none, the start of the first text."""
    texts: dict[Field, str] = {
        "message": " ".join([turn.message, *turn.attachments]),
        "reply" if turn.operator else "answer": terms.without_citations(turn.answer).replace("**", ""),
        "comment": comment or "",
    }
    language = terms.language_of(turn) if search else ""
    wanted = [{stem for each, stem in word if each == language} for word in search]
    said = {field: " ".join(text.split()) for field, text in texts.items() if text.strip()}
    if not said:
        return None
    held = {field: terms.stems(text, language) if search else set() for field, text in said.items()}
    field = max(said, key=lambda field: sum(not word.isdisjoint(held[field]) for word in wanted))
    return Excerpt(field, _around(said[field], _matches(said[field], set().union(*wanted), language)))


def _matches(text: str, stems: set[str], language: str) -> list[tuple[int, int]]:
    """Up to an excerpt's length from the first."""
    spans: list[tuple[int, int]] = []
    for piece in _PIECE.finditer(text) if stems else ():
        if spans and piece.start() > spans[0][0] + _LENGTH:
            break
        if piece["chinese"]:
            places = ((at, at + size) for at in range(*piece.span()) for size in (1, 2))
            spans += [(start, end) for start, end in places if text[start:end] in stems]
        elif not stems.isdisjoint(terms.stems(piece[0], language)):
            spans.append(piece.span())
    return spans


def _around(text: str, spans: Sequence[tuple[int, int]]) -> tuple[tuple[str, bool], ...]:
    start = max(0, min(spans[0][0] - _BEFORE, len(text) - _LENGTH)) if spans else 0
    if start and (space := text.find(" ", start, spans[0][0])) >= 0:
        start = space + 1
    end = min(len(text), start + _LENGTH)
    if end < len(text) and (space := text.rfind(" ", end - 20, end)) >= 0:
        end = space
    marked = {at for span in spans for at in range(*span)}
    runs = groupby(range(start, end), key=marked.__contains__)
    parts = [("".join(text[at] for at in run), matched) for matched, run in runs]
    return (*[("…", False)] * (start > 0), *parts, *[("…", False)] * (end < len(text)))
