"""Turns a model's name into a Model. One Providers holds the connections of a whole process."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

from chat_app.models.endpoints import Endpoint, find_endpoint
from chat_app.models.money import Rates
from chat_app.models.portable import portable, portable_name
from chat_app.models.prices import rates_for, window_for
from chat_app.models.protocol import Model, ModelError, Reply, Request
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.models.wire.connections import Connections


class Client(Protocol):
    async def reply(self, request: Request, on_text: Callable[[str], None]) -> Reply: ...


class Providers:
    def __init__(self, timeout: float, connections: "Connections | None" = None) -> None:
        """`timeout` is how many seconds a provider may stay silent."""
        self._timeout = timeout
        self._connections = connections
        self._clients: dict[Endpoint, Client] = {}

    def model(self, name: str, workspace: Workspace) -> Model:
        endpoint = find_endpoint(name, workspace)
        if endpoint is None:
            raise ModelError("unknown_model", f'"{name}" is not provider:model with a provider that we know.')
        return self.model_at(endpoint, workspace)

    def model_at(self, endpoint: Endpoint, workspace: Workspace) -> Model:
        if endpoint not in self._clients:
            self._clients[endpoint] = self._client(endpoint)
        return RemoteModel(endpoint, workspace, self._clients[endpoint])

    def _client(self, endpoint: Endpoint) -> Client:
        # Imported here, so that working offline loads no HTTP client.
        from chat_app.models.compatible.client import CompatibleClient
        from chat_app.models.wire.connections import Connections

        self._connections = self._connections or Connections(self._timeout)
        client = CompatibleClient if endpoint.protocol == "chat" else _LazyNativeClient
        return client(endpoint, self._connections)

    async def aclose(self) -> None:
        if self._connections:
            await self._connections.aclose()


class RemoteModel:
    """A provider's model: the part of a call that is the same for every protocol."""

    simulated_as: str | None = None

    def __init__(self, endpoint: Endpoint, workspace: Workspace, client: Client) -> None:
        self.name = endpoint.name
        self._endpoint = endpoint
        self._workspace = workspace
        self._client = client

    @property
    def window(self) -> int | None:
        return window_for(self.name, self._workspace)

    def rates(self, input_tokens: int) -> Rates | None:
        return rates_for(self.name, self._workspace, input_tokens)

    async def reply(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        if problem := self._endpoint.config_error():
            raise problem
        try:
            reply = await self._client.reply(portable(request, self.name), on_text)
        except ModelError as error:
            error.detail = self._endpoint.safe_detail(error.detail)
            error.args = (error.detail,)
            if error.code in ("silent", "cut_stream"):
                error.partial = error.partial or Reply()  # It took the request, and may bill for reading it.
            raise error from None
        if reply.calls:
            names = {portable_name(tool.name): tool.name for tool in request.tools}
            reply.calls = tuple(replace(call, name=names.get(call.name, call.name)) for call in reply.calls)
        if reply.calls or reply.echo:
            reply.echo = {**(reply.echo or {}), "by": self.name}
        return reply


class _LazyNativeClient:
    """Imports the provider's SDK on the first call."""

    def __init__(self, endpoint: Endpoint, connections: "Connections") -> None:
        self._endpoint = endpoint
        self._connections = connections
        self._loaded: Client | None = None
        self._loading = asyncio.Lock()

    async def reply(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        async with self._loading:
            # An SDK takes seconds to import, which other people's turns must not wait for.
            self._loaded = self._loaded or await asyncio.to_thread(self._load)
        return await self._loaded.reply(request, on_text)

    def _load(self) -> Client:
        from chat_app.models.native.client import NativeClient

        return NativeClient(self._endpoint, self._connections)
