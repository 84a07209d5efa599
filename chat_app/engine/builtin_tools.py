"""Tools that act on the run itself, such as `hand_off`. They are called like any other."""

from collections.abc import Mapping
from typing import Any

from chat_app.engine import long_results, withdrawal
from chat_app.engine.run import AgentRun
from chat_app.workspace.tools.context import ToolError
from chat_app.workspace.tools.names import HAND_OFF, READ_MORE, WITHDRAW
from chat_app.workspace.tools.tool import Tool


class BuiltinTool(Tool):
    """Checks its own arguments. It reaches nothing outside, so stubs and `tool_output` guardrails skip it."""

    def read_arguments(self, sent: Mapping[str, Any]) -> dict[str, Any]:
        return dict(sent)


def builtin_tools(run: AgentRun) -> dict[str, Tool]:
    """Those on offer now: `read_more` appears only once a result has been cut."""
    tools = [_HAND_OFF] if run.may_hand_off else []
    if run.transcript.long_results:
        tools.append(_read_more(run))
    if WITHDRAW not in run.tools and withdrawal.waiting_requests(run):
        tools.append(_withdraw(run))
    return {tool.name: tool for tool in tools}


def only_text_argument(tool: str, arguments: Mapping[str, Any], name: str) -> str:
    """For `hand_off` and consultations, which take one text and nothing else."""
    if list(arguments) != [name]:
        raise ToolError(f"{tool} takes `{name}`, and nothing else.", "invalid_fields")
    if not isinstance(text := arguments[name], str) or not text.strip():
        raise ToolError(f"`{name}` must be text, and not empty.", f"invalid_{name}")
    return text


async def _hand_off(**arguments: Any) -> dict[str, bool]:
    """The loop ends the run when this has succeeded, and the desk then opens the hand-off."""
    only_text_argument(HAND_OFF, arguments, "reason")
    return {"handed_off": True}


_HAND_OFF = BuiltinTool(
    HAND_OFF,
    "Pass the conversation to a human operator, when the person asks for one or you cannot help.",
    {
        "type": "object",
        "properties": {"reason": {"type": "string", "description": "What the person needs, in a sentence."}},
        "required": ["reason"],
        "additionalProperties": False,
    },
    _hand_off,
)


def _withdraw(run: AgentRun) -> BuiltinTool:
    async def withdraw(**arguments: Any) -> dict[str, Any]:
        return withdrawal.withdraw(run, arguments.get("request"))

    return BuiltinTool(WITHDRAW, withdrawal.description(run), withdrawal.PARAMETERS, withdraw)


def _read_more(run: AgentRun) -> BuiltinTool:
    async def read_more(**arguments: Any) -> dict[str, Any]:
        return long_results.read_more(run, str(arguments.get("result")), arguments.get("start"))

    parameters = {
        "type": "object",
        "properties": {"result": {"type": "string"}, "start": {"type": "integer"}},
        "required": ["result", "start"],
        "additionalProperties": False,
    }
    return BuiltinTool(READ_MORE, "Read on in a tool result that was cut short.", parameters, read_more)
