"""What a call costs: a model's prices, the prices assumed when it has none, and the resulting charge."""

import re
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from chat_app.models.endpoints import SERVICES, Endpoint, find_endpoint
from chat_app.models.money import Charge, Rates, Usage, charge_for
from chat_app.models.protocol import Model, ModelError, Reply
from chat_app.text.tokens import estimate_tokens
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

SIMULATED_AS = "anthropic:claude-haiku-4-5"
"""The model whose prices simulated costs use. Its rates are repeated here, to keep the list closed."""
_SIMULATED_RATES = Rates(Decimal(1), Decimal(5), Decimal("0.1"), Decimal("1.25"), Decimal(2))

COMPARED_MODELS = (
    "openai:gpt-5.6-luna",
    "google:gemini-3.8-flash",
    "anthropic:claude-haiku-4-5",
    "anthropic:claude-sonnet-5",
    "openai:gpt-5.6-terra",
    "anthropic:claude-opus-5",
)
"""Well-known priced models to compare costs across, roughly from cheap to dear."""

ASSUMED = Rates(input=Decimal(3), output=Decimal(15))
"""What an unpriced model counts for against limits and caps. It is never shown as a cost."""
ASSUMED_FOR_EMBEDDINGS = Rates(input=Decimal("0.2"), output=Decimal(0))
_FREE = Rates(input=Decimal(0), output=Decimal(0))

_OLLAMA_WINDOW = 4096

# Nobody can run these at home, so another address for one of them is a proxy in front of its maker.
_HOSTED_ONLY = {
    "openai": re.compile(r"(ft:)?(gpt-(?!oss)|chatgpt-|codex-|o\d)", re.IGNORECASE),
    "anthropic": re.compile("claude-", re.IGNORECASE),
    "google": re.compile("gemini-", re.IGNORECASE),
}


def rates_for(name: str, workspace: Workspace, input_tokens: int) -> Rates | None:
    if price := workspace.settings.prices.get(name):
        return Rates(price.input, price.output, price.cached_input)
    if name == SIMULATED_AS:
        return _SIMULATED_RATES
    listed = _listing(find_endpoint(name, workspace))
    return _listed_rates(listed, input_tokens) if listed else None


def embedding_rates_for(name: str, workspace: Workspace) -> Rates | None:
    if price := workspace.settings.prices.get(name):
        return Rates(price.input, Decimal(0))
    listed = _listing(find_endpoint(name, workspace))
    rate = listed and vars(listed.get_prices(datetime.now(UTC))).get("input_mtok")
    return Rates(rate, Decimal(0)) if isinstance(rate, Decimal) else None


def window_for(name: str, workspace: Workspace) -> int | None:
    """The context window in tokens, where it is known."""
    endpoint = find_endpoint(name, workspace)
    if endpoint and endpoint.service is SERVICES["ollama"] and not name.endswith("cloud"):
        # Ollama refuses nothing as too long: past its window it silently drops text.
        length = workspace.env.get("OLLAMA_CONTEXT_LENGTH", "").strip()
        return (int(length) if length.isdecimal() else 0) or _OLLAMA_WINDOW
    listed = _listing(endpoint)
    return listed.context_window if listed else None


def is_listed(endpoint: Endpoint) -> bool:
    return _listing(endpoint) is not None


@cache
def prices_date() -> date:
    """The latest day on which the list says that one of its prices was checked."""
    notes = " ".join(m.price_comments or "" for p in _price_lists().values() for m in p.models)
    return date.fromisoformat(max(re.findall(r"(?i)(?:verified|checked) on (\d{4}-\d\d-\d\d)", notes)))


def _listed_rates(listed: "ModelInfo", input_tokens: int) -> Rates | None:
    prices = vars(listed.get_prices(datetime.now(UTC)))

    def rate(kind: str) -> Decimal | None:
        price: Any = prices.get(f"{kind}_mtok")
        if price is None or isinstance(price, Decimal):
            return price
        # Past a tier's start, all of a request's tokens pay that tier's price.
        passed: list[Decimal] = [price.base, *(t.price for t in price.tiers if input_tokens > t.start)]
        return passed[-1]

    fresh, output = rate("input"), rate("output")
    if fresh is None or output is None:
        return None
    return Rates(fresh, output, rate("cache_read"), rate("cache_write"), rate("cache_write_1h"))


