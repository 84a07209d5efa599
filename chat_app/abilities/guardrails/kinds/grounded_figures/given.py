"""An agent's facts, indexed by value, by what they measure and by the table that they stand in."""

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property

from chat_app.abilities.guardrails.common_words import is_english
from chat_app.abilities.guardrails.kinds.grounded_figures.arithmetic import CENT, Terms, Trace, total_of
from chat_app.abilities.guardrails.kinds.grounded_figures.durations import lengths_in
from chat_app.abilities.guardrails.kinds.grounded_figures.facts import (
    LARGEST_COUNT,
    MONEY,
    Fact,
    gather_facts,
    key_words,
)
from chat_app.engine.guardrail import Evidence
from chat_app.text.figures import UNITS, Unit

PERCENT, DAY = UNITS["%"], UNITS["days"]
_RATE_KEYS = re.compile("rate|tax|vat|discount|iva|descuento|tasa|率|折扣", re.IGNORECASE)
_BOUGHT_KEY = re.compile(
    "quantity|qty|count|units|night|day|cantidad|unidades|noches|dias|数量", re.IGNORECASE
)
_SUM_KEY = re.compile(
    "total|amount|paid|balance|limit|deposit|discount|refund|importe|monto|saldo|总|合计|金额", re.IGNORECASE
)
_MOST_TERMS = 200
_LARGEST_QUANTITY = 100


def is_money(unit: Unit | None) -> bool:
    return unit is not None and unit.measure == "money"


def fits(fact: Fact, unit: Unit | None, sentence: str = "") -> bool:
    """Whether the fact can be an amount of this kind: three nights, or room 3, are never three dollars."""
    if unit is None:
        return True
    if fact.unit:
        return fact.unit.measure == unit.measure
    if fact.kind == "unknown" and is_money(unit):
        return _is_named_in(fact, sentence)
    return fact.kind != "name" and not (fact.kind == "count" and unit.measure in ("money", "percent"))


def _is_named_in(fact: Fact, sentence: str) -> bool:
    """{"parking": 18} explains "Parking is $18", and {"locker": 18} not even "Locker 18 is $18"."""
    is_named = any(word[:5] in sentence for word in key_words(fact.field) if len(word) > 1)
    # Keys are mostly English, which a sentence in another language cannot repeat.
    if _may_be_a_charge(fact) and fact.field.isascii():
        is_named = is_named or not is_english(sentence)
    return is_named and len(re.findall(rf"(?<![\d.,]){fact.value}(?!\d)", sentence)) < 2


def _may_be_a_charge(fact: Fact) -> bool:
    """Its key says nothing, but is not a plural such as `points`, which counts things."""
    return fact.kind == "unknown" and bool(fact.record) and not fact.field.endswith("s")


def may_be_a_unit_price(fact: Fact) -> bool:
    """Unlike a total, a balance or the person's budget."""
    return fact.origin != "person" and not _SUM_KEY.search(fact.field)


def _is_whole(fact: Fact) -> bool:
    return fact.value.as_tuple().exponent == 0


