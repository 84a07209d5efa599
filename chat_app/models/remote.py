"""A model behind a provider's address: what is the same whichever protocol it speaks."""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

from chat_app.models.endpoints import Endpoint
from chat_app.models.money import Rates
from chat_app.models.portable import portable, portable_name
from chat_app.models.prices import rates_for, window_for
from chat_app.models.protocol import ModelError, Reply, Request
from chat_app.models.wire.visible_text import mended
from chat_app.workspace.workspace import Workspace

LONGEST_DETAIL = 1000


class Client(Protocol):
    async def reply(self, request: Request, on_text: Callable[[str], None]) -> Reply: ...


class RemoteModel:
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
        if fault := self._endpoint.fault():
            raise fault
        try:
            reply = await self._client.reply(portable(request, self.name), on_text)
        except ModelError as error:
            # Servers quote what they were sent. Cutting comes second, so that it cannot leave half a key.
            error.detail = mended(self._endpoint.without_secrets(error.detail)[:LONGEST_DETAIL])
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
