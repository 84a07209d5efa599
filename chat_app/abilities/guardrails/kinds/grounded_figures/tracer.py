"""Traces a figure to the fact that it repeats, or to the facts that it is calculated from."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from itertools import combinations, permutations

from chat_app.abilities.guardrails.kinds.grounded_figures.facts import Fact
from chat_app.text.figures import UNITS, Figure, Unit

CENT = Decimal("0.01")
MOST_AMOUNTS, MOST_RATES = 4, 3
"""With more of either, too many figures would be explained by chance."""
_MOST_AMOUNTS_ROUNDED = 3
_RATE_KEYS = re.compile("rate|tax|vat|discount|iva|descuento|tasa|率|折扣", re.IGNORECASE)
_FEW = 8
"""So few numbers can be added in any way without explaining much by chance."""
_MANY = 200
_NEIGHBOURS, _MOST_BY_CHANCE = 10, 1

Terms = dict[Decimal, tuple[Fact, ...]]
"""The operands that a calculation may use, each with the facts that it comes from."""


@dataclass(frozen=True, slots=True)
class Trace:
    how: str
    size: Decimal
    parts: tuple[Fact, ...]
    operands: tuple[Decimal, ...] = ()


def rates_in(facts: Sequence[Fact]) -> Terms:
    """By their size in per cent: `vat_percent: 21`, "21%" and `tax_rate: 0.21` alike."""
    rates: Terms = {}
    for fact in facts:
        if fact.unit == UNITS["%"]:
            rates[fact.value] = (fact,)
        elif not fact.unit and 0 < fact.value < 1 and _RATE_KEYS.search(fact.field):
            rates[fact.value * 100] = (fact,)
    return rates


def amounts_at(size: Decimal, amounts: Terms, rates: Terms) -> Iterator[Trace]:
    """A rate's share of an amount, or the amount with that share added or taken off, to the cent."""
    for amount, parts in amounts.items():
        for rate, behind in rates.items():
            share = amount * rate / 100
            for how, result in (("share", share), ("added", amount + share), ("taken_off", amount - share)):
                if abs(result - size) < CENT:
                    yield Trace(how, size, parts + behind, (amount, rate))


def rates_between(size: Decimal, amounts: Terms) -> Iterator[Trace]:
    """One amount, or its distance from another, as a share of that other."""
    written = Decimal(1).scaleb(min(int(size.as_tuple().exponent), 0))
    leeway = written / 2 if len(amounts) <= _MOST_AMOUNTS_ROUNDED else 0
    for part, whole in permutations(filter(None, amounts), 2):
        for share in (abs(whole - part), part):
            if abs(share * 100 / whole - size) <= leeway:
                yield Trace("ratio", size, amounts[part] + amounts[whole], (share, whole))


def _is_money(unit: Unit | None) -> bool:
    return unit is not None and unit.measure == "money"


def _fits(fact: Fact, unit: Unit | None) -> bool:
    """Whether the fact can be an amount of this kind: three nights are never three dollars."""
    if unit is None:
        return True
    if fact.unit:
        return fact.unit.measure == unit.measure
    return not (fact.counts and unit.measure in ("money", "percent"))


