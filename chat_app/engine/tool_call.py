"""One call of a tool from any source: arguments, order, at-most-once, approval, time limit and result."""

import copy
import json
import time
from collections.abc import Awaitable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python

from chat_app.engine.at_most_once import identical_writes, refuse_a_repeat
from chat_app.engine.builtin_tools import BuiltinTool
from chat_app.engine.data import Data
from chat_app.engine.data_lock import DataConflict, LockingData, locked_on_first_use
from chat_app.engine.invocation import ToolInvocation
from chat_app.engine.long_results import as_text
from chat_app.engine.model_call import paying_for_embeddings
from chat_app.engine.outside_results import Outcome, through_recorder
from chat_app.engine.redaction import Redactor
from chat_app.engine.run import AgentRun
from chat_app.engine.steps import ApprovalCard, ToolStep
from chat_app.engine.transcript import NO_RETRY, CallResult
from chat_app.engine.turn import Passages
from chat_app.engine.worker_threads import off_loop
from chat_app.models.protocol import NESTING_LIMIT, is_plain_json
from chat_app.workspace.tools.calls import runs_on_the_loop
from chat_app.workspace.tools.context import Context, DataChanged, ToolError
from chat_app.workspace.tools.json_values import JsonReader
from chat_app.workspace.tools.suspension import suspendable_tasks
from chat_app.workspace.tools.threads import HUNG_LIMIT, TooManyHung
from chat_app.workspace.tools.time_limit import TimeLimit, time_limit_paused
from chat_app.workspace.tools.tool import Tool

T = TypeVar("T")


RESULT_LIMIT = 2_000_000
"""Characters of JSON in one tool result."""


async def call_tool(invocation: ToolInvocation[ToolStep], tool: Tool) -> None:
    """Leaves the call with a result, or its step waiting for a person."""
    run, step, pending = invocation.run, invocation.step, invocation.pending
    if pending.arguments is None:
        pending.arguments, pending.system = await invocation.checked_arguments(), tool.system
        invocation.show_arguments(await run.redactor.off_loop(pending.arguments))
    arguments = tool.read_arguments(copy.deepcopy(pending.arguments))
    if tool.after and tool.after not in run.transcript.succeeded:
        if any(earlier.call.name == tool.after and earlier.outcome is None for earlier in invocation.earlier):
            run.context.end(step, "waiting")  # For the same approval as the call that it follows.
            return
        raise ToolError(f"{tool.name} needs {tool.after} first.", "out_of_order", f"Call {tool.after}.")
    if not tool.writes:
        await _run_if_approved(invocation, tool, arguments)
        return
    identical = identical_writes(invocation, tool)
    # Specialists run in parallel, so an identical write waits here to learn how the first one ended.
    async with run.context.locks[identical[0].id]:
        refuse_a_repeat(invocation, tool, identical_writes(invocation, tool))
        await _run_if_approved(invocation, tool, arguments)


async def _run_if_approved(
    invocation: ToolInvocation[ToolStep], tool: Tool, arguments: dict[str, Any]
) -> None:
    run, step = invocation.run, invocation.step
    if not await _is_approved(invocation, tool, arguments) or _follows_a_waiting_write(invocation, tool):
        run.context.end(step, "waiting")
        return

    try:
        outcome, shown = await _execute(invocation, tool, arguments)
    except ToolError as error:
        outcome, shown = CallResult.failure(error.code, error.message, error.hint), []
    if not isinstance(tool, BuiltinTool):
        outcome = await invocation.checked_result(outcome)
    if outcome.error:
        step.output = None
        await invocation.fail(**outcome.error)
        return
    step.output = await _step_output(invocation, outcome)
    given = await run.redactor.off_loop(jsonable(arguments))
    if sentence := tool.sentence(given, step.output, run.context.turn.language):
        step.says = await run.redactor.off_loop(sentence)
    run.context.turn.shown += await run.answer_redactor.off_loop(shown)
    invocation.succeed(outcome)


def _follows_a_waiting_write(invocation: ToolInvocation[ToolStep], tool: Tool) -> bool:
    """Writes keep their order, unless a person has approved this one ahead of the other."""
    waiting = (
        invocation.run.tools.get(earlier.call.name)
        for earlier in invocation.earlier
        if earlier.outcome is None
    )
    return tool.writes and not invocation.step.approval and any(each and each.writes for each in waiting)


