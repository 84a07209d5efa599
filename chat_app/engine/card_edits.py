"""A person's correction of a call that waits for approval. Nothing changes unless every check passes."""

import copy
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from chat_app.engine import at_most_once
from chat_app.engine.guardrail import Guardrail, Matcher
from chat_app.engine.guardrail_checks import guard
from chat_app.engine.invocation import ToolInvocation
from chat_app.engine.long_results import as_text
from chat_app.engine.redaction import Redactor
from chat_app.engine.run import AgentRun, TurnContext
from chat_app.engine.steps import CardEdit, Step, ToolStep
from chat_app.engine.tool_call import approver_and_preview, card_redactor
from chat_app.engine.transcript import values_as_said
from chat_app.models.protocol import Message
from chat_app.workspace.definitions import Point
from chat_app.workspace.tools.context import ToolError
from chat_app.workspace.tools.forms import Form
from chat_app.workspace.tools.tool import Tool

_MASK = re.compile(r"\[\w+\]|█+")


@dataclass(frozen=True)
class EditRefused(Exception):
    """Its sentence is masked, and safe to show on the card."""

    sentence: str


async def edit_card(context: TurnContext, step_id: str, changes: Mapping[str, Any], by: str) -> bool:
    """Returns whether anything changed. In `changes`, None leaves an optional argument out."""
    step = context.steps[step_id]
    assert isinstance(step, ToolStep)
    run = _run_that_made(context, step)
    run.listings = await context.host.list_tools(run.agent)
    pending = next(each for each in run.transcript.pending if each.step_id == step_id)
    try:
        if not (tool := run.tools.get(step.name)):
            _refuse(context, "turn.edit_no_tool")
        return await _edit(ToolInvocation(run, pending, step), tool, changes, by)
    except ToolError as error:
        raise EditRefused(await run.redactor.off_loop(error.message)) from None


def _run_that_made(context: TurnContext, step: Step) -> AgentRun:
    """Rebuilds the paused run that holds this call, and those above it."""
    parent = context.steps[step.parent_id] if step.parent_id else None
    transcripts = context.checkpoint.transcripts.values()
    transcript = next(each for each in transcripts if any(call.step_id == step.id for call in each.pending))
    caller = _run_that_made(context, parent) if parent else None
    return AgentRun(context, context.workspace.agents[step.agent], transcript, caller, parent)


async def _edit(
    invocation: ToolInvocation[ToolStep], tool: Tool, changes: Mapping[str, Any], by: str
) -> bool:
    run, step, old = invocation.run, invocation.step, invocation.pending.arguments
    context, card = run.context, step.approval
    assert card and old is not None
    # A value that is as the card showed it keeps what was behind its mask.
    typed = {
        name: value
        for name, value in tool.decode_json_strings(dict(changes)).items()
        if name not in card.arguments or as_text(value) != as_text(card.arguments[name])
    }
    if not typed:
        return False
    for name, value in typed.items():
        if (_masks_in(card.arguments.get(name)) - _masks_in(old.get(name))) & _masks_in(value):
            _refuse(context, "turn.edit_masked")
    typed = await Redactor(context.secrets).off_loop(typed)
    typed = await _checked_as_a_message(run, step, Form.of(tool, context.workspace.settings), typed)
    told = _having_heard(run, {name: old.get(name) for name in card.edited} | typed)
    new = await _passed(told, "tool_input", _merged(tool, old, typed), step, run.checks("tool_input"))
    arguments = tool.read_arguments(copy.deepcopy(new))
    if at_most_once.same_arguments(tool, old, new):
        return False
    at_most_once.refuse_a_twin(invocation, tool, new)
    approver, preview = await approver_and_preview(invocation, tool, arguments, always=True)

    # Without the default that it replaces, a new null would not read as a change.
    defaults = {name: _default(tool, name) for name in new if name not in old and new[name] is None}
    preview, on_card, defaults = await card_redactor(run).off_loop([preview, new, defaults])
    on_step = await run.redactor.off_loop(new)
    invocation.pending.arguments, step.input = new, on_step
    at_most_once.record_write(invocation, tool)
    step.approval = replace(
        card,
        # An edit may raise a card to staff, but never takes one away from them.
        approver=approver if isinstance(approver, str) else card.approver,
        preview=preview,
        arguments=on_card,
        edits=(*card.edits, CardEdit(by, time.time(), card.arguments | defaults, on_card)),
    )
    await _cancel_queued_calls(invocation)
    return True


