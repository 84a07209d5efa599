"""Traces an answer's figures to the facts that they repeat, or are calculated from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property, partial

from chat_app.abilities.guardrails.kinds.grounded_figures.arithmetic import (
    CENT,
    FEW,
    VERY_FEW,
    Calculation,
    Doubt,
    Term,
    Terms,
    Trace,
    amounts_at,
    any_of,
    is_coincidence,
    multiples,
    one_of,
    pairs,
    rates_between,
    roundings,
    runs,
    shares,
)
from chat_app.abilities.guardrails.kinds.grounded_figures.durations import lengths_in
from chat_app.abilities.guardrails.kinds.grounded_figures.facts import (
    MONEY,
    SENTENCE_END,
    Fact,
    numbers_in_words,
)
from chat_app.abilities.guardrails.kinds.grounded_figures.given import PERCENT, Given, is_money
from chat_app.abilities.guardrails.kinds.grounded_figures.unshown import Surroundings, Unshown
from chat_app.text.figures import UNITS, Figure, Unit
from chat_app.text.normalize import fold

_MOST_RATES = 3
_NEARBY = 16
"""How many figures on each side of one are looked at."""
_MOST_WORKED_OUT = 100
"""Arithmetic is tried for this many figures, which bounds the time."""
_ABOUT = re.compile(
    r"(?:about|around|approx\w*\.?|roughly|nearly|almost|just (?:over|under)|unos|unas|casi|aproximadamente"
    r"|(?:cerca|alrededor) de|[约~≈]|大概)[ *]*\Z"
)
_MINUS = re.compile(r"(?:[-−–]|\S [-−–] |(?:minus|less|menos) |减去?)\Z")
"""Unlike the dash that opens a list item."""
_LONG_SENTENCE = 160
_TIMES = re.compile(r"(?:[×x*]|times) ?(\d\d?)(?![\d.,]\d)|(?<![\d.,$€£¥])(\d\d?) ?[×x*] ")


class Tracer:
    """For one answer."""

    def __init__(self, text: str, figures: Sequence[Figure], given: Given) -> None:
        self._text, self._figures, self._given = text, figures, given
        self._earlier: Terms = {}
        self._unshown: dict[Unit | None, Unshown] = {}
        self.traces = [self._look_up(figure) for figure in figures]
        """For each figure, or None."""

    def work_out(self, earlier: Terms) -> None:
        """Tries arithmetic on the figures that repeat no fact. `earlier` has other answers' amounts."""
        self._earlier = earlier
        left = [at for at, trace in enumerate(self.traces) if not trace][:_MOST_WORKED_OUT]
        # Again while that helps, since a total may be given before the subtotals that it adds up.
        for _ in range(3):
            for at in left:
                self.traces[at] = self._calculate(at)
            if all(not self.traces[at] for at in left):
                break
            left = [at for at in left if not self.traces[at]]

    def amounts(self) -> Terms:
        """The sums of money that have been traced."""
        return dict(self._shown(range(len(self.traces)), MONEY))

    def _look_up(self, figure: Figure) -> Trace | None:
        sentence = self._sentence(figure) if self._given.has_unknowns else ""
        # "The total is 204" is money in a unit that it does not say.
        units = [MONEY, UNITS["cents"]] if figure.role == "price" else [figure.unit]
        traces = (
            trace
            for unit in units
            for value in figure.values
            for trace in self._given.repeats(value, unit, sentence)
        )
        return next(traces, None)

    def _sentence(self, figure: Figure) -> str:
        return fold(self._text[slice(*self._sentence_of(figure))])

    def _sentence_of(self, figure: Figure) -> tuple[int, int]:
        before = SENTENCE_END.split(self._text[max(0, figure.start - _LONG_SENTENCE) : figure.start])[-1]
        after = SENTENCE_END.split(self._text[figure.end : figure.end + _LONG_SENTENCE])[0]
        return figure.start - len(before), figure.end + len(after)

    def _calculate(self, at: int) -> Trace | None:
        figure = self._figures[at]
        sizes = [value * figure.unit.size if figure.unit else value for value in figure.values]
        if not figure.unit and self._given.counts_in_cents:
            sizes += [size * CENT for size in sizes]
        for unit in self._units_of(figure):
            for calculation, doubt in self._calculations(at, unit):
                for size in sizes:
                    trace = next(calculation(size), None)
                    if trace and not is_coincidence(size, calculation, doubt):
                        return trace
        return None

    def _units_of(self, figure: Figure) -> list[Unit | None]:
        if figure.unit or figure.role == "count":
            return [figure.unit]
        # A price plus a quantity is nothing.
        return [MONEY] if figure.role == "price" or self._given.amounts(MONEY) else [None]

    def _calculations(self, at: int, unit: Unit | None) -> Iterator[tuple[Calculation, Doubt]]:
        """Simplest first: those from the figures around this one, then those from all that was given."""
        yield partial(self._already_traced, unit), Doubt.NONE
        figure = self._figures[at]
        before = self._shown(range(at - 1, max(-1, at - 1 - _NEARBY), -1), unit)
        after = self._shown(range(at + 1, min(len(self.traces), at + 1 + _NEARBY)), unit)
        shown, beside = dict(before + after), dict(before[:3] + after[:2])
        stated = self._stated_counts(at)
        yield any_of(partial(runs, before), partial(runs, after), partial(pairs, beside, beside)), Doubt.NONE
        if any(self._is_negative(near) for near in range(max(0, at - FEW), at)):
            yield partial(runs, self._signed(range(at - 1, max(-1, at - 1 - FEW), -1), unit)), Doubt.NONE
        yield (
            any_of(partial(multiples, stated, partial(one_of, beside)), partial(shares, stated, beside)),
            Doubt.NONE,
        )
        yield partial(self._percentages, before + after, unit), Doubt.NONE
        if unit and unit.measure == "time":
            yield partial(self._durations, at), Doubt.NONE
        if _ABOUT.search(self._text[max(0, figure.start - 20) : figure.start].lower()):
            yield partial(roundings, shown | self._earlier | self._given.terms(unit)), Doubt.NONE
        if unit not in self._unshown:
            self._unshown[unit] = Unshown(self._text, self._given, unit)
        near = Surroundings(self._sentence(figure), shown, beside, stated, self._rates(), self._earlier)
        yield from self._unshown[unit].calculations(near)

    def _shown(self, places: Iterable[int], unit: Unit | None) -> list[Term]:
        """The traced figures at these places that measure what `unit` does."""
        return [
            (trace.size, trace.parts)
            for at in places
            if (trace := self.traces[at])
            and trace.size
            and _measure(self._figures[at], trace) == (unit and unit.measure)
        ]

    def _signed(self, places: Iterable[int], unit: Unit | None) -> list[Term]:
        return [
            (-size if self._is_negative(at) else size, parts)
            for at in places
            for size, parts in self._shown([at], unit)
        ]

    def _is_negative(self, at: int) -> bool:
        return bool(_MINUS.search(self._text, max(0, self._figures[at].start - 8), self._figures[at].start))

    def _already_traced(self, unit: Unit | None, size: Decimal) -> Iterator[Trace]:
        """By this answer, or an earlier one."""
        for figure, trace in zip(self._figures[:_MOST_WORKED_OUT], self.traces, strict=False):
            if trace and trace.size == size and _measure(figure, trace) == (unit and unit.measure):
                yield trace
        if is_money(unit) and size in self._earlier:
            yield Trace("earlier", size, self._earlier[size])

    def _stated_counts(self, at: int) -> Terms:
        """The traced quantities in a figure's sentence, and the lengths of stay near it."""
        counts: Terms = {}
        start, end = self._sentence_of(self._figures[at])
        for near in range(max(0, at - FEW), min(len(self.traces), at + FEW)):
            figure, trace = self._figures[near], self.traces[near]
            is_near = start <= figure.start < end or figure.unit == UNITS["days"]
            if (
                trace
                and is_near
                and figure.values[0] > 1
                and _measure(figure, trace) not in ("money", "percent")
            ):
                counts[figure.values[0]] = trace.parts
        sentence = self._text[start:end]
        factors = [Decimal(first or second) for first, second in _TIMES.findall(sentence)]
        for value in numbers_in_words(sentence) + factors:
            if value > 1 and (trace := next(self._given.repeats(value, None, ""), None)):
                counts[value] = trace.parts
        return counts

    def _durations(self, at: int, size: Decimal) -> Iterator[Trace]:
        """Between the dates or times that the answer shows. "2 hours 30 minutes" is two figures."""
        figure = self._figures[at]
        beside = [
            other.values[0] * other.unit.size
            for other in self._figures[max(0, at - 1) : at + 2]
            if other.unit and other.unit.measure == "time" and other.unit != figure.unit
        ]
        stated = {fact.size: fact.step for fact in self._given.amounts(figure.unit)[-_NEARBY:] if fact.unit}
        lengths = self._lengths | stated | self._given.lengths
        for length in lengths.keys() & {size, *(size + other for other in beside)}:
            yield Trace(
                "duration", size, (Fact(figure.values[0], "result", lengths[length], unit=figure.unit),)
            )

    @cached_property
    def _lengths(self) -> dict[Decimal, str | None]:
        return dict.fromkeys(lengths_in(self._text))

    def _rates(self) -> Terms:
        """The given percentages that the answer shows, or else all that were given if those are few."""
        every = range(min(len(self.traces), _MOST_WORKED_OUT))
        shown = [(rate, parts) for rate, parts in self._shown(every, PERCENT) if len(parts) == 1]
        if not shown and len(self._given.rates) <= _MOST_RATES:
            return self._given.rates
        return dict(shown[-_MOST_RATES:])

    def _percentages(self, near: list[Term], unit: Unit | None, size: Decimal) -> Iterator[Trace]:
        """Of the amounts that the answer shows, or that were given if those are few."""
        every, rates = range(min(len(self.traces), _MOST_WORKED_OUT)), self._rates()
        if unit == PERCENT and (rest := 100 - size) in rates:
            yield Trace("difference", size, rates[rest], (Decimal(100), rest))
        given = {
            t: parts
            for t, parts in self._given.terms(MONEY).items()
            if parts not in self._given.rates.values()
        }
        shown = near if is_money(unit) else self._shown(every, MONEY)
        for amounts in [dict(shown[:VERY_FEW])] + [given] * (len(given) <= VERY_FEW):
            if unit == PERCENT:
                yield from rates_between(size, amounts)
            elif not unit or is_money(unit):
                yield from amounts_at(size, amounts, rates)


def _measure(figure: Figure, trace: Trace) -> str | None:
    unit = figure.unit or (MONEY if figure.role == "price" else None)
    if not unit and figure.role != "count" and is_money(trace.parts[0].unit):
        unit = MONEY
    return unit.measure if unit else None
