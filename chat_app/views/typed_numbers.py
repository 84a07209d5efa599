"""Whole numbers as people type them into a box."""

import re
import unicodedata

from babel import Locale
from babel.numbers import NumberFormatError, parse_decimal

from chat_app.desk.errors import Refused
from chat_app.views.tables import shortened

MAX_DIGITS = 12
_MAX_QUOTED = 40
_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,. '’])\d{3}(?:\1\d{3})*")
_BETWEEN_NUMBERS = re.compile(r"\s*(?:[;、\n]|,\s)\s*")
_SHORT_THOUSANDS = re.compile(r"(?:^|,)\d\d?,\d{3}(?:,|$)")
_SAME_LENGTHS = re.compile(r"[1-9]\d\d(?:[, ][1-9]\d\d)+")


def parse_count(typed: str, locale: Locale, least: int = 0) -> int:
    """2,500, 2.500 and 2 500 are the same in any locale, as no count has three decimals. Any other
    punctuation must be the locale's own."""
    text = _plain(typed)
    digits = re.sub(r"\D", "", text) if _IN_THOUSANDS.fullmatch(text) else _in_locale(text, locale)
    if not digits or len(digits) > MAX_DIGITS or int(digits) < least:
        raise Refused("invalid", "estimate.not_a_count", typed=_quoted(typed), least=least)
    return int(digits)


def parse_counts(typed: str, locale: Locale) -> list[int]:
    """A list, in which a comma may part two numbers (900,1200) or mark thousands (2,500, 3,000)."""
    text = _plain(typed)
    pieces = _BETWEEN_NUMBERS.split(text.rstrip(",;、"))
    alone = len(pieces) == 1 and not text.endswith(";")
    return [parse_count(each, locale) for piece in pieces if text for each in _numbers_in(piece, text, alone)]


def _numbers_in(piece: str, whole: str, alone: bool) -> list[str]:
    split = [each.strip() for each in piece.split(",")]
    # Nobody writes a number as 050 or 000, so that is the tail of a longer one.
    has_tail = any(re.fullmatch(r"0\d\d", each) for each in split)
    if not _IN_THOUSANDS.fullmatch(piece):
        numbers, is_clear = split, not (has_tail or _SHORT_THOUSANDS.search(piece))
    elif ";" in whole or has_tail:
        numbers, is_clear = [piece], True
    elif _SAME_LENGTHS.fullmatch(piece):
        numbers, is_clear = split, alone and len(split) > 1
    else:
        numbers, is_clear = [piece], not alone or len(split) == 1
    if not is_clear:
        raise Refused("invalid", "estimate.one_or_several", typed=_quoted(piece))
    return numbers


def _in_locale(text: str, locale: Locale) -> str | None:
    if text.isdecimal():
        return text
    if not re.fullmatch(r"\d[\d,. ]{0,30}", text):
        return None
    try:
        number = parse_decimal(text, locale, strict=True)
    except NumberFormatError:
        return None
    return str(int(number)) if number == int(number) else None


def _plain(typed: str) -> str:
    """With ASCII in place of full-width characters and no-break spaces."""
    # Superscripts and fractions are left to be refused: 10³ is not 103.
    plain = (
        each if unicodedata.category(each) == "No" else unicodedata.normalize("NFKC", each) for each in typed
    )
    return "".join(plain).strip()


def _quoted(typed: str) -> str:
    return shortened(typed.strip(), _MAX_QUOTED)
