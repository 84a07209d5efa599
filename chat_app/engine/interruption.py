"""Ending a turn that did not end by itself: stopped, out of time, withdrawn, or cut short by a crash."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from chat_app.engine.card_reports import card_report
from chat_app.engine.long_results import as_text
from chat_app.engine.steps import AgentStep, Failure, ModelStep, Step, ToolStep, find_steps, walk
from chat_app.engine.transcript import NO_RETRY, CallResult, Checkpoint, note
from chat_app.engine.turn import Turn
from chat_app.models.protocol import Message
from chat_app.text.catalogue import t
from chat_app.workspace.tools.names import ask_tool

EndStep = Callable[[Step, Failure], None]


def close_steps(turn: Turn, cause: Failure, end: EndStep) -> None:
    _move_unknown_costs(turn)
    for step in reversed(list(walk(turn.steps))):
        if step.status not in ("running", "waiting"):
            continue
        if isinstance(step, ToolStep) and step.approval and step.approval.state == "open":
            step.approval = replace(
                step.approval, outcome="expired" if cause.code == "expired" else "withdrawn"
            )
        if step.kind == "agent" and (
            model_calls := [call for call in step.steps if isinstance(call, ModelStep)]
        ):
            step.output = step.output or _unfinished_text(model_calls[-1])
        unknown = isinstance(step, ToolStep) and step.write == "unknown"
        end(step, Failure("outcome_unknown", t("turn.outcome_unknown", turn.language)) if unknown else cause)


def _move_unknown_costs(turn: Turn) -> None:
    """A remote consultation holds its own cost while it runs. Receipts and the ledger read model steps."""
    steps = list(walk(turn.steps))
    running = [step for step in steps if isinstance(step, AgentStep) and step.charge]
    for position, step in enumerate(running, len(steps)):
        call = ModelStep(step.name, step.name, parent_id=step.id, position=position, remote=True)
        call.started_at, call.charge, step.charge = step.started_at, step.charge, None
        step.steps.append(call)


def _unfinished_text(call: ModelStep) -> str | None:
    """What a specialist had shown of its answer."""
    is_cut = call.status != "completed" and call.purpose == "answer"
    return (call.output["text"] or None) if is_cut and call.output else None


def mark_ended(step: Step, failure: Failure) -> None:
    step.status = "failed" if failure.code in ("outcome_unknown", "interrupted") else "cancelled"
    step.error = failure


def close_transcripts(turn: Turn, checkpoint: Checkpoint, cause: Failure) -> None:
    """Answers every open call, and says what was written, so that the transcripts stay valid."""
    steps = {step.id: step for step in walk(turn.steps)}
    for key, transcript in list(checkpoint.transcripts.items()):
        if key.partition("/")[0] != turn.agent:
            del checkpoint.transcripts[key]
            continue
        for pending in transcript.pending:
            step = steps.get(pending.step_id)
            body = transcript.read(pending.outcome or _outcome_of(step, cause)) | card_report(step)
            transcript.answer_call(pending, as_text(body))
        transcript.pending = []
        if transcript.messages and transcript.messages[-1].role != "assistant":
            transcript.messages.append(Message("assistant", cause.message))
    if writes := attempted_writes(turn.steps):
        warning = note(f"Before that turn ended, these changes were attempted: {as_text(writes)}")
        checkpoint.transcript(turn.agent).messages += [warning, Message("assistant", "Noted.")]


def add_writes_to_answer(turn: Turn, *, with_results: bool = False) -> None:
    """A turn that ends without an answer still says what it changed, or the person would ask again."""
    steps = list(find_steps(turn.steps, ToolStep))
    done = [_write_sentence(step, turn.language, with_results) for step in steps if step.write == "done"]
    if any(step.error and step.error.code == "rejected" for step in steps):
        done.append(t("turn.rejected", turn.language))
    turn.answer = "\n\n".join([*done, turn.answer])
    # A specialist whose answer a guardrail withheld did finish, and nothing says that it changed anything.
    unfinished = [step for step in _unknown_consultations(turn.steps) if step.status != "blocked"]
    if any(step.write == "unknown" for step in steps) or unfinished:
        turn.answer += f" {t('turn.outcome_unknown', turn.language)}"


def _write_sentence(step: ToolStep, language: str, with_result: bool) -> str:
    if with_result and step.says:
        return step.says
    action = (step.approval and step.approval.preview) or step.title or step.name
    return t("turn.write_done", language, action=action)


def _outcome_of(step: Step | None, cause: Failure) -> CallResult:
    if step and step.status == "completed":
        return CallResult(step.output)
    failure = (step and step.error) or cause
    return CallResult.failure(
        failure.code, failure.message, NO_RETRY if failure.code == "outcome_unknown" else None
    )


def attempted_writes(steps: Iterable[Step]) -> list[dict[str, object]]:
    steps = list(steps)
    writes = [
        describe_write(step) for step in find_steps(steps, ToolStep) if step.write in ("done", "unknown")
    ]
    return writes + [
        {"tool": ask_tool(step.name), "arguments": step.input, "outcome": f"outcome unknown. {NO_RETRY}"}
        for step in _unknown_consultations(steps)
    ]


def _unknown_consultations(steps: Iterable[Step]) -> list[AgentStep]:
    return [step for step in find_steps(steps, AgentStep) if step.outcome_unknown]


def describe_write(step: ToolStep) -> dict[str, object]:
    """What a model is told of a write that it did not see end."""
    outcome = "done" if step.write == "done" or step.status == "completed" else "not done"
    if step.write == "unknown":
        outcome = f"outcome unknown. {NO_RETRY}"
    return {"tool": step.name, "arguments": step.input, "outcome": outcome}


def abandon(turn: Turn, checkpoint: Checkpoint, code: str, *, remembered: bool = True) -> list[Step]:
    """Ends a stored turn that no process is working on, and returns the steps that changed.

    `code` is `withdrawn`, `taken_back`, `expired`, `stopped` or `interrupted`. A turn that died before its
    first pause is not `remembered`: its message is not in the checkpoint yet.
    """
    cause = Failure(code, t(f"turn.{code}", turn.language))
    changed: list[Step] = []

    def end(step: Step, failure: Failure) -> None:
        mark_ended(step, failure)
        changed.append(step)

    if not remembered and turn.message:
        checkpoint.transcript(turn.agent).begin(Message("user", turn.message))
    close_steps(turn, cause, end)
    close_transcripts(turn, checkpoint, cause)
    turn.status = "failed" if code == "interrupted" else "cancelled"
    turn.answer, turn.error = cause.message, cause
    add_writes_to_answer(turn)
    return changed
