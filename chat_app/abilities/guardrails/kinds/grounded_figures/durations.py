"""The lengths of time between the dates or the times of day in a text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal
from itertools import pairwise

from chat_app.text.figures import MONTH, UNITS

_MONTHS = {
    name: number
    for names in (
        "jan feb mar apr may jun jul aug sep oct nov dec",
        "ene feb mar abr may jun jul ago set oct nov dic",
    )
    for number, name in enumerate(names.split(), 1)
}
_DAY, _TO = r"(?<![\d:])([0-3]?\d)(?:st|nd|rd|th)?(?![\d:])", r"(?: ?[-–] ?| (?:to|until|till|al) (?:the )?)"
_DATE = re.compile(
    rf"(?<!\d)(\d{{4}})-(\d\d)-(\d\d)(?!\d)|(?:{_DAY}{_TO})?{_DAY} (?:of |de )?({MONTH})(?![a-z])"
    rf"|\b({MONTH}) {_DAY}(?:{_TO}{_DAY}(?! (?:of )?{MONTH}))?"
    r"|(\d\d?)月(\d\d?)[日号](?:[到至-](\d\d?)[日号])?"
)
_TIME = re.compile(r"(?<![\d:])([012]?\d):([0-5]\d)(?::\d\d)?(?: ?([ap])\.?m)?")
_MOST = 50


def days_between(text: str) -> set[Decimal]:
    """A stay from one date to the next is so many nights."""
    return {Decimal(abs((second - first).days)) for first, second in pairwise(_dates(text.lower()))}


def lengths_in(text: str) -> set[Decimal]:
    """In seconds."""
    return _seconds_between(text) | {days * UNITS["days"].size for days in days_between(text)}


def _seconds_between(text: str) -> set[Decimal]:
    """From each time of day to the next and, for a journey with a change, to the third after it."""
    minutes = [
        (int(hour) % 12 + 12 * (half == "p") if half else int(hour)) * 60 + int(minute)
        for hour, minute, half in _TIME.findall(text.lower())[:_MOST]
    ]
    pairs = [*pairwise(minutes), *zip(minutes, minutes[3:], strict=False)]
    return {Decimal((second - first) % 1440 * 60) for first, second in pairs}


def _dates(text: str) -> Iterator[date]:
    year = "2001"  # any will do where none is given
    for match in _DATE.finditer(text):
        if match[1]:
            year, month, days = match[1], int(match[2]), [match[3]]
        elif match[6]:
            month, days = _MONTHS[match[6][:3]], [match[4], match[5]]
        elif match[7]:
            month, days = _MONTHS[match[7][:3]], [match[8], match[9]]
        else:
            month, days = int(match[10]), [match[11], match[12]]
        for day in filter(None, days):
            with suppress(ValueError):
                yield date(int(year), month, int(day))
