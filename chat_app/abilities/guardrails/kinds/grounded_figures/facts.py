"""The numbers that an agent has been given, and what each of them measures."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal

from chat_app.abilities.guardrails.kinds.cite_sources import cited_in
from chat_app.engine.guardrail import Evidence
from chat_app.text.figures import UNITS, Unit, read_figures
from chat_app.text.normalize import fold

_ISO_DATE = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")
_KEY_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\x00-\x7f]+")
_MONEY_KEYS = re.compile(
    r"(?:price|cost|fee|amount|balance|charge|refund|salary|precio|costo|importe|monto|saldo|tarifa)s?|.*(?:价|金额|费).*"
)
_COUNT_KEYS = re.compile(
    "count|quantity|qty|stock|guests|people|passengers|seats|capacity|cantidad|personas|unidades|.*(?:数量|库存).*"
)
_NAME_KEYS = re.compile("ids?|number|no|code|zip|phone|year|floor|page|sku|isbn|numero|codigo|编号")
_SMALL_NUMBERS = {
    word: number
    for words in (
        "two three four five six seven eight nine ten eleven twelve",
        "dos tres cuatro cinco seis siete ocho nueve diez once doce",
        "二 三 四 五 六 七 八 九 十 十一 十二",
        "两",
    )
    for number, word in enumerate(words.split(), 2)
}
_NUMBER_WORD = re.compile(r"[a-z]++|[一二两三四五六七八九十]++")

Origin = Literal["result", "passage", "person"]


@dataclass(frozen=True, slots=True)
class Fact:
    value: Decimal
    origin: Origin
    step: str | None = None
    source: int | None = None
    unit: Unit | None = None
    counts: bool = False
    """It counts or names something, so it is no sum of money."""
    field: str = ""
    """Its key in a result. Those that share one make a column."""

    @property
    def size(self) -> Decimal:
        """In its measure's own unit: 13600 cents is 136."""
        return self.value * self.unit.size if self.unit else self.value


def gather_facts(text: str, evidence: Evidence) -> list[Fact]:
    """What the person said, then cited passages, then results: the later is the better explanation."""
    said = [fact for message in evidence.said for fact in _in_text(message, Fact(Decimal(0), "person"))]
    returned: list[Fact] = []
    steps_by_mark = {}
    for step, result in evidence.results.items():
        passages = _marks(result, "passages")
        steps_by_mark.update(dict.fromkeys(passages + _marks(result, "sources"), step))
        if not passages:
            like = Fact(Decimal(0), "result", step)
            returned += [*_in_value(result, like), *_days_between(str(result), like)]
    quoted: list[Fact] = []
    # A tool's arguments have nowhere to cite a passage.
    for number in cited_in(text, evidence) if evidence.at == "output" else evidence.sources:
        passage = Fact(Decimal(0), "passage", steps_by_mark.get(f"[{number}]"), number)
        quoted += _in_text(evidence.sources[number].quote, passage)
    return said + quoted + returned


def _marks(result: Any, key: str) -> list[str]:
    """The citation marks in a search's `passages` or a specialist's `sources`."""
    listed = result.get(key) if isinstance(result, dict) else None
    if not isinstance(listed, list):
        return []
    return [str(each["cite"]) for each in listed if isinstance(each, dict) and "cite" in each]


def _in_value(value: Any, like: Fact) -> Iterator[Fact]:
    if isinstance(value, dict):
        for key, inner in value.items():
            unit, counts = _meaning_of(str(key))
            # {"prices_cents": {"focus": 2500}} and {"cents": {"price": 2500}} both hold cents.
            if not counts and like.unit and unit in (None, UNITS["$"]):
                unit = like.unit
            yield from _in_value(inner, replace(like, unit=unit, counts=counts, field=str(key)))
    elif isinstance(value, list | tuple):
        yield Fact(Decimal(len(value)), like.origin, like.step, counts=True)
        for inner in value:
            yield from _in_value(inner, like)
    elif isinstance(value, str):
        yield from _in_text(value, like)
    elif isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        number = Decimal(str(round(value, 9) if isinstance(value, float) else value))
        if number.is_finite():
            yield replace(like, value=abs(number))


@lru_cache(maxsize=2048)
def _meaning_of(key: str) -> tuple[Unit | None, bool]:
    """The unit that a key such as `total_cents` gives its value, and whether that value counts."""
    words = [fold(word) for word in _KEY_WORDS.findall(re.split("(?i)_(?:per|por)_", key)[0])]
    if not words or _NAME_KEYS.fullmatch(words[-1]):
        return None, bool(words)
    units = [UNITS[word] for word in words if word in UNITS and len(word) > 1]
    if money := [unit for unit in units if unit.measure in ("money", "percent")]:
        return money[-1], False
    if any(map(_MONEY_KEYS.fullmatch, words)):
        return UNITS["$"], False
    return (units[-1], False) if units else (None, any(map(_COUNT_KEYS.fullmatch, words)))


def _in_text(text: str, like: Fact) -> Iterator[Fact]:
    for figure in read_figures(text):
        whole = figure.text == text.strip()
        for value in figure.values:
            unit = figure.unit or (like.unit if whole else None)
            # In "I want 2", the 2 is no price.
            counts = like.counts or (not whole and not unit and figure.text.isdigit() and value <= 12)
            yield replace(like, value=value, unit=unit, counts=counts and not figure.unit)
    for word in _SMALL_NUMBERS.keys() & _NUMBER_WORD.findall(text.lower()):
        yield replace(like, value=Decimal(_SMALL_NUMBERS[word]), unit=None, counts=True, field="")
    if like.origin == "person":
        yield from _days_between(text, like)


def _days_between(text: str, like: Fact) -> Iterator[Fact]:
    """A stay from one date to the next is so many nights."""
    for first, second in pairwise(_ISO_DATE.findall(text)):
        try:
            days = (date.fromisoformat(second) - date.fromisoformat(first)).days
        except ValueError:
            continue
        yield replace(like, value=Decimal(abs(days)), unit=UNITS["days"])
