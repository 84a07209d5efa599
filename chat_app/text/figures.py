"""Reading the amounts in a text, however its language writes them: 1.234,50, 1,234.50, 136.00 元."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from chat_app.text.citation_marks import MARK, OPENING
from chat_app.text.number_roles import Role, role_of

Measure = Literal["money", "percent", "time", "months", "mass", "length", "volume"]


@dataclass(frozen=True, slots=True)
class Unit:
    measure: Measure
    size: Decimal = Decimal(1)
    """In the measure's own unit: a cent is 0.01, an hour 3600."""


@dataclass(frozen=True, slots=True)
class Figure:
    text: str
    """As written, with its currency or unit."""
    start: int
    end: int
    values: tuple[Decimal, ...]
    """Without a sign, the likelier first: 1.234 has two readings."""
    unit: Unit | None
    role: Role | None = None
    """With no unit, whether the words around it make it a count or a price."""


_CURRENCY_CODES = "usd eur gbp cny rmb jpy ars mxn brl cad aud chf clp inr"
_UNIT_NAMES: list[tuple[Measure, str, str]] = [
    ("money", "1", f"$ € £ ¥ ₹ {_CURRENCY_CODES} dollar dollars dólar dólares dolares euro euros peso pesos"),
    ("money", "1", "bucks us$ $us cn¥ yuan yen 元 块 美元 欧元 英镑 日元 人民币"),
    ("money", "0.01", "¢ cent cents centavo centavos céntimo céntimos centimos pence 分 美分"),
    ("percent", "1", "% percent pct porcentaje"),
    ("time", "1", "second seconds segundo segundos 秒"),
    ("time", "60", "min mins minute minutes minuto minutos 分钟"),
    ("time", "3600", "h hr hrs hs hour hours hora horas 小时 个小时"),
    ("time", "86400", "day days night nights día días dia dias noche noches 天 晚"),
    ("time", "604800", "week weeks semana semanas 周"),
    ("months", "1", "month months mes meses 个月"),
    ("months", "12", "year years año años 年"),
    ("mass", "1", "g gram grams gramos 克"),
    ("mass", "1000", "kg kilo kilos kilograms 公斤 千克"),
    ("length", "0.01", "cm 厘米"),
    ("length", "1", "m metres meters metros 米"),
    ("length", "1000", "km kilometres kilometers kilómetros 公里 千米"),
    ("volume", "0.001", "ml 毫升"),
    ("volume", "1", "l litres liters litros 升"),
]
UNITS = {name: Unit(measure, Decimal(size)) for measure, size, names in _UNIT_NAMES for name in names.split()}
_SCALES = {
    name: Decimal(10) ** power
    for power, names in {
        3: "k thousand mil 千",
        4: "万",
        6: "million millions millón millon millones 百万",
        7: "千万",
        8: "亿",
        9: "billion bn",
    }.items()
    for name in names.split()
}


def _any_of(names: list[str]) -> str:
    """The longest first, and no Latin name as the start of another word."""
    return "|".join(
        re.escape(name) + ("(?![a-záéíóúñ])" if name[-1].isascii() and name[-1].isalpha() else "")
        for name in sorted(names, key=len, reverse=True)
    )


