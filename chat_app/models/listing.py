"""Asks a provider which models it serves. That is free."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from chat_app.models.checks import takes_no_tools
from chat_app.models.endpoints import Endpoint, is_model_name
from chat_app.models.protocol import ModelError
from chat_app.models.retirements import Retirement
from chat_app.models.wire.errors import http_error
from chat_app.models.wire.events import Event, object_at, objects_at, text_at

if TYPE_CHECKING:
    from chat_app.models.wire.connections import Connections

_MOST_PAGES = 20


@dataclass(frozen=True)
class ListedModel:
    name: str
    suits_agents: bool
    """False if the list or the name says that it cannot chat or call tools."""
    retirement: Retirement | None


async def list_models(endpoint: Endpoint, connections: "Connections") -> list[ListedModel]:
    """Empty if the server keeps no list. Raises ModelError, without secrets, if it is away or refuses."""
    if problem := endpoint.config_error():
        raise problem
    entries: list[Event] = []
    cursor = ""
    try:
        for _ in range(_MOST_PAGES):
            page = await _page(endpoint, connections, cursor)
            entries += objects_at(page, "data") or objects_at(page, "models")
            cursor = text_at(page, "last_id" if page.get("has_more") else "nextPageToken")
            if not cursor or endpoint.protocol not in ("anthropic", "google"):
                break
    except ModelError as error:
        raise ModelError(error.code, endpoint.safe_detail(error.detail)) from None
    found = {model.name: model for model in (_listed(entry, endpoint) for entry in entries)}
    return [model for name, model in found.items() if is_model_name(name) and not endpoint.holds_key(name)]


async def _page(endpoint: Endpoint, connections: "Connections", cursor: str) -> Event:
    url, headers = endpoint.url("/models"), endpoint.json_headers()
    if endpoint.protocol == "anthropic":
        url = f"{endpoint.base_url.removesuffix('/v1')}/v1/models?limit=1000"
        url += f"&after_id={quote(cursor)}" if cursor else ""
        headers = {"x-api-key": endpoint.key or "none", "anthropic-version": "2023-06-01"}
    elif endpoint.protocol == "google":
        url = f"{endpoint.base_url}/v1beta/models?pageSize=1000"
        url += f"&pageToken={quote(cursor)}" if cursor else ""
        headers = {"x-goog-api-key": endpoint.key or "none"}
    response = await connections.get(url, headers)
    if response.status_code != 200:
        error = http_error(response.status_code, response.headers, response.content)
        # A key that gets 403 may be restricted to calling models.
        if error.code == "bad_key" and response.status_code != 403:
            raise error
        return {}
    try:
        page = response.json()
    except (ValueError, RecursionError):
        return {}
    return page if isinstance(page, dict) else {"data": page}  # Together sends a bare list.


def _listed(entry: Event, endpoint: Endpoint) -> ListedModel:
    name = text_at(entry, "id") or text_at(entry, "name").removeprefix("models/")
    suits_agents = (
        _may_have(entry.get("supportedGenerationMethods"), "generateContent")  # Gemini
        and _may_have(entry.get("supported_parameters"), "tools")  # OpenRouter
        and object_at(entry, "capabilities").get("function_calling") is not False  # Mistral
        and (endpoint.provider != "together" or entry.get("type", "chat") == "chat")
        and not takes_no_tools(name)
    )
    return ListedModel(name, suits_agents, _retirement(entry))


def _may_have(features: Any, feature: str) -> bool:
    return not isinstance(features, list) or feature in features


def _retirement(entry: Event) -> Retirement | None:
    """From OpenAI's `shutdown_date`, or Anthropic's `lifecycle` and `retires_at`."""
    if entry.get("lifecycle") == "retired":
        return Retirement(None)
    with suppress(ValueError):
        day = text_at(entry, "shutdown_date") or text_at(entry, "retires_at")
        return Retirement(date.fromisoformat(day[:10]))
    return None
