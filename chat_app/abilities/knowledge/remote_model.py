"""Embeddings from an OpenAI-compatible `/embeddings` endpoint."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from chat_app.abilities.knowledge.embedding import EmbeddingError, Vectors
from chat_app.models.endpoints import Endpoint
from chat_app.models.money import Usage
from chat_app.models.prices import TURN_PAYER
from chat_app.models.protocol import ModelError
from chat_app.models.retries import with_retries
from chat_app.models.wire.errors import http_error
from chat_app.models.wire.events import count_at, object_at
from chat_app.models.wire.usage import openai_usage
from chat_app.text.tokens import estimate_tokens

if TYPE_CHECKING:
    import httpx

    from chat_app.models.wire.connections import Connections

_TIMEOUT_SECONDS = 20
_RETRIES = 2
_LONGEST_WAIT = 120
_LONGEST_WAIT_IN_A_TURN = 10
_MAX_CHARACTERS = 4000


@dataclass(unsafe_hash=True)
class RemoteModel:
    name: str
    endpoint: Endpoint | None
    _connections: "Connections | None" = field(default=None, compare=False, repr=False)

    def identity(self) -> str:
        return f"{self.name} {self.endpoint and self.endpoint.url('')}"

    def tokens_in(self, texts: Sequence[str]) -> int:
        return sum(estimate_tokens(text[:_MAX_CHARACTERS]) for text in texts)

    async def vectors(self, texts: Sequence[str]) -> tuple[Vectors, Usage | None]:
        endpoint = self.endpoint
        if endpoint is None or endpoint.protocol in ("anthropic", "google"):
            raise EmbeddingError(
                f'"{self.name}" names no source of embeddings. Write local:MODEL, or PROVIDER:MODEL for an '
                "OpenAI-compatible provider, such as openai:text-embedding-3-small."
            )
        if error := endpoint.config_error():
            raise EmbeddingError(error.detail)
        response = await self._post(endpoint, [text[:_MAX_CHARACTERS] or " " for text in texts])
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
        if self._connections:
            await self._connections.aclose()

    async def _post(self, endpoint: Endpoint, texts: list[str]) -> "httpx.Response":
        from chat_app.models.wire.connections import Connections  # Slow to import, and unused offline.

        connections = self._connections = self._connections or Connections(_TIMEOUT_SECONDS)
        url = endpoint.url("/embeddings")
        body = json.dumps({"model": endpoint.model, "input": texts}).encode()

        async def attempt(number: int) -> "httpx.Response":
            try:
                response = await connections.post(url, endpoint.json_headers(), body)
            except ModelError as error:
                raise EmbeddingError(
                    f"{self.name} did not answer at {endpoint.address} ({error.code}). "
                    f"Check that it is running, and {endpoint.url_setting}."
                ) from error
            if not response.is_success:
                raise http_error(response.status_code, response.headers, response.content)
            return response

        # A turn can search by words instead, so it does not wait as long as indexing does.
        longest = _LONGEST_WAIT_IN_A_TURN if TURN_PAYER.get() else _LONGEST_WAIT
        try:
            return await with_retries(attempt, _RETRIES, lambda: longest)
        except ModelError as error:
            detail = endpoint.without_secrets(error.detail)[:300]
            raise EmbeddingError(f"{self.name} refused to embed ({detail})") from None
