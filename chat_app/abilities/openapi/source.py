"""The tool source for the operations that an agent lists under `tools`, as in `shop.getOrder`."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from chat_app.engine.secrets import Secrets
from chat_app.engine.tool_source import ToolListing, ToolScope
from chat_app.workspace.openapi.secrets import echoed_secrets
from chat_app.workspace.openapi.tools import ApiTool
from chat_app.workspace.tools.tool import Tool
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.abilities.openapi.client import ApiClient

_CONNECTION_SETTINGS = {"base_url", "headers", "query", "auth"}


class ApiOperations:
    """Listing needs no network: a connection is made, and a token fetched, by the first call."""

    def __init__(self) -> None:
        self._clients: dict[tuple[Path, str], ApiClient] = {}

    async def list_tools(self, scope: ToolScope) -> ToolListing:
        listed = map(scope.workspace.tools.get, scope.agent.tools)
        tools = [tool for tool in listed if isinstance(tool, ApiTool)]
        if tools and not self._clients:  # httpx is slow to import.
            await asyncio.to_thread(import_module, "chat_app.abilities.openapi.calls")
        return ToolListing([self._connected(scope.workspace, tool) for tool in tools])

    async def aclose(self) -> None:
        await asyncio.gather(*(client.aclose() for client in self._clients.values()))

    def _connected(self, workspace: Workspace, tool: ApiTool) -> Tool:
        from chat_app.abilities.openapi.calls import call_operation
        from chat_app.abilities.openapi.client import ApiClient

        api = tool.endpoint.api
        key = (workspace.folder, api.model_dump_json(include=_CONNECTION_SETTINGS))
        if key not in self._clients:
            self._clients[key] = ApiClient(api)
        client, echoed = self._clients[key], echoed_secrets(workspace, tool.endpoint.api_name)

        def masking() -> Callable[[str], str]:
            tokens = client.tokens.recent if client.tokens else ()
            return Secrets(workspace, []).masking_also([*echoed, *tokens])

        return replace(tool, function=partial(call_operation, client, masking, tool.endpoint))
