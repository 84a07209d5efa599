"""Where an agent's tools come from: tools.py, an API, knowledge, skills, files, memory or an MCP server.

A source only lists tools, each with the function that runs it. Approval, at-most-once, guardrails, masking,
time limits and recording are applied to all of them in tool_call.py.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

from chat_app.engine.guardrail import Guardrail
from chat_app.engine.recorder import Recorder
from chat_app.engine.turn import Turn
from chat_app.workspace.definitions import Agent
from chat_app.workspace.openapi.tools import ApiTool
from chat_app.workspace.tools.names import HAND_OFF, READ_MORE, ask_tool
from chat_app.workspace.tools.tool import Tool
from chat_app.workspace.workspace import Workspace


@dataclass(frozen=True)
class ToolScope:
    """The agent and the turn that tools are listed for."""

    workspace: Workspace
    agent: Agent
    turn: Turn
    guardrails: Callable[[Agent], Sequence[Guardrail]]
    """For a source that stores text, which must pass them first."""
    dry_run: bool = False
    recorder: Recorder | None = None
    names_in_use: Collection[str] = ()
    """Set by `list_all`: the agent's other tools, for a source that does not choose its tools' names."""


@dataclass(frozen=True)
class ToolListing:
    tools: Sequence[Tool] = ()
    prompt: str = ""
    """Added to the agent's instructions."""
    counts_as: Literal["instructions", "skills", "memory"] = "instructions"
    """The part of the context that the prompt's tokens are reported under."""
    unavailable: Mapping[str, str] = field(default_factory=dict)
    """By name, what could not be loaded, with a sentence on why. Each becomes a step."""
    notes: Sequence[str] = ()
    skills: Mapping[str, str] = field(default_factory=dict)
    """The notes and the skills' descriptions in `prompt`, as data."""


class ToolSource(Protocol):
    async def list_tools(self, scope: ToolScope) -> ToolListing:
        """Empty if the agent's definition does not use this source."""


class PythonTools:
    """The functions in the workspace's tools.py that the agent lists under `tools`."""

    async def list_tools(self, scope: ToolScope) -> ToolListing:
        listed = scope.workspace.tools_of(scope.agent).values()
        return ToolListing([tool for tool in listed if not isinstance(tool, ApiTool)])


async def list_all(sources: Sequence[ToolSource], scope: ToolScope) -> list[ToolListing]:
    """In the order of `sources`, which is the order in which models are shown tools and prompts."""
    asks = (ask_tool(link.agent) for link in scope.agent.collaborators)
    names = {HAND_OFF, READ_MORE, *asks, *scope.workspace.tools_of(scope.agent)}
    scope = replace(scope, names_in_use=names)
    listings = []
    for source in sources:
        listings.append(await source.list_tools(scope))
        names.update(tool.name for tool in listings[-1].tools)
    return listings