# Maps one character to one, so that offsets stay valid.
_TO_HALF_WIDTH = {
    code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in "，："
} | str.maketrans("\u00a0\u202f\u2009\u3000￥￡’–İ", "    ¥£'-i")
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_NUMBER = re.compile(r"\d(?:\d{0,2}+(?:[ ']\d{3}(?!\d)){1,6}+|\d*+)(?:[.,]\d++)*+")
_CURRENCY_BEFORE = re.compile(
    rf"(?:(?:(?<![a-z])(?:us|ar|mx|cn|ca|r|u))?[$€£¥₹]s?|人民币"
    rf"|(?<![a-z])(?:{_CURRENCY_CODES.replace(' ', '|')}))[ *]{{0,3}}-?\.?\Z"
)
_UNIT_AFTER = re.compile(
    rf"(?: ?(?!千[克米])(?P<scale>{_any_of(list(_SCALES))})(?: de(?= ))?)?"
    rf"(?:\**[ -]?(?P<unit>{_any_of(list(UNITS))})(?!(?<=[$€£¥₹]) ?\d))?"
)
MONTH = (
    "(?:january|february|march|april|may|june|july|august|september|october|november|december"
    "|enero|febrero|marzo|abril|mayo|junio|julio|agosto|sep?tiembre|octubre|noviembre|diciembre"
    r"|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|ene|abr|dic)\.?)"
)
_DAY = r"[0-3]?\d(?:st|nd|rd|th|º|°)?"
_RANGE = "(?:[ ]?-[ ]?|[ ](?:to|through|until|and|or|&|al|y|o|a)[ ])"
_YEAR = r"(?:19|20)\d\d"
# Matched from a number's first digit: what it opens is a date, a time, an ordinal or a code.
_NOT_AN_AMOUNT = re.compile(
    rf"""{_YEAR}-\d\d-\d\dt[\d:.]++(?:[+-]\d\d:\d\d)?
    | \d{{1,4}}([-/])\d{{1,4}}(?:\1\d++)++ | \d\d?/(?:\d\d?|{_YEAR})(?!\d|[.,]\d)
    | \d\d?(?:[:：]\d\d)++(?:[ ]?\(?\+\d(?:[ ]day)?)? | [012]?\dh[0-5]\d(?![\dm]) | [012]?\d\.[0-5]\d[ ]?hs?\b
    | \d{{3}}\)?[ .-]\d{{3}}[.-]\d{{4}}(?!\d) | \d{{3}}-\d{{4}}(?!\d) | (?<=\+)\d(?:[ ().-]{{0,2}}\d){{7,14}}
    | (?:\d\d?{_RANGE})?\d\d?(?:\.\d\d)?[ ]?(?:[ap]\.?[ ]?m\b|o'clock)
    | (?:{_DAY}{_RANGE})?{_DAY}[ /-]?(?:of[ ]|de[ ])?{MONTH}(?![a-z])
      (?:,?[ /-]?(?:del?[ ])?{_YEAR}|[/-]\d\d(?!\d))?
    | {_YEAR}[ ]?年 | \d++[ ]?[号室] | (?:\d\d?[-至到])?\d\d?[ ]?(?:[月日楼]|点(?:[ ]?\d\d?[ ]?分)?)
    | \d++(?:st|nd|rd|th|\.?[ºª])
    | \d++(?:[a-z]++\d[a-z\d]*+)""",
    re.VERBOSE,
)
_DAY_AFTER_MONTH = re.compile(
    rf"(?:{_DAY}(?:(?:, |{_RANGE}){_DAY}(?![\d:])){{0,6}}(?:,? ?{_YEAR})?|{_YEAR})(?![.,:]?\d)"
)
_MONTH_BEFORE = re.compile(rf"\b{MONTH}(?:,? (?:del? |of |the )?|[/-])\Z")
_NEXT_IN_A_SERIES = re.compile(r",? (?:and|or|to|y|o|a) |, | ?[-/、和] ?| ")
_CONTEXT = 48
"""How many characters on each side of a number are read."""
_LIST_NUMBER = re.compile(r"\d{1,3}(?:[.)](?:\s|\*)|、|\.[^\x00-\x7f])")
_LINE_START = re.compile(r"(?:\A|\n)[ \t>#*(-]*\Z|[ :：]\(\Z")
_LINK = re.compile(r"https?://[!-~]++")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ])(?:\d{3}\1|\d\d,)*\d{3}")
_MAX_NUMBER_LENGTH = 40


