"""Renumbers citations: each agent numbers its own sources, but readers see the turn's numbering."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from chat_app.engine.citations import find_marks, rewrite_marks
from chat_app.engine.steps import AgentStep, Source, Step
from chat_app.engine.turn import Turn
from chat_app.views.reader import Reader


def as_turn_citations(text: str, step: Step, turn: Turn) -> str:
    """A step's text with the turn's numbers. A citation of a passage that the turn left out is dropped."""
    own = step.sources if isinstance(step, AgentStep) else []
    return rewrite_marks(text, own, lambda number: turn_number(asdict(own[number - 1]), turn))


def citation_spans(text: str, turn: Turn) -> list[tuple[int, int, int]]:
    """The start, end and source number of each thing to link: all of "[1]", and each number of "[1, 2]"."""
    spans = []
    for mark in find_marks(text, turn.sources):
        if len(mark.numbers) == 1:
            spans.append((mark.start, mark.end, mark.numbers[0]))
        else:
            spans += [(start, end, int(text[start:end])) for start, end in mark.digits]
    return spans


def _identity(passage: Mapping[str, Any]) -> tuple[Any, Any, Any]:
    return passage.get("document"), passage.get("section"), passage.get("quote", passage.get("text"))


def turn_number(passage: Mapping[str, Any], turn: Turn) -> int | None:
    wanted = _identity(passage)
    for number, source in enumerate(turn.sources, 1):
        if (source.document, source.section, source.quote) == wanted:
            return number
    return None


def source_label(source: Source, reader: Reader) -> str:
    """Such as "House rules › Pets · page 3"."""
    page = reader.t("step.page", number=source.page) if source.page else ""
    ocr = reader.t("step.read_by_ocr") if source.ocr else ""
    return " · ".join(filter(None, (" › ".join([source.name, *source.path]), page, ocr)))


def passage_label(passage: Mapping[str, Any]) -> str:
    """The same for a passage in a search's result. Those of the first release have no title or headings."""
    title, headings = passage.get("title") or "", passage.get("headings")
    source = Source(str(passage["document"]), str(passage.get("section") or ""), "", title=str(title))
    return " › ".join(map(str, [source.name, *(headings if isinstance(headings, list) else source.path)]))
