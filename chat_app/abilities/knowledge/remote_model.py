"""Embeddings from an OpenAI-compatible `/embeddings` endpoint."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

import httpx
import numpy as np

from chat_app.abilities.knowledge.embedding import EmbeddingError, Vectors
from chat_app.models.endpoints import Endpoint
from chat_app.models.money import Usage
from chat_app.models.wire.events import count_at, object_at
from chat_app.models.wire.usage import openai_usage
from chat_app.text.tokens import estimate_tokens

_TIMEOUT_SECONDS = 20
_WAITS = (0.25, 1, None)
_MOST_CHARACTERS = 4000


@dataclass(unsafe_hash=True)
class RemoteModel:
    name: str
    endpoint: Endpoint | None
    _client: httpx.AsyncClient | None = field(default=None, compare=False, repr=False)

    def identity(self) -> str:
        return f"{self.name} {self.endpoint and self.endpoint.url('')}"

    def tokens_in(self, texts: Sequence[str]) -> int:
        return sum(estimate_tokens(text[:_MOST_CHARACTERS]) for text in texts)

    async def vectors(self, texts: Sequence[str]) -> tuple[Vectors, Usage | None]:
        endpoint = self.endpoint
        if endpoint is None or endpoint.protocol in ("anthropic", "google"):
            raise EmbeddingError(
                f'"{self.name}" names no source of embeddings. Write local:MODEL, or PROVIDER:MODEL for an '
                "OpenAI-compatible provider, such as openai:text-embedding-3-small."
            )
        if fault := endpoint.fault():
            raise EmbeddingError(fault.detail)
        response = await self._post(endpoint, [text[:_MOST_CHARACTERS] or " " for text in texts])
        if not response.is_success:
            said = " ".join(endpoint.without_secrets(response.text).split())[:300]
            raise EmbeddingError(f"{self.name} refused to embed (HTTP {response.status_code}): {said}")
        try:
            body = response.json()
            items = sorted(body["data"], key=lambda item: item.get("index") or 0)
            vectors = np.array([item["embedding"] for item in items], np.float32)
        except (ValueError, KeyError, TypeError, AttributeError):
            vectors = np.empty(0, np.float32)
        if (
            vectors.ndim != 2
            or len(vectors) != len(texts)
            or not vectors.size
            or not np.isfinite(vectors).all()
        ):
            raise EmbeddingError(f"{self.name} did not answer with embeddings. Check {endpoint.url_setting}.")
        usage = openai_usage(object_at(body, "usage"))
        # Some servers give only a total, which for embeddings is all input.
        total = count_at(object_at(body, "usage"), "total_tokens")
        return vectors, usage or (Usage(total) if total else None)

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()

    async def _post(self, endpoint: Endpoint, texts: list[str]) -> httpx.Response:
        self._client = self._client or httpx.AsyncClient(timeout=_TIMEOUT_SECONDS)
        headers = ({"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}) | dict(
            endpoint.headers
        )
        body = {"model": endpoint.model, "input": texts}
        for wait in _WAITS:
            try:
                response = await self._client.post(endpoint.url("/embeddings"), json=body, headers=headers)
            except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
                raise EmbeddingError(
                    f"{self.name} did not answer at {endpoint.address} ({type(error).__name__}). "
                    f"Check that it is running, and {endpoint.url_setting}."
                ) from error
            if wait is None or not (response.status_code == 429 or response.is_server_error):
                break
            await asyncio.sleep(wait)
        return response