def read_figures(text: str, *, doubtful: bool = False) -> list[Figure]:
    """The amounts written in digits. Skips dates, times, list numbers, citations, codes and names.

    `doubtful` keeps those that may be either a name or an amount.
    """
    normalized = _NOT_ASCII.sub(lambda match: match[0].translate(_TO_HALF_WIDTH), text).lower()
    normalized = _LINK.sub(lambda match: "\0" * len(match[0]), _without_citations(normalized))
    figures: list[Figure] = []
    at, name_end = 0, None
    while number := _NUMBER.search(normalized, at):
        start, at = number.span()
        before = normalized[max(figures[-1].end if figures else 0, start - 16) : start]
        currency = _CURRENCY_BEFORE.search(before)
        after = _UNIT_AFTER.match(normalized, at)
        assert after  # every part of it is optional
        unit = UNITS["$"] if currency else UNITS.get(after["unit"])
        if not currency and (skip_to := _end_of_non_amount(normalized, number, before, unit)):
            at = max(at, skip_to)
            continue
        role = None
        if not (unit or after["scale"]):
            role = role_of(
                number[0][:20], normalized[max(0, start - _CONTEXT) : start], normalized[at : at + _CONTEXT]
            )
            # "Rooms 204 and 205" names two.
            continues = name_end and not role and _NEXT_IN_A_SERIES.fullmatch(normalized, name_end, start)
            is_name = role == "name" or (role == "after_a_word" and not doubtful)
            if is_name or (continues and number[0].replace(" ", "").isdigit()):
                name_end = at
                continue
        scale = _SCALES.get(after["scale"], Decimal(1))
        if currency and after["unit"] == "m":
            scale, at = _SCALES["million"], after.end()
        elif currency:
            at = max(at, after.end("scale"))
        else:
            at = after.end() if unit else max(at, after.end("scale"))
        written = f"0.{number[0]}" if currency and before.endswith(".") else number[0]
        if values := _possible_values(written, unit):
            start -= len(currency[0]) if currency else 0
            scaled = tuple(value * scale for value in values)
            figures.append(Figure(text[start:at], start, at, scaled, unit, role))
        elif currency or "," in written:
            figures += _split_at_commas(text, normalized, number, unit)
    return figures


def _without_citations(text: str) -> str:
    """Of the same length. Trying MARK only where one can open is several times quicker."""
    pieces, kept_from = [], 0
    for opening in OPENING.finditer(text):
        if opening.start() >= kept_from and (mark := MARK.match(text, opening.start())):
            pieces += [text[kept_from : mark.start()], "\0" * len(mark[0])]
            kept_from = mark.end()
    return "".join(pieces) + text[kept_from:]


def _end_of_non_amount(normalized: str, number: re.Match[str], before: str, unit: Unit | None) -> int | None:
    """Where the date, code or list number ends that this number begins, if it is one."""
    start = number.start()
    if unit and unit.measure in ("money", "percent"):
        return None
    other = _NOT_AN_AMOUNT.match(normalized, start)
    if not unit and _MONTH_BEFORE.search(before) and (day := _DAY_AFTER_MONTH.match(normalized, start)):
        return max(day.end(), other.end() if other else 0)
    if other:
        return other.end()
    if unit:
        return None
    return number.end() if _LIST_NUMBER.match(normalized, start) and _LINE_START.search(before) else None


def _possible_values(written: str, unit: Unit | None) -> list[Decimal]:
    if len(written) > _MAX_NUMBER_LENGTH:
        return []
    if written.isdigit():
        return [Decimal(written)]
    readings = []
    if _GROUPED.fullmatch(written):
        readings.append(Decimal(re.sub(r"\D", "", written)))
        if unit == UNITS["$"] and written.endswith("0"):  # nobody writes a price of one and a half as 1.500
            return readings
    point = max(written.rfind("."), written.rfind(","))
    whole, fraction = written[:point], written[point + 1 :]
    if point > 0 and written[point] not in whole and (whole.isdigit() or _GROUPED.fullmatch(whole)):
        readings.append(Decimal(re.sub(r"\D", "", whole) + "." + fraction))
    return readings


def _split_at_commas(
    text: str, normalized: str, number: re.Match[str], unit: Unit | None
) -> Iterator[Figure]:
    """Reads 2500,4000,8000 as three numbers."""
    for part in re.compile(r"\d{1,40}(?:\.\d{1,9})?").finditer(normalized, *number.span()):
        yield Figure(text[part.start() : part.end()], *part.span(), (Decimal(part[0]),), unit)