class Given:
    def __init__(self, text: str, evidence: Evidence) -> None:
        self._results = evidence.results
        self.facts = facts = gather_facts(text, evidence)
        self._by_value: defaultdict[Decimal, dict[object, Fact]] = defaultdict(dict)
        for fact in facts:
            rounded = fact.size.quantize(CENT, ROUND_HALF_UP) if fact.size < 10**15 else fact.size
            for value in {fact.value, fact.size, rounded}:
                self._by_value[value][fact.unit, fact.kind, fact.kind == "unknown" and fact.field] = fact
        self.has_unknowns = any(fact.kind == "unknown" for fact in facts)
        self.counts_in_cents = any(fact.unit == UNITS["cents"] for fact in facts)
        self._amounts: dict[Unit | None, list[Fact]] = {}
        self._steps_with_decimals = {f.step for f in facts if f.unit == MONEY and not _is_whole(f)}

    def may_be_cents(self, fact: Fact) -> bool:
        """A whole number under a key such as `price`, in a result that gives no price with decimals."""
        is_bare = bool(fact.field) and fact.unit in (None, MONEY) and _is_whole(fact)
        return is_bare and fact.step not in self._steps_with_decimals

    def repeats(self, value: Decimal, unit: Unit | None, sentence: str) -> Iterator[Trace]:
        """The facts that a figure repeats, perhaps in another unit."""
        size = value * unit.size if unit else value
        for fact in self._with(value, unit, sentence):
            if fact.value == value and (not unit or fact.unit in (None, unit)):
                yield Trace(fact.origin, size, (fact,))
        for fact in self._with(size, unit, sentence):
            if not (unit and fact.unit) or abs(fact.size - size) <= CENT / 2:
                yield Trace("unit" if fact.value != value else fact.origin, size, (fact,))
        # A tool may count in cents, or give a rate as 0.2, without saying so.
        if (not unit or unit == MONEY) and size >= 1:
            for fact in filter(self.may_be_cents, self._with(size * 100, MONEY, sentence)):
                yield Trace("unit", size, (fact,))
        if unit == PERCENT:
            fractions = self._with(size / 100, unit, sentence)
            yield from (Trace("unit", size, (fact,)) for fact in fractions if fact.value * 100 == size < 100)

    def _with(self, value: Decimal, unit: Unit | None, sentence: str) -> list[Fact]:
        facts = (fact for fact in self._by_value.get(value, {}).values() if fits(fact, unit, sentence))
        return sorted(facts, key=lambda fact: (fact.origin == "instructions", fact.origin == "person"))

    def amounts(self, unit: Unit | None) -> list[Fact]:
        """The facts that a figure in this unit may be calculated from."""
        if unit not in self._amounts:
            fitting = [
                fact
                for fact in self.facts
                if fact.size and fact.kind != "name" and (fits(fact, unit) or _may_be_a_charge(fact))
            ]
            if unit and any(fact.unit for fact in fitting):  # then a bare 2 is a quantity, not $2
                fitting = [
                    fact for fact in fitting if fact.unit or fact.value > LARGEST_COUNT or fact.value % 1
                ]
            self._amounts[unit] = fitting
        return self._amounts[unit]

    def terms(self, unit: Unit | None) -> Terms:
        return {fact.size: (fact,) for fact in self.amounts(unit)[-_MOST_TERMS:]}

    def columns(self, unit: Unit | None) -> list[list[Fact]]:
        """The values that share a key: in one table, in one result, and in all results."""
        columns: defaultdict[tuple[object, ...], list[Fact]] = defaultdict(list)
        for fact in self.amounts(unit):
            if fact.field:
                for scope in ((fact.step, fact.table), (fact.step,), ()):
                    columns[fact.field, *scope].append(fact)
        distinct = {(id(column[0]), len(column)): column for column in columns.values() if len(column) > 1}
        return list(distinct.values())

    @cached_property
    def quantities(self) -> Terms:
        """The latest that the person has said and that results hold: what a price may be multiplied by."""
        counts = [fact for fact in self.facts if 1 < fact.value <= _LARGEST_QUANTITY]
        said = [f for f in counts if f.origin == "person" and not is_money(f.unit) and f.unit != PERCENT]
        said = [fact for fact in said if fact.kind != "name"]
        held = [f for f in counts if f.field and not f.table and (f.kind == "count" or f.unit == DAY)]
        stays = [
            Fact(length / DAY.size, "result", step, unit=DAY)
            for length, step in self.lengths.items()
            if 1 < length / DAY.size <= _LARGEST_QUANTITY and not length % DAY.size
        ]
        stay = stays if len(self.lengths) == 1 else []
        return {fact.value: (fact,) for fact in stay + held[-1:] + said[-2:]}

    @cached_property
    def bills(self) -> list[Trace]:
        """Each price times the quantity in its own record, and the sum of those in each list."""
        bought = {
            (fact.step, fact.record): fact
            for fact in self.facts
            if fact.record and (fact.kind == "count" or fact.unit == DAY)
            if _BOUGHT_KEY.search(fact.field)
        }
        columns: defaultdict[tuple[object, ...], list[Trace]] = defaultdict(list)
        for price in self.amounts(MONEY)[-_MOST_TERMS:]:
            if (count := bought.get((price.step, price.record))) and may_be_a_unit_price(price):
                line = Trace("product", count.value * price.size, (price, count), (count.value, price.size))
                columns[price.step, price.table, price.field].append(line)
        lines = [line for column in columns.values() for line in column if line.operands[0] > 1]
        several = (column for column in columns.values() if len(column) > 1)
        return lines + [total_of([(line.size, line.parts) for line in column]) for column in several]

    @cached_property
    def lengths(self) -> dict[Decimal, str]:
        """In seconds, the times between the dates or hours in a result, each with that result's step."""
        return {length: step for step, result in self._results.items() for length in lengths_in(str(result))}

    @cached_property
    def rates(self) -> Terms:
        """By their size in per cent: `vat_percent: 21`, "21%" and `tax_rate: 0.21` alike."""
        rates: Terms = {}
        for fact in self.facts:
            if fact.unit == PERCENT:
                rates[fact.value] = (fact,)
            elif not fact.unit and 0 < fact.value < 1 and _RATE_KEYS.search(fact.field):
                rates[fact.value * 100] = (fact,)
        return rates
