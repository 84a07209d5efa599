"""Each agent numbers its own sources; a reader sees one numbering, the turn's."""

from collections.abc import Mapping
from typing import Any

from chat_app.engine.citations import renumber
from chat_app.engine.steps import Step
from chat_app.engine.turn import Source, Turn
from chat_app.views.reader import Reader


def as_turn_citations(text: str, step: Step, turn: Turn) -> str:
    """A step's text with the turn's numbers. A mark that leads to none of its sources is left out."""
    own = step.details.get("sources") or []
    return renumber(text, lambda number: turn_number(own[number - 1], turn) if number <= len(own) else None)


def turn_number(passage: Mapping[str, Any], turn: Turn) -> int | None:
    wanted = (passage.get("document"), passage.get("section"), passage.get("quote", passage.get("text")))
    for number, source in enumerate(turn.sources, 1):
        if (source.document, source.section, source.quote) == wanted:
            return number
    return None


def source_label(source: Source, reader: Reader) -> str:
    page = reader.t("step.page", number=source.page) if source.page else ""
    section = "" if source.section == f"p. {source.page}" else source.section
    return " · ".join(part for part in (source.document, section, page) if part)
