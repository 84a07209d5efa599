"""Token counts, rates and charges. Amounts are exact Decimals, and unknown is None, never zero."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

Basis = Literal["reported", "computed", "estimated", "simulated", "unpriced"]
_STRONGEST_FIRST: tuple[Basis, ...] = ("reported", "computed", "estimated", "simulated", "unpriced")
_MILLION = Decimal(1_000_000)

SHORTEST_REPLY = 1024
"""Tokens. To fit a turn's limit, a reply's allowance is lowered no further."""
SHORTEST_REPLY_AT_A_CAP = 256
"""The same for a spending cap, so that little of one goes unused."""


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int = 0
    """Includes cache reads and writes."""
    output_tokens: int = 0
    """Includes reasoning."""
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    """Includes the one-hour writes."""
    cache_write_1h_tokens: int = 0
    reported_usd: Decimal | None = None
    reasoning_tokens: int = field(default=0, compare=False)
    """The part of the output that was thinking, where the provider says. It changes no price."""


@dataclass(frozen=True, slots=True)
class Rates:
    """USD per million tokens. A cache rate that is None falls back to `input`."""

    input: Decimal
    output: Decimal
    cached_input: Decimal | None = None
    cache_write: Decimal | None = None
    cache_write_1h: Decimal | None = None


@dataclass(frozen=True, slots=True)
class Line:
    kind: Literal["input", "cached", "cache_write", "cache_write_1h", "output"]
    tokens: int
    rate: Decimal | None

    @property
    def usd(self) -> Decimal | None:
        return None if self.rate is None else self.rate * self.tokens / _MILLION


@dataclass(frozen=True, slots=True)
class Charge:
    """One model call's bill. Lines with rates add up to `usd`; a reported cost comes whole, without rates."""

    lines: tuple[Line, ...]
    usd: Decimal | None
    basis: Basis
    simulated_as: str | None = None

    @property
    def input_tokens(self) -> int:
        return sum(line.tokens for line in self.lines if line.kind != "output")

    @property
    def cached_tokens(self) -> int:
        return sum(line.tokens for line in self.lines if line.kind == "cached")

    @property
    def output_tokens(self) -> int:
        return sum(line.tokens for line in self.lines if line.kind == "output")


def charge_for(
    usage: Usage, rates: Rates | None, *, estimated: bool = False, simulated_as: str | None = None
) -> Charge:
    if usage.reported_usd is not None:
        return Charge(_lines(usage, None), usage.reported_usd, "reported")
    lines = _lines(usage, rates)
    if rates is None:
        return Charge(lines, None, "unpriced")
    basis: Basis = "simulated" if simulated_as else "estimated" if estimated else "computed"
    return Charge(lines, sum((line.usd or Decimal(0) for line in lines), Decimal(0)), basis, simulated_as)


def cost_of(rates: Rates, input_tokens: int, output_tokens: int = 0) -> Decimal:
    """Dollars for these tokens, with no cache discount."""
    return (rates.input * input_tokens + rates.output * output_tokens) / _MILLION


def tokens_for(usd: Decimal, rate: Decimal) -> int:
    return max(0, int(usd * _MILLION / rate)) if rate else sys.maxsize


def _lines(usage: Usage, rates: Rates | None) -> tuple[Line, ...]:
    def rate(*names: str) -> Decimal | None:
        return next((found for name in names if (found := getattr(rates, name, None)) is not None), None)

    fresh = max(0, usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens)
    lines = [
        Line("input", fresh, rate("input")),
        Line("cached", usage.cached_tokens, rate("cached_input", "input")),
    ]
    if short_lived := usage.cache_write_tokens - usage.cache_write_1h_tokens:
        lines.append(Line("cache_write", short_lived, rate("cache_write", "input")))
    if one_hour := usage.cache_write_1h_tokens:
        lines.append(Line("cache_write_1h", one_hour, rate("cache_write_1h", "cache_write", "input")))
    return (*lines, Line("output", usage.output_tokens, rate("output")))


def weakest(bases: Iterable[Basis]) -> Basis:
    """The least certain, which is the basis of a sum."""
    return max(bases, key=_STRONGEST_FIRST.index, default="computed")


def plain(amount: Decimal | None) -> str | None:
    """An amount for JSON: no exponent and no trailing zeros."""
    return None if amount is None else format(amount.normalize(), "f")
