"""At most once: whether a writing call repeats one that has already been made."""

from contextlib import suppress
from itertools import chain
from typing import Any

from pydantic import TypeAdapter

from chat_app.engine.steps import (
    CallStep,
    Step,
    ToolStep,
)
from chat_app.engine.transcript import NO_RETRY, Write
from chat_app.engine.use import Use
from chat_app.workspace.errors import ToolError
from chat_app.workspace.tools import Tool

_ANY: TypeAdapter[Any] = TypeAdapter(Any)


def identical_writes(use: Use[ToolStep], tool: Tool) -> list[ToolStep]:
    """Records the call, and gives the turn's steps that make the same one, in order and with its own."""
    scene, sent = use.run.scene, use.pending.arguments
    assert sent is not None
    writes = scene.checkpoint.writes
    if all(write.step_id != use.step.id for write in writes):
        writes.append(Write(use.step.id, tool.name, sent))
    same = (scene.steps[write.step_id] for write in writes if _is_same(tool, sent, write))
    return [step for step in same if isinstance(step, ToolStep)]


def refuse_a_repeat(use: Use[ToolStep], tool: Tool, identical: list[ToolStep]) -> None:
    scene, step = use.run.scene, use.step
    if any(_from_one_reply(use, step, other) for other in identical[: identical.index(step)]):
        raise ToolError(scene.say("turn.duplicate_call"), "duplicate_call", "The first call's result stands.")
    if any(other.write == "unknown" for other in identical):
        raise ToolError(scene.say("turn.outcome_unknown"), "outcome_unknown", NO_RETRY)
    waiting = chain.from_iterable(scene.checkpoint.awaiting.values())
    if not step.approval and any(_is_same(tool, use.pending.arguments, w) for w in waiting):
        raise ToolError(scene.say("turn.already_waiting"), "already_waiting", "Tell the person so.")


def _from_one_reply(use: Use[ToolStep], ours: Step, theirs: Step) -> bool:
    """One reply made both calls, or sent the same question twice to the specialist that made them."""
    if ours.name != theirs.name or (ours.kind == "agent" and ours.input != theirs.input):
        return False
    if isinstance(ours, CallStep) and isinstance(theirs, CallStep) and ours.batch == theirs.batch:
        return True
    if not ours.parent_id or not theirs.parent_id or ours.parent_id == theirs.parent_id:
        return False
    steps = use.run.scene.steps
    return _from_one_reply(use, steps[ours.parent_id], steps[theirs.parent_id])


def _is_same(tool: Tool, sent: Any, other: Write) -> bool:
    if other.tool != tool.name:
        return False
    return bool(sent == other.arguments or _meaning(tool, sent) == _meaning(tool, other.arguments))


def _meaning(tool: Tool, sent: dict[str, Any]) -> Any:
    """What the function would get, so that aliases, defaults and ways to write a value count for nothing."""
    given = sent
    with suppress(ToolError):  # A default need not fit its own schema.
        given = tool.read_arguments(sent)
        schemas = tool.parameters.get("properties", {})
        defaults = {name: s["default"] for name, s in schemas.items() if "default" in s and name not in given}
        given = tool.read_arguments(sent | defaults)
    return {name: value for name, value in _ANY.dump_python(given).items() if value is not None}
