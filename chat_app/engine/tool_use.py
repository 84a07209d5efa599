"""Running one tool: its arguments, its order, its approval, and at most one write."""

import asyncio
import copy
import inspect
import json
import time
from collections.abc import Awaitable
from dataclasses import replace
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python

from chat_app.engine.data import Data
from chat_app.engine.long_results import as_text
from chat_app.engine.masking import Veil
from chat_app.engine.transcript import Outcome
from chat_app.engine.turn import Passages
from chat_app.engine.use import Use
from chat_app.models.protocol import NESTING_LIMIT, is_plain_json
from chat_app.workspace.context import Context
from chat_app.workspace.errors import ToolError
from chat_app.workspace.tools import Tool

RESULT_LIMIT = 2_000_000
"""Characters of JSON in one tool result."""
NO_RETRY = "It may or may not have happened. Do not try it again: tell the person to have it checked."

T = TypeVar("T")


async def use_tool(use: Use, tool: Tool) -> None:
    """Leaves the call with an outcome, or its step waiting for a person."""
    run, step, pending = use.run, use.step, use.pending
    if pending.arguments is None:
        pending.arguments = await use.checked_arguments()
        use.show_arguments(run.veil(pending.arguments))
    arguments = tool.read_arguments(copy.deepcopy(pending.arguments))
    if tool.after and tool.after not in run.transcript.succeeded:
        if any(earlier.call.name == tool.after and earlier.outcome is None for earlier in use.earlier):
            run.scene.end(step, "waiting")  # For the same approval as the call that it follows.
            return
        raise ToolError(f"{tool.name} needs {tool.after} first.", "out_of_order", f"Call {tool.after}.")
    if run.transcript.failures.get(use.signature) == "outcome_unknown":
        raise ToolError(run.scene.say("turn.outcome_unknown"), "outcome_unknown", NO_RETRY)
    if not await _cleared(use, tool, arguments) or _behind_a_waiting_write(use, tool):
        run.scene.end(step, "waiting")
        return

    try:
        outcome, shown = await _perform(use, tool, arguments)
    except ToolError as error:
        outcome, shown = Outcome.failure(error.code, error.message, error.hint), []
    outcome = await use.checked_outcome(outcome)
    if outcome.error:
        step.output = None
        use.fail(**outcome.error)
        return
    step.output = _shown_result(use, outcome)
    if sentence := tool.sentence(run.veil(_jsonable(arguments)), step.output, run.scene.turn.language):
        step.details["says"] = run.veil(sentence)
    run.scene.turn.shown += run.answer_veil(shown)
    use.succeed(outcome)


def _behind_a_waiting_write(use: Use, tool: Tool) -> bool:
    """Writes keep their order, unless a person has approved this one ahead of the other."""
    waiting = (use.run.tools.get(earlier.call.name) for earlier in use.earlier if earlier.outcome is None)
    return (
        tool.writes and "approval" not in use.step.details and any(each and each.writes for each in waiting)
    )


async def _cleared(use: Use, tool: Tool, arguments: dict[str, Any]) -> bool:
    """Whether it may run now. If it needs an approval, the first time through opens the card."""
    run, step = use.run, use.step
    if card := step.details.get("approval"):
        if card["state"] == "rejected":
            rejected = " ".join(filter(None, [run.scene.say("turn.rejected"), card["reason"]]))
            raise ToolError(rejected, "rejected", "Nothing was done. Do not ask again unless they do.")
        return bool(card["state"] == "approved")
    if not tool.needs_approval:
        return True
    async with run.scene.host.data() as data:
        ctx = run.scene.context(step.id, data)
    if not (approver := await _authors_code(use, tool, tool.approver(ctx, arguments))):
        return True
    preview = await _authors_code(use, tool, tool.preview_text(ctx, arguments))
    # Nobody can approve a payment to "[iban]": personal data stays legible on the card.
    veil = run.veil.only(lambda matcher: matcher.spec.kind != "personal_data")
    step.details["approval"] = {
        "id": step.id,
        "approver": None if approver is True else approver,
        "preview": veil(preview),
        "arguments": veil(use.pending.arguments),
        "state": "open",
        "expires_at": time.time() + 3600 * run.scene.workspace.settings.approval_hours,
        "by": None,
        "reason": None,
    }
    return False


