from contextlib import aclosing

import pytest

from chat_app.models.endpoints import SERVICES, find_endpoint
from chat_app.models.listing import list_models
from chat_app.models.wire.connections import Connections
from tests.support.provider_server import KEY, ProviderServer


@pytest.fixture
def provider():
    with ProviderServer(key=KEY, models=()) as server:
        yield server


@pytest.fixture
def listed(provider, workspace_with):
    async def ask(name):
        service = SERVICES[name]
        url = provider.origin if service.protocol in ("anthropic", "google") else provider.url
        workspace = workspace_with({f"{service.prefix}_BASE_URL": url, f"{service.prefix}_API_KEY": KEY})
        async with aclosing(Connections(60)) as connections:
            return await list_models(find_endpoint(f"{name}:any", workspace), connections)

    return ask


async def test_anthropics_pages_and_lifecycle(provider, listed):
    first = {"data": [{"id": "new", "lifecycle": "active"}], "has_more": True, "last_id": "new"}
    last = {"data": [{"id": "old", "lifecycle": "retired"}], "has_more": False, "last_id": "old"}
    provider.pages = {"/v1/models": (200, first), "/v1/models?limit=1000&after_id=new": (200, last)}
    new, old = await listed("anthropic")
    assert (new.retirement, old.retirement.has_happened) == (None, True)
    assert provider.fetches[0].headers["x-api-key"] == KEY
    assert "anthropic-version" in provider.fetches[0].headers


async def test_geminis_pages_and_methods(provider, listed):
    chat = {"name": "models/talk", "supportedGenerationMethods": ["generateContent"]}
    embed = {"name": "models/vectors", "supportedGenerationMethods": ["embedContent"]}
    provider.pages = {
        "/v1beta/models": (200, {"models": [chat], "nextPageToken": "next"}),
        "/v1beta/models?pageSize=1000&pageToken=next": (200, {"models": [embed]}),
    }
    assert [(m.name, m.suits_agents) for m in await listed("google")] == [("talk", True), ("vectors", False)]
    assert KEY not in provider.fetches[0].path


@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("openai", {"data": [{"id": "talk"}, {"id": "text-embedding-3-small"}, {"id": "gpt-realtime"}]}),
        ("together", [{"id": "talk", "type": "chat"}, {"id": "paint", "type": "image"}]),
        ("openrouter", {"data": [{"id": "talk"}, {"id": "plain", "supported_parameters": ["seed"]}]}),
        ("mistral", {"data": [{"id": "talk"}, {"id": "ocr", "capabilities": {"function_calling": False}}]}),
        ("vllm", {"data": [{"id": "talk"}, {"id": "talk"}, {"id": 7}, {"id": "two\nlines"}, {"id": KEY}, 3]}),
    ],
)
async def test_models_that_cannot_serve_an_agent_are_told_apart(provider, listed, name, page):
    provider.pages["/v1/models"] = (200, page)
    assert [model.name for model in await listed(name) if model.suits_agents] == ["talk"]


@pytest.mark.parametrize("page", [(404, ""), (403, "Missing scope"), (200, "<html>"), (200, {"data": None})])
async def test_a_server_without_a_list_lists_nothing(provider, listed, page):
    provider.pages["/v1/models"] = page
    assert await listed("ollama") == []
