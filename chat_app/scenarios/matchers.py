"""Compares actual values with the ones that a scenario expects."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal, InvalidOperation
from typing import Any

from chat_app.scenarios.phrases import Phrase, phrase
from chat_app.text.normalize import fold

TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’ʼ′", "'")
    | dict.fromkeys("“”„", '"')
    | dict.fromkeys("‐‒–—―−", "-")
    | dict.fromkeys("*`\\")
)
_UNITS = {
    "$": r"\$|usd|dollars?|dolar(?:es)?|pesos?|美元",
    "€": "€|eur(?:os?)?|欧元",
    "£": "£|gbp|pounds?|libras?|英镑",
    "¥": "¥|cny|jpy|rmb|yuan|yen|元|円",
    "%": "%|per ?cent|por ciento",
}
_ANY_UNIT = "|".join(_UNITS.values())
_CURRENCY_SIGN = "[$€£¥]"
_AMOUNT = re.compile(
    rf"(?:(?P<before>{_CURRENCY_SIGN}) ?)?"
    r"(?P<whole>[1-9]\d{0,2}(?:[,.']\d{3})+(?!\d)|\d+)(?:[.,](?P<decimals>\d{1,2})(?![.,]?\d))?"
    rf"(?: ?(?P<after>{_CURRENCY_SIGN}(?!\d)|%))?"
)
_SHORT_WORD = 3


@dataclass(frozen=True)
class ExpectedScalar:
    """A value with its text as written, since 02134 may be compared with either text or a number."""

    text: str
    value: Any

    @property
    def number(self) -> Decimal | None:
        with suppress(InvalidOperation):
            if (number := Decimal(self.text)).is_finite():
                return number
        return None

    def means(self, actual: Any) -> bool:
        if actual is None:
            return self.value is None
        if isinstance(actual, bool):
            return TRUTH.get(self.text.lower()) is actual
        if isinstance(actual, int | float):
            return self.number == Decimal(str(actual))
        if not isinstance(actual, str):
            return False
        with suppress(ValueError):
            if ":" in actual and datetime.fromisoformat(self.text) == datetime.fromisoformat(actual):
                return True
        return _plain(self.text) == _plain(actual)


def mentions(text: str, words: str, *, anywhere: bool = False) -> bool:
    """Whether the text contains the phrase, ignoring case, accents, typography and how a number is set.

    "paid" is not found in "unpaid", 600 in 6000 or "no" in "now". With `anywhere`, which the `never_`
    checks use, a phrase of more than three characters is also found inside longer words and numbers.
    """
    text, words = _plain(text), _plain(words) or words
    short = len(words) <= _SHORT_WORD
    if anywhere and not short and words in text:
        return True
    pattern, done = "", 0
    for amount in _AMOUNT.finditer(words):
        pattern += _words_pattern(words[done : amount.start()]) + _amount_pattern(amount)
        done = amount.end()
    pattern += _words_pattern(words[done:])
    if short or not anywhere:
        pattern = "(?<![a-z])" * bool(re.match("[a-z]", words)) + pattern
        pattern += "(?![a-z])" * bool(short and re.search("[a-z]$", words))
    elif words.isdecimal() and words in re.sub(r"(?<=\d)[,. ']?(?=\d{3})", "", text):
        return True
    return re.search(pattern, text) is not None


def _words_pattern(words: str) -> str:
    return " ?- ?".join(re.escape(part) for part in re.split(" ?- ?", words))


def _amount_pattern(amount: re.Match[str]) -> str:
    """The same value, with or without separators or final zeros, and with its sign on either side."""
    if re.match(r"[.,]\d", amount.string[amount.end() :]) or re.search(
        r"\d[.,]$", amount.string[: amount.start()]
    ):
        return re.escape(amount[0])  # Part of a date or a version, such as 12.03.2026.
    whole, decimals = re.sub(r"\D", "", amount["whole"]), (amount["decimals"] or "").rstrip("0")
    number = r"(?<!\d)(?<!\d[.,])" + re.sub(r"(?<=\d)(?=(?:\d{3})+$)", "[,. ']?", whole)
    in_cents = rf"{number}[.,]{decimals:0<2}(?![.,]?\d)"
    number += (f"[.,]{decimals}0?" if decimals else "(?:[.,]00?)?") + r"(?![.,]?\d)"
    if not (sign := amount["before"] or amount["after"]):
        return f"(?:{_CURRENCY_SIGN} ?)?{number}"
    unit = f"(?:{_UNITS[sign]})"
    forms = [f"{unit} ?{number}", f"{number} ?{unit}"]
    if sign != "%":  # With cents it is plainly money, and nothing says of another currency.
        forms.append(f"(?<!{_CURRENCY_SIGN})(?<!{_CURRENCY_SIGN} ){in_cents}(?! ?(?:{_ANY_UNIT}))")
    return f"(?:{'|'.join(forms)})"


def differences(expected: Any, actual: Any, path: str = "") -> Iterator[Phrase]:
    """How `actual` differs. Extra keys or items are allowed, unless none at all are expected."""
    name = path or "it"
    if isinstance(expected, dict) and expected and isinstance(actual, dict | list):
        for key, value in expected.items():
            inner = f"{path}.{key}" if path else key
            try:
                found = _follow(actual, key)
            except LookupError:
                if not (isinstance(value, ExpectedScalar) and value.value is None):
                    yield phrase(f"{inner} is missing from {shown(actual)}", "missing", field=inner)
            else:
                yield from differences(value, found, inner)
    elif isinstance(expected, list) and expected and isinstance(actual, list):
        if not can_pair_up([[fits(item, other) for other in actual] for item in expected]):
            lacking = [item for item in expected if not any(fits(item, other) for other in actual)]
            text = f"{name} lacks {shown(lacking or expected)}, and is {shown(actual)}"
            yield phrase(text, "lacks", field=path, value=lacking or expected)
    elif not (expected.means(actual) if isinstance(expected, ExpectedScalar) else expected == actual):
        text = f"{name} is {shown(actual)}, not {shown(expected)}"
        yield phrase(text, "differs", field=path, value=actual, wanted=expected)


def fits(expected: Any, actual: Any) -> bool:
    return next(differences(expected, actual), None) is None


def can_pair_up(compatible: list[list[bool]]) -> bool:
    """Bipartite matching: whether every row can have a compatible column of its own."""
    row_by_column: dict[int, int] = {}

    def place(row: int, tried: set[int]) -> bool:
        for column, is_compatible in enumerate(compatible[row]):
            if is_compatible and column not in tried:
                tried.add(column)
                if column not in row_by_column or place(row_by_column[column], tried):
                    row_by_column[column] = row
                    return True
        return False

    return all(place(row, set()) for row in range(len(compatible)))


def shown(value: Any, limit: int = 600) -> str:
    text = _render(value)
    return text if len(text) <= limit else text[:limit] + "…"


def _render(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_render(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_render, value)) + "]"
    if isinstance(value, ExpectedScalar):
        return _render(value.text) if isinstance(value.value, str) else value.text or "null"
    return json.dumps(value, ensure_ascii=False, default=str)


def _follow(value: Any, key: str) -> Any:
    """A key, a list's index, or a dotted path of them."""
    if isinstance(value, dict) and key in value:
        return value[key]
    if isinstance(value, list) and re.fullmatch(r"-?\d+", key):
        return value[int(key)]
    if "." not in key:
        raise LookupError(key)
    first, rest = key.split(".", 1)
    return _follow(_follow(value, first), rest)


def _plain(text: str) -> str:
    return " ".join(fold(text).translate(_TYPOGRAPHY).split())
