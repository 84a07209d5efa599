"""The numbers that an agent has been given, and what each of them measures."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from itertools import count
from typing import Any, Literal

from chat_app.abilities.guardrails.kinds.cite_sources import cited_in
from chat_app.abilities.guardrails.kinds.grounded_figures.durations import days_between
from chat_app.engine.guardrail import Evidence
from chat_app.text.figures import UNITS, Unit, read_figures
from chat_app.text.normalize import fold
from chat_app.text.number_roles import IDENTIFIER_WORD, MONEY_WORD, NUMBERED_THING, is_content_word

MONEY = UNITS["$"]
SENTENCE_END = re.compile(r"[.!?]\s|[\n。]")
LARGEST_COUNT = 12
"""In "I want 2", the 2 is no price."""

_KEY_WORDS = re.compile(r"[^\W\d_]+")
_CAMEL_CASE = re.compile("(?<=[a-z])(?=[A-Z])")
_COUNT_KEYS = re.compile(
    "count|quantity|qty|stock|guests|people|passengers|seats|capacity|size|age|weight"
    "|cantidad|personas|unidades|.*(?:数量|库存).*"
)
_SMALL_NUMBERS = {
    word: number
    for words in (
        "two three four five six seven eight nine ten eleven twelve",
        "dos tres cuatro cinco seis siete ocho nueve diez once doce",
        "二 三 四 五 六 七 八 九 十 十一 十二",
        "两",
        "both",
        "ambos",
        "ambas",
    )
    for number, word in enumerate(words.split(), 2)
}
_NUMBER_WORD = re.compile(r"[a-z]++|[一二两三四五六七八九十]++")
_DIGITS = re.compile(r"(?<![\d.,])\d{3,18}(?![.,]?\d)")
_CODE = re.compile(r"(?=\D*\d)[\w#-]{4,40}|[A-Z]{5,8}")

Origin = Literal["result", "passage", "person", "instructions"]
Kind = Literal["amount", "count", "name", "unknown"]


@dataclass(frozen=True, slots=True)
class Fact:
    value: Decimal
    origin: Origin
    step: str | None = None
    source: int | None = None
    unit: Unit | None = None
    kind: Kind = "amount"
    """A count or a name is no sum of money. `unknown` is a whole number whose key says nothing, in a
    result that has prices under other keys."""
    field: str = ""
    """Its key in a result."""
    table: int = 0
    """The list that holds its record. Facts of one table and field make a column."""
    record: int = 0
    """The JSON object that holds it, or 0 if it may have nothing to do with that object's amounts."""
    codes: tuple[str, ...] = ()
    """What an answer can refer to it by: the ids in its record, or the subject of its instruction."""

    @property
    def size(self) -> Decimal:
        """In its measure's own unit: 13600 cents is 136."""
        return self.value * self.unit.size if self.unit else self.value


def gather_facts(text: str, evidence: Evidence) -> list[Fact]:
    """Instructions, what the person said, cited passages, then results: the later explains better."""
    told = [fact for paragraph in evidence.instructions for fact in _in_instructions(paragraph)]
    said = [fact for message in evidence.said for fact in _in_text(message, Fact(Decimal(0), "person"))]
    said += [Fact(days, "person", unit=UNITS["days"]) for days in days_between(" ".join(evidence.said[-4:]))]
    returned: list[Fact] = []
    steps_by_mark = {}
    for step, result in evidence.results.items():
        passages = _marks(result, "passages")
        steps_by_mark.update(dict.fromkeys(passages + _marks(result, "sources"), step))
        if not passages:
            returned += _in_result(result, step)
    quoted: list[Fact] = []
    # A tool's arguments have nowhere to cite a passage.
    for number in cited_in(text, evidence) if evidence.at == "output" else evidence.sources:
        passage = Fact(Decimal(0), "passage", steps_by_mark.get(f"[{number}]"), number)
        quoted += _in_text(evidence.sources[number].quote, passage)
    return told + said + quoted + returned


def numbers_in_words(text: str) -> list[Decimal]:
    """The small ones, which count things."""
    words = _SMALL_NUMBERS.keys() & _NUMBER_WORD.findall(text.lower())
    return sorted({Decimal(_SMALL_NUMBERS[word]) for word in words})


def key_words(key: str) -> list[str]:
    return _KEY_WORDS.findall(re.split("_(?:per|por)_", fold(_CAMEL_CASE.sub("_", key)))[0])


@lru_cache(maxsize=256)
def _in_instructions(paragraph: str) -> list[Fact]:
    return [
        fact
        for sentence in SENTENCE_END.split(paragraph)
        for fact in _in_text(sentence, Fact(Decimal(0), "instructions", codes=_subject_of(sentence)))
    ]


def _subject_of(sentence: str) -> tuple[str, ...]:
    """Rough stems of the last words before its first amount, which say what that is for."""
    start = next((figure.start for figure in read_figures(sentence) if figure.unit == MONEY), 0)
    words = [word for word in re.findall("[a-z]{4,}", fold(sentence[:start])) if is_content_word(word)]
    return tuple(word[:4] for word in words[-3:])


def _marks(result: Any, key: str) -> list[str]:
    """The citation marks in a search's `passages` or a specialist's `sources`."""
    listed = result.get(key) if isinstance(result, dict) else None
    if not isinstance(listed, list):
        return []
    return [str(each["cite"]) for each in listed if isinstance(each, dict) and "cite" in each]


def _in_result(result: Any, step: str) -> list[Fact]:
    like = Fact(Decimal(0), "result", step)
    facts = list(_in_value(result, like, count(1)))
    if not any(fact.unit and fact.unit.measure == "money" for fact in facts):
        facts = [replace(fact, kind="amount") if fact.kind == "unknown" else fact for fact in facts]
    return facts


