"""Calls an OpenAI-compatible server."""

from collections.abc import Callable
from contextlib import aclosing

from chat_app.models.compatible.dialect import Dialect
from chat_app.models.compatible.reply import ReplyReader
from chat_app.models.compatible.request import write_body
from chat_app.models.endpoints import Endpoint
from chat_app.models.protocol import ModelError, Reply, Request
from chat_app.models.wire.connections import Connections


class CompatibleClient:
    def __init__(self, endpoint: Endpoint, connections: Connections) -> None:
        self._connections = connections
        self._model = endpoint.model
        self._url = endpoint.url("/chat/completions")
        self._headers = {"accept": "text/event-stream"} | endpoint.json_headers()
        self._dialect = Dialect.for_endpoint(endpoint)

    async def reply(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        """A request rejected for its dialect costs nothing, so it is adapted and resent: not a retry."""
        dialect = self._dialect
        refused: list[bytes] = []
        body = write_body(request, self._model, dialect)
        while True:
            try:
                reply = await self._call(
                    body, ReplyReader(on_text, always_echo=bool(dialect.reasoning_content))
                )
            except ModelError as error:
                if error.partial:
                    raise
                refused.append(body)
                dialect = dialect.adapted_to(error, request)
                if (body := write_body(request, self._model, dialect)) in refused:
                    raise
            else:
                if refused:
                    self._dialect = dialect.for_later_requests()
                return reply

    async def _call(self, body: bytes, reader: ReplyReader) -> Reply:
        try:
            try:
                async with aclosing(self._connections.events(self._url, self._headers, body)) as batches:
                    async for batch in batches:
                        reader.read_all(batch)
            except ModelError as error:
                # A stream that breaks after the reply's end has lost only the token counts.
                if not (reader.finish and error.code in ("cut_stream", "silent")):
                    raise
            return reader.reply()
        except ModelError as error:
            error.partial = reader.partial()
            raise
