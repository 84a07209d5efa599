"""One call to a provider's own protocol."""

import asyncio
from collections.abc import Callable

from chat_app.models.endpoints import Endpoint
from chat_app.models.protocol import Reply, Request
from chat_app.models.remote import Client
from chat_app.models.wire.connections import Connections


class NativeClient:
    def __init__(self, endpoint: Endpoint, connections: Connections) -> None:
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
        from chat_app.models.native.layer import Layer

        return Layer(self._endpoint, self._connections)