async def _is_approved(invocation: ToolInvocation[ToolStep], tool: Tool, arguments: dict[str, Any]) -> bool:
    """Whether it may run now. If it needs an approval, the first time through opens the card."""
    run, step = invocation.run, invocation.step
    if card := step.approval:
        if card.decision and not card.decision.approved:
            rejected = " ".join(filter(None, [run.context.say("turn.rejected"), card.decision.reason]))
            raise ToolError(rejected, "rejected", "Nothing was done. Do not ask again unless they do.")
        if card.state == "withdrawn":
            raise ToolError(run.context.say("turn.withdrawn"), "withdrawn")
        return card.state == "approved"
    if not tool.needs_approval:
        return True
    approver, preview = await approver_and_preview(invocation, tool, arguments)
    if not approver:
        return True
    redactor = card_redactor(run)
    step.approval = ApprovalCard(
        approver=approver if isinstance(approver, str) else None,
        preview=await redactor.off_loop(preview),
        arguments=await redactor.off_loop(invocation.pending.arguments),
        expires_at=time.time() + 3600 * run.context.workspace.settings.approval_hours,
    )
    return False


async def approver_and_preview(
    invocation: ToolInvocation[ToolStep], tool: Tool, arguments: dict[str, Any], *, always: bool = False
) -> tuple[bool | str, str | None]:
    """A call that needs no approver is previewed only with `always`."""
    context = invocation.run.context
    async with context.host.data() as data:
        ctx = context.tool_context(invocation.step.id, data)
    approver = await _run_safely(invocation, tool, tool.approver(ctx, arguments))
    if not (approver or always):
        return False, None
    return approver, await _run_safely(invocation, tool, tool.preview_text(ctx, arguments))


def card_redactor(run: AgentRun) -> Redactor:
    return run.redactor.only(lambda matcher: matcher.masks_approval_cards)


async def _execute(invocation: ToolInvocation[ToolStep], tool: Tool, arguments: dict[str, Any]) -> Outcome:
    context, step = invocation.run.context, invocation.step
    if tool.name in context.config.stubs and not isinstance(tool, BuiltinTool):
        step.stubbed = True
        if isinstance(stub := context.config.stubs[tool.name], ToolError):
            raise stub
        return await _call_result(invocation, stub), []
    if tool.outside and (recorder := context.config.recorder):
        return await through_recorder(recorder, invocation, tool, partial(_run, invocation, arguments))
    return await _run(invocation, arguments, tool)


async def _run(invocation: ToolInvocation[ToolStep], arguments: dict[str, Any], tool: Tool) -> Outcome:
    context, step = invocation.run.context, invocation.step
    if tool.writes and not (tool.local or step.recorded or context.config.live_writes):
        key = "turn.outside_write_refused" if tool.outside else "turn.write_refused"
        raise ToolError(context.say(key, tool=tool.name), "write_refused")
    limit = TimeLimit(tool.timeout)
    if not tool.takes_context:
        data = Data({})
    else:
        async with context.host.data() as data:
            pass
    if not tool.writes:
        return await _run_safely(invocation, tool, _call_with_data(invocation, tool, data, arguments), limit)

    async with locked_on_first_use(context.host, data, limit) as data:
        if not tool.local:
            step.write = "unknown"
            context.host.report(step)
            await context.host.stored()
        elif tool.declaration and tool.takes_context and runs_on_the_loop(tool.function):
            # An author's `local` tool will use the data. Locking now avoids suspending it later.
            await data.lock_now()
        try:
            outcome, shown = await _run_safely(
                invocation, tool, _call_with_data(invocation, tool, data, arguments), limit
            )
        except ToolError as error:
            if not isinstance(error, _UnexpectedFailure) and error.code != "outcome_unknown":
                step.write = "not_run"
            raise
        step.output = (
            None if invocation.run.checks("tool_output") else await _step_output(invocation, outcome)
        )
        # Nothing is awaited from here on, so Stop cannot come between "done" and saving the data.
        step.write = "done"  # It stays so even if a guardrail withholds the result.
        context.end(step, "completed", changed=data)
        return outcome, shown


async def _call_with_data(
    invocation: ToolInvocation[ToolStep], tool: Tool, data: Data, arguments: dict[str, Any]
) -> Outcome:
    ctx = invocation.run.context.tool_context(invocation.step.id, data)
    if isinstance(data, LockingData):
        with suspendable_tasks() if tool.takes_context else nullcontext():
            result = await _call_function(invocation, tool, ctx, arguments)
        if ctx.data is not data:
            raise TypeError("ctx.data cannot be replaced. Set and delete its keys instead.")
        await data.finish()
    else:
        with ctx.data_unchanged():
            result = await _call_function(invocation, tool, ctx, arguments)
    with time_limit_paused():  # The tool has returned, and a long result may queue for a thread.
        return await _call_result(invocation, result), await off_loop(ctx.shown, jsonable, ctx.shown)


