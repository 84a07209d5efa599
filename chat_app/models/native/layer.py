"""One streamed request through pydantic-ai's model layer."""

import json
import logging
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import cast

import httpx2
import pydantic_ai
from pydantic_ai import messages as ai
from pydantic_ai.models import ModelRequestParameters, StreamedResponse
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from chat_app.models.endpoints import Endpoint
from chat_app.models.native.history import History
from chat_app.models.native.sdks import build_model
from chat_app.models.native.tap import Tap, TappedTransport, current_tap
from chat_app.models.protocol import ModelError, Reply, Request
from chat_app.models.wire.calls import settled
from chat_app.models.wire.connections import Connections
from chat_app.models.wire.errors import unfinished
from chat_app.models.wire.visible_text import VisibleText

pydantic_ai.BANNER_ENABLED = False  # Its check for a newer version runs only with the banner.
log = logging.getLogger(__name__)
_OUT_OF_ROOM = ("max_tokens", "max_output_tokens", "model_context_window_exceeded")


class Layer:
    def __init__(self, endpoint: Endpoint, connections: Connections) -> None:
        self._protocol = endpoint.protocol
        http = httpx2.AsyncClient(transport=TappedTransport(connections), timeout=None, trust_env=False)
        self._model, self._settings = build_model(endpoint, http)

    async def reply(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        history = History(request, self._model.system)
        settings = cast(ModelSettings, {**self._settings, "max_tokens": request.output_tokens})
        # Not strict: that would rewrite a schema, and the engine checks arguments itself.
        tools = [
            ToolDefinition(
                name=t.name, description=t.description, parameters_json_schema=t.parameters, strict=False
            )
            for t in request.tools
        ]
        text = VisibleText(on_text)
        stream: StreamedResponse | None = None
        async with AsyncExitStack() as cleanup:
            tap = Tap(self._protocol, cleanup)
            cleanup.callback(current_tap.reset, current_tap.set(tap))
            try:
                parameters = ModelRequestParameters(function_tools=tools)
                async with self._model.request_stream(history.messages, settings, parameters) as stream:
                    async for event in stream:
                        if isinstance(event, ai.PartStartEvent) and isinstance(event.part, ai.TextPart):
                            text.add(event.part.content)
                        elif isinstance(event, ai.PartDeltaEvent) and isinstance(
                            event.delta, ai.TextPartDelta
                        ):
                            text.add(event.delta.content_delta)
            except Exception as error:
                tap.fault = tap.fault or unfinished(tap.finish) or _unexpected(error)
        response = stream.get() if stream else ai.ModelResponse([])
        if fault := tap.fault or unfinished(tap.finish):
            fault.partial = _reply(response, text, tap, cut_off=True) if tap.began else None
            raise fault
        text.finish()
        reply = _reply(response, text, tap, cut_off=tap.finish.lower() in _OUT_OF_ROOM)
        reply.echo = history.echo(response)
        return reply


def _reply(response: ai.ModelResponse, text: VisibleText, tap: Tap, *, cut_off: bool) -> Reply:
    written = [
        (
            call.tool_call_id,
            call.tool_name,
            json.dumps(call.args) if isinstance(call.args, dict) else call.args or "",
        )
        for call in response.tool_calls
    ]
    refusal = (response.provider_details or {}).get("refusal")
    if isinstance(refusal, str) and not text.text:
        text.add(refusal)
    calls = settled(written, cut_off=cut_off)
    return Reply(text.text, calls, tap.usage, cut_off, response.thinking or text.reasoning)


def _unexpected(error: Exception) -> ModelError:
    log.error("A provider's library failed", exc_info=error)
    return ModelError("provider_error", "The provider's library could not make the call or read the reply.")
