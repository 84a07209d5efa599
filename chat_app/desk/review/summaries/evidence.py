"""What one turn shows of whether the customer got what they came for."""

import re

from chat_app.desk.review.summaries.resolution import Evidence
from chat_app.desk.review.summaries.subjects import tool_calls
from chat_app.engine.outcome import Outcome
from chat_app.engine.steps import AgentStep, cards_in, find_steps
from chat_app.engine.turn import Turn
from chat_app.offline.routing.intents import SMALL_TALK, intent_of
from chat_app.offline.routing.words import clause_spans, is_enquiry, is_request, sentences, words_of

_NO_REQUEST = (*SMALL_TALK, "abilities", "drop")
_LONGEST_SMALL_TALK = 200
_LONGEST_PLAIN_NO = 2
"""In words. "No thanks" closes a conversation, but "That is wrong" objects."""
_QUESTION_MARK = re.compile(r"\?(?!\w)|？")  # Not the one in a web address.
_STATEMENT = re.compile(r"[.!](?:\s|$)|[。！]|\n")
_COURTESY = re.compile(
    r"\b(?:else|(?:other|more|further) questions?|(?:that|this) (?:help|answer)"
    r"|algo más|otra (?:cosa|pregunta|consulta|duda))\b|还有(?:什么|其他|其它|别的)|还需要",
    re.IGNORECASE,
)


def evidence_of(turn: Turn, outcome: Outcome | None) -> Evidence:
    """It needs the turn with all its steps."""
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
    if _shows(turn, "form") or (cards and cards[-1].state != "approved"):
        return "begun"
    if turn.status != "completed" or any(step.needs_input for step in find_steps(turn.steps, AgentStep)):
        return "question"
    results = [call for call in tool_calls(turn) if call.status == "completed"]
    if any(call.write == "done" for call in results):
        return "action"
    asks = bool(_QUESTION_MARK.search(turn.answer))
    if (
        asks
        and results
        and not turn.sources
        and (_shows(turn, "choices") or not _STATEMENT.search(turn.answer))
    ):
        return "question"
    if results or turn.sources:
        return "offer" if _ends_open(turn) else "result" if results else "answer"
    if not turn.consulted and _is_small_talk(turn.message):
        return "nothing"
    return "question" if asks else "answer" if is_request(turn.message) else "remark"


def _shows(turn: Turn, what: str) -> bool:
    return any(what in shown for shown in turn.shown)


def _ends_open(turn: Turn) -> bool:
    """Whether the answer's last sentence asks for a detail, or offers to do what was asked for."""
    last = next((each for each in reversed(sentences(turn.answer)) if words_of(each)), "")
    if not _QUESTION_MARK.search(last) or _COURTESY.search(last):
        return False
    return is_enquiry(last) or not (turn.sources or is_enquiry(turn.message))


def _is_small_talk(message: str) -> bool:
    if not message or len(message) > _LONGEST_SMALL_TALK:
        return False
    clauses = [message[start:end] for start, end in clause_spans(message)]
    intents = [intent_of(clause)[0] for clause in clauses]
    if not is_request(message) and {"thanks", "farewell"}.intersection(intents):
        return True
    return all(
        len(words_of(clause)) <= _LONGEST_PLAIN_NO if intent == "no" else intent in _NO_REQUEST
        for clause, intent in zip(clauses, intents, strict=True)
    )
