"""The calls in one model reply: which run together, and their results in request order."""

import asyncio
import json
from collections.abc import Iterator, Sequence

from chat_app.engine import long_results
from chat_app.engine.closing import attempted_writes
from chat_app.engine.consulting import Work, consult
from chat_app.engine.prompt import HAND_OFF, READ_MORE, offered_tools
from chat_app.engine.run import Run
from chat_app.engine.steps import (
    AgentStep,
    CallStep,
    Failure,
    Step,
    ToolStep,
    card_of,
    new_id,
)
from chat_app.engine.tool_use import use_tool
from chat_app.engine.transcript import Outcome, Pending
from chat_app.engine.use import Use
from chat_app.models.protocol import Message, Reply, ToolCall
from chat_app.workspace.errors import ToolError

CALL_LIMIT = 64
"""Calls that one reply may make."""


def request_calls(run: Run, reply: Reply, asked_in: Step | None, keyword: str | None = None) -> None:
    """Gives each call its step, in request order, before any of them runs."""
    calls, excess = reply.calls[:CALL_LIMIT], reply.calls[CALL_LIMIT:]
    batch = asked_in.id if asked_in else new_id()
    if asked_in:
        # The arguments are filled in as the guardrails pass them.
        asked = [{"name": run.veil(call.name), "arguments": None} for call in calls]
        asked_in.output = {"text": run.veil(reply.text), "tool_calls": asked}
        run.scene.host.report(asked_in)
    run.transcript.pending = [Pending(call, _step_for(run, call, batch, keyword).id) for call in calls]
    run.transcript.pending += _refused(run, excess, batch)
    # Providers refuse a history that holds broken JSON.
    kept = tuple(ToolCall(c.id, c.name, "{}") if c.parsed() is None else c for c in reply.calls)
    run.transcript.messages.append(Message("assistant", reply.text, kept, echo=reply.echo))


def _refused(run: Run, excess: Sequence[ToolCall], batch: str) -> Iterator[Pending]:
    """Each call past the limit gets an error. Those to one tool share a step, so that steps stay few."""
    message = run.scene.say("turn.too_many_calls", limit=CALL_LIMIT, count=len(excess))
    steps: dict[str | None, Step] = {}
    for call in excess:
        name = call.name if call.name in run.tools or call.name in run.links else None
        if name not in steps:
            steps[name] = _step_for(run, call, batch)
            run.scene.end(steps[name], "failed", Failure("too_many_calls", message))
        outcome = Outcome.failure("too_many_calls", message, "Make it again in your next reply.")
        yield Pending(call, steps[name].id, outcome=outcome)


def _step_for(run: Run, call: ToolCall, batch: str, keyword: str | None = None) -> CallStep:
    step: CallStep
    if link := run.links.get(call.name):
        agent = run.scene.workspace.agents[link.agent]
        step = AgentStep(agent.id, run.agent.id, agent.version, title=agent.name, icon=agent.icon)
    elif tool := run.tools.get(call.name):
        step = ToolStep(call.name, run.agent.id, title=tool.title, write="not_run" if tool.writes else None)
    else:
        step = ToolStep(run.veil(call.name), run.agent.id)
    step.batch, step.keyword = batch, keyword
    return run.add_step(step)


async def run_calls(run: Run, work: Work) -> list[Pending] | None:
    """The calls, once the model can read all their results; None while any waits for a person."""
    pending = run.transcript.pending
    started: list[tuple[Use[CallStep], asyncio.Task[None]]] = []
    async with asyncio.TaskGroup() as group:
        for call in (each for each in pending if each.outcome is None):
            step = run.scene.steps[call.step_id]
            assert isinstance(step, CallStep)
            use = Use(run, call, step)
            first = [task for earlier, task in started if _must_follow(use, earlier)]
            started.append((use, group.create_task(_settle(use, first, work))))
    if any(each.outcome is None for each in pending):
        return None
    for each in pending:
        run.transcript.answer_call(each, _result_text(run, each))
    run.transcript.pending = []
    return pending


def _result_text(run: Run, call: Pending) -> str:
    """With it go the changes that a specialist may not mention, and any news from while it waited."""
    assert call.outcome
    text = long_results.fit(run, run.transcript.read(call.outcome))
    changes = attempted_writes(run.scene.steps[call.step_id].steps)
    if not call.outcome.error:
        changes = [change for change in changes if change["outcome"] != "done"]
    news, run.transcript.news = run.transcript.news, []
    more = {name: value for name, value in (("changes", changes), ("news", news)) if value}
    return long_results.as_text(json.loads(text) | more) if more else text


def _must_follow(use: Use[CallStep], earlier: Use[CallStep]) -> bool:
    """Reads and consultations run together. A write keeps its place among the reply's tools."""
    tool, before = use.run.tools.get(use.name), use.run.tools.get(earlier.name)
    return bool(tool and before and (tool.writes or before.writes or tool.after == before.name))


async def _settle(use: Use[CallStep], first: Sequence[asyncio.Task[None]], work: Work) -> None:
    run, name, step = use.run, use.name, use.step
    if first:
        await asyncio.wait(first)
    if (card := card_of(step)) and card.state == "open":
        return
    run.scene.start(use.step)
    run.scene.host.report(use.step)
    try:
        if isinstance(step, AgentStep) and (link := run.links.get(name)):
            await consult(Use(run, use.pending, step), link, work)
        elif isinstance(step, ToolStep) and (tool := run.tools.get(name)):
            await use_tool(Use(run, use.pending, step), tool)
        else:
            await _use_own_tool(use)
    except ToolError as error:
        await use.fail(error.code, error.message, error.hint)


async def _use_own_tool(use: Use[CallStep]) -> None:
    run = use.run
    offered = [tool.name for tool in offered_tools(run)]
    if use.name not in offered:
        use.show_arguments(await run.veil.off_loop(use.pending.call.parsed()))
        hint = f"You have: {', '.join(offered)}." if offered else "You have no tools."
        raise ToolError(f"There is no tool named {use.name}.", "unknown_tool", hint)
    arguments = await use.checked_arguments()
    use.show_arguments(await run.veil.off_loop(arguments))
    if use.name == HAND_OFF.name:
        use.only_text(arguments, "reason")
        outcome = Outcome({"handed_off": True})
    else:
        assert use.name == READ_MORE.name
        outcome = long_results.read_more(run, arguments)
    if outcome.error:
        raise ToolError(**outcome.error)
    use.step.output = await run.veil.off_loop(outcome.data)
    use.succeed(outcome)
