"""Running an author's tool: its time limit, its failures and its changes to `ctx.data`."""

import json
from collections.abc import Awaitable
from contextlib import nullcontext
from typing import Any, TypeVar

from chat_app.engine.data import Data
from chat_app.engine.data_lock import DataConflict, LockingData, locked_on_first_use
from chat_app.engine.embedding_steps import paying_for_embeddings
from chat_app.engine.steps import (
    ToolStep,
)
from chat_app.engine.threads import off_loop
from chat_app.engine.tool_result import RESULT_LIMIT, jsonable, outcome_of, shown_result
from chat_app.engine.transcript import NO_RETRY, Outcome
from chat_app.engine.turn import Passages
from chat_app.engine.use import Use
from chat_app.workspace.calling import runs_on_the_loop
from chat_app.workspace.context import Context, DataChanged
from chat_app.workspace.errors import ToolError
from chat_app.workspace.json_values import JsonReader
from chat_app.workspace.suspending import suspendable_tasks
from chat_app.workspace.time_limit import TimeLimit, time_limit_paused
from chat_app.workspace.tool_threads import HUNG_LIMIT, TooManyHung
from chat_app.workspace.tools import Tool

T = TypeVar("T")


async def run_tool(
    use: Use[ToolStep], tool: Tool, arguments: dict[str, Any]
) -> tuple[Outcome, list[dict[str, Any]]]:
    scene, step = use.run.scene, use.step
    if tool.name in scene.rules.stubs:
        step.stubbed = True
        if isinstance(stub := scene.rules.stubs[tool.name], ToolError):
            raise stub
        return await outcome_of(use, stub), []
    if tool.writes and not tool.local and not scene.rules.live_writes:
        raise ToolError(scene.say("turn.write_refused", tool=tool.name), "write_refused")
    limit = TimeLimit(tool.timeout)
    if not tool.takes_context:
        data = Data({})
    else:
        async with scene.host.data() as data:
            pass
    if not tool.writes:
        return await run_authors_code(use, tool, _call(use, tool, data, arguments), limit)

    async with locked_on_first_use(scene.host, data, limit) as data:
        if not tool.local:
            step.write = "unknown"
            scene.host.report(step)
            await scene.host.stored()
        elif tool.declaration and tool.takes_context and runs_on_the_loop(tool.function):
            # An author's `local` says that it will use the data, so it need not be suspended in mid-line.
            await data.lock_now()
        try:
            outcome, shown = await run_authors_code(use, tool, _call(use, tool, data, arguments), limit)
        except ToolError as error:
            if not isinstance(error, _Unfinished) and error.code != "outcome_unknown":
                step.write = "not_run"
            raise
        step.output = None if use.run.checks("tool_output") else await shown_result(use, outcome)
        # Nothing is awaited from here on, so Stop cannot part "done" from the saving of the data.
        step.write = "done"  # Which stands even if a guardrail withholds the result.
        scene.end(step, "completed", changed=data)
        return outcome, shown


async def _call(
    use: Use[ToolStep], tool: Tool, data: Data, arguments: dict[str, Any]
) -> tuple[Outcome, list[dict[str, Any]]]:
    ctx = use.run.scene.context(use.step.id, data)
    if isinstance(data, LockingData):
        with suspendable_tasks() if tool.takes_context else nullcontext():
            result = await _result(use, tool, ctx, arguments)
        if ctx.data is not data:
            raise TypeError("ctx.data cannot be replaced. Set and delete its keys instead.")
        await data.finish()
    else:
        with ctx.data_unchanged():
            result = await _result(use, tool, ctx, arguments)
    with time_limit_paused():  # The tool has returned, and a long result may queue for a thread.
        return await outcome_of(use, result), await off_loop(ctx.shown, jsonable, ctx.shown)


async def _result(use: Use[ToolStep], tool: Tool, ctx: Context, arguments: dict[str, Any]) -> Any:
    # A generator that writes must not be left halfway and reported as done.
    reader = JsonReader(RESULT_LIMIT, keep=(Passages,), exhaust=tool.writes)
    try:
        with paying_for_embeddings(use.run, use.step):
            result = await tool.run(ctx, arguments, reader)
    finally:
        unfit = _drop_what_is_not_json(ctx.state)
    if unfit:
        raise TypeError(f"ctx.state[{unfit[0]!r}] must be JSON.")
    return result


class _Unfinished(ToolError):
    """The tool did not say what went wrong, so a write may have got halfway."""


async def run_authors_code(
    use: Use[ToolStep], tool: Tool, work: Awaitable[T], limit: TimeLimit | None = None
) -> T:
    """Whatever goes wrong in it comes out as a ToolError that is safe to show."""
    scene, limit = use.run.scene, limit or TimeLimit(tool.timeout)
    try:
        async with limit.enforced():
            return await work
    except ToolError:
        raise
    except TooManyHung:
        scene.log_crash(f"The tool {tool.name}")
        raise ToolError(scene.say("tools.hung", tool=tool.name, count=HUNG_LIMIT), "tool_hung") from None
    except DataChanged:
        scene.log_crash(f"The tool {tool.name}")
        problem = scene.say(
            "tools.changed_before_running" if tool.writes else "tools.undeclared", tool=tool.name
        )
        raise ToolError(problem, "undeclared_write") from None
    except DataConflict:
        scene.log_crash(f"The tool {tool.name}")
        code, message = "data_conflict", scene.say("tools.data_conflict")
    except Exception:
        if limit.expired:
            code, message = "timeout", scene.say("turn.tool_timeout", seconds=f"{tool.timeout:g}")
        else:
            scene.log_crash(f"The tool {tool.name}")
            code, message = "tool_failed", scene.say("turn.tool_failed")
    if use.step.write == "unknown":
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
