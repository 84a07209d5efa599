"""Calls a provider's own protocol through pydantic-ai's model layer and the provider's SDK."""

import json
import logging
import warnings
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import Any, cast

import httpx2
import pydantic_ai
from pydantic_ai import messages as ai
from pydantic_ai.exceptions import DeprecatedModelWarning
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from chat_app.models.endpoints import Endpoint
from chat_app.models.native.deltas import JoinedDeltas
from chat_app.models.native.history import History
from chat_app.models.native.transport import SdkTransport, StreamMonitor, current_monitor
from chat_app.models.protocol import ModelError, Reply, Request
from chat_app.models.wire.connections import Connections
from chat_app.models.wire.errors import finish_error
from chat_app.models.wire.output import VisibleText, finalize_calls

pydantic_ai.BANNER_ENABLED = False  # Its check for a newer version runs only with the banner.
# `check` and `doctor` say this in the author's terms.
warnings.filterwarnings("ignore", category=DeprecatedModelWarning)
log = logging.getLogger(__name__)
_TOKEN_LIMIT_REASONS = ("max_tokens", "max_output_tokens", "model_context_window_exceeded", "continuation")
_LEAST_THINKING = 1024
"""Tokens. Claude refuses to think within a limit that is no higher."""


class NativeClient:
    def __init__(self, endpoint: Endpoint, connections: Connections) -> None:
        self._protocol = endpoint.protocol
        # Anthropic's SDK accepts only an httpx2 client. The transport hands its requests to httpx.
        http = httpx2.AsyncClient(transport=SdkTransport(connections), timeout=None, trust_env=False)
        self._model, self._settings = _build_model(endpoint, http)

    async def reply(self, request: Request, on_text: Callable[[str], None]) -> Reply:
        history = History(request, self._model.system)
        settings = cast(ModelSettings, {**self._settings, "max_tokens": request.output_tokens})
        if request.effort:
            # pydantic-ai maps it to what the model takes, and sends nothing to a model that cannot think.
            thinks = request.output_tokens > _LEAST_THINKING
            settings["thinking"] = request.effort if request.effort != "none" and thinks else False
        # Not strict: that would rewrite a schema, and the engine checks arguments itself.
        tools = [
            ToolDefinition(
                name=t.name, description=t.description, parameters_json_schema=t.parameters, strict=False
            )
            for t in request.tools
        ]
        text = VisibleText(on_text)
        deltas = JoinedDeltas(text.add)
        stream: StreamedResponse | None = None
        async with AsyncExitStack() as cleanup:
            monitor = StreamMonitor(self._protocol, cleanup, deltas)
            cleanup.callback(current_monitor.reset, current_monitor.set(monitor))
            try:
                parameters = ModelRequestParameters(function_tools=tools)
                async with self._model.request_stream(history.messages, settings, parameters) as stream:
                    async for event in stream:
                        if isinstance(event, ai.PartStartEvent) and isinstance(event.part, ai.TextPart):
                            deltas.on_parsed_text(event.part.content)
                        elif isinstance(event, ai.PartDeltaEvent) and isinstance(
                            event.delta, ai.TextPartDelta
                        ):
                            deltas.on_parsed_text(event.delta.content_delta)
            except Exception as error:
                monitor.failure = monitor.failure or finish_error(monitor.finish) or _unexpected(error)
        response = stream.get() if stream else ai.ModelResponse([])
        if failure := monitor.failure or finish_error(monitor.finish):
            failure.partial = _reply(response, text, monitor, cut_off=True) if monitor.started else None
            raise failure
        text.finish()
        reply = _reply(response, text, monitor, cut_off=monitor.finish.lower() in _TOKEN_LIMIT_REASONS)
        reply.echo = history.echo(response)
        return reply


def _build_model(endpoint: Endpoint, http: httpx2.AsyncClient) -> tuple[Model, dict[str, Any]]:
    """The model and its request settings. Only the SDK in use is imported, with its retries off."""
    key = endpoint.key or "none"  # A gateway may need no key, but every SDK insists on one.
    if endpoint.protocol == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        url = endpoint.base_url.removesuffix("/v1")  # The SDK adds it.
        anthropic = AsyncAnthropic(api_key=key, base_url=url, http_client=http, max_retries=0)
        model = AnthropicModel(endpoint.model, provider=AnthropicProvider(anthropic_client=anthropic))
        return model, {"anthropic_cache_instructions": True, "anthropic_cache_messages": True}
    if endpoint.protocol == "responses":
        from openai import AsyncOpenAI
        from pydantic_ai.models.openai import OpenAIResponsesModel
        from pydantic_ai.providers.openai import OpenAIProvider

        openai = AsyncOpenAI(api_key=key, base_url=endpoint.base_url, http_client=http, max_retries=0)
        provider = OpenAIProvider(openai_client=openai)
        return OpenAIResponsesModel(endpoint.model, provider=provider), {"openai_store": False}

    from google.genai.types import HttpRetryOptions
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    once = HttpRetryOptions(attempts=1)
    google = GoogleProvider(api_key=key, base_url=endpoint.base_url, http_client=http, retry_options=once)
    return GoogleModel(endpoint.model, provider=google), {}


def _reply(response: ai.ModelResponse, text: VisibleText, monitor: StreamMonitor, *, cut_off: bool) -> Reply:
    raw_calls = [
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
    calls = finalize_calls(raw_calls, cut_off=cut_off)
    reasoning = response.thinking or text.reasoning
    reply = Reply(text.text, calls, monitor.usage, cut_off, reasoning, finish_reason=monitor.finish)
    reply.refused = bool(refusal)
    return reply


def _unexpected(error: Exception) -> ModelError:
    log.error("A provider's library failed", exc_info=error)
    return ModelError("provider_error", "The provider's library could not make the call or read the reply.")
