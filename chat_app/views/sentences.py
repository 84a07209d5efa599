"""A step's title, its one plain sentence, and the notes that qualify it."""

from collections.abc import Iterator
from typing import Any

from chat_app.engine.steps import AgentStep, ApprovalCard, GuardrailStep, ModelStep, Step, ToolStep
from chat_app.engine.turn import Turn
from chat_app.text.catalogue import messages
from chat_app.views.guests import with_guest_labels
from chat_app.views.reader import Reader
from chat_app.views.tables import cell, label, shortened
from chat_app.workspace.tools.form_fields import in_words
from chat_app.workspace.tools.names import ask_tool

_MAX_SENTENCE = 240
# The built-in tools that have a sentence of their own, and the argument that it speaks of.
_SUBJECT_ARGUMENTS = {
    "remember": "note",
    "forget": "note",
    "open_skill": "name",
    "search_files": "query",
    "read_file": "name",
    "write_file": "name",
}
_UNDECIDED = {
    "withdrawn": "withdrawn",
    "taken_back": "withdrawn",
    "expired": "expired",
    "superseded": "superseded",
    "waiting_elsewhere": "waiting_elsewhere",
}


def ending(work: Step | Turn) -> str:
    """Its status, except that a request closed with no decision is told apart from work that was stopped."""
    if work.status == "cancelled" and work.error:
        return _UNDECIDED.get(work.error.code, work.status)
    return work.status


def closed_undecided(work: Step | Turn) -> bool:
    return ending(work) != work.status


def status_label(work: Step | Turn, reader: Reader) -> str:
    return reader.t(f"step.status_{ending(work)}")


def name_of(step: Step, reader: Reader) -> str:
    if isinstance(step, AgentStep):
        return step.title or reader.agent(step.name)
    if step.kind == "model":
        return step.name
    known = _optional_message(f"{step.kind}_name_{step.name}", reader)
    return known or (step.title if isinstance(step, ToolStep) else None) or in_words(step.name)


def title(step: Step, reader: Reader) -> str:
    """The step's title, worded to stand alone or to follow "Using" or "Used"."""
    if step.kind == "model" and not reader.detailed:
        return f"{reader.t('step.kind_model')} · {reader.agent(step.agent)}"
    kind = "step.kind_check" if step.kind == "guardrail" and not reader.detailed else f"step.kind_{step.kind}"
    return f"{reader.t(kind)} · {name_of(step, reader)}"


def sentence(step: Step, turn: Turn, reader: Reader) -> str:
    names = {"agent": reader.agent(step.agent), "name": name_of(step, reader)}
    if isinstance(step, GuardrailStep) and isinstance(step.output, str) and step.output:
        # The engine's own notices have no `at`, and already say what was done.
        action = _optional_message(f"action_{step.action}", reader, **names) if step.at else ""
        return f"{step.output} {action}" if action else step.output
    if step.status == "running":
        return reader.t(f"step.running_{step.kind}", **names)
    if isinstance(step, ToolStep) and step.write == "unknown":
        return reader.t("step.error_outcome_unknown", **names)
    if step.status == "blocked" and any(_withheld_result(check) for check in step.steps):
        return reader.t("step.result_withheld", **names)
    if step.status == "failed":
        return _failure(step, reader, names)
    if step.status != "completed":
        return reader.t(f"step.ended_{ending(step)}", **names)
    if isinstance(step, ToolStep) and step.says:
        return shortened(" ".join(with_guest_labels(step.says, reader).split()), _MAX_SENTENCE)
    if (passages := passages_of(step)) is not None:
        found = "step.found_passages" if passages else "step.found_nothing"
        return reader.t(found, count=len(passages), **names)
    if isinstance(step, ModelStep):
        return _model_sentence(step, turn, reader, names)
    if step.kind == "tool" and (subject := _subject(step)):
        return reader.t(f"step.did_{step.name}", subject=shortened(subject, _MAX_SENTENCE), **names)
    return reader.t(f"step.done_{step.kind}", **names)


def _withheld_result(check: Step) -> bool:
    return isinstance(check, GuardrailStep) and check.status == "blocked" and check.at == "tool_output"


def _subject(step: Step) -> str:
    given = step.input if isinstance(step.input, dict) else {}
    return " ".join(str(given.get(_SUBJECT_ARGUMENTS.get(step.name), "")).split())


def passages_of(step: Step) -> list[dict[str, Any]] | None:
    found = step.output.get("passages") if step.kind == "tool" and isinstance(step.output, dict) else None
    if isinstance(found, list) and all(isinstance(each, dict) and "document" in each for each in found):
        return found
    return None


