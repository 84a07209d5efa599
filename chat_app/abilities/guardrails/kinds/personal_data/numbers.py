"""Personal data that is all digits, told from orders and prices by checksum, grouping and label."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from chat_app.abilities.guardrails.common_words import COMMON_WORDS
from chat_app.abilities.guardrails.kinds.personal_data.codes import Found
from chat_app.abilities.guardrails.kinds.personal_data.labels import (
    label_after,
    label_before,
    speaks_of_a_card,
)
from chat_app.abilities.guardrails.normalized_text import scan, substitute

if TYPE_CHECKING:
    from phonenumbers import PhoneNumber

_FEWEST_DIGITS, _MOST_DIGITS = 7, 19
_RUN = re.compile(r"\d++(?:(?:[\s\-()*_/]|\.(?!\s)){1,5}+\d++)*+")
_FOURS_WITH_COMMAS = re.compile(r"\d{4}(?:, ?\d{4}){3}")
_GROUP = re.compile(r"\d+")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_LINK_PATH = re.compile(r"https?://[!-~]{1,200}?(?=[?#\s]|\Z)")
_COUNTED = re.compile(r" ([a-z]{3,}s)\b")
_CODE_BEFORE = re.compile(r"(?:[a-z][-_/]?|\d,)\Z")
_CODE_AFTER = re.compile(
    r"[a-z]|[-_][a-z]|,\d\d?(?!\d)| ?(?:[$€£¥元%]|(?:pesos|euros?|dolares|dollars|usd|ars)\b)"
)
_HEX_BEFORE = re.compile(r"(?:\d[a-z]+|(?<![a-z])[a-f]+)\Z")
_HEX_AFTER = re.compile(r"[a-f]++(?![a-z])")
_OPENING = re.compile(r"\(?\+ ?\(?\Z|\(\Z")
_NEXT_IN_A_LIST = re.compile(r"[\s,;、]*+(?:or|and|y|o|或者?|和)?\s*+")
_SHORT_DATE = r"[0-3]\d[-/.][01]\d[-/.]\d\d"
_HOUR = r"[0-2]?\d\.?(?:00|15|30|45)"
_DATE_OR_HOURS = re.compile(
    r"(?:19|20)\d\d([-/. ])[01]?\d\1[0-3]?\d(?!\d)|[0-3]?\d([-/. ])[0-3]?\d\2(?:19|20)\d\d(?!\d)"
    rf"|{_SHORT_DATE}(?: ?- ?{_SHORT_DATE})?\Z|{_HOUR} ?- ?{_HOUR}\Z"
)

_CARD = re.compile(
    r"4\d{12}(?:\d{3}){0,2}|(?:5\d|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12,14}|"
    r"(?:35|5[06-8]|6\d|81)\d{14}(?:\d{3})?|62\d{15,16}"
)
_OLD_MEXICAN_MOBILE = re.compile(r"^521(?=\d{10}$)")
_CHINESE_MOBILE = re.compile(r"(?:86)?1[3-9]\d{9}")
# How each country writes a number without its prefix, as the lengths of the groups.
_NATIONAL_PHONES: dict[str, list[tuple[int, ...]]] = {
    "US": [(1, 3, 3, 4), (3, 7)],
    "ES": [(3, 3, 3), (3, 2, 2, 2), (2, 3, 2, 2)],
    "MX": [(2, 4, 4), (2, 2, 2, 2, 2), (3, 3, 2, 2)],
    "AR": [(2, 4, 4), (3, 4, 4), (4, 3, 4), (4, 2, 4), (2, 2, 4, 4), (3, 2, 4, 4), (4, 2, 3, 4), (4, 7)],
    "CN": [(3, 4, 4), (4, 4, 4), (3, 8), (4, 8), (4, 7), (2, 3, 4, 4)],
    "GB": [(5, 6), (5, 3, 3), (3, 4, 4), (4, 3, 4)],
    "FR": [(2, 2, 2, 2, 2)],
    "BR": [(2, 5, 4)],
}
_TRUNK_ZERO = ("GB", "FR", "DE", "AU", "IN")
"""Countries whose mobile numbers, opening with a zero, are known in any grouping."""


@dataclass(frozen=True, slots=True)
class _Number:
    """Some neighbouring groups of a run of digits, which may hold an expiry date or a second number too."""

    written: str
    digits: str
    shape: tuple[int, ...]
    gaps: frozenset[str]
    apart: bool
    """Nothing joins it to other digits in the way that its own groups are joined."""
    in_code: bool
    """It touches letters, decimals or a currency, or counts something in thousands."""
    label: str | None
    plus: bool
    near_a_card: bool


def find_numbers(text: str) -> Iterator[Found]:
    text = substitute(_UUID, lambda found: "x" * len(found), text)
    if "://" in text:
        text = substitute(_LINK_PATH, lambda found: "x" * len(found), text)
    text = substitute(_FOURS_WITH_COMMAS, lambda found: found.replace(",", " "), text)
    label, last_end = None, 0
    for run in scan(_RUN, text):
        if len(run[0]) < _FEWEST_DIGITS:
            continue
        if not (label and _NEXT_IN_A_LIST.fullmatch(text, last_end, run.start())):
            label = label_after(text, run.end()) or label_before(text, run.start())
        last_end = run.end()
        groups = list(_GROUP.finditer(text, *run.span()))
        gaps = ["", *_GROUP.split(run[0])[1:-1], ""]
        first = 0
        while first < len(groups):
            first, found = _longest_from(text, groups, gaps, first, label)
            if found:
                yield found


def _longest_from(
    text: str, groups: list[re.Match[str]], gaps: list[str], first: int, label: str | None
) -> tuple[int, Found | None]:
    """What starts at this group, if anything, and the group to go on from."""
    start, left = groups[first].start(), gaps[first]
    if left == "." or (left == gaps[first + 1] != "" and len(groups[first][0]) < 4):
        return first + 1, None
    before = text[max(0, start - 12) : start]
    opening = match[0] if (match := _OPENING.search(before)) else ""
    numbers, digits = [], ""
    shape: tuple[int, ...] = ()
    for last in range(first, len(groups)):
        digits += groups[last][0]
        if len(digits) > _MOST_DIGITS:
            break
        shape = (*shape, len(groups[last][0]))
        end = groups[last].end()
        if len(digits) < _FEWEST_DIGITS or _HEX_BEFORE.search(before) or _HEX_AFTER.match(text, end):
            continue
        inner = frozenset(gaps[first + 1 : last + 1])
        number = _Number(
            written=text[start:end],
            digits=digits,
            shape=shape,
            gaps=inner,
            apart=all(not gap or (gap not in inner and gap not in "-./_") for gap in (left, gaps[last + 1])),
            in_code=bool(
                _CODE_BEFORE.search(before) or _CODE_AFTER.match(text, end) or _counts(shape, text, end)
            ),
            # In "order 5521 4111111111111111" the label names the first number alone.
            label=None if label == "other" and first > 0 and first == last else label,
            plus="+" in opening,
            near_a_card=label == "other" and len(digits) > 12 and speaks_of_a_card(text, start, end),
        )
        numbers.append((last, number))
    for last, number in reversed(numbers):
        if kind := _kind_of(number):
            opens = kind == "phone" and (number.plus or ")" in number.written)
            skipped = opening.removeprefix("(") if ")" not in number.written else opening
            return last + 1, (start - len(skipped) * opens, groups[last].end(), kind)
    return first + 1, None


def _counts(shape: tuple[int, ...], text: str, end: int) -> bool:
    """As in "12.345.678 units"."""
    noun = set(shape[1:]) == {3} and shape[0] <= 3 and _COUNTED.match(text, end)
    return bool(noun and noun[1] not in COMMON_WORDS)


def _kind_of(number: _Number) -> str | None:
    if _is_card(number):
        return "card"
    if (number.plus or number.digits.startswith("00")) and _is_international_phone(number):
        return "phone"
    if (
        not number.apart
        or _DATE_OR_HOURS.match(number.written)
        or (number.in_code and number.label in (None, "other"))
    ):
        return None
    if number.shape == (3, 3, 4) and number.written[3] == ")":  # only an area code has brackets
        return "phone"
    for kind, test in (("ar_cuit", _is_cuit), ("us_ssn", _is_ssn), ("ar_dni", _is_dni), ("phone", _is_phone)):
        if number.label != "other" and test(number):
            return kind
    return None


def _is_card(number: _Number) -> bool:
    if not _CARD.fullmatch(number.digits):
        return False
    from stdnum import ean, luhn

    as_printed = all(length in (4, 6, 8) for length in number.shape[:-1]) and number.shape[-1] > 2
    evenly_spaced = number.apart and len(number.gaps) == 1 and max(number.shape) <= 8
    barcode = len(number.digits) == 13 and ean.is_valid(number.digits)
    decimal = number.gaps == {"."} and len(number.shape) == 2
    if barcode or decimal or not (as_printed or evenly_spaced):
        return False
    # A mistyped card number gives most of the real one away.
    if number.label == "card" and number.apart and len(number.digits) >= 15:
        return True
    # One long number in ten has a card's check digit. In four groups of four it is a card all the same.
    is_other = (
        number.label == "other"
        and not number.near_a_card
        and not (number.shape == (4, 4, 4, 4) and number.apart)
    )
    # Cards of thirteen digits are no longer issued.
    is_other |= number.shape == (13,) and number.label != "card"
    return not is_other and luhn.is_valid(number.digits)


def _is_cuit(number: _Number) -> bool:
    from stdnum.ar import cuit

    is_shaped = number.shape in ((11,), (2, 8, 1), (2, 2, 3, 3, 1))
    return is_shaped and (number.label == "ar_cuit" or cuit.is_valid(number.digits))


def _is_ssn(number: _Number) -> bool:
    from stdnum.us import ssn

    if number.label == "us_ssn":
        return len(number.digits) == 9
    return number.shape == (3, 2, 4) and ssn.is_valid(number.digits)


def _is_dni(number: _Number) -> bool:
    """Argentina's has no checksum: it needs its name, or its dots and not to look like a round sum."""
    if number.label == "ar_dni":
        return len(number.digits) <= 8
    return number.shape == (2, 3, 3) and number.gaps == {"."} and not number.digits.endswith("00")


