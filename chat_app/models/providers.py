"""Turns a model's name into a Model. One Providers holds the connections of a whole process."""

from typing import TYPE_CHECKING

from chat_app.models.endpoints import Endpoint, find_endpoint
from chat_app.models.protocol import Model, ModelError
from chat_app.models.remote import Client, RemoteModel
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.models.wire.connections import Connections


class Providers:
    def __init__(self, timeout: float) -> None:
        """`timeout` is how many seconds a provider may stay silent."""
        self._timeout = timeout
        self._connections: Connections | None = None
        self._clients: dict[Endpoint, Client] = {}

    def model(self, name: str, workspace: Workspace) -> Model:
        endpoint = find_endpoint(name, workspace)
        if endpoint is None:
            raise ModelError("unknown_model", f'"{name}" is not provider:model with a provider that we know.')
        if endpoint not in self._clients:
            self._clients[endpoint] = self._client(endpoint)
        return RemoteModel(endpoint, workspace, self._clients[endpoint])

    def _client(self, endpoint: Endpoint) -> Client:
        # Imported here, so that working offline loads no HTTP client.
        from chat_app.models.compatible.client import CompatibleClient
        from chat_app.models.native.client import NativeClient
        from chat_app.models.wire.connections import Connections

        self._connections = self._connections or Connections(self._timeout)
        client = CompatibleClient if endpoint.protocol == "chat" else NativeClient
        return client(endpoint, self._connections)

    async def aclose(self) -> None:
        if self._connections:
            await self._connections.aclose()