def notes(step: Step, reader: Reader) -> Iterator[str]:
    if isinstance(step, AgentStep | ToolStep) and step.recorded:
        yield reader.t("step.note_recorded_result")
    if isinstance(step, AgentStep):
        if step.keyword:
            yield reader.t("step.note_keyword", keyword=step.keyword)
        yield from _remote_notes(step, reader)
        if step.relayed:
            yield reader.t("step.note_relayed")
        if step.version and reader.detailed:
            yield reader.t("step.note_version", number=step.version)
    elif isinstance(step, ModelStep):
        yield from _model_notes(step, reader)
    elif isinstance(step, ToolStep):
        if step.stubbed:
            yield reader.t("step.note_stubbed")
        if step.approval:
            yield from _approval_notes(step.approval, reader.for_tool(step.name))


def _remote_notes(step: AgentStep, reader: Reader) -> Iterator[str]:
    if step.stubbed:
        yield reader.t("step.note_stubbed_agent")
    if step.needs_input:
        yield reader.t("step.note_needs_input")
    if step.outcome_unknown and step.status != "running":
        yield reader.t("step.note_may_have_acted")


def _model_notes(step: ModelStep, reader: Reader) -> Iterator[str]:
    if step.fallback_for:
        yield reader.t("step.note_fallback", model=step.fallback_for)
    if step.attempt > 1:
        yield reader.t("step.note_attempt", number=step.attempt)
    if step.source in ("scripted", "recorded"):
        yield reader.t(f"step.note_{step.source}")
    elif step.charge and step.charge.basis == "simulated":
        yield reader.t("step.note_simulated")
    if step.cut_off:
        yield reader.t("step.note_cut_off")
    if step.declined:
        yield reader.t("step.note_declined")


def _approval_notes(card: ApprovalCard, reader: Reader) -> Iterator[str]:
    decision = card.decision
    if card.preview:
        yield reader.t("step.approval_asked", preview=with_guest_labels(card.preview, reader))
    yield from edit_notes(card, reader)
    if card.state != "open":
        yield reader.t(
            f"step.approval_{card.state}", by=(decision and decision.by) or reader.t("step.someone")
        )
    if decision and decision.reason:
        yield reader.t("step.approval_reason", reason=decision.reason)


def edit_notes(card: ApprovalCard, reader: Reader) -> Iterator[str]:
    """For each edit, who made it, and each value before and after."""
    for edit in card.edits:
        changes = []
        for name in edit.changed:
            before, after = (cell(values.get(name), reader, name) for values in (edit.before, edit.after))
            changes.append(f"{label(name, reader)}: {before} → {after}")
        yield f"{reader.t('step.approval_edited', by=edit.by)} {' · '.join(changes)}".strip()


def _model_sentence(step: ModelStep, turn: Turn, reader: Reader, names: dict[str, str]) -> str:
    if step.remote:
        return reader.t("step.done_remote_model", **names)
    if (purpose := step.purpose) != "answer":
        return _optional_message(f"purpose_{purpose}", reader, **names) or reader.t(
            "step.purpose_other", **names
        )
    calls = dict.fromkeys(call["name"] for call in (step.output or {}).get("tool_calls", ()))
    if not calls:
        return reader.t("step.done_model", **names)
    # Only consulted agents are named, so that a guessed call does not reveal a hidden agent's name.
    consulted = {ask_tool(agent): reader.agent(agent) for agent in turn.consulted}
    chosen = [consulted.get(call, call) for call in calls]
    return reader.t("step.model_chose", chosen=reader.listed(chosen), **names)


def _failure(step: Step, reader: Reader, names: dict[str, str]) -> str:
    # A remote specialist's failure is already a plain sentence, and its model step holds the detail.
    if step.error and step.error.message and _is_remote_failure(step, step.error.code):
        return shortened(step.error.message, _MAX_SENTENCE)
    if step.error and step.error.code == "interrupted":
        return reader.t("step.interrupted")
    if step.error is None or step.kind != "tool":
        return reader.t(f"step.failed_{step.kind}", **names)
    code = step.error.code
    # The engine words its errors for a model. A tool's own are in its author's words.
    if known := _optional_message(f"error_{code}", reader, **names):
        return known
    if code.startswith("invalid_"):
        field = in_words(code.removeprefix("invalid_")).lower()
        return reader.t("step.invalid_argument", field=field, **names)
    if not step.error.message:
        return reader.t("step.failed_tool", **names)
    return reader.t("step.tool_said", message=shortened(step.error.message, _MAX_SENTENCE), **names)


def _is_remote_failure(step: Step, code: str) -> bool:
    if isinstance(step, ModelStep):
        return step.remote
    return step.kind == "agent" and (
        code.startswith("remote_") or code in ("outcome_unknown", "write_refused")
    )


def _optional_message(name: str, reader: Reader, /, **values: str) -> str | None:
    return reader.t(f"step.{name}", **values) if name in messages("step") else None