def _masks_in(value: Any) -> set[str]:
    return set(_MASK.findall(as_text(value)))


def _default(tool: Tool, name: str) -> Any:
    return tool.parameters.get("properties", {}).get(name, {}).get("default")


def _merged(tool: Tool, old: dict[str, Any], typed: dict[str, Any]) -> dict[str, Any]:
    """A blank stays as null only where leaving it out would mean something else."""
    merged = old | typed
    for name in typed:
        if typed[name] is None and name not in tool.parameters.get("required", ()):
            without = {other: value for other, value in merged.items() if other != name}
            merged = without if at_most_once.same_arguments(tool, merged, without) else merged
    return merged


async def _checked_as_a_message(
    run: AgentRun, step: ToolStep, form: Form, typed: dict[str, Any]
) -> dict[str, Any]:
    """Applies, in order, the guardrails that the person's words would have met on the way here."""
    if caller := run.caller:
        typed = await _checked_as_a_message(caller, step, form, typed)
        typed = await _checked_as_words(_having_heard(caller, typed), "tool_input", step, form, typed)
    return await _checked_as_words(run, "input", step, form, typed)


async def _checked_as_words(
    run: AgentRun, at: Point, step: ToolStep, form: Form, typed: dict[str, Any]
) -> dict[str, Any]:
    matchers = [check for check in run.checks(at) if isinstance(check, Matcher)]
    typed = dict(await _passed(run, at, typed, step, matchers))
    if not (judges := [check for check in run.checks(at) if check not in matchers]):
        return typed
    # They judge prose, so they get the message that the tool's form would send.
    message = form.message(typed, run.context.turn.language)
    if at == "input":
        checked = await _passed(run, at, message, step, judges)
    else:
        checked = (await _passed(run, at, {"question": message}, step, judges)).get("question", "")
    if checked == message:
        return typed
    masked = form.read_message(checked) or {}
    if any(value is not None and name not in masked for name, value in typed.items()):
        _refuse(run.context, "turn.refused_input")
    return typed | masked


def _having_heard(run: AgentRun, values: dict[str, Any]) -> AgentRun:
    """A copy for guardrails, to which what was typed on the card counts as said."""
    messages = [*run.transcript.messages, Message("user", values_as_said(values))]
    return replace(run, transcript=replace(run.transcript, messages=messages))


async def _passed(run: AgentRun, at: Point, value: Any, step: Step, checks: Sequence[Guardrail]) -> Any:
    verdict = await guard(run, at, value, step, checks=checks)
    if verdict.refusal:
        raise ToolError(verdict.refusal, "blocked")
    return verdict.value


async def _cancel_queued_calls(edited: ToolInvocation[ToolStep]) -> None:
    """Those that would follow it with no card of their own were written for the old values."""
    run = edited.run
    for pending in run.transcript.pending[len(edited.earlier) + 1 :]:
        step, tool = run.context.steps[pending.step_id], run.tools.get(pending.call.name)
        queued = isinstance(step, ToolStep) and pending.outcome is None and not step.approval
        if queued and tool and (tool.writes or tool.after == edited.name):
            assert isinstance(step, ToolStep)
            hint = "If it is still needed, make it again to fit the edited values."
            await ToolInvocation(run, pending, step).fail(
                "superseded", run.context.say("turn.superseded"), hint
            )


def _refuse(context: TurnContext, key: str) -> NoReturn:
    raise ToolError(context.say(key), "edit_refused")
