"""The API operations on an agent's Design form: those that it has, and a page of the others."""

from collections.abc import Sequence
from dataclasses import dataclass

from chat_app.workspace.openapi.tools import ApiTool
from chat_app.workspace.operation_search import matching
from chat_app.workspace.tools.form_fields import in_words
from chat_app.workspace.workspace import Workspace

SHOWN = 12


@dataclass(frozen=True)
class Row:
    """All that a page is given of an operation, so that no template can reach an address or a secret."""

    listed: str
    title: str
    route: str
    problem: str
    writes: bool = False
    needs_approval: bool = False
    deprecated: bool = False
    bound: Sequence[str] = ()
    is_gone: bool = False

    @classmethod
    def of(cls, listed: str, tool: ApiTool) -> "Row":
        operation = tool.endpoint.operation
        return cls(
            listed,
            tool.title or in_words(tool.name),
            f"{operation.method} {operation.path}",
            tool.flaws[0].problem if tool.flaws else "",
            tool.writes,
            bool(tool.needs_approval),
            operation.deprecated,
            [place.name for place, _ in tool.endpoint.bound],
        )

    @classmethod
    def gone(cls, listed: str) -> "Row":
        return cls(listed, in_words(listed.partition(".")[2]), route="", problem="", is_gone=True)


@dataclass(frozen=True)
class Operations:
    chosen: list[Row]
    others: list[Row]
    other_count: int

    @classmethod
    def of(cls, workspace: Workspace, tools: Sequence[str], query: str) -> "Operations":
        ticked = [
            name for name in dict.fromkeys(tools) if "." in name and name.split(".")[0] in workspace.apis
        ]
        chosen = {name: tool for name in ticked if (tool := _tool(workspace, name))}
        taken = {f"{tool.endpoint.api_name}.{tool.endpoint.operation.name}" for tool in chosen.values()}
        found = [
            listed
            for name, api in workspace.apis.items()
            for each in matching(api.description.summaries(), query, api_name=name)
            if (listed := f"{name}.{each.name}") not in taken
        ]
        # Those that the workspace already uses are the likeliest to be wanted.
        first = sorted(found, key=lambda listed: listed not in workspace.tools)[:SHOWN]
        return cls(
            [Row.of(name, chosen[name]) if name in chosen else Row.gone(name) for name in ticked],
            [Row.of(name, tool) for name in first if (tool := _tool(workspace, name))],
            len(found),
        )


def _tool(workspace: Workspace, listed: str) -> ApiTool | None:
    api, _, operation = listed.partition(".")
    return workspace.apis[api].tool(operation) if operation and api in workspace.apis else None
