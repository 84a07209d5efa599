"""Splits a message that makes several requests, and routes each part."""

import re
from itertools import pairwise

from chat_app.offline.options import ACTIONS, Option
from chat_app.offline.router import CLEAR_MATCH, LOOKUPS, Router
from chat_app.offline.words import has_cue, ideas, is_question, sentences, terms
from chat_app.text.normalize import fold
from chat_app.text.numbers import fold_in_place

_BREAK = re.compile(
    r"(?<=[.!?;])(?: (?:and|y|also|ademas|tambien|plus)\b,?)* (?=\S)|(?<=[。?!;])(?=[^\x00-\x7f])"
    r"|,? (?:and also|as well as|and then|and|but|plus|y ademas|y tambien|y|pero)\b,? "
    r"|,? ?(?:另外|还有(?=,)|顺便|以及|并且),?|, (?=[¿a-z])|,(?=[^\x00-\x7f])"
)
_MAX_CLAUSES = 8

_EMPTY_VERBS = terms("check find see")
_DETERMINER = re.compile(r"(?:the|my|your|our|el|la|los|las|mis?|sus?|if|whether|si) ", re.IGNORECASE)


def clauses(text: str) -> list[tuple[int, int]]:
    edges = [edge for match in _BREAK.finditer(fold_in_place(text)) for edge in match.span()]
    bounds = [0, *edges[: 2 * (_MAX_CLAUSES - 1)], len(text)]
    return [(start, end) for start, end in zip(bounds[::2], bounds[1::2], strict=True) if end > start]


def is_request(text: str) -> bool:
    return (
        has_cue("enquiry", text)
        or has_cue("wish", text)
        or bool(terms(_opening(text)) & (ACTIONS | {"#list", "#find"}))
    )


def _opening(text: str) -> str:
    return " ".join(text.split()[:2])[:14]


def divide(router: Router, text: str) -> list[tuple[Option, str]]:
    """Each part with its option. Clauses that ask for nothing stay with their neighbour."""
    spans = clauses(text)
    parts = _requests(router, text, spans) if len(spans) > 1 else []
    whole = router.best(text)
    if len(parts) < 2:
        # A sentence that asks outweighs the remarks around it, unless those hold a tool's values.
        outweighs = not whole or (len(sentences(text)) > 1 and not router.carries_values(whole, text))
        option = parts[0][0] if parts and outweighs else whole
        return [(option, text)] if option else []
    starts = [0, *(start for _, start in parts[1:])]
    ends = [*(max(end for _, end in spans if end <= start) for start in starts[1:]), len(text)]
    joined: dict[tuple[Option, int], str] = {}
    for (option, _), start, end in zip(parts, starts, ends, strict=True):
        key = (option, 0 if option.kind == "specialist" else start)
        joined[key] = f"{joined.get(key, '')} {_as_sentence(text[start:end])}".strip()
    return [(option, piece) for (option, _), piece in joined.items()]


def _requests(router: Router, text: str, spans: list[tuple[int, int]]) -> list[tuple[Option, int]]:
    """Where each new request starts, and whom it is for."""
    parts: list[tuple[Option, int]] = []
    for (_, before), (start, end) in pairwise([(0, 0), *spans]):
        clause, new_sentence = text[start:end], fold(text[before - 1 : before]) in tuple(".!?。")
        option, scores = router.best(clause, router.menu.min_clause_score), router.scores(clause)
        if not option or not terms(clause) - _EMPTY_VERBS or has_cue("aside", clause):
            continue
        commands_write = option.has_write_verb(clause)
        asks = commands_write or is_request(clause) or (new_sentence and is_question(clause))
        if not parts:
            # "Price of a large one, and…" asks without a verb.
            parts += [(option, start)] * (asks or bool(LOOKUPS & terms(_opening(clause))))
            continue
        # "…and is it good?" goes on about the same thing; "…and cancel it" is a request of its own.
        if has_cue("pointing", clause) and not commands_write:
            continue
        # "…the price and the rules" shares the first clause's verb.
        shares_verb = not new_sentence and (len(ideas(clause)) > 1 or _DETERMINER.match(clause))
        ratio = scores[parts[-1][0]] / scores[option]
        if (asks and (ratio < 0.7 or option.kind == "search")) or (
            shares_verb and ratio < 0.3 and scores[option] >= CLEAR_MATCH
        ):
            parts.append((option, start))
    return parts


def _as_sentence(piece: str) -> str:
    piece = piece.strip(" ,，;")
    asks = piece.startswith("¿") or (piece.isascii() and has_cue("enquiry", piece))
    ending = "?" if asks and not piece.endswith(tuple(".!?")) else ""
    return piece[:1].upper() + piece[1:] + ending
