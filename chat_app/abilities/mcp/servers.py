"""The MCP servers that a process is connected to, and what each agent gets from them."""

import asyncio
from collections import Counter
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from chat_app.abilities.mcp.errors import ServerError
from chat_app.engine.tool_source import ToolListing, ToolScope
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import McpUse
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from mcp import types

    from chat_app.abilities.mcp.connection import Connection


class McpServers:
    """The tool source for `mcp`."""

    def __init__(self) -> None:
        self._connections: dict[tuple[Path, str, str], Connection] = {}

    async def list_tools(self, scope: ToolScope) -> ToolListing:
        """A server that fails loses only its own tools. A name that clashes gets the server's as a prefix."""
        workspace, agent, language = scope.workspace, scope.agent, scope.turn.language
        if not agent.mcp:
            return ToolListing()
        if not self._connections:  # The SDK is slow to import.
            await asyncio.to_thread(import_module, "chat_app.abilities.mcp.tools")
        from chat_app.abilities.mcp.tools import as_tool, offered_tools

        recorder = scope.recorder if scope.recorder and scope.recorder.covers_mcp else None
        unavailable: dict[str, str] = {}

        async def allowed(use: McpUse) -> "dict[str, types.Tool]":
            try:
                listed = await offered_tools(self._connection(workspace, use.server), use.server, recorder)
            except ServerError as error:
                cause = error.cause(language)
                unavailable[use.server] = t("abilities.mcp_left_out", language, name=use.server, cause=cause)
                return {}
            offered = {tool.name: tool for tool in listed}
            for name in (name for name in use.tools or () if name not in offered):
                unavailable[name] = t("abilities.mcp_no_tool", language, name=use.server, tool=name)
            return {name: tool for name, tool in offered.items() if use.tools is None or name in use.tools}

        uses = [use for use in agent.mcp if use.server in workspace.settings.mcp]
        lists = await asyncio.gather(*map(allowed, uses))
        counts = Counter([*scope.names_in_use, *(name for offered in lists for name in offered)])
        tools = []
        for use, offered in zip(uses, lists, strict=True):
            connection, server = self._connection(workspace, use.server), workspace.settings.mcp[use.server]
            for name, theirs in offered.items():
                ours = name if counts[name] == 1 else f"{use.server}_{name}"
                if tool := as_tool(ours, theirs, connection, use, server, language):
                    tools.append(replace(tool, outside=True) if recorder else tool)
                else:
                    unavailable[name] = t("abilities.mcp_bad_tool", language, name=use.server, tool=name)
        return ToolListing(tools, unavailable=unavailable)

    async def aclose(self) -> None:
        await asyncio.gather(*(connection.aclose() for connection in self._connections.values()))

    def _connection(self, workspace: Workspace, name: str) -> "Connection":
        from chat_app.abilities.mcp.connection import Connection

        server = workspace.settings.mcp[name]
        key = (workspace.folder, name, server.model_dump_json())
        if key not in self._connections:
            self._connections[key] = Connection(name, server, workspace.folder)
        return self._connections[key]
