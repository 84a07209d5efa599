"""Embeddings wait as long as their provider asks."""

import pytest

from chat_app.abilities.knowledge.embedding import EmbeddingError
from chat_app.abilities.knowledge.remote_model import RemoteModel
from chat_app.models import retries
from chat_app.models.endpoints import Endpoint
from tests.support.model_server import ModelServer, refuses


async def test_retry_after_is_honoured_unless_it_is_too_long(monkeypatch):
    waits, retrying = [], retries.AsyncRetrying
    replies = [
        refuses(429, headers={"retry-after": "45"}),
        [1.0],
        refuses(429, headers={"retry-after": "900"}),
    ]

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr(retries, "AsyncRetrying", lambda **rules: retrying(sleep=sleep, **rules))
    with ModelServer(embed=lambda _: replies.pop(0)) as server:
        model = RemoteModel("own:small", Endpoint("own:small", server.url, "the address"))
        assert (await model.vectors(["Hi"]))[0].tolist() == [[1.0]]
        with pytest.raises(EmbeddingError, match="HTTP 429"):
            await model.vectors(["Hi"])
        await model.aclose()
    assert waits == [45]