class Tracer:
    def __init__(self, facts: Sequence[Fact]) -> None:
        self._facts = facts
        self._by_value: defaultdict[Decimal, dict[object, Fact]] = defaultdict(dict)
        for fact in facts:
            rounded = fact.size.quantize(CENT, ROUND_HALF_UP) if fact.size < 10**15 else fact.size
            for value in {fact.value, fact.size, rounded}:
                self._by_value[value][fact.unit, fact.counts] = fact
        self._counts_in_cents = any(fact.unit == UNITS["cents"] for fact in facts)
        self._shown: list[tuple[Unit | None, Trace]] = []
        self._terms: dict[Unit | None, Terms] = {}

    def look_up(self, figure: Figure) -> Trace | None:
        """The fact that the figure repeats, perhaps in another unit."""
        traces = (trace for value in figure.values for trace in self._repeats(value, figure.unit))
        return self._remember(figure, next(traces, None))

    def work_out(self, figure: Figure) -> Trace | None:
        sizes = [value * figure.unit.size if figure.unit else value for value in figure.values]
        if not figure.unit and self._counts_in_cents:
            sizes += [size * CENT for size in sizes]
        traces = (trace for size in sizes for trace in self._calculations(size, figure.unit))
        return self._remember(figure, next(traces, None))

    def _remember(self, figure: Figure, trace: Trace | None) -> Trace | None:
        if trace:
            self._shown.append((figure.unit, trace))
        return trace

    def _with(self, value: Decimal, unit: Unit | None) -> list[Fact]:
        facts = (fact for fact in self._by_value.get(value, {}).values() if _fits(fact, unit))
        return sorted(facts, key=lambda fact: fact.origin == "person")

    def _repeats(self, value: Decimal, unit: Unit | None) -> Iterator[Trace]:
        size = value * unit.size if unit else value
        for fact in self._with(value, unit):
            if fact.value == value and (not unit or fact.unit in (None, unit)):
                yield Trace(fact.origin, size, (fact,))
        for fact in self._with(size, unit):
            if not (unit and fact.unit) or abs(fact.size - size) <= CENT / 2:
                yield Trace("unit" if fact.value != value else fact.origin, size, (fact,))
        # A tool may count in cents, or give a rate as 0.2, without saying so.
        if (not unit or unit == UNITS["$"]) and size >= 1:
            for fact in self._with(size * 100, UNITS["$"]):
                if _may_be_cents(fact):
                    yield Trace("unit", size, (fact,))
        if unit == UNITS["%"]:
            yield from (
                Trace("unit", size, (fact,)) for fact in self._with(size / 100, unit) if fact.value < 1
            )

    def _calculations(self, size: Decimal, unit: Unit | None) -> Iterator[Trace]:
        recent = self._shown[-_MANY:]
        shown = [trace for other, trace in recent if _is_money(other) == _is_money(unit)][-_FEW:]
        yield from _pairs(size, {trace.size: trace.parts for trace in shown})
        yield from _longer_sums(size, [(trace.size, trace.parts) for trace in shown])
        terms = self._terms_for(unit)
        if len(terms) <= _FEW:
            yield from _pairs(size, terms)
            yield from _longer_sums(size, list(terms.items()), most=3)
            if unit == UNITS["$"] and size >= 1:
                cents = {term / 100: parts for term, parts in terms.items() if _may_be_cents(parts[0])}
                yield from _pairs(size, cents)
        elif (trace := next(_pairs(size, terms), None)) and not _is_coincidence(size, terms):
            yield trace
        for column in self._columns.get(size, ()):
            if all(_fits(fact, unit) for fact in column):
                yield Trace("sum", size, column, tuple(fact.size for fact in column))
        yield from self._products(size, {trace.size: trace.parts for trace in shown}, terms)
        yield from self._percentages(size, unit)

    def _percentages(self, size: Decimal, unit: Unit | None) -> Iterator[Trace]:
        """Of the amounts that the answer shows, or that were given if those are few."""
        recent = self._shown[-_MANY:]
        shown = [trace for other, trace in recent if _is_money(other or trace.parts[0].unit)]
        given = self._terms_for(UNITS["$"])
        given = {term: parts for term, parts in given.items() if parts not in self._rates.values()}
        stated = [trace for other, trace in recent if other == UNITS["%"] and trace.how != "ratio"]
        rates = {trace.size: trace.parts for trace in stated[-MOST_RATES:]}
        if not rates and len(self._rates) <= MOST_RATES:
            rates = self._rates
        pools = [{trace.size: trace.parts for trace in shown[-MOST_AMOUNTS:]}]
        for amounts in pools + [given] * (len(given) <= MOST_AMOUNTS):
            if unit == UNITS["%"]:
                yield from rates_between(size, amounts)
            elif not unit or _is_money(unit):
                yield from amounts_at(size, amounts, rates)

    def _products(self, size: Decimal, shown: Terms, terms: Terms) -> Iterator[Trace]:
        """An amount added up as many times as the answer or the person says."""
        stated = [trace.parts[0] for _, trace in self._shown[-_FEW:] if not trace.operands]
        for count in [*stated, *self._asked_for]:
            if count.value <= 1 or _is_money(count.unit) or count.unit == UNITS["%"]:
                continue
            each = size / count.value
            parts = shown.get(each)
            # A result that holds the quantity too has probably been multiplied by it already.
            if not parts and len(terms) <= _FEW and each in terms:
                taken_in = (terms[each][0].step, count.value) in self._in_results
                parts = None if taken_in else terms[each]
            if parts:
                yield Trace("product", size, (*parts, count), (count.value, each))

    def _terms_for(self, unit: Unit | None) -> Terms:
        if unit not in self._terms:
            fitting = [fact for fact in self._facts if fact.size and _fits(fact, unit)][-_MANY:]
            if unit and any(fact.unit for fact in fitting):  # then a bare 2 is a quantity, not $2
                fitting = [fact for fact in fitting if fact.unit or fact.value > 12 or fact.value % 1]
            elif not unit:  # nor is a price plus a quantity anything
                fitting = [fact for fact in fitting if _is_money(fact.unit)] or fitting
            self._terms[unit] = {fact.size: (fact,) for fact in fitting}
        return self._terms[unit]

    @cached_property
    def _rates(self) -> Terms:
        return rates_in(self._facts)

    @cached_property
    def _asked_for(self) -> list[Fact]:
        return [fact for fact in self._facts if fact.origin == "person" and fact.value <= 100][-3:]

    @cached_property
    def _in_results(self) -> set[tuple[str | None, Decimal]]:
        return {(fact.step, fact.value) for fact in self._facts if fact.origin == "result"}

    @cached_property
    def _columns(self) -> dict[Decimal, list[tuple[Fact, ...]]]:
        """By their totals, the values that share a key, within one result and across all."""
        columns: defaultdict[tuple[str | None, str], list[Fact]] = defaultdict(list)
        for fact in self._facts:
            if fact.field:
                columns[fact.step, fact.field].append(fact)
                columns[None, fact.field].append(fact)
        totals = defaultdict(list)
        for column in columns.values():
            if len(column) > 1:
                totals[sum((fact.size for fact in column), Decimal(0))].append(tuple(column))
        return totals


