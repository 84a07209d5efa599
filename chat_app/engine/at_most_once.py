"""At most once: whether a writing call repeats one that has already been made."""

from contextlib import suppress
from itertools import chain
from typing import Any

from pydantic import TypeAdapter

from chat_app.engine.invocation import ToolInvocation
from chat_app.engine.run import TurnContext
from chat_app.engine.steps import Step, ToolStep, in_one_reply
from chat_app.engine.transcript import NO_RETRY, Write
from chat_app.workspace.tools.context import ToolError
from chat_app.workspace.tools.tool import Tool

_ANY: TypeAdapter[Any] = TypeAdapter(Any)


def identical_writes(invocation: ToolInvocation[ToolStep], tool: Tool) -> list[ToolStep]:
    """Records the call, and gives the turn's steps that make the same one, in order and with its own."""
    context, sent = invocation.run.context, invocation.pending.arguments
    assert sent is not None
    record_write(invocation, tool)
    return _steps_that_send(context, tool, sent)


def record_write(invocation: ToolInvocation[ToolStep], tool: Tool) -> None:
    """An edited call keeps its place."""
    checkpoint, step_id, sent = (
        invocation.run.context.checkpoint,
        invocation.step.id,
        invocation.pending.arguments,
    )
    assert sent is not None
    writes = {write.step_id: write for write in checkpoint.writes} | {
        step_id: Write(step_id, tool.name, sent, tool.system)
    }
    checkpoint.writes = list(writes.values())


def _steps_that_send(context: TurnContext, tool: Tool, sent: dict[str, Any]) -> list[ToolStep]:
    same = (context.steps[each.step_id] for each in context.checkpoint.writes if _is_same(tool, sent, each))
    return [step for step in same if isinstance(step, ToolStep)]


def refuse_a_repeat(invocation: ToolInvocation[ToolStep], tool: Tool, identical: list[ToolStep]) -> None:
    context, step = invocation.run.context, invocation.step
    if any(_from_one_reply(invocation, step, other) for other in identical[: identical.index(step)]):
        raise ToolError(
            context.say("turn.duplicate_call"), "duplicate_call", "The first call's result stands."
        )
    if any(other.write == "unknown" for other in identical):
        raise ToolError(context.say("turn.outcome_unknown"), "outcome_unknown", NO_RETRY)
    if not step.approval and _waits_in_another_turn(context, tool, invocation.pending.arguments):
        raise ToolError(context.say("turn.already_waiting"), "already_waiting", "Tell the person so.")


def refuse_a_twin(invocation: ToolInvocation[ToolStep], tool: Tool, edited: dict[str, Any]) -> None:
    """An edit may not turn a card into a copy of another call."""
    context, step = invocation.run.context, invocation.step
    twins = [other for other in _steps_that_send(context, tool, edited) if other is not step]
    if any(other.write == "unknown" for other in twins):
        raise ToolError(context.say("turn.edit_twin_unknown"), "outcome_unknown")
    if _waits_in_another_turn(context, tool, edited) or any(
        other.write == "done" or other.status == "waiting" or _from_one_reply(invocation, step, other)
        for other in twins
    ):
        raise ToolError(context.say("turn.edit_twin"), "duplicate_call")


def _waits_in_another_turn(context: TurnContext, tool: Tool, sent: Any) -> bool:
    waiting = chain.from_iterable(context.checkpoint.awaiting.values())
    return any(_is_same(tool, sent, each) for each in waiting if each.step_id not in context.withdrawn)


def _from_one_reply(invocation: ToolInvocation[ToolStep], ours: Step, theirs: Step) -> bool:
    """One reply made both calls, or sent the same question twice to the specialist that made them."""
    if ours.name != theirs.name or (ours.kind == "agent" and ours.input != theirs.input):
        return False
    if in_one_reply(ours, theirs):
        return True
    if not ours.parent_id or not theirs.parent_id or ours.parent_id == theirs.parent_id:
        return False
    steps = invocation.run.context.steps
    return _from_one_reply(invocation, steps[ours.parent_id], steps[theirs.parent_id])


def _is_same(tool: Tool, sent: Any, other: Write) -> bool:
    return (other.tool, other.system) == (tool.name, tool.system) and same_arguments(
        tool, sent, other.arguments
    )


def same_arguments(tool: Tool, ours: dict[str, Any], theirs: dict[str, Any]) -> bool:
    return bool(ours == theirs or _normalized(tool, ours) == _normalized(tool, theirs))


def _normalized(tool: Tool, sent: dict[str, Any]) -> Any:
    """The arguments as the function gets them, so that aliases, defaults and spellings compare equal."""
    given = sent
    with suppress(ToolError):  # A default need not fit its own schema.
        given = tool.read_arguments(sent)
        schemas = tool.parameters.get("properties", {})
        defaults = {name: s["default"] for name, s in schemas.items() if "default" in s and name not in given}
        given = tool.read_arguments(sent | defaults)
    return {name: value for name, value in _ANY.dump_python(given).items() if value is not None}
