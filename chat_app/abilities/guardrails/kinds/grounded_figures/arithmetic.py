"""The calculations that an answer may have made, and whether one that fits could be a coincidence."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from itertools import combinations, islice, permutations

from chat_app.abilities.guardrails.kinds.grounded_figures.facts import Fact

CENT = Decimal("0.01")
FEW, VERY_FEW = 8, 4
"""So few numbers explain little by chance: in one kind of calculation, and in any kind."""
_MOST_AMOUNTS_ROUNDED = 3
_MOST_ROUNDED_OFF = Decimal("0.05")

Term = tuple[Decimal, tuple[Fact, ...]]
"""An operand, with the facts that it comes from."""
Terms = dict[Decimal, tuple[Fact, ...]]


@dataclass(frozen=True, slots=True)
class Trace:
    how: str
    size: Decimal
    parts: tuple[Fact, ...]
    operands: tuple[Decimal, ...] = ()


Calculation = Callable[[Decimal], Iterator[Trace]]
"""Yields the ways in which it can give this result."""


class Doubt(Enum):
    """The test for chance that a calculation gets: how many amounts to try on each side, how many may fit."""

    NONE = 0, 0
    SOME = 10, 1
    MUCH = 25, 0


def any_of(*calculations: Calculation) -> Calculation:
    return lambda size: (trace for calculation in calculations for trace in calculation(size))


def has_cents(size: Decimal) -> bool:
    return size != size.to_integral_value()


def total_of(terms: Sequence[Term]) -> Trace:
    operands = tuple(size for size, _ in terms)
    parts = dict.fromkeys(fact for _, facts in terms for fact in facts)
    return Trace("sum", sum(operands, Decimal(0)), tuple(parts), operands)


def pairs(first: Terms, second: Terms, size: Decimal) -> Iterator[Trace]:
    """A sum or difference of one term from each."""
    for term, parts in first.items():
        if (other := size - term) in second and other != term:
            yield Trace("sum", size, parts + second[other], (term, other))
        if (other := term - size) in second and other != term:
            yield Trace("difference", size, parts + second[other], (term, other))
        if (other := term + size) in second and other != term:
            yield Trace("difference", size, second[other] + parts, (other, term))


def runs(terms: Sequence[Term], size: Decimal) -> Iterator[Trace]:
    """The first few terms added up, or taken from the last of them: a bill, read from its total."""
    total = Decimal(0)
    for length, (term, parts) in enumerate(terms, 1):
        if length > 2 and term - total == size:
            taken = total_of(terms[: length - 1])
            yield Trace("difference", size, parts + taken.parts, (term, *taken.operands))
        total += term
        if length > 1 and total == size:
            yield total_of(terms[:length])


def subset_sums(groups: Sequence[Sequence[Term]]) -> Calculation:
    """Some terms of one group added up. The groups must be small."""
    sums: dict[Decimal, Sequence[Term]] = {}

    def calculate(size: Decimal) -> Iterator[Trace]:
        for group in () if sums else groups:
            for length in range(len(group), 1, -1):
                sums.update(
                    (sum((t for t, _ in some), Decimal(0)), some) for some in combinations(group, length)
                )
        if size in sums:
            yield total_of(sums[size])

    return calculate


def one_of(terms: Terms, size: Decimal) -> Iterator[Trace]:
    if size in terms:
        yield total_of([(fact.size, (fact,)) for fact in terms[size]])


def multiples(counts: Terms, each: Calculation, size: Decimal) -> Iterator[Trace]:
    for count, behind in counts.items():
        for trace in each(size / count):
            yield Trace("product", size, trace.parts + behind, (count, trace.size))


def swaps(new: Terms, old: Terms, size: Decimal) -> Iterator[Trace]:
    """What it costs, or saves, to exchange two things for two others."""
    for first, second in combinations(new, 2):
        for gone in (first + second - size, first + second + size):
            for trace in pairs(old, old, gone):
                if trace.how == "sum":
                    operands = tuple(sorted((first + second, gone), reverse=True))
                    yield Trace("difference", size, new[first] + new[second] + trace.parts, operands)


def roundings(terms: Terms, size: Decimal) -> Iterator[Trace]:
    """Such as 300 for 299."""
    place = Decimal(1).scaleb(int(size.normalize().as_tuple().exponent))
    for term, parts in terms.items():
        if abs(term - size) <= min(place / 2, size * _MOST_ROUNDED_OFF):
            yield Trace("rounded", size, parts)


def shares(counts: Terms, terms: Terms, size: Decimal) -> Iterator[Trace]:
    """An amount split evenly, to the cent."""
    for count, behind in counts.items():
        for term, parts in terms.items():
            if abs(term / count - size) < CENT:
                yield Trace("quotient", size, parts + behind, (term, count))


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


def is_coincidence(size: Decimal, calculation: Calculation, doubt: Doubt) -> bool:
    """Among many numbers, some two add up to almost anything. Would the amounts nearby have passed too?"""
    step = next(
        (step for step in map(Decimal, ("100", "10", "5", "1", "0.1")) if not has_cents(size / step)), CENT
    )
    step = min(step, Decimal(10)) if size < 2000 else step
    reach, most = doubt.value
    nearby = (size + step * away for away in range(-reach, reach + 1) if away)
    fitting = (other for other in nearby if other > 0 and any(calculation(other)))
    return next(islice(fitting, most, None), None) is not None
