"""Calculations from amounts that the agent was given, but that its answer does not show."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, partial
from itertools import islice

from chat_app.abilities.guardrails.kinds.grounded_figures.arithmetic import (
    FEW,
    VERY_FEW,
    Calculation,
    Doubt,
    Terms,
    Trace,
    amounts_at,
    any_of,
    has_cents,
    multiples,
    one_of,
    pairs,
    shares,
    subset_sums,
    swaps,
    total_of,
)
from chat_app.abilities.guardrails.kinds.grounded_figures.facts import MONEY, Fact
from chat_app.abilities.guardrails.kinds.grounded_figures.given import Given, is_money, may_be_a_unit_price
from chat_app.text.figures import Unit

_MOST_COLUMNS, _MOST_MENTIONED, _MOST_SEARCHED = 40, 32, 2000
_EACH = re.compile(r"\b(?:each|per person|cada un[oa]|por persona)\b|每人|人均")
_UNIT_PRICE_KEY = re.compile("per|por|unit|night|rate|tarifa", re.IGNORECASE)


@dataclass(frozen=True)
class Surroundings:
    """What an answer has established around one figure."""

    sentence: str
    shown: Terms
    beside: Terms
    """The nearest few of `shown`, nearest first."""
    counts: Terms
    rates: Terms
    """The percentages that may apply."""
    earlier: Terms


class Unshown:
    """For one answer, and the figures in one unit."""

    def __init__(self, text: str, given: Given, unit: Unit | None) -> None:
        self._text, self._given, self._unit = text, given, unit
        self._all = given.terms(unit)
        # Amounts in the instructions are standing rates, not items of one bill.
        self._rates = {size: parts for size, parts in self._all.items() if parts[0].origin == "instructions"}
        self._items = {size: parts for size, parts in self._all.items() if size not in self._rates}
        self._columns = given.columns(unit)[-_MOST_COLUMNS:]
        self._totals = {_total(column): tuple(column) for column in self._columns}
        small = (column for column in self._columns if len(column) <= FEW)
        self._parts_of_columns = subset_sums([[(fact.size, (fact,)) for fact in column] for column in small])

    def calculations(self, near: Surroundings) -> Iterator[tuple[Calculation, Doubt]]:
        """The likeliest first."""
        items, totals = self._items, self._totals
        yield partial(one_of, totals), Doubt.NONE if len(totals) <= VERY_FEW else Doubt.SOME
        if len(items) <= VERY_FEW:
            yield any_of(partial(pairs, items, items), subset_sums([list(items.items())])), Doubt.NONE
            if self._unit == MONEY:
                cents = {
                    size / 100: each for size, each in items.items() if self._given.may_be_cents(each[0])
                }
                yield partial(pairs, cents, cents), Doubt.NONE
        yield (
            partial(self._priced_each, near.counts, self._all),
            Doubt.NONE if len(self._all) <= FEW else Doubt.SOME,
        )
        if is_money(self._unit):
            yield from self._of_money(near)
        else:
            yield any_of(partial(pairs, near.shown, self._all), partial(pairs, items, items)), Doubt.SOME

    def _of_money(self, near: Surroundings) -> Iterator[tuple[Calculation, Doubt]]:
        items, totals, rates, mentioned = self._items, self._totals, self._rates, self._mentioned
        counts = self._given.quantities | near.counts
        earlier = _first(dict(reversed(near.earlier.items())), FEW)
        yield self._billed, Doubt.NONE if len(self._given.bills) <= FEW else Doubt.SOME
        yield partial(one_of, mentioned), Doubt.SOME
        yield partial(multiples, counts, partial(one_of, rates | near.beside)), Doubt.SOME
        if len(items) <= VERY_FEW:
            yield partial(self._priced_each, counts, items), Doubt.NONE
        # A difference is usually from the amount just before, or from what is being talked about.
        anchors = _first(near.beside or mentioned or earlier, 2)
        yield (
            any_of(partial(pairs, anchors, items | earlier), partial(pairs, near.shown, near.shown)),
            Doubt.SOME,
        )
        # A standing rate is added to a bill only where the sentence says what for.
        extras = {size: parts for size, parts in rates.items() if _refers_to(parts[0], near.sentence)}
        yield partial(pairs, _first(dict(reversed(totals.items())), 2) | anchors, extras), Doubt.SOME
        if len(items) <= FEW:
            yield from ((each, Doubt.SOME) for each in self._among_few(near, counts, extras))
        topical = near.shown | earlier | mentioned
        each = any_of(partial(one_of, mentioned | totals), partial(pairs, topical, topical))
        far_fetched = any_of(
            partial(pairs, items, items),
            partial(pairs, topical, topical | totals | self._all),
            partial(pairs, totals, totals | rates),
            self._parts_of_columns,
            subset_sums([list(_first(near.shown, FEW).items())]),
            partial(multiples, counts, each),
            partial(swaps, _first(near.shown | earlier, FEW), items),
        )
        # Prices with cents are far fewer than the values that they could take, so they seldom fit by chance.
        yield far_fetched, Doubt.SOME if any(map(has_cents, items)) else Doubt.MUCH

    def _among_few(self, near: Surroundings, counts: Terms, extras: Terms) -> Iterator[Calculation]:
        """The steps of an everyday bill, which a long list of amounts would fit by chance."""
        items = self._items
        prices = {size: parts for size, parts in items.items() if may_be_a_unit_price(parts[0])}
        sums = {size: parts for size, parts in items.items() if size not in prices}
        bills = {trace.size: trace.parts for trace in self._given.bills} | self._totals
        yield partial(self._priced_each, counts, prices)
        yield partial(self._priced_each_with, _first(near.beside, 2) or prices, counts, prices)
        yield partial(pairs, items, extras)
        yield partial(pairs, bills, sums | near.shown)
        everything = total_of(list(prices.items()))
        taxable = items | bills | ({everything.size: everything.parts} if len(prices) > 1 else {})
        yield partial(amounts_at, amounts=taxable, rates=near.rates)
        if _EACH.search(near.sentence):
            yield partial(shares, counts, items | bills)

    def _billed(self, size: Decimal) -> Iterator[Trace]:
        return (trace for trace in self._given.bills if trace.size == size)

    def _priced_each(self, counts: Terms, prices: Terms, size: Decimal) -> Iterator[Trace]:
        for trace in multiples(counts, partial(one_of, prices), size):
            price, count = trace.parts[0], trace.operands[0]
            # A result that holds the quantity too may have been multiplied by it already.
            is_total = price.origin == "result" and any(
                (fact.step, fact.record, fact.value) == (price.step, price.record, count)
                and fact.kind != "name"
                for fact in self._given.facts
            )
            if not is_total or _UNIT_PRICE_KEY.search(price.field):
                yield trace

    def _priced_each_with(self, fees: Terms, counts: Terms, prices: Terms, size: Decimal) -> Iterator[Trace]:
        for fee, parts in fees.items():
            for trace in self._priced_each(counts, prices, size - fee):
                yield total_of([(trace.size, trace.parts), (fee, parts)])

    @cached_property
    def _mentioned(self) -> Terms:
        """The amounts in the records whose ids the answer gives, and their totals."""
        latest = self._given.amounts(self._unit)[-_MOST_SEARCHED:]
        known = (fact for fact in latest if fact.step and fact.kind != "unknown")
        facts = [fact for fact in known if _refers_to(fact, self._text)]
        terms: Terms = {fact.size: (fact,) for fact in facts[-_MOST_MENTIONED:]}
        chosen = set(facts)
        for column in self._columns:
            if len(some := [fact for fact in column if fact in chosen]) > 1:
                terms[_total(some)] = tuple(some)
        return terms


def _total(facts: list[Fact]) -> Decimal:
    return sum((fact.size for fact in facts), Decimal(0))


def _first(terms: Terms, count: int) -> Terms:
    return dict(islice(terms.items(), count))


def _refers_to(fact: Fact, text: str) -> bool:
    return any(code in text for code in fact.codes)
