"""Each agent numbers its own sources; a reader sees one numbering, the turn's."""

import re
from collections.abc import Mapping
from typing import Any

from chat_app.engine.steps import Step
from chat_app.engine.turn import Source, Turn
from chat_app.views.reader import Reader

_CITATION = re.compile(r"( ?)\[(\d{1,4})\]")


def as_turn_citations(text: str, step: Step, turn: Turn) -> str:
    """A consultation's text with the turn's numbers. A source that the answer left out loses its mark."""
    own = step.details.get("sources") or []
    if not own and step.status != "running":
        return text

    def renumbered(mark: re.Match[str]) -> str:
        if not own:
            return ""
        if not 1 <= int(mark[2]) <= len(own):
            return mark[0]
        number = turn_number(own[int(mark[2]) - 1], turn)
        return f"{mark[1]}[{number}]" if number else ""

    return _CITATION.sub(renumbered, text)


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
