"""Sends an SDK's requests through Connections, and monitors the events that come back.

Timeouts, limits, errors and token counts then work as they do for compatible servers. On its own, an SDK
mistakes a truncated stream for a complete reply.
"""

import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack, aclosing
from contextvars import ContextVar

import httpx2

from chat_app.models.endpoints import Protocol
from chat_app.models.money import Usage
from chat_app.models.native.deltas import JoinedDeltas
from chat_app.models.protocol import ModelError
from chat_app.models.wire.connections import Connections
from chat_app.models.wire.errors import abandoned, cut_stream, filtered, finish_error, stream_error
from chat_app.models.wire.events import DONE, Event, object_at, objects_at, text_at
from chat_app.models.wire.usage import anthropic_usage, google_usage, openai_usage

_SET_BY_THE_CONNECTION = ("host", "connection", "content-length", "accept-encoding")
_GOOGLE_SUCCESSES = ("STOP", "MAX_TOKENS", "CONTINUATION")


class StreamMonitor:
    """Collects one call's finish reason, usage and error while relaying its events to the SDK."""

    def __init__(self, protocol: Protocol, cleanup: AsyncExitStack, deltas: JoinedDeltas) -> None:
        self.started = False
        self.finish = ""
        self.usage: Usage | None = None
        self.failure: ModelError | None = None
        """Kept here because each SDK wraps it in an exception of its own."""
        self.cleanup = cleanup
        self._deltas = deltas
        self._counts: Event = {}
        self._watch = {"anthropic": self._anthropic, "responses": self._responses}.get(protocol, self._google)

    async def relay(self, batches: AsyncGenerator[list[Event], None]) -> AsyncIterator[bytes]:
        failure = None
        try:
            async for batch in batches:
                for event in batch:
                    if event is DONE:
                        continue
                    if error := event.get("error") or (event.get("type") == "error" and event):
                        raise stream_error(error)
                    self._watch(event)
                    self.started = True
                    for ready in self._deltas.add(event):
                        yield _encode(ready)
            if not self.finish:
                raise cut_stream()
        except ModelError as error:
            if not (self.finish and error.code in ("cut_stream", "silent")):
                self.failure = failure = error
        for ready in self._deltas.flush():  # Before a failure too, whose cost is estimated from what came.
            yield _encode(ready)
        if failure:
            raise failure

    def _anthropic(self, event: Event) -> None:
        self.finish = text_at(object_at(event, "delta"), "stop_reason") or self.finish
        if counts := object_at(object_at(event, "message"), "usage") or object_at(event, "usage"):
            # Merged, because only the first counts report one-hour cache writes separately.
            self._counts.update((key, value) for key, value in counts.items() if value is not None)
            self.usage = anthropic_usage(self._counts)

    def _responses(self, event: Event) -> None:
        response, kind = object_at(event, "response"), event.get("type")
        if counts := object_at(response, "usage"):
            self.usage = openai_usage(counts) or self.usage
        if kind == "response.failed":
            raise stream_error(response.get("error") or "The provider gave up on the reply.")
        if kind == "response.completed":
            self.finish = "completed"
        elif kind == "response.incomplete":
            self.finish = text_at(object_at(response, "incomplete_details"), "reason") or "max_output_tokens"

    def _google(self, event: Event) -> None:
        self.usage = google_usage(object_at(event, "usageMetadata")) or self.usage
        for candidate in objects_at(event, "candidates"):
            if (reason := text_at(candidate, "finishReason")) not in ("", "FINISH_REASON_UNSPECIFIED"):
                self.finish = reason
                if reason not in _GOOGLE_SUCCESSES:  # Google keeps adding reasons, each a kind of failure.
                    self.failure = finish_error(reason) or abandoned(reason)
        if reason := text_at(object_at(event, "promptFeedback"), "blockReason"):
            self.finish, self.failure = reason, filtered(reason)


def _encode(event: Event) -> bytes:
    name = f"event: {kind}\n" if (kind := text_at(event, "type")) else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


current_monitor: ContextVar[StreamMonitor] = ContextVar("current_monitor")


class SdkTransport(httpx2.AsyncBaseTransport):
    def __init__(self, connections: Connections) -> None:
        self._connections = connections

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        monitor = current_monitor.get()
        headers = {
            name: value for name, value in request.headers.items() if name not in _SET_BY_THE_CONNECTION
        }
        batches = self._connections.events(str(request.url), headers, await request.aread())
        await monitor.cleanup.enter_async_context(aclosing(batches))
        return httpx2.Response(
            200, headers={"content-type": "text/event-stream"}, content=monitor.relay(batches)
        )
