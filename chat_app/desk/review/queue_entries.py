"""Which turns enter the review queue, and what each is grouped by."""

from collections.abc import Sequence

from chat_app.engine.outcome import outcome_of
from chat_app.engine.steps import AgentStep, ToolStep, cards_in, walk
from chat_app.engine.turn import Turn
from chat_app.store.summaries import TurnSummary

_FAULTS = ("unanswered", "failed", "handed_off")
_FOLLOW_UP_WORDS = 8
_TURNS_BEFORE_A_HAND_OFF = 3
_SUBJECTS_OF_A_QUESTION = 3


def kind_of(turn: TurnSummary) -> str | None:
    """None if it does not belong in the queue. A blocked turn enters only by a bad rating."""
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
    if outcome.kind == "handed_off":
        return "person" if _only_asks_for_a_person(turn.message) else None
    if outcome.kind not in ("failed", "blocked"):
        return None
    step = next((step for step in walk(turn.steps) if step.id == outcome.step_id), None)
    return f"{outcome.cause}:{step.name}" if step and step.kind != "model" else outcome.cause


def may_be_a_follow_up(turn: Turn) -> bool:
    from chat_app.offline.routing.words import is_han, words_of

    length = sum(len(word) / 2 if is_han(word) else 1 for word in words_of(turn.message[:500]))
    return turn.number > 1 and length <= _FOLLOW_UP_WORDS


def question_of(turn: Turn) -> str:
    """The message, or for "and on Sundays?" what the assistant asked a specialist or searched for."""
    if may_be_a_follow_up(turn):
        outcome = outcome_of(turn)
        wrong = outcome and outcome.step_id
        # The call that went wrong comes first: another may be about the other half of a question.
        for step in sorted(walk(turn.steps), key=lambda step: all(s.id != wrong for s in walk([step]))):
            is_search = (
                isinstance(step, ToolStep) and isinstance(step.output, dict) and "passages" in step.output
            )
            if isinstance(step.input, dict) and (is_search or isinstance(step, AgentStep)):
                asked = step.input.get("query" if is_search else "question")
                if isinstance(asked, str) and asked.strip():
                    return asked
    return turn.message


def fault_before(hand_off: TurnSummary, turns: Sequence[TurnSummary]) -> TurnSummary | None:
    """The turn that went wrong just before a hand-off, with nothing but small talk between them."""
    earlier = [turn for turn in turns if 0 < hand_off.number - turn.number <= _TURNS_BEFORE_A_HAND_OFF]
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

    known = subjects(f"{fault.message[:2000]} {question_of(fault)[:2000]}")
    message = hand_off.message[:2000]
    if named := subjects_to_discuss(message):
        return bool(named & known)
    besides = subjects_besides_a_person(message)
    return bool(besides & known) or len(besides) < _SUBJECTS_OF_A_QUESTION


def _only_asks_for_a_person(message: str) -> bool:
    from chat_app.offline.routing.hand_off import subjects_besides_a_person

    return not subjects_besides_a_person(message[:2000])