def _in_value(value: Any, like: Fact, tables: Iterator[int]) -> Iterator[Fact]:
    if isinstance(value, dict):
        codes = tuple(each for each in value.values() if isinstance(each, str) and _CODE.fullmatch(each))
        # Records may be listed under their ids.
        is_table = len(value) > 1 and all(isinstance(inner, dict) for inner in value.values())
        table = next(tables) if is_table else like.table
        if is_table:
            yield Fact(Decimal(len(value)), like.origin, like.step, kind="count", table=table)
        charges, record = _parts_of_a_total(value), next(tables)
        for key, inner in value.items():
            kind: Kind
            unit, kind = (
                (like.unit, "amount") if key in charges else _meaning_of(str(key), like.unit, like.kind)
            )
            if isinstance(inner, dict | list | tuple) and (is_table or _holds_records(inner)):
                # A list of `payments` or `days` says nothing of its records' fields, but one of `cents` does.
                unit, kind = (unit if unit == UNITS["cents"] else None), "amount"
            field = Fact(
                like.value,
                like.origin,
                like.step,
                unit=unit,
                kind=kind,
                field=str(key),
                table=table,
                record=record,
                codes=codes or like.codes,
            )
            yield from _in_value(inner, field, tables)
    elif isinstance(value, list | tuple):
        row = replace(like, table=next(tables))
        inside = [fact for inner in value for fact in _in_value(inner, row, tables)]
        # Fares are paid once for each of a list of passengers, but not for each of a list of flights.
        is_party = not like.table and _holds_records(value) and not any(fact.unit for fact in inside)
        yield Fact(
            Decimal(len(value)), like.origin, like.step, kind="count", field=like.field if is_party else ""
        )
        yield from inside
    elif isinstance(value, str):
        yield from _in_text(value, like)
    elif (number := _as_number(value)) is not None:
        yield _with_value(like, abs(number))


def _holds_records(value: Any) -> bool:
    return any(isinstance(each, dict) for each in (value.values() if isinstance(value, dict) else value))


def _as_number(value: Any) -> Decimal | None:
    if not isinstance(value, int | float | Decimal) or isinstance(value, bool):
        return None
    number = Decimal(str(round(value, 9) if isinstance(value, float) else value))
    return number if number.is_finite() else None


def _with_value(like: Fact, value: Decimal) -> Fact:
    """Nothing is counted or named with decimals."""
    return replace(like, value=value, kind=like.kind if value.as_tuple().exponent == 0 else "amount")


def _parts_of_a_total(record: dict[Any, Any]) -> list[Any]:
    """In {"room": 360, "bar": 20, "total": 380}, 360 is no room number."""
    if (total := _as_number(record.get("total"))) is None:
        return []
    parts = {
        key: number
        for key, value in record.items()
        if key != "total" and (number := _as_number(value)) and _meaning_of(str(key), MONEY, "amount")[0]
    }
    return list(parts) if len(parts) > 1 and sum(parts.values()) == total else []


@lru_cache(maxsize=2048)
def _meaning_of(key: str, outer_unit: Unit | None, outer_kind: Kind) -> tuple[Unit | None, Kind]:
    """What a key such as `total_cents` says of its value, or else what the key above it said."""
    words = key_words(key)
    if words and IDENTIFIER_WORD.fullmatch(words[-1]):
        return None, "name"
    units = [UNITS[word] for word in words if word in UNITS and len(word) > 1]
    if money := [unit for unit in units if unit.measure in ("money", "percent")]:
        return money[-1], "amount"
    # `total` alone is a sum of money, but `total_bags` is not.
    if any(MONEY_WORD.fullmatch(word) and (word != "total" or word == words[-1]) for word in words):
        # {"prices_cents": {"focus": 2500}} and {"cents": {"price": 2500}} both hold cents.
        return (outer_unit if outer_unit and outer_unit.measure == "money" else MONEY), "amount"
    if units:
        return units[-1], "amount"
    if any(map(_COUNT_KEYS.fullmatch, words)):
        return None, "count"
    if outer_unit or outer_kind == "count":
        return outer_unit, outer_kind
    return None, "name" if words and NUMBERED_THING.fullmatch(words[-1]) else "unknown"


def _in_text(text: str, like: Fact) -> Iterator[Fact]:
    figures = read_figures(text, doubtful=True)
    for figure in figures:
        for value in figure.values:
            if figure.unit or figure.role == "price":
                yield replace(like, value=value, unit=figure.unit, kind="amount")
            elif like.origin == "result" and figure.text == text.strip():
                # Digits sent as a string are more often a code than a charge.
                yield _with_value(replace(like, record=0) if like.kind == "unknown" else like, value)
            elif figure.role == "after_a_word" and like.origin != "person" and like.kind != "name":
                # "Copay 25" says as much as {"copay": 25}.
                word = " ".join(key_words(text[max(0, figure.start - 24) : figure.start])[-1:])
                yield replace(like, value=value, unit=None, kind="unknown", field=word, record=0)
            else:
                counts = figure.role == "count" or (figure.text.isdigit() and value <= LARGEST_COUNT)
                kind: Kind = "count" if counts else "name" if like.kind == "name" else "amount"
                yield replace(like, value=value, unit=None, kind=kind)
    written = {value for figure in figures for value in figure.values}
    for value in set(map(Decimal, _DIGITS.findall(text))) - written:
        # A price sent as a string can look like a year.
        if like.unit and text.strip().isdigit():
            yield replace(like, value=value)
        else:
            yield Fact(value, like.origin, like.step, like.source, kind="name")
    for value in numbers_in_words(text):
        yield Fact(value, like.origin, like.step, like.source, kind="count")
