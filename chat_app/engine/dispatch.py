"""Runs the tool calls of one model reply, in parallel where safe, and returns results in request order."""

import asyncio
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NoReturn

from chat_app.engine import long_results
from chat_app.engine.builtin_tools import builtin_tools
from chat_app.engine.card_reports import card_report
from chat_app.engine.consultation import RunAgent, consult
from chat_app.engine.interruption import attempted_writes
from chat_app.engine.invocation import ToolInvocation
from chat_app.engine.prompt import offered_tools
from chat_app.engine.run import AgentRun
from chat_app.engine.steps import AgentStep, CallStep, Failure, Step, ToolStep, card_of, new_id
from chat_app.engine.tool_call import call_tool
from chat_app.engine.transcript import CallResult, PendingCall
from chat_app.models.protocol import Message, Reply, ToolCall
from chat_app.workspace.tools.context import ToolError
from chat_app.workspace.tools.names import WITHDRAW

CALL_LIMIT = 64
"""Calls that one reply may make."""


def request_calls(run: AgentRun, reply: Reply, asked_in: Step | None, keyword: str | None = None) -> None:
    """Gives each call its step, in request order, before any of them runs."""
    calls, excess = reply.calls[:CALL_LIMIT], reply.calls[CALL_LIMIT:]
    batch = asked_in.id if asked_in else new_id()
    if asked_in:
        # The arguments are filled in as the guardrails pass them.
        asked = [{"name": run.redactor(call.name), "arguments": None} for call in calls]
        asked_in.output = {"text": run.redactor(reply.text), "tool_calls": asked}
        run.context.host.report(asked_in)
    run.transcript.pending = [
        PendingCall(_decoded(run, call), _step_for(run, call, batch, keyword).id) for call in calls
    ]
    run.transcript.pending += _refuse_excess(run, excess, batch)
    # Providers refuse a history that holds broken JSON.
    kept = tuple(ToolCall(c.id, c.name, "{}") if c.parsed() is None else c for c in reply.calls)
    run.transcript.messages.append(Message("assistant", reply.text, kept, echo=reply.echo))


def _decoded(run: AgentRun, call: ToolCall) -> ToolCall:
    """Done first, so that guardrails, approvals and at-most-once all see the arguments that the tool gets."""
    tool, sent = run.tools.get(call.name), call.parsed()
    if not (tool and sent) or (decoded := tool.decode_json_strings(sent)) == sent:
        return call
    return replace(call, arguments=json.dumps(decoded))


def _refuse_excess(run: AgentRun, excess: Sequence[ToolCall], batch: str) -> Iterator[PendingCall]:
    """Each call past the limit gets an error. Those to one tool share a step, so that steps stay few."""
    message = run.context.say("turn.too_many_calls", limit=CALL_LIMIT, count=len(excess))
    steps: dict[str | None, Step] = {}
    for call in excess:
        name = call.name if call.name in run.tools or call.name in run.links else None
        if name not in steps:
            steps[name] = _step_for(run, call, batch)
            run.context.end(steps[name], "failed", Failure("too_many_calls", message))
        outcome = CallResult.failure("too_many_calls", message, "Make it again in your next reply.")
        yield PendingCall(call, steps[name].id, outcome=outcome)


def _step_for(run: AgentRun, call: ToolCall, batch: str, keyword: str | None = None) -> CallStep:
    step: CallStep
    if link := run.links.get(call.name):
        agent = run.context.workspace.agents[link.agent]
        step = AgentStep(agent.id, run.agent.id, agent.version, title=agent.name, icon=agent.icon)
    elif tool := run.tools.get(call.name):
        step = ToolStep(call.name, run.agent.id, title=tool.title, write="not_run" if tool.writes else None)
    else:
        step = ToolStep(run.redactor(call.name), run.agent.id)
    step.batch, step.keyword = batch, keyword
    return run.add_step(step)


async def run_calls(run: AgentRun, run_agent: RunAgent) -> list[PendingCall] | None:
    """The calls, once all their results are in the transcript; None while any waits for a person."""
    pending = run.transcript.pending
    started: list[tuple[ToolInvocation[CallStep], asyncio.Task[None]]] = []
    async with asyncio.TaskGroup() as group:
        for call in (each for each in pending if each.outcome is None):
            step = run.context.steps[call.step_id]
            assert isinstance(step, CallStep)
            invocation = ToolInvocation(run, call, step)
            wait_for = [task for earlier, task in started if _must_follow(invocation, earlier)]
            started.append((invocation, group.create_task(_run_call(invocation, wait_for, run_agent))))
    if any(each.outcome is None for each in pending):
        return None
    for each in pending:
        run.transcript.answer_call(each, _result_text(run, each))
    run.transcript.pending = []
    return pending


def _result_text(run: AgentRun, call: PendingCall) -> str:
    """The result as JSON, with writes that a specialist's answer may omit, and events during a pause."""
    assert call.outcome
    text = long_results.fit(run, run.transcript.read(call.outcome))
    step = run.context.steps[call.step_id]
    changes = attempted_writes(step.steps)
    if not call.outcome.error:
        changes = [change for change in changes if change["outcome"] != "done"]
    news, run.transcript.news = run.transcript.news, []
    more = {name: value for name, value in (("changes", changes), ("news", news)) if value} | card_report(
        step
    )
    if isinstance(step, AgentStep) and step.needs_input and not call.outcome.error:
        more["needs_input"] = "It needs more to go on. Ask it again with that, or ask the person first."
    return long_results.as_text(json.loads(text) | more) if more else text


def _must_follow(invocation: ToolInvocation[CallStep], earlier: ToolInvocation[CallStep]) -> bool:
    """Reads and consultations run together. A write keeps its place among the reply's tools."""
    if earlier.name == WITHDRAW:
        return True
    tool, before = invocation.run.tools.get(invocation.name), invocation.run.tools.get(earlier.name)
    return bool(tool and before and (tool.writes or before.writes or tool.after == before.name))


async def _run_call(
    invocation: ToolInvocation[CallStep], wait_for: Sequence[asyncio.Task[None]], run_agent: RunAgent
) -> None:
    run, name, step = invocation.run, invocation.name, invocation.step
    if wait_for:
        await asyncio.wait(wait_for)
    if (card := card_of(step)) and card.state == "open":
        return
    run.context.start(invocation.step)
    run.context.host.report(invocation.step)
    try:
        if isinstance(step, AgentStep) and (link := run.links.get(name)):
            await consult(ToolInvocation(run, invocation.pending, step), link, run_agent)
        elif isinstance(step, ToolStep) and (tool := run.tools.get(name) or builtin_tools(run).get(name)):
            await call_tool(ToolInvocation(run, invocation.pending, step), tool)
        else:
            await _refuse_unknown_tool(invocation)
    except ToolError as error:
        await invocation.fail(error.code, error.message, error.hint)


async def _refuse_unknown_tool(invocation: ToolInvocation[CallStep]) -> NoReturn:
    run = invocation.run
    invocation.show_arguments(await run.redactor.off_loop(invocation.pending.call.parsed()))
    offered = [tool.name for tool in offered_tools(run)]
    hint = f"You have: {', '.join(offered)}." if offered else "You have no tools."
    raise ToolError(f"There is no tool named {invocation.name}.", "unknown_tool", hint)
