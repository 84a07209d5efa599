"""One call to a compatible server."""

from collections.abc import Callable
from contextlib import aclosing

from chat_app.models.compatible.reply import ReplyReader
from chat_app.models.compatible.request import Dialect, write_body
from chat_app.models.endpoints import Endpoint
from chat_app.models.protocol import ModelError, Reply, Request
from chat_app.models.wire.connections import Connections


class CompatibleClient:
    def __init__(self, endpoint: Endpoint, connections: Connections) -> None:
        self._connections = connections
        self._model = endpoint.model
        self._url = endpoint.url("/chat/completions")
        self._headers = {"content-type": "application/json", "accept": "text/event-stream"}
        if endpoint.key:
            self._headers["authorization"] = f"Bearer {endpoint.key}"
        self._headers.update((name.lower(), value) for name, value in endpoint.headers)
        self._dialect = Dialect.expected_of(endpoint)

    async def reply(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        """A request refused for its wording costs nothing, so it is reworded here and is no retry."""
        dialect = self._dialect
        refused: list[bytes] = []
        body = write_body(request, self._model, dialect)
        while True:
            try:
                reply = await self._call(body, on_text)
            except ModelError as error:
                if error.code not in ("bad_request", "context_overflow") or error.partial:
                    raise
                refused.append(body)
                dialect = dialect.after(error.detail)
                if (body := write_body(request, self._model, dialect)) in refused:
                    raise
            else:
                if refused:
                    self._dialect = dialect.lasting()
                return reply

    async def _call(self, body: bytes, on_text: Callable[[str], None]) -> Reply:
        reading = ReplyReader(on_text)
        try:
            try:
                async with aclosing(self._connections.events(self._url, self._headers, body)) as batches:
                    async for batch in batches:
                        for event in batch:
                            reading.read(event)
            except ModelError as error:
                # A stream that breaks after the reply's end has lost only the token counts.
                if not (reading.finish and error.code in ("cut_stream", "silent")):
                    raise
            return reading.reply()
        except ModelError as error:
            error.partial = reading.partial()
            raise
