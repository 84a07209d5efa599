"""Running an author's tool: its time limit, its failures and its changes to `ctx.data`."""

import asyncio
import json
from collections.abc import Awaitable
from typing import Any, TypeVar

from chat_app.engine.data import Data
from chat_app.engine.tool_result import jsonable, outcome_of, shown_result
from chat_app.engine.transcript import NO_RETRY, Outcome
from chat_app.engine.use import Use
from chat_app.workspace.context import Context
from chat_app.workspace.errors import ToolError
from chat_app.workspace.tools import Tool

T = TypeVar("T")


async def run_tool(use: Use, tool: Tool, arguments: dict[str, Any]) -> tuple[Outcome, list[dict[str, Any]]]:
    scene, step = use.run.scene, use.step
    if tool.name in scene.rules.stubs:
        step.details["stubbed"] = True
        if isinstance(stub := scene.rules.stubs[tool.name], ToolError):
            raise stub
        return await outcome_of(use, stub), []
    if tool.writes and not tool.local and not scene.rules.live_writes:
        raise ToolError(scene.say("turn.write_refused", tool=tool.name), "write_refused")
    if not tool.writes and not tool.takes_context:
        return await _call(use, tool, scene.context(step.id, Data({})), arguments)

    async with scene.host.data(writing=tool.writes) as data:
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
            step.output = None if use.run.checks("tool_output") else await shown_result(use, outcome)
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
        return await outcome_of(use, result), jsonable(ctx.shown)

    return await run_authors_code(use, tool, run_and_read())


class _Unfinished(ToolError):
    """The tool did not say what went wrong, so a write may have got halfway."""


async def run_authors_code(use: Use, tool: Tool, work: Awaitable[T]) -> T:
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


def _drop_what_is_not_json(state: dict[str, Any]) -> list[str]:
    unfit = []
    for key, value in list(state.items()):
        try:
            json.dumps({key: value})
        except (TypeError, ValueError):
            unfit.append(key)
            del state[key]
    return unfit