async def _perform(use: Use, tool: Tool, arguments: dict[str, Any]) -> tuple[Outcome, list[dict[str, Any]]]:
    scene, step = use.run.scene, use.step
    if tool.name in scene.rules.stubs:
        step.details["stubbed"] = True
        if isinstance(stub := scene.rules.stubs[tool.name], ToolError):
            raise stub
        return _outcome(use, stub), []
    if tool.writes and not tool.local and not scene.rules.live_writes:
        raise ToolError(scene.say("turn.write_refused", tool=tool.name), "write_refused")
    if not tool.writes and not tool.takes_context:
        return await _call(use, tool, scene.context(step.id, Data({})), arguments)

    async with scene.host.data(writing=tool.writes, needed=tool.local or _names_data(tool)) as data:
        if tool.writes and not tool.local:
            # True until it returns. Stored first, so that a crash leaves the truth behind.
            step.details["outcome_unknown"] = True
            scene.host.report(step)
            await scene.host.stored()
        try:
            outcome, shown = await _call(use, tool, scene.context(step.id, data), arguments)
        except ToolError as error:
            if not isinstance(error, _Unfinished):
                step.details.pop("outcome_unknown", None)
            raise
        if tool.writes:
            step.details.pop("outcome_unknown", None)
            step.details["done"] = True  # Which stands even if a guardrail withholds the result.
            step.output = None if use.run.checks("tool_output") else _shown_result(use, outcome)
            scene.end(step, "completed", changed=data)
        return outcome, shown


async def _call(
    use: Use, tool: Tool, ctx: Context, arguments: dict[str, Any]
) -> tuple[Outcome, list[dict[str, Any]]]:
    async def run_and_read() -> tuple[Outcome, list[dict[str, Any]]]:
        try:
            result = await tool.run(ctx, arguments)
        finally:
            unfit = _drop_what_is_not_json(ctx.state)
        if unfit:
            raise TypeError(f"ctx.state[{unfit[0]!r}] must be JSON.")
        if tool.writes and isinstance(ctx.data, Data):
            ctx.data.seal()
        return _outcome(use, result), _jsonable(ctx.shown)

    return await _authors_code(use, tool, run_and_read())


def _names_data(tool: Tool) -> bool:
    code = getattr(inspect.unwrap(tool.function), "__code__", None)
    return code is not None and "data" in code.co_names


class _Unfinished(ToolError):
    """The tool did not say what went wrong, so a write may have got halfway."""


async def _authors_code(use: Use, tool: Tool, work: Awaitable[T]) -> T:
    """Whatever goes wrong in it comes out as a ToolError that is safe to show."""
    scene = use.run.scene
    try:
        async with asyncio.timeout(tool.timeout) as clock:
            return await work
    except ToolError:
        raise
    except (Exception, SystemExit):
        if clock.expired():
            code, message = "timeout", scene.say("turn.tool_timeout", seconds=f"{tool.timeout:g}")
        else:
            scene.log_crash(f"The tool {tool.name}")
            code, message = "tool_failed", scene.say("turn.tool_failed")
    if use.step.details.get("outcome_unknown"):
        raise _Unfinished(f"{message} {scene.say('turn.outcome_unknown')}", code, NO_RETRY)
    raise _Unfinished(message, code)


def _outcome(use: Use, result: Any) -> Outcome:
    secrets = use.run.scene.secrets
    if isinstance(result, Passages):
        found = [replace(s, agent=use.run.agent.id, quote=secrets.mask(s.quote)) for s in result.found]
        return Outcome(kind="passages", sources=found)
    data = _jsonable(result)
    if len(text := as_text(data)) > RESULT_LIMIT:
        data = f"{text[:RESULT_LIMIT]}… (the rest is lost: a result holds {RESULT_LIMIT:,} characters)"
    return Outcome(Veil(secrets)(data))


def _shown_result(use: Use, outcome: Outcome) -> Any:
    if outcome.kind != "passages":
        return use.run.veil(outcome.data)
    found = [{"document": s.document, "section": s.section, "text": s.quote} for s in outcome.sources]
    return use.run.veil({"passages": found})


def _jsonable(value: Any) -> Any:
    plain = to_jsonable_python(value, inf_nan_mode="null")
    if not is_plain_json(plain):
        raise ValueError(f"The result is nested more than {NESTING_LIMIT} levels deep.")
    return plain


def _drop_what_is_not_json(state: dict[str, Any]) -> list[str]:
    unfit = []
    for key, value in list(state.items()):
        try:
            json.dumps({key: value})
        except (TypeError, ValueError):
            unfit.append(key)
            del state[key]
    return unfit
