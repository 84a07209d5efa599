"""Which turns enter the review queue, and what each is grouped by."""

from collections.abc import Iterator, Sequence

from sqlalchemy import Connection

from chat_app.engine.outcome import Outcome, outcome_of
from chat_app.engine.steps import Step, cards_in, walk
from chat_app.engine.turn import Turn
from chat_app.store import turns
from chat_app.store.summaries import TurnSummary
from chat_app.workspace.tools.names import SEARCH

_FAULTS = ("unanswered", "failed", "handed_off")
_ABOUT_THE_QUESTION = ("no_passage", "no_specialist", "person_asked")
_TURNS_OF_CONTEXT = 3
_CONTEXT_CHARACTERS = 300
_SUBJECTS_OF_A_QUESTION = 2


def kind_of(turn: TurnSummary) -> str | None:
    """None if it does not belong in the queue. A guardrail's own refusal enters only by a bad rating."""
    if (turn.outcome, turn.cause) == ("blocked", "no_passage"):
        return "unanswered"
    if turn.outcome in _FAULTS and turn.cause:
        return turn.outcome
    return "rated_down" if turn.rating == 0 else None


def happened_at(turn: Turn) -> float:
    """When it ended. Its `seconds` leave out the time that it waited for a decision."""
    if any(cards_in(turn.steps)):
        return max(step.started_at + step.seconds for step in walk(turn.steps))
    return turn.started_at + turn.seconds


def topic_of(turn: Turn) -> str | None:
    """What it is grouped by in place of its question: one broken tool is one item, whatever was asked."""
    outcome = outcome_of(turn)
    if turn.operator or turn.is_notice:
        return "operator" if turn.operator else "notice"
    if outcome is None or outcome.cause is None:
        return None
    if outcome.cause in _ABOUT_THE_QUESTION:
        return "person" if outcome.kind == "handed_off" and _only_asks_for_a_person(turn.message) else None
    step = culprit(turn, outcome)
    return f"{outcome.cause}:{step.name}" if step else outcome.cause


def culprit(turn: Turn, outcome: Outcome) -> Step | None:
    """The tool or guardrail that stopped it. A limit is not the fault of the step that met it."""
    if outcome.cause not in ("tool_failed", "guardrail", "expired"):
        return None
    return next((step for step in walk(turn.steps) if step.id == outcome.step_id), None)


def earlier_message(connection: Connection, turn: Turn) -> str | None:
    """For a message short enough to be a follow-up, the last one before it that stands alone."""
    if not _may_be_a_follow_up(turn):
        return None
    earlier = turns.between(connection, turn.thread, turn.number - _TURNS_OF_CONTEXT, turn.number - 1)
    said = (each.message for each in reversed(earlier) if each.message and each.status != "blocked")
    return next((message for message in said if not _needs_context(message)), None)


def question_of(turn: Turn, earlier: str | None) -> str:
    """The message. For "and on Sundays?", what the assistant made of it, or else both messages."""
    if not (_may_be_a_follow_up(turn) and _needs_context(turn.message)):
        return turn.message
    if reworded := next((asked for asked in _asked_onwards(turn) if not _needs_context(asked)), None):
        return reworded
    return f"{earlier[:_CONTEXT_CHARACTERS]} {turn.message}" if earlier else turn.message


def _asked_onwards(turn: Turn) -> Iterator[str]:
    """Questions for specialists and search queries, first those on the way to the step that went wrong."""
    outcome = outcome_of(turn)
    wrong = outcome and outcome.step_id
    for step in sorted(walk(turn.steps), key=lambda step: all(each.id != wrong for each in walk([step]))):
        if isinstance(step.input, dict) and (step.kind == "agent" or step.name == SEARCH):
            asked = step.input.get("question" if step.kind == "agent" else "query")
            if isinstance(asked, str):
                yield asked


def _may_be_a_follow_up(turn: Turn) -> bool:
    from chat_app.offline.routing.fragments import is_short

    return turn.number > 1 and bool(turn.message) and is_short(turn.message)


def _needs_context(message: str) -> bool:
    from chat_app.offline.routing.fragments import needs_context

    return needs_context(message)


def fault_before(hand_off: TurnSummary, conversation: Sequence[TurnSummary]) -> TurnSummary | None:
    """The turn that went wrong just before a hand-off, with nothing but small talk between them."""
    if hand_off.cause not in _ABOUT_THE_QUESTION:
        return None
    earlier = [turn for turn in conversation if 0 < hand_off.number - turn.number <= _TURNS_OF_CONTEXT]
    for turn in reversed(earlier):
        if turn.outcome == "handed_off" or turn.author != "customer":
            break
        if kind_of(turn):
            return turn
        if turn.tools or len(turn.agents) > 1:
            break
    return None


def goes_on_from(hand_off: Turn, fault: Turn) -> bool:
    """Whether a message that ended in a hand-off brings up no subject of its own."""
    from chat_app.offline.routing.hand_off import subjects_besides_a_person, subjects_to_discuss
    from chat_app.offline.routing.words import subjects

    known = subjects(fault.message[:2000])
    message = hand_off.message[:2000]
    if named := subjects_to_discuss(message):
        return bool(named & known)
    besides = subjects_besides_a_person(message)
    # One word may be only a complaint, such as "useless". A Chinese word is a pair of characters.
    return bool(besides & known) or sum(len(word) > 1 for word in besides) < _SUBJECTS_OF_A_QUESTION


def _only_asks_for_a_person(message: str) -> bool:
    from chat_app.offline.routing.hand_off import subjects_besides_a_person

    return not subjects_besides_a_person(message[:2000])
