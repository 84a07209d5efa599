"""What the engine is handed: agents ready to work, and somewhere to report. It knows no database."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from chat_app.workspace.tools import Tool


@dataclass(frozen=True)
class Ability:
    """What knowledge, memory, skills, files or an MCP server add to an agent."""

    tools: Sequence[Tool] = ()
    briefing: Mapping[str, str] = field(default_factory=dict)
    """Text for the prompt, under the part of the context that it counts as: `skills`, `memory`…"""
    unavailable: Mapping[str, str] = field(default_factory=dict)
    """By name, what could not be had, with a sentence on why. Each becomes a step."""
