"""What a test keeps of outside systems, so that it can run again without them."""

import json
from collections.abc import Callable, Mapping, MutableMapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from chat_app.workspace.tools.tool import Tool

ServerTools = list[dict[str, Any]] | str
"""The tools that an MCP server offers, as it describes them, or the way in which it failed."""


@dataclass(frozen=True)
class Changes:
    """What a call did to `ctx.state` or `ctx.data`."""

    changed: dict[str, Any] = field(default_factory=dict)
    deleted: list[str] = field(default_factory=list)

    @classmethod
    def between(
        cls, before: Mapping[str, str], after: Mapping[str, str], mask: Callable[[Any], Any] = lambda v: v
    ) -> "Changes":
        """Each entry is given as JSON text."""
        changed = {key: mask(json.loads(text)) for key, text in after.items() if before.get(key) != text}
        return cls(changed, [key for key in before if key not in after])

    def apply(self, entries: MutableMapping[str, Any]) -> None:
        entries.update(self.changed)
        for key in self.deleted:
            entries.pop(key, None)


def as_texts(state: Mapping[str, Any]) -> dict[str, str]:
    return {key: json.dumps(value, default=str) for key, value in list(state.items())}


@dataclass(frozen=True)
class OutsideResult:
    """How a call ended, with secrets masked. Guardrails have not seen it, so that a replay tests them."""

    result: Any = None
    error: dict[str, str] | None = None
    outcome_unknown: bool = False
    shown: list[dict[str, Any]] = field(default_factory=list)
    state: Changes = Changes()
    data: Changes = Changes()


class Recorder(Protocol):
    def recall(self, agent: str, tool: Tool, arguments: Any) -> OutsideResult | None:
        """None if the tool is to run. Raises ToolError if a replay does not hold the call."""

    def keep(self, agent: str, tool: Tool, arguments: Any, result: OutsideResult) -> None: ...

    @property
    def covers_mcp(self) -> bool:
        """False for a recording of format 1, which holds nothing of MCP servers."""

    def recall_server(self, server: str) -> ServerTools | None:
        """None if the server is to be asked."""

    def keep_server(self, server: str, tools: ServerTools) -> None: ...
