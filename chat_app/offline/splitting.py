"""Dividing a message that asks for two things between those who can answer each."""

import re

from chat_app.offline.options import ACTIONS, Option
from chat_app.offline.routing import CLEAR, Router
from chat_app.offline.words import has_cue, ideas, is_question, terms
from chat_app.text.numbers import fold_in_place

_BREAK = re.compile(
    r"(?<=[.!?;])(?: (?:and|y|also|ademas|tambien|plus)\b,?)* (?=\S)|(?<=[。?!;])(?=[^\x00-\x7f])"
    r"|,? (?:and also|as well as|and then|and|but|plus|y ademas|y tambien|y|pero)\b,? "
    r"|,? ?(?:另外|还有(?=,)|顺便|以及|并且),?|, (?=[¿a-z])|,(?=[^\x00-\x7f])"
)
_MOST_CLAUSES = 8
_DETERMINER = re.compile(r"(?:the|my|your|our|el|la|los|las|mis?|sus?|if|whether|si) ", re.IGNORECASE)


def clauses(text: str) -> list[tuple[int, int]]:
    edges = [edge for match in _BREAK.finditer(fold_in_place(text)) for edge in match.span()]
    bounds = [0, *edges[: 2 * (_MOST_CLAUSES - 1)], len(text)]
    return [(start, end) for start, end in zip(bounds[::2], bounds[1::2], strict=True) if end > start]


def is_request(text: str) -> bool:
    opening = " ".join(text.split()[:2])[:14]
    return (
        has_cue("enquiry", text)
        or has_cue("wish", text)
        or bool(terms(opening) & (ACTIONS | {"#list", "#find"}))
    )


def divide(router: Router, text: str) -> list[tuple[Option, str]]:
    """Each part with its option. Clauses that ask for nothing stay with their neighbour."""
    parts: list[tuple[Option, int]] = []
    spans = clauses(text)
    for start, end in spans if len(spans) > 1 else ():
        clause = text[start:end]
        inherits = (
            bool(parts) and bool(_DETERMINER.match(clause)) and not is_question(text[start - 3 : start])
        )
        asks = is_request(clause) or (clause.endswith(("?", "？")) and text[start - 2 : start - 1] in "?？")
        if not ideas(clause) or not (asks or inherits) or not (option := router.best(clause, CLEAR)):
            continue
        scores = router.scores(clause)
        previous = parts[-1][0] if parts else None
        # Two questions for the documents are searched apart; a specialist divides its own.
        if (
            not previous
            or scores[previous] < 0.75 * scores[option]
            or (option is previous and _searches(option))
        ):
            parts.append((option, start if parts else 0))
    if len(parts) < 2:
        return [(option, text)] if (option := router.best(text)) else []
    ends = [max(end for _, end in spans if end <= start) for _, start in parts[1:]]
    pieces = [
        (option, text[start:end]) for (option, start), end in zip(parts, [*ends, len(text)], strict=True)
    ]
    joined: dict[tuple[Option, int], str] = {}
    for index, (option, piece) in enumerate(pieces):
        key = (option, index if _searches(option) else 0)
        joined[key] = f"{joined.get(key, '')} {_as_sentence(piece)}".strip()
    return [(option, piece) for (option, _), piece in joined.items()]


def _searches(option: Option) -> bool:
    return option.kind == "search"


def _as_sentence(piece: str) -> str:
    piece = piece.strip(" ,，;")
    if (not piece.endswith(tuple(".!?。！？")) and piece.isascii() and has_cue("enquiry", piece)) or (
        piece.startswith("¿") and not piece.endswith("?")
    ):
        piece += "?"
    return piece[:1].upper() + piece[1:]
