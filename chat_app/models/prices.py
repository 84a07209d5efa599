"""What a call costs: a model's prices, the prices assumed when it has none, and the resulting charge."""

import re
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from chat_app.models import price_list
from chat_app.models.endpoints import SERVICES, Endpoint, find_endpoint
from chat_app.models.money import Charge, Rates, Usage, charge_for
from chat_app.models.price_list import PriceList
from chat_app.models.protocol import Model, ModelError, Reply
from chat_app.text.tokens import estimate_tokens
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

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
# What gateways put before a model's name, and what workspaces call these providers.
_CLOUDS = {"azure": "azure", "azure_ai": "azure", "bedrock": "aws", "bedrock_converse": "aws", "aws": "aws"}
# An ARN, or `maker.model` after an optional region. A file's name, such as llama3.gguf, has no dash there.
_BEDROCK_NAME = re.compile(r"arn:aws[a-z-]*:bedrock:|([a-z-]+\.)?[a-z]+(21)?\.[a-z][a-z0-9]*-")


def rates_for(name: str, workspace: Workspace, input_tokens: int) -> Rates | None:
    if price := workspace.settings.prices.get(name):
        return Rates(price.input, price.output, price.cached_input)
    if name == SIMULATED_AS:
        return _SIMULATED_RATES
    listed = listing_of(find_endpoint(name, workspace))
    return _listed_rates(listed, input_tokens) if listed else None


def embedding_rates_for(name: str, workspace: Workspace) -> Rates | None:
    if price := workspace.settings.prices.get(name):
        return Rates(price.input, Decimal(0))
    listed = listing_of(find_endpoint(name, workspace))
    rate = listed and vars(listed.get_prices(datetime.now(UTC))).get("input_mtok")
    return Rates(rate, Decimal(0)) if isinstance(rate, Decimal) else None


def window_for(name: str, workspace: Workspace) -> int | None:
    """The context window in tokens, where it is known."""
    endpoint = find_endpoint(name, workspace)
    if endpoint and endpoint.service is SERVICES["ollama"] and not name.endswith("cloud"):
        # Ollama refuses nothing as too long: past its window it silently drops text.
        length = workspace.env.get("OLLAMA_CONTEXT_LENGTH", "").strip()
        return (int(length) if length.isdecimal() else 0) or _OLLAMA_WINDOW
    listed = listing_of(endpoint)
    return listed.context_window if listed else None


def prices_date() -> date:
    return price_list.current().day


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


def billed_by(endpoint: Endpoint) -> tuple[str, str] | None:
    """Who bills for it and the model's name there, as genai-prices has them. None for one's own server."""
    service, model = endpoint.service, endpoint.model.lower()
    maker = service.price_list if service else None
    if service and maker and endpoint.base_url == service.url:
        return maker, model
    provider = _provider_at(endpoint.base_url)
    may_be_cloud = provider in (None, "azure", "aws") and not is_self_hosted(endpoint.name)
    if may_be_cloud and (on_cloud := _cloud_model(endpoint, provider)):
        return on_cloud
    if provider:
        return provider, model
    if maker and (maker not in _HOSTED_ONLY or _HOSTED_ONLY[maker].match(model)):
        return maker, model
    return None


def is_direct(endpoint: Endpoint) -> bool:
    """Whether its address is a hosted provider's own, with no gateway between."""
    return _provider_at(endpoint.base_url) is not None


def _cloud_model(endpoint: Endpoint, provider_at_address: str | None) -> tuple[str, str] | None:
    """A gateway hides the address, but a name still tells Azure or Bedrock: by its route, ARN or form."""
    alias, _, model = endpoint.name.lower().partition(":")
    route, _, routed = model.partition("/")
    cloud = _CLOUDS.get(route) if routed else None
    model = routed if cloud else model
    cloud = cloud or provider_at_address or _CLOUDS.get(alias)
    if cloud == "azure":
        return cloud, model.replace("gpt-35-", "gpt-3.5-")
    if cloud == "aws" or _BEDROCK_NAME.match(model):
        return "aws", model.rpartition("/")[2]
    return None


def _provider_at(url: str) -> str | None:
    return _provider_in(price_list.current(), url) if url.startswith("https://") else None


@lru_cache(maxsize=256)
def _provider_in(prices: PriceList, url: str) -> str | None:
    return next((p.id for p in prices.providers.values() if re.match(p.api_pattern, url)), None)


def listing_of(endpoint: Endpoint | None) -> "ModelInfo | None":
    billed = endpoint and billed_by(endpoint)
    return _listing_in(price_list.current(), *billed) if billed else None


@lru_cache(maxsize=256)
def _listing_in(prices: PriceList, provider: str, model: str) -> "ModelInfo | None":
    return prices.providers[provider].find_model(model, all_providers=list(prices.providers.values()))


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
