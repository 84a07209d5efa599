"""pydantic-ai's model for each protocol. Only the SDK that is asked for is imported, and none retries."""

from typing import Any

import httpx2
from pydantic_ai.models import Model

from chat_app.models.endpoints import Endpoint


def build_model(endpoint: Endpoint, http: httpx2.AsyncClient) -> tuple[Model, dict[str, Any]]:
    """The model, and the settings that its every request takes."""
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