def _may_be_cents(fact: Fact) -> bool:
    """A whole number under a key such as `price`, written with no currency and no decimals."""
    return bool(fact.field) and fact.unit in (None, UNITS["$"]) and fact.value.as_tuple().exponent == 0


def _pairs(size: Decimal, terms: Terms) -> Iterator[Trace]:
    for term, parts in terms.items():
        if (other := size - term) in terms and other != term:
            yield Trace("sum", size, parts + terms[other], (term, other))
        if (other := term - size) in terms and other != term:
            yield Trace("difference", size, parts + terms[other], (term, other))


def _longer_sums(
    size: Decimal, terms: Sequence[tuple[Decimal, tuple[Fact, ...]]], most: int = _FEW
) -> Iterator[Trace]:
    smaller = [term for term in terms if 0 < term[0] < size]
    for length in range(2, min(most, len(smaller)) + 1):
        for chosen in combinations(smaller, length):
            operands, parts = zip(*chosen, strict=True)
            if sum(operands) == size:
                yield Trace("sum", size, tuple(dict.fromkeys(sum(parts, ()))), operands)


def _is_coincidence(size: Decimal, terms: Terms) -> bool:
    """Among many numbers, some two add up to almost anything. Would the amounts nearby have passed too?"""
    step = next((step for step in map(Decimal, ("100", "10", "5", "1", "0.1")) if size % step == 0), CENT)
    step = min(step, Decimal(10)) if size < 2000 else step
    nearby: Iterable[Decimal] = (size + step * away for away in range(-_NEIGHBOURS, _NEIGHBOURS + 1) if away)
    return sum(any(_pairs(other, terms)) for other in nearby) > _MOST_BY_CHANCE
