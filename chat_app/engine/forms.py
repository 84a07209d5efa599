"""Forms under an answer: how a model asks for one, and which of them still stand when the turn ends."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from chat_app.engine.builtin_tools import BuiltinTool
from chat_app.engine.redaction import Redactor
from chat_app.engine.run import AgentRun, TurnContext
from chat_app.engine.steps import AgentStep, Step, ToolStep, in_one_reply
from chat_app.engine.tool_source import ToolListing
from chat_app.engine.transcript import PendingCall
from chat_app.engine.turn import Turn
from chat_app.models.protocol import Reply
from chat_app.workspace.tools.context import Context, ToolError
from chat_app.workspace.tools.forms import Form
from chat_app.workspace.tools.json_strings import decode_json_strings
from chat_app.workspace.tools.names import GIVEN_BY
from chat_app.workspace.tools.tool import Tool
from chat_app.workspace.workspace import Workspace

SHOW_FORM = "show_form"
SHOW_FORM_DESCRIPTION = (
    "Show the person a form for one of your tools, when several of its arguments are missing or unclear. "
    "It does not run the tool."
)
_AFTER_SHOWING = (
    "The form appears under your answer. Answer now, saying briefly what you still need. "
    'Their reply may be in words, or the form\'s title and then "Label: value" lines.'
)


@dataclass(frozen=True)
class OpenForm:
    form: Form
    values: dict[str, Any]


def open_forms(turn: Turn, workspace: Workspace) -> list[OpenForm]:
    """Those under a finished turn's answer."""
    asked = [shown["form"] for shown in turn.shown if "form" in shown and turn.status == "completed"]
    return [
        OpenForm(Form.of(_tool_of(each, workspace), workspace.settings), each["values"]) for each in asked
    ]


def _tool_of(asked: Mapping[str, Any], workspace: Workspace) -> Tool:
    """The author's tool as it is now. Any other, such as an MCP server's, as it was when the turn ran."""
    agent = workspace.agents.get(asked["agent"])
    if agent and (tool := workspace.tools_of(agent).get(asked["tool"])):
        return tool
    if (tool := workspace.tools_by_name.get(asked["tool"])) and tool.schema == asked["schema"]:
        return tool
    return Tool(asked["tool"], "", asked["schema"], dict, title=asked["title"])


class _ShowForm(BuiltinTool):
    def decode_json_strings(self, sent: dict[str, Any]) -> dict[str, Any]:
        return decode_json_strings(sent, {"type": "object", "properties": {"values": {"type": "object"}}})


def form_listings(run: AgentRun) -> list[ToolListing]:
    """`show_form`, if the person's client shows forms and the agent has a tool that needs one."""
    tools = _writing_tools(run)
    if not tools or SHOW_FORM in run.tools:
        return []

    async def show_form(ctx: Context, /, **arguments: Any) -> dict[str, str]:
        name, values = arguments.get("tool"), arguments.get("values") or {}
        if not isinstance(name, str) or name not in tools:
            raise ToolError(f"`tool` must be one of: {', '.join(tools)}.", "invalid_tool")
        if not isinstance(values, dict):
            raise ToolError("`values` must be a JSON object, or be left out.", "invalid_values")
        if not await _show(run, tools[name], values, ctx.step_id):
            raise ToolError(f"{name} has no form.", "no_form", "Ask in words.")
        return {"shown": _AFTER_SHOWING}

    # `values` is text, as some providers refuse an object whose properties are not listed.
    known = {"type": "string", "description": "A JSON object of the arguments that the person has given."}
    parameters = {
        "type": "object",
        "properties": {"tool": {"type": "string", "enum": list(tools)}, "values": known},
        "required": ["tool"],
        "additionalProperties": False,
    }
    return [ToolListing([_ShowForm(SHOW_FORM, SHOW_FORM_DESCRIPTION, parameters, show_form, True)])]


async def show_with_answer(run: AgentRun, reply: Reply, step: Step) -> None:
    """What the reply itself asks to have under the answer."""
    if reply.form and (tool := run.tools.get(reply.form.tool)):
        await _show(run, tool, reply.form.values, step.id)
    if reply.needs_real_model:
        run.context.turn.shown.append({"connect_model": True, "step": step.id})


