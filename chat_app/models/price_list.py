"""The genai-prices list: the installed copy, under the one that `frontdesk prices --refresh` downloaded."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chat_app.models.protocol import ModelError
from chat_app.workspace.home import default_home, write_private

if TYPE_CHECKING:
    from genai_prices.types import Provider

log = logging.getLogger(__name__)

FILE_NAME = "prices.json"
REFRESH_COMMAND = "frontdesk prices --refresh"
_DOWNLOAD_SECONDS = 30

_homes: list[Path] = []


class BadPrices(Exception):
    """Says why a list of prices cannot be used."""


@dataclass(frozen=True, eq=False)
class PriceList:
    providers: "dict[str, Provider]"
    day: date
    """When it was downloaded, or else the last day on which one of its prices was checked."""
    downloaded: bool = False

    @property
    def size(self) -> int:
        return sum(len(provider.models) for provider in self.providers.values())


def current() -> PriceList:
    """A running process sees a refresh at its next call."""
    file = (_homes[-1] if _homes else default_home()) / FILE_NAME
    try:
        status = file.stat()
    except OSError:
        return _installed()
    return _stored(file, (status.st_ino, status.st_mtime_ns))


@contextmanager
def kept_in(home: Path) -> Iterator[None]:
    """For a program that chooses its home in code, where FRONTDESK_HOME does not say it."""
    _homes.append(home)
    try:
        yield
    finally:
        _homes.remove(home)


async def refresh(home: Path, url: str | None = None) -> PriceList:
    """Downloads the list and stores it. Raises BadPrices, and then the old prices stay."""
    from genai_prices.update_prices import DEFAULT_UPDATE_URL

    # Not the library's own updater, which keeps nothing on disk and has another HTTP client.
    from chat_app.models.wire.connections import Connections

    try:
        async with aclosing(Connections(_DOWNLOAD_SECONDS)) as connections:
            response = await connections.get(url or DEFAULT_UPDATE_URL, {})
    except ModelError as error:
        raise BadPrices(error.detail) from None
    if response.status_code != 200:
        raise BadPrices(f"The server answered HTTP {response.status_code}.")
    try:
        payload = response.json()
    except (ValueError, RecursionError):
        raise BadPrices("The download is not JSON.") from None
    today = datetime.now(UTC).date()
    prices = _over_installed(_providers_in(payload), today)
    try:
        write_private(home / FILE_NAME, json.dumps({"downloaded": today.isoformat(), "list": payload}))
    except OSError as error:
        raise BadPrices(f"{home / FILE_NAME} cannot be written: {error.strerror}.") from None
    return prices


@cache
def _installed() -> PriceList:
    """genai-prices is slow to import, so it is loaded only for a model that may be listed."""
    from genai_prices.data import providers

    notes = " ".join(model.price_comments or "" for provider in providers for model in provider.models)
    day = max(re.findall(r"(?i)(?:verified|checked) on (\d{4}-\d\d-\d\d)", notes))
    return PriceList({provider.id: provider for provider in providers}, date.fromisoformat(day))


@lru_cache(maxsize=1)
def _stored(file: Path, version: tuple[int, int]) -> PriceList:
    try:
        stored = json.loads(file.read_bytes())
        day = date.fromisoformat(stored["downloaded"])
        if day >= _installed().day:  # An upgrade may bring newer prices than the download's.
            return _over_installed(_providers_in(stored["list"]), day)
    except (OSError, ValueError, LookupError, TypeError, BadPrices):
        log.warning("%s cannot be read, so the installed prices are used. Run: %s", file, REFRESH_COMMAND)
    return _installed()


def _over_installed(providers: "list[Provider]", day: date) -> PriceList:
    """The first match wins, so a model that the download lacks keeps its installed price."""
    merged = dict(_installed().providers)
    for provider in providers:
        listed = {model.id for model in provider.models}
        older = merged[provider.id].models if provider.id in merged else []
        kept = [model for model in older if model.id not in listed]
        merged[provider.id] = replace(provider, models=[*provider.models, *kept])
    return PriceList(merged, day, downloaded=True)


def _providers_in(payload: Any) -> "list[Provider]":
    """Reads both published forms: a list of providers, and an object with `units` and `providers`."""
    # The library has no public way to read its own format.
    from genai_prices.types import _providers_from_raw
    from genai_prices.units import UnitRegistry

    with suppress(Exception):  # It raises many kinds for data of the wrong shape.
        if isinstance(payload, dict):
            providers = _providers_from_raw(payload["providers"], UnitRegistry(payload["units"]))
        else:
            providers = _providers_from_raw(payload)
        if any(provider.models for provider in providers) and all(map(_is_usable, providers)):
            return providers
    raise BadPrices("The download is not a genai-prices list that this version of Frontdesk can read.")


def _is_usable(provider: "Provider") -> bool:
    """Tries now what would otherwise first fail in the middle of a turn."""
    re.compile(provider.api_pattern)
    provider.find_model("")
    now = datetime.now(UTC)
    prices = (price for model in provider.models for price in vars(model.get_prices(now)).values())
    return all(price.is_finite() and price >= 0 for price in prices if isinstance(price, Decimal))
