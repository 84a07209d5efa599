"""Ending a turn that did not end by itself: stopped, out of time, withdrawn, or cut short by a crash."""

from collections.abc import Callable

from chat_app.engine.long_results import as_text
from chat_app.engine.steps import Failure, Step, walk
from chat_app.engine.transcript import NO_RETRY, Checkpoint, Outcome, note
from chat_app.engine.turn import Turn
from chat_app.models.protocol import Message
from chat_app.text.catalogue import t

EndStep = Callable[[Step, Failure], None]


def close_steps(turn: Turn, cause: Failure, end: EndStep) -> None:
    for step in reversed(list(walk(turn.steps))):
        if step.status not in ("running", "waiting"):
            continue
        if (card := step.details.get("approval")) and card["state"] == "open":
            step.details["approval"] = card | {"state": "expired" if cause.code == "expired" else "withdrawn"}
        unknown = step.details.get("outcome_unknown")
        end(step, Failure("outcome_unknown", t("turn.outcome_unknown", turn.language)) if unknown else cause)


def mark_ended(step: Step, failure: Failure) -> None:
    step.status = "failed" if failure.code in ("outcome_unknown", "interrupted") else "cancelled"
    step.error = failure


def close_transcripts(turn: Turn, checkpoint: Checkpoint, cause: Failure) -> None:
    """Answers every open call, and says what was written, so that the conversation can go on."""
    steps = {step.id: step for step in walk(turn.steps)}
    for key, transcript in list(checkpoint.transcripts.items()):
        if key.partition("/")[0] != turn.agent:
            del checkpoint.transcripts[key]
            continue
        for pending in transcript.pending:
            step = steps.get(pending.step_id)
            body = transcript.read(pending.outcome or _outcome_of(step, cause))
            transcript.answer_call(pending, as_text(body))
        transcript.pending = []
        if transcript.messages and transcript.messages[-1].role != "assistant":
            transcript.messages.append(Message("assistant", cause.message))
    if writes := _writes(turn):
        heads_up = note(f"Before that turn ended, these changes were attempted: {as_text(writes)}")
        checkpoint.transcript(turn.agent).messages += [heads_up, Message("assistant", "Noted.")]


def warn_of_unknown_outcomes(turn: Turn) -> None:
    if any(step.details.get("outcome_unknown") for step in walk(turn.steps)):
        turn.answer = f"{turn.answer} {t('turn.outcome_unknown', turn.language)}"


def _outcome_of(step: Step | None, cause: Failure) -> Outcome:
    if step and step.status == "completed":
        return Outcome(step.output)
    failure = (step and step.error) or cause
    return Outcome.failure(
        failure.code, failure.message, NO_RETRY if failure.code == "outcome_unknown" else None
    )


def _writes(turn: Turn) -> list[dict[str, object]]:
    return [
        {
            "tool": step.name,
            "arguments": step.input,
            "outcome": "done" if "done" in step.details else NO_RETRY,
        }
        for step in walk(turn.steps)
        if {"done", "outcome_unknown"} & step.details.keys()
    ]


def abandon(turn: Turn, checkpoint: Checkpoint, code: str, *, remembered: bool = True) -> list[Step]:
    """Ends a stored turn that no process is working on, and returns the steps that changed.

    `code` is `withdrawn`, `expired`, `stopped` or `interrupted`. A turn that died before its first pause
    is not `remembered`: the checkpoint has never heard of it.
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
    warn_of_unknown_outcomes(turn)
    return changed
