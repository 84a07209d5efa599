"""What a drafted scenario expects of a turn that went wrong, so that it fails until the fault is fixed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from chat_app.engine.outcome import Outcome, outcome_of
from chat_app.engine.steps import ModelStep, ToolStep, find_steps
from chat_app.engine.turn import Turn
from chat_app.scenarios.source_digests import source_digests
from chat_app.text.catalogue import t
from chat_app.workspace.workspace import Workspace

_NO_FAULT = (None, "person_asked", "guardrail")
"""A guardrail that stopped a turn did as it was told, and the scenario keeps it so."""


@dataclass(frozen=True)
class Fault:
    cause: str | None
    """None for an answer that was rated down, in which the steps show nothing wrong."""
    call: ToolStep | None = None
    """The call that failed, if its tool is the workspace's own."""
    repeats: bool = True
    """Whether playing the turn again meets the fault again."""
    sources: Sequence[str] | None = None
    """Digests of what an answer that was rated down rested on."""

    def keys(self, workspace: Workspace, comment: str | None, language: str) -> dict[str, Any]:
        """The `note` and `expect` of the turn's last move."""
        cause = t(f"outcome.cause_{self.cause}", language) if self.cause else ""
        said = [t("scenarios.todo_comment", language, comment=" ".join(comment.split()))] if comment else []
        if not self.repeats:
            why = t(
                "scenarios.todo_not_repeatable" if cause else "scenarios.todo_rated", language, cause=cause
            )
            return {"expect": {"todo": " ".join([why, *said, t("scenarios.todo_next", language)])}}
        if self.sources is not None:
            notes = [t("scenarios.todo_rated", language), *said, t("scenarios.note_new_source", language)]
            mended = {"outcome": ["answered", "waiting"], "new_source": list(self.sources)}
            return {"note": " ".join(notes), "expect": mended}
        notes = [t("scenarios.note_wrong", language, cause=cause), *said]
        # Once it is mended, the turn may rightly stop at a card.
        expect: dict[str, Any] = {"outcome": ["answered", "waiting"]}
        if self.cause == "no_passage":
            expect = {"outcome": "answered", "has_source": True}
        if self.call:
            expect["calls"] = [self.call.name]
            tool = workspace.tools_by_name[self.call.name]
            if tool.writes and not tool.local:
                notes.append(t("scenarios.note_write", language, tool=tool.name))
        return {"note": " ".join(notes), "expect": expect}


def fault_in(turn: Turn, workspace: Workspace) -> Fault | None:
    if (outcome := outcome_of(turn)) is None or turn.operator:
        return None
    if outcome.cause in _NO_FAULT:
        return _rated_down(turn, outcome, workspace) if turn.rating == 0 else None
    calls = (step for step in find_steps(turn.steps, ToolStep) if step.name in workspace.tools_by_name)
    call = next((step for step in calls if step.id == outcome.step_id), None)
    code = turn.error.code if turn.error else ""
    # A test has no spending caps, no staff who leave a card to expire, and no restarts.
    is_cap = turn.status == "budget_exhausted" and code != "budget_exhausted"
    by_chance = outcome.cause == "expired" or (outcome.cause == "interrupted" and code != "internal")
    return Fault(outcome.cause, call if outcome.cause == "tool_failed" else None, not (is_cap or by_chance))


def _rated_down(turn: Turn, outcome: Outcome, workspace: Workspace) -> Fault:
    if outcome.kind == "blocked":
        # A message that was stopped on its way in was never stored.
        was_read = any(step.purpose == "answer" for step in find_steps(turn.steps, ModelStep))
        return Fault("guardrail", repeats=was_read)
    calls = [step for step in find_steps(turn.steps, ToolStep) if step.name in workspace.tools_by_name]
    # With other sources for any reason but a fix, the scenario would pass at once.
    is_played_by_another = turn.person.id not in workspace.settings.people
    differs = turn.attachments or any(
        call.write or (is_played_by_another and not call.input) for call in calls
    )
    if differs or outcome.kind != "answered":
        return Fault(None, repeats=False)
    return Fault(None, sources=source_digests(turn, workspace))


def without_aftermath(turns: Sequence[Turn], workspace: Workspace) -> Iterator[Turn]:
    """Leaves out what happened only because a turn went wrong: trying again, and going to a person.

    Good turns after a failed write go too, since they saw data that the mended write will change.
    """
    fault, with_a_person, write_failed = None, False, False
    for turn in turns:
        if with_a_person and (turn.operator or turn.is_notice or not turn.steps):
            continue
        if with_a_person := bool(fault) and turn.status == "handed_off":
            continue
        if fault and fault.call and _repeats(turn, fault.call):
            continue
        if write_failed and not fault_in(turn, workspace):
            continue
        yield turn
        fault = fault_in(turn, workspace)
        write_failed |= bool(fault and fault.call and workspace.tools_by_name[fault.call.name].writes)
        with_a_person = bool(fault and fault.cause) and turn.status == "handed_off"


def _repeats(turn: Turn, call: ToolStep) -> bool:
    return any(
        (step.name, step.input) == (call.name, call.input) for step in find_steps(turn.steps, ToolStep)
    )