async def show_for_failed_calls(run: AgentRun, finished: Sequence[PendingCall]) -> None:
    """A form for each write that lacked an argument or had a wrong one, holding the others."""
    for call in finished:
        step = run.context.steps[call.step_id]
        if (
            step.error
            and (tool := _writing_tools(run).get(step.name))
            and _failed_on_arguments(step, tool.schema)
        ):
            wrong = step.error.code.removeprefix("invalid_")
            rest = {name: value for name, value in (call.arguments or {}).items() if name != wrong}
            await _show(run, tool, rest if _may_see_arguments(run.context, tool) else {}, step.id)


def _may_see_arguments(context: TurnContext, tool: Tool) -> bool:
    """Someone from whom arguments are hidden still sees those of a call that is theirs to approve."""
    sight = context.workspace.settings.sight_of(context.turn.person)
    return sight == "details" or tool.needs_approval in (True, "user")


def settle_forms(context: TurnContext) -> None:
    """Keeps each tool's last form and one offer to connect, unless the rest of the turn made them moot."""
    turn = context.turn
    offers = [shown for shown in turn.shown if "form" in shown or "connect_model" in shown]
    # In the order of the steps, whichever specialist finished first.
    standing = sorted(
        (shown for shown in offers if turn.status in ("completed", "waiting") and _stands(context, shown)),
        key=lambda shown: [step.position for step in _path_to(context, shown["step"])][::-1],
    )
    last = {shown.get("form", {}).get("tool"): shown for shown in standing}
    turn.shown = [*(shown for shown in turn.shown if shown not in offers), *last.values()]


def _writing_tools(run: AgentRun) -> dict[str, Tool]:
    """Those that take arguments, apart from Frontdesk's own for notes and files."""
    return {
        name: tool
        for name, tool in run.tools.items()
        if run.context.checkpoint.shows_forms
        and tool.writes
        and tool.parameters.get("properties")
        and not (name in GIVEN_BY and getattr(run.agent, GIVEN_BY[name]))
    }


async def _show(run: AgentRun, tool: Tool, values: Mapping[str, Any], step_id: str) -> bool:
    """False if the tool has no fields, or a form would show a secret that is one of their defaults."""
    context = run.context
    form = Form.of(tool, context.workspace.settings)
    if not form.fields or Redactor(context.secrets)(tool.schema) != tool.schema:
        return False
    # As a card's arguments are: by the guardrails on a tool's input, and by those that mask cards.
    on_input = run.checks("tool_input")
    redactor = run.redactor.only(lambda matcher: matcher.masks_approval_cards or matcher in on_input)
    shown = {
        "tool": tool.name,
        "agent": run.agent.id,
        "title": form.title,
        "schema": deepcopy(tool.schema),
        "values": form.valid_part(await redactor.off_loop(tool.without_aliases(values))),
    }
    context.turn.shown.append({"form": shown, "step": step_id})
    return True


def _stands(context: TurnContext, shown: Mapping[str, Any]) -> bool:
    asking, *above = _path_to(context, shown["step"])
    if any(_gave_no_answer(step) for step in above):
        return False
    if not (form := shown.get("form")):
        return True
    for call in context.steps.values():
        if isinstance(call, ToolStep) and call.name == form["tool"]:
            # A good call beside a failed one, in the same reply, is another request and not its repair.
            follows = (
                asking.name != call.name if in_one_reply(call, asking) else call.position > asking.position
            )
            if follows and not _failed_on_arguments(call, form["schema"]):
                return False
    return True


def _gave_no_answer(step: Step) -> bool:
    """Whether a consultation failed, or a guardrail withheld its answer."""
    return isinstance(step, AgentStep) and step.status != "waiting" and bool(step.error or not step.output)


def _failed_on_arguments(step: Step, schema: Mapping[str, Any]) -> bool:
    codes = [f"invalid_{name}" for name in ("fields", *schema.get("properties", ()))]
    return step.error is not None and step.error.code in codes


def _path_to(context: TurnContext, step_id: str | None) -> Iterator[Step]:
    """The step, then each one above it."""
    while step_id:
        yield (step := context.steps[step_id])
        step_id = step.parent_id
