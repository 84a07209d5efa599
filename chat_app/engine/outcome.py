"""How a turn ended for the person who asked, and why. It is derived from the turn and its steps alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol, get_args

from chat_app.engine.failed_calls import code_of, failed_calls, has_replied
from chat_app.engine.gaps import GapFinder, is_search
from chat_app.engine.steps import (
    AgentStep,
    Failure,
    GuardrailStep,
    ModelStep,
    Source,
    Status,
    Step,
    cards_in,
    walk,
)
from chat_app.workspace.tools.names import HAND_OFF

OutcomeKind = Literal["answered", "unanswered", "failed", "handed_off", "blocked", "waiting"]
Cause = Literal[
    "no_passage",
    "no_specialist",
    "tool_failed",
    "guardrail",
    "limit",
    "person_asked",
    "model_failed",
    "expired",
    "interrupted",
]
OUTCOMES: tuple[OutcomeKind, ...] = get_args(OutcomeKind)

_MISTAKEN_CALL = ("unknown_tool", "too_many_calls", "invalid_fields", "invalid_question", "busy")
"""Error codes of a call that the model should not have made."""


@dataclass(frozen=True, slots=True)
class Outcome:
    kind: OutcomeKind
    cause: Cause | None = None
    """None if nothing went wrong on our side, as when the person pressed Stop."""
    step_id: str | None = None
    """The step where it went wrong, if there is one."""
    agent: str | None = None
    """The agent that took that step, or the remote specialist that it consulted."""


class EndedTurn(Protocol):
    """What is read of a `Turn`, which imports this module."""

    agent: str
    status: Status
    answer: str
    error: Failure | None
    sources: list[Source]
    shown: list[dict[str, Any]]
    steps: list[Step]
    unfiltered_outcome: Outcome | None


def outcome_of(turn: EndedTurn) -> Outcome | None:
    """None while it runs."""
    if turn.status == "running":
        return None
    if turn.unfiltered_outcome:
        return turn.unfiltered_outcome
    if turn.status == "waiting":
        return Outcome("waiting")
    if turn.status == "handed_off":
        return _hand_off(turn)
    if turn.status == "cancelled":
        return _cancellation(turn)
    if turn.status != "completed":
        return _early_end(turn.status, turn.error, turn.steps) or Outcome("failed", "interrupted")
    return _fault(turn.steps) or _gap(turn, turn.steps, turn.answer, turn.sources) or Outcome("answered")


def _at(step: Step | None, kind: OutcomeKind, cause: Cause | None) -> Outcome:
    if step is None:
        return Outcome(kind, cause)
    is_ours = isinstance(step, AgentStep) and not step.remote
    return Outcome(kind, cause, step.id, step.name if is_ours else step.agent)


def _hand_off(turn: EndedTurn) -> Outcome:
    """What failed before a hand-off is its cause. A message to or from an operator has none."""
    calls = [step for step in turn.steps if step.kind == "tool" and step.name == HAND_OFF]
    if not calls:
        return Outcome("handed_off")
    before = [step for step in turn.steps if step.kind != "tool" or step.name != HAND_OFF]
    if trouble := _fault(before) or _gap(turn, before, "", []):
        return replace(trouble, kind="handed_off")
    return _at(calls[-1], "handed_off", "person_asked")


def _cancellation(turn: EndedTurn) -> Outcome:
    code = turn.error.code if turn.error else ""
    if code in ("withdrawn", "taken_back"):
        return Outcome("answered")  # A card is a question back, and the person has declined it.
    for step, card in cards_in(turn.steps):
        if card.state == "expired" and card.approver:
            return _at(step, "failed", "expired")
    return Outcome("unanswered")


def _early_end(status: Status, error: Failure | None, steps: Sequence[Step]) -> Outcome | None:
    """For an agent that gave no answer. None if no step says why."""
    latest = sorted(walk(steps), key=lambda step: -step.position)
    if status == "blocked":
        # The second objection of a `retry` is a block too.
        checks = (step for step in latest if isinstance(step, GuardrailStep) and step.status == "blocked")
        check, search = next(checks, None), next(filter(is_search, latest), None)
        if check and check.name == "cite_sources" and search and not check.error:
            return _at(search, "blocked", "no_passage")  # It is the documents that need mending.
        return _at(check, "blocked", "guardrail")
    # The deepest step that the same error ended, and otherwise the last that ran.
    ended = next((step for step in latest if error and code_of(step) == error.code), None)
    if status == "budget_exhausted":
        return _at(ended or next(iter(latest), None), "failed", "limit")
    if error and error.code in ("interrupted", "internal", "not_saved"):
        return _at(ended, "failed", "interrupted")
    if isinstance(ended, ModelStep) and not ended.remote:
        return _at(ended, "failed", "limit" if code_of(ended) == "context_overflow" else "model_failed")
    return _fault(steps)


def _fault(steps: Sequence[Step]) -> Outcome | None:
    """The first call that broke, or was stopped, and that no later call made up for."""
    for call in failed_calls(steps, has_replied):
        if call.status != "cancelled" and not _was_corrected(call, steps):
            return _of_failed_call(call)
    return None


def _was_corrected(call: Step, steps: Sequence[Step]) -> bool:
    """Whether it was the model's mistake, after which any other call got a reply."""
    later = (step for step in walk(steps) if step.kind in ("tool", "agent") and step.position > call.position)
    return code_of(call) in _MISTAKEN_CALL and any(map(has_replied, later))


def _of_failed_call(call: Step) -> Outcome:
    if code_of(call) == "remote_declined":
        return _at(call, "unanswered", "no_specialist")
    why = _early_end(call.status, call.error, call.steps)
    if why is None:
        return _at(call, "failed", "tool_failed")
    # A specialist that was blocked for want of a source has left its question unanswered.
    kind = "unanswered" if why.cause == "no_passage" else why.kind
    return replace(why, kind=kind) if why.step_id else _at(call, kind, why.cause)


def _gap(turn: EndedTurn, steps: Sequence[Step], answer: str, sources: Sequence[Source]) -> Outcome | None:
    gap = GapFinder(turn.shown).find(steps, answer, sources)
    return gap and _at(gap.step, "failed" if gap.cause == "tool_failed" else "unanswered", gap.cause)
