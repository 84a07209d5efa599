"""The rest of a workspace that starts from a description: an entry agent, and a first scenario."""

from collections.abc import Sequence
from typing import Any

from chat_app.workspace.api_import.credentials import inert
from chat_app.workspace.openapi.operations import Operation
from chat_app.workspace.openapi.tools import ApiTool
from chat_app.workspace.tools.form_fields import Field, in_words
from chat_app.workspace.tools.forms import Form
from chat_app.workspace.workspace import Workspace
from chat_app.workspace.yaml.additions import as_yaml

SCENARIO = "scenarios/first.yaml"
_STARTERS = 3
_SETTINGS = """\
format: 1
entry: assistant        # the agent that people talk to
model: offline          # or a real one, such as anthropic:claude-haiku-4-5
{starters}people:                 # who you can be in the chat
  guest: {{name: Guest}}
  builder: {{name: Builder, role: builder}}    # may open the Studio
# reviewer: builder     # lets that role read every conversation, to fix what went wrong
"""
_ASSISTANT = """\
name: Assistant
description: Greets customers and finds the right specialist.
instructions: Answer briefly. Consult a specialist instead of guessing.
"""


def first_files(operations: Sequence[Operation]) -> dict[str, bytes]:
    titles = [inert(each.title or in_words(each.name)) for each in sorted(operations, key=lambda o: o.writes)]
    starters = as_yaml({"starters": list(dict.fromkeys(titles))[:_STARTERS]})
    settings = _SETTINGS.format(starters=starters)
    return {"workspace.yaml": settings.encode(), "assistant.yaml": _ASSISTANT.encode()}


def first_scenario(workspace: Workspace, agent_id: str) -> bytes:
    """Asks for the operation that needs least, reads first, with values that its description lists."""
    tools = workspace.tools_of(workspace.agents[agent_id]).values()
    forms = [Form.of(tool, workspace.settings) for tool in tools if isinstance(tool, ApiTool)]
    form = min(forms, key=lambda each: (each.tool.writes, _listed_values(each) is None, len(_required(each))))
    values = _listed_values(form)
    expect: dict[str, Any] = {} if agent_id == workspace.settings.entry else {"consults": [agent_id]}
    if values is None:
        advice = "Put real values in the message, and expect the call under `calls`."
    elif form.tool.needs_approval:
        expect["status"] = "waiting"
        advice = "To go on, add `decide: approve` and a result under `stubs`: a test makes no real write."
    else:
        expect |= {"calls": [form.tool.name], "task_success": True}  # A call that fails is still a call.
        advice = ""
    turn = {"user": form.message(values or {}, "en")} | ({"expect": expect} if expect else {})
    how = "Record it with `frontdesk test --record`. `--replay` then needs neither the service nor its key."
    comments = "".join(f"# {line}\n" for line in (how, advice) if line)
    return (comments + as_yaml({"title": form.title, "turns": [turn]})).encode()


def _required(form: Form) -> list[Field]:
    return [each for each in form.fields if each.required]


def _listed_values(form: Form) -> dict[str, Any] | None:
    """A value for each required argument, or None if one has none."""
    given = {}
    for each in _required(form):
        options = [each.default, *(choice.value for choice in each.choices)]
        given[each.name] = next((value for value in options if value is not None), None)
    values = form.valid_part(given)
    return values if values.keys() == given.keys() else None
