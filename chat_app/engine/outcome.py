"""How a turn ended for the person who asked, and why. It is derived from the turn and its steps alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol, get_args

from chat_app.engine.failed_calls import code_of, failed_calls
from chat_app.engine.steps import (
    AgentStep,
    Failure,
    GuardrailStep,
    ModelStep,
    Source,
    Status,
    Step,
    ToolStep,
    cards_in,
    find_steps,
    in_one_reply,
    walk,
)
from chat_app.workspace.tools.names import HAND_OFF, READ_MORE, SEARCH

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
CAUSES: tuple[Cause, ...] = get_args(Cause)

_FAULT = re.compile(
    r"(.*_)?(failed|failure|error|timeout|timed_out|unreachable|down|offline|outage|hung)"
    r"|((service|system|server|backend|upstream)_)?unavailable|internal|rate_limited"
    r"|http_(?!400|404|409|410|412|422)\d+"
    r"|outcome_unknown|undeclared_write|data_conflict|bad_address|write_refused|off_script|invalid_result",
    re.IGNORECASE,
)
"""Error codes that say that a tool is broken. With any other, such as `sold_out`, it has given its answer."""
_MISTAKEN_CALL = ("unknown_tool", "too_many_calls", "invalid_fields", "invalid_question", "busy")
_END_OF_STATEMENT = re.compile(r"[.!;](?:\s|$)|[。！；]")
_QUESTION_MARKS = ("?", "？", "؟")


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
    gap = _Gaps(turn.shown).of(turn.steps, turn.answer, turn.sources)
    return _fault(turn.steps) or gap or Outcome("answered")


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
    if trouble := _fault(before) or _Gaps(turn.shown).of(before, "", []):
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
        check, search = next(checks, None), next(filter(_is_search, latest), None)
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
    for call in failed_calls(steps, _has_replied):
        if call.status == "cancelled":
            continue
        if code_of(call) in _MISTAKEN_CALL:
            others = (step for step in walk(steps) if step.kind in ("tool", "agent"))
            if any(step.position > call.position and _has_replied(step) for step in others):
                continue
        elif code_of(call) == "remote_declined":
            return _at(call, "unanswered", "no_specialist")
        elif why := _early_end(call.status, call.error, call.steps):
            kind = "unanswered" if why.cause == "no_passage" else why.kind
            return replace(why, kind=kind) if why.step_id else _at(call, kind, why.cause)
        return _at(call, "failed", "tool_failed")
    return None


def _has_replied(call: Step) -> bool:
    """Whether it gave a result, or a refusal that the agent can explain: no such invoice, or a bad date."""
    if call.status == "failed" and isinstance(call, ToolStep):
        code = code_of(call)
        is_fault = call.write == "unknown" or _FAULT.fullmatch(code)
        return not is_fault and code not in ("unknown_tool", "too_many_calls", "duplicate_call")
    return call.status == "completed"


@dataclass(frozen=True)
class _Gaps:
    """Finds a question that an agent ended normally without answering."""

    shown: list[dict[str, Any]]

    def of(self, steps: Sequence[Step], answer: str, sources: Sequence[Source]) -> Outcome | None:
        """`steps` are those of one agent on one question."""
        calls = [step for step in steps if step.kind in ("tool", "agent")]
        below = {call.id: self._of_consultation(call) for call in calls if isinstance(call, AgentStep)}
        helpful = [call for call in calls if not below.get(call.id) and _has_helped(call)]
        last = next((step for step in reversed(steps) if _is_decision(step)), None)
        declined = isinstance(last, ModelStep) and last.declined
        searches = [call for call in calls if _is_search(call)]
        tries = [*helpful, *searches] if sources else helpful
        for call in calls:
            gap = below.get(call.id)
            if gap and (declined or not any(_stands_in_for(other, call) for other in tries)):
                return gap
        if searches and (declined or not (sources or helpful or self._asks_back(last, answer, searches))):
            return _at(searches[-1], "unanswered", "no_passage")
        if declined and (refused := [call for call in calls if call.error and _has_replied(call)]):
            return None if code_of(refused[-1]) == "rejected" else _at(refused[-1], "failed", "tool_failed")
        if declined or (not calls and self._shows("connect_model", last) and not self._shows("form", last)):
            return _at(last, "unanswered", "no_specialist")
        return None

    def _of_consultation(self, call: AgentStep) -> Outcome | None:
        if call.status != "completed" or call.needs_input:
            return None
        if not _is_remote(call):
            return self.of(call.steps, str(call.output or ""), call.sources)
        # What it reports of its own steps has no texts or sources, so it is judged as a whole.
        reported = list(walk(call.steps))
        searches = [step for step in reported if _is_search(step)]
        declined = any(isinstance(step, ModelStep) and step.declined for step in reported)
        if searches and (declined or not (call.sources or any(map(_is_result, reported)))):
            return _at(searches[-1], "unanswered", "no_passage")
        return _at(call, "unanswered", "no_specialist") if declined else None

    def _asks_back(self, last: Step | None, answer: str, searches: Sequence[Step]) -> bool:
        """Passages may differ by plan or country, and the agent may then ask which is meant."""
        found = any(search.output and search.output["passages"] for search in searches)
        return self._shows("form", last) or (found and _only_asks(answer))

    def _shows(self, what: str, step: Step | None) -> bool:
        return step is not None and any(what in each and each.get("step") == step.id for each in self.shown)


def _only_asks(answer: str) -> bool:
    """A refusal often ends with a question too, but has a statement before it."""
    text = answer.rstrip(" *_\n")
    return text.endswith(_QUESTION_MARKS) and not _END_OF_STATEMENT.search(text)


def _stands_in_for(helpful: Step, empty: Step) -> bool:
    """Whether it was another try at the same question. Different questions in one reply are its parts."""
    if in_one_reply(helpful, empty):
        return bool(helpful.input == empty.input)
    return helpful.position > empty.position


def _has_helped(call: Step) -> bool:
    """Whether it gave the agent something to answer from. A specialist's bare word may be a refusal."""
    if not isinstance(call, AgentStep):
        return _is_result(call)
    grounded = call.sources or _is_remote(call) or any(map(_has_helped, call.steps))
    return call.status == "completed" and bool(grounded)


def _is_result(step: Step) -> bool:
    return step.kind == "tool" and _has_replied(step) and step.name != READ_MORE and not _is_search(step)


def _is_search(step: Step) -> bool:
    """An author's tool may have the same name, but its results cannot be cited."""
    if (step.kind, step.name, step.status) != ("tool", SEARCH, "completed"):
        return False
    return step.output is None or (isinstance(step.output, dict) and list(step.output) == ["passages"])


def _is_decision(step: Step) -> bool:
    return isinstance(step, ModelStep) and step.purpose == "answer"


def _is_remote(call: AgentStep) -> bool:
    return all(step.remote for step in find_steps(call.steps, ModelStep))
