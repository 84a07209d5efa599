"""How a conversation ended, judged by what its turns show. Silence is evidence of nothing."""

import re
from collections.abc import Iterable
from typing import Literal, get_args

from chat_app.desk.review.subjects import tool_calls
from chat_app.engine.outcome import Outcome
from chat_app.engine.steps import AgentStep, cards_in, find_steps
from chat_app.engine.turn import Turn

Evidence = Literal["nothing", "answer", "action", "question", "undecided", "miss", "person"]
Resolution = Literal["confirmed", "answered", "person", "unresolved", "unfinished", "no_request"]
RESOLUTIONS: tuple[Resolution, ...] = get_args(Resolution)
RESOLVED: tuple[Resolution, ...] = ("confirmed", "answered")
"""Resolved without a person."""
_LONGEST_SMALL_TALK = 200
_QUESTION_MARK = re.compile(r"\?(?!\w)|？")  # Not the one in a web address.
_STATEMENT = re.compile(r"[.!](?:\s|$)|[。！]|\n")


def evidence_of(turn: Turn, outcome: Outcome | None) -> Evidence:
    """What one turn shows. It needs the turn with all its steps."""
    if turn.is_notice:
        return "nothing"
    cards = [card for _, card in cards_in(turn.steps)]
    kind = outcome and outcome.kind
    if kind == "handed_off" or any(card.approver and card.decision for card in cards):
        return "person"
    if any(card.state in ("open", "expired") for card in cards):
        return "undecided"
    if outcome and outcome.cause:
        return "miss"
    if turn.status != "completed" or any(card.state != "approved" for card in cards) or _asks_for_more(turn):
        return "question"
    if kind in ("unanswered", "failed", "blocked"):
        return "miss"
    results = [call for call in tool_calls(turn) if call.status == "completed"]
    if any(call.write == "done" for call in results):
        return "action"
    if turn.sources:
        return "answer"
    asks = bool(_QUESTION_MARK.search(turn.answer))
    if results:
        # After a result, a question is a courtesy, unless it offers choices or is all that was said.
        only_asks = any("choices" in shown for shown in turn.shown) or not _STATEMENT.search(turn.answer)
        return "question" if asks and only_asks else "answer"
    if not turn.consulted and _is_small_talk(turn.message):
        return "nothing"
    return "question" if asks or kind == "waiting" else "answer"


def resolution_of(turns: Iterable[tuple[str, int | None]], handed_off: bool) -> Resolution:
    """From each turn's evidence and rating, in order. `handed_off` is whether it ever had a hand-off."""
    shown = list(turns)
    if handed_off or any(evidence == "person" for evidence, _ in shown):
        return "person"
    missed = False
    for evidence, rating in shown:
        # A later answer may be about something else, so only the customer can say that it made up for a miss.
        missed = evidence == "miss" or (missed and not (rating == 1 and evidence in ("answer", "action")))
    if missed or any(rating == 0 for _, rating in shown):
        return "unresolved"
    requests = [evidence for evidence, _ in shown if evidence != "nothing"]
    if not requests:
        return "no_request"
    if "undecided" in requests or requests[-1] == "question":
        return "unfinished"
    first = next(place for place, (evidence, _) in enumerate(shown) if evidence in ("answer", "action"))
    liked = any(rating == 1 for _, rating in shown[first:])
    return "confirmed" if liked or "action" in requests else "answered"


def _asks_for_more(turn: Turn) -> bool:
    return any("form" in shown for shown in turn.shown) or any(
        step.needs_input for step in find_steps(turn.steps, AgentStep)
    )


def _is_small_talk(message: str) -> bool:
    from chat_app.offline.routing.intents import SMALL_TALK, intent_of
    from chat_app.offline.routing.words import clause_spans

    if not message or len(message) > _LONGEST_SMALL_TALK:
        return False
    clauses = (message[start:end] for start, end in clause_spans(message))
    return all(
        intent_of(clause)[0] in (*SMALL_TALK, "abilities", "drop")
        for clause in clauses
        if any(map(str.isalnum, clause))
    )