@lru_cache(maxsize=256)
def price_list_of(endpoint: Endpoint) -> "Provider | None":
    """The prices of whoever bills for this endpoint. A server of one's own has none."""
    service = endpoint.service
    if service and service.price_list:
        if endpoint.base_url == service.url:
            return _price_lists()[service.price_list]
        if found := _price_list_at(endpoint.base_url):
            return found
        hosted_only = _HOSTED_ONLY.get(service.price_list)
        if hosted_only is None or hosted_only.match(endpoint.model):
            return _price_lists()[service.price_list]
        return None
    return _price_list_at(endpoint.base_url)


def _price_list_at(url: str) -> "Provider | None":
    if not url.startswith("https://"):
        return None
    return next((p for p in _price_lists().values() if re.match(p.api_pattern, url)), None)


@lru_cache(maxsize=256)
def _listing(endpoint: Endpoint | None) -> "ModelInfo | None":
    if endpoint is None or (price_list := price_list_of(endpoint)) is None:
        return None
    return price_list.find_model(endpoint.model.lower(), all_providers=list(_price_lists().values()))


@cache
def _price_lists() -> "dict[str, Provider]":
    """genai-prices is slow to import, so it is loaded only for a model that may be listed."""
    from genai_prices.data_snapshot import get_snapshot

    return {provider.id: provider for provider in get_snapshot().providers}


def is_self_hosted(name: str) -> bool:
    """Ollama's `cloud` models run on its makers' servers, whatever the address."""
    service = SERVICES.get(name.partition(":")[0])
    return service is not None and service.price_list is None and not name.endswith("cloud")


def assumed_rates(name: str, *, embedding: bool = False) -> Rates:
    return _FREE if is_self_hosted(name) else ASSUMED_FOR_EMBEDDINGS if embedding else ASSUMED


def counted_rates(model: Model, input_tokens: int) -> Rates:
    """The rates that count towards limits: the real ones, or else assumed ones."""
    return model.rates(input_tokens) or assumed_rates(model.name)


def charge_of(model: Model, reply: Reply, size: int, *, whole: bool = True) -> Charge:
    """What a call cost. Without the provider's counts it is estimated, with `size` as the input tokens."""
    usage = reply.usage or Usage(size)
    # A stream that broke may have given its input count, and nothing about what it wrote since.
    estimated = reply.usage is None or not whole
    if estimated:
        written = reply.text + reply.reasoning + "".join(call.name + call.arguments for call in reply.calls)
        usage = replace(usage, output_tokens=max(usage.output_tokens, estimate_tokens(written)))
    rates = model.rates(usage.input_tokens)
    return charge_for(usage, rates, estimated=estimated, simulated_as=model.simulated_as)


def charge_of_failure(model: Model, error: ModelError, size: int) -> Charge | None:
    """None if the provider turned the call away before it began any work."""
    return charge_of(model, error.partial, size, whole=False) if error.partial else None


@dataclass
class EmbeddingCall:
    model: str
    rates: Rates | None
    tokens: int
    """Our estimate."""
    usage: Usage | None = None
    """The provider's count, once it has answered."""

    @property
    def counted_rates(self) -> Rates:
        return self.rates or assumed_rates(self.model, embedding=True)

    def charge(self) -> Charge:
        return charge_for(self.usage or Usage(self.tokens), self.rates, estimated=self.usage is None)


Payer = Callable[[EmbeddingCall], AbstractAsyncContextManager[None]]
"""Surrounds the request. It raises OverBudget in place of one that a limit forbids."""
WorkspacePayer = Callable[[Workspace, EmbeddingCall], AbstractAsyncContextManager[None]]

TURN_PAYER: ContextVar[Payer | None] = ContextVar("turn_payer", default=None)
"""Set while a turn runs a tool or a model, either of which may embed a query."""