async def _call_function(
    invocation: ToolInvocation[ToolStep], tool: Tool, ctx: Context, arguments: dict[str, Any]
) -> Any:
    # A generator that writes must not be left halfway and reported as done.
    reader = JsonReader(RESULT_LIMIT, keep=(Passages,), exhaust=tool.writes)
    try:
        with paying_for_embeddings(invocation.run, invocation.step):
            result = await tool.run(ctx, arguments, reader)
    finally:
        invalid = _drop_what_is_not_json(ctx.state)
    if invalid:
        raise TypeError(f"ctx.state[{invalid[0]!r}] must be JSON.")
    return result


class _UnexpectedFailure(ToolError):
    """A crash or timeout, and not a ToolError from the tool, so a write may be half done."""


async def _run_safely(
    invocation: ToolInvocation[ToolStep], tool: Tool, work: Awaitable[T], limit: TimeLimit | None = None
) -> T:
    """Awaits a tool's code under its time limit. Any failure becomes a ToolError that is safe to show."""
    context, limit = invocation.run.context, limit or TimeLimit(tool.timeout)
    try:
        async with limit.enforced():
            return await work
    except ToolError:
        raise
    except TooManyHung:
        context.log_crash(f"The tool {tool.name}")
        raise ToolError(context.say("tools.hung", tool=tool.name, count=HUNG_LIMIT), "tool_hung") from None
    except DataChanged:
        context.log_crash(f"The tool {tool.name}")
        problem = context.say(
            "tools.changed_before_running" if tool.writes else "tools.undeclared", tool=tool.name
        )
        raise ToolError(problem, "undeclared_write") from None
    except DataConflict:
        context.log_crash(f"The tool {tool.name}")
        code, message = "data_conflict", context.say("tools.data_conflict")
    except Exception:
        if limit.expired:
            code, message = "timeout", context.say("turn.tool_timeout", seconds=f"{tool.timeout:g}")
        else:
            context.log_crash(f"The tool {tool.name}")
            code, message = "tool_failed", context.say("turn.tool_failed")
    if invocation.step.write == "unknown":
        raise _UnexpectedFailure(f"{message} {context.say('turn.outcome_unknown')}", code, NO_RETRY)
    raise _UnexpectedFailure(message, code)


def _drop_what_is_not_json(state: dict[str, Any]) -> list[str]:
    invalid = []
    for key, value in list(state.items()):
        try:
            json.dumps({key: value})
        except (TypeError, ValueError):
            invalid.append(key)
            del state[key]
    return invalid


async def _call_result(invocation: ToolInvocation[ToolStep], result: Any) -> CallResult:
    redactor = Redactor(invocation.run.context.secrets)
    if not isinstance(result, Passages):
        return CallResult(await off_loop(result, _as_data, result, redactor))
    texts = await redactor.off_loop([source.texts() for source in result.found])
    found = [
        replace(source.with_texts(masked), agent=invocation.run.agent.id)
        for source, masked in zip(result.found, texts, strict=True)
    ]
    return CallResult(kind="passages", sources=found)


async def _step_output(invocation: ToolInvocation[ToolStep], outcome: CallResult) -> Any:
    if outcome.kind != "passages":
        return await invocation.run.redactor.off_loop(outcome.data)
    found = [
        {"document": s.document, "title": s.name, "headings": s.path, "section": s.section, "text": s.quote}
        for s in outcome.sources
    ]
    return await invocation.run.redactor.off_loop({"passages": found})


def _as_data(result: Any, redactor: Redactor) -> Any:
    data = redactor(jsonable(result))  # Before it is cut, as the cut may fall inside a secret.
    if len(text := as_text(data)) > RESULT_LIMIT:
        return f"{text[:RESULT_LIMIT]}… (the rest is lost: a result holds {RESULT_LIMIT:,} characters)"
    return data


def jsonable(value: Any) -> Any:
    plain = to_jsonable_python(value, inf_nan_mode="null")
    if not is_plain_json(plain):
        raise ValueError(f"The result is nested more than {NESTING_LIMIT} levels deep.")
    return plain
