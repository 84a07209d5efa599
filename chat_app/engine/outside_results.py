"""Recording and replaying the calls of a tool that reaches an outside system."""

import copy
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import Any

from chat_app.engine.invocation import ToolInvocation
from chat_app.engine.recorder import Changes, OutsideResult, Recorder, as_texts
from chat_app.engine.redaction import Redactor
from chat_app.engine.run import TurnContext
from chat_app.engine.steps import ToolStep
from chat_app.engine.transcript import CallResult
from chat_app.workspace.tools.context import Context, ToolError
from chat_app.workspace.tools.tool import Tool

Outcome = tuple[CallResult, list[dict[str, Any]]]
"""A result, and what the tool put under the answer."""
RunTool = Callable[[Tool], Awaitable[Outcome]]


async def through_recorder(
    recorder: Recorder, invocation: ToolInvocation[ToolStep], tool: Tool, run: RunTool
) -> Outcome:
    """Gives the recorded result if there is one. Otherwise it runs the tool, and keeps the result."""
    context, step, agent = invocation.run.context, invocation.step, invocation.run.agent.id
    mask = Redactor(context.secrets)
    arguments = mask(invocation.pending.arguments)
    if recorded := recorder.recall(agent, tool, arguments):
        step.recorded = True
        try:
            return await run(_replaying(tool, recorded))
        finally:
            if recorded.outcome_unknown:
                step.write = "unknown"

    state_before, data_before = await _snapshot(context, tool)
    result = None
    try:
        outcome, shown = await run(tool)
        result = OutsideResult(outcome.data, shown=shown)
        return outcome, shown
    except ToolError as error:
        failure = CallResult.failure(error.code, error.message, error.hint)
        result = OutsideResult(error=failure.error, outcome_unknown=step.write == "unknown")
        raise
    finally:
        if result:
            state, data = await _snapshot(context, tool)
            result = replace(
                result,
                error=mask(result.error),
                shown=mask(result.shown),
                state=Changes.between(state_before, state, mask),
                data=Changes.between(data_before, data, mask),
            )
            recorder.keep(agent, tool, arguments, result)


def _replaying(tool: Tool, recorded: OutsideResult) -> Tool:
    async def function(ctx: Context, /, **_: Any) -> Any:
        played = copy.deepcopy(recorded)
        played.state.apply(ctx.state)
        played.data.apply(ctx.data)
        if played.error:
            raise ToolError(**played.error)
        ctx.shown += played.shown
        return played.result

    return replace(tool, function=function, takes_context=True, declaration=None)


async def _snapshot(context: TurnContext, tool: Tool) -> tuple[Mapping[str, str], Mapping[str, str]]:
    """The JSON text of each entry of `ctx.state` and `ctx.data` that the tool could change."""
    if not (tool.declaration and tool.takes_context):
        return {}, {}
    state = as_texts(context.checkpoint.state)
    if not tool.writes:
        return state, {}
    async with context.host.data() as data:
        return state, data.texts
