"""How a turn ended for the person who asked, and why. It is derived from the turn's steps alone."""

from dataclasses import dataclass
from typing import Literal, Protocol, get_args

from chat_app.engine.steps import Failure, Source, Status, Step, ToolStep, find_steps, walk
from chat_app.workspace.tools.names import HAND_OFF

OutcomeKind = Literal["answered", "unanswered", "failed", "handed_off", "blocked", "waiting"]
Cause = Literal[
    "no_passage", "no_specialist", "tool_failed", "guardrail", "limit", "person_asked", "model_failed"
]
OUTCOMES: tuple[OutcomeKind, ...] = get_args(OutcomeKind)
CAUSES: tuple[Cause, ...] = get_args(Cause)


@dataclass(frozen=True, slots=True)
class Outcome:
    kind: OutcomeKind
    cause: Cause | None = None
    step_id: str | None = None
    """The step where it went wrong."""
    agent: str | None = None
    """The agent that took that step."""


class EndedTurn(Protocol):
    """What is read of a `Turn`, which imports this module."""

    status: Status
    error: Failure | None
    sources: list[Source]
    steps: list[Step]


def outcome_of(turn: EndedTurn) -> Outcome | None:
    """None while it runs."""
    steps = list(walk(turn.steps))
    if turn.status == "running":
        return None
    if turn.status == "waiting":
        return Outcome("waiting")
    if turn.status == "handed_off":
        asked = [step for step in steps if step.name == HAND_OFF]
        return _at("handed_off", "person_asked", asked) if asked else Outcome("handed_off")
    ended = [step for step in steps if step.status == turn.status]
    if turn.status == "blocked":
        return _at("blocked", "guardrail", ended)
    if turn.status == "budget_exhausted":
        return _at("failed", "limit", ended)
    if turn.status != "completed":
        return _at("failed", "model_failed" if turn.status == "failed" else None, ended)
    calls = list(find_steps(turn.steps, ToolStep))
    searches: list[Step] = [s for s in calls if isinstance(s.output, dict) and "passages" in s.output]
    failed: list[Step] = [step for step in calls if step.error and step.error.code == "tool_failed"]
    if failed:
        return _at("failed", "tool_failed", failed)
    if searches and len(searches) == len(calls) and not turn.sources:
        return _at("unanswered", "no_passage", searches)
    return Outcome("answered")


def _at(kind: OutcomeKind, cause: Cause | None, steps: list[Step]) -> Outcome:
    return Outcome(kind, cause, steps[-1].id, steps[-1].agent) if steps else Outcome(kind, cause)