def _is_international_phone(number: _Number) -> bool:
    import phonenumbers

    if number.in_code and number.label != "phone":
        return False
    parsed = _parsed("+" + _OLD_MEXICAN_MOBILE.sub("52", number.digits.removeprefix("00")), None)
    if parsed is None:
        return False
    if phonenumbers.is_valid_number(parsed):
        return number.plus or (len(number.shape) > 1 and number.label != "other")
    possible = (
        phonenumbers.is_possible_number_with_reason(parsed) == phonenumbers.ValidationResult.IS_POSSIBLE
    )
    return number.plus and number.apart and possible


def _is_phone(number: _Number) -> bool:
    if number.label == "phone":
        return len(number.digits) <= 15
    if number.shape == (3, 3, 4) or (len(number.shape) == 1 and _CHINESE_MOBILE.fullmatch(number.digits)):
        return True
    if (
        "/" in number.gaps
        or number.digits.endswith("000000")
        or (number.gaps == {"."} and number.shape == (3, 3, 3))
    ):
        return False
    regions = [region for region, shapes in _NATIONAL_PHONES.items() if number.shape in shapes]
    has_trunk_zero = number.digits[0] == "0" and len(number.digits) >= 10 and len(number.shape) <= 3
    if not (regions or has_trunk_zero):
        return False
    import phonenumbers

    for region in _TRUNK_ZERO if has_trunk_zero and not number.digits.startswith("00") else ():
        parsed = _parsed(number.digits, region)
        is_mobile = parsed and phonenumbers.number_type(parsed) == phonenumbers.PhoneNumberType.MOBILE
        if is_mobile and (len(number.shape) > 1 or region == "GB"):
            return True
    parses = (_parsed(number.digits, region) for region in regions)
    return any(parsed and phonenumbers.is_valid_number(parsed) for parsed in parses)


def _parsed(digits: str, region: str | None) -> "PhoneNumber | None":
    import phonenumbers

    try:
        return phonenumbers.parse(digits, region)
    except phonenumbers.NumberParseException:
        return None
