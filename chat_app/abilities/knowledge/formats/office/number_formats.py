"""Numbers and dates as Excel shows them, by xlfmt."""

import re
from functools import lru_cache

from xlfmt import format_value
from xlrd.formatting import std_format_strings

_DATE, _TIME = "yyyy-mm-dd", "h:mm:ss"
# Excel shows these in the reader's own locale, so the file does not say whether the day comes first.
BUILT_IN: dict[int, str] = {
    **std_format_strings,
    **dict.fromkeys((14, *range(27, 32), 36, *range(50, 55), 57, 58), _DATE),
    **dict.fromkeys((*range(32, 36), 55, 56), _TIME),
    22: f"{_DATE} h:mm",
}
_LITERAL = r'"[^"]*"|[\\_*].|\[[^\]]*\]'
_WORD = re.compile(rf"{_LITERAL}|General|(?<=[0#?.])E[+-]|([a-z]+)", re.IGNORECASE)
_OTHER_CALENDAR = re.compile("[gb]|e|aaa|上午", re.IGNORECASE)


def as_shown(number: float, pattern: str, from_1904: bool = False) -> str:
    pattern = _understood(pattern)
    if pattern == "General":  # Excel shortens a bar code to 8.4E+12, to fit its column.
        return f"{number:.15g}" if abs(number) >= 1e10 else f"{number:.11g}"
    if pattern.lower() in (f"{_DATE} h:mm:ss", f"{_DATE} hh:mm:ss") and number % 1 == 0:
        pattern = _DATE  # Programs that export a plain date give it this format.
    try:
        # Excel rounds from 15 digits.
        text = format_value(float(f"{number:.15g}"), pattern, date1904=from_1904)
    except (ArithmeticError, ValueError):
        return f"{number:.15g}"
    if text.startswith("###"):
        return f"{number:.15g}"
    is_only_red = number < 0 and text.color and not re.search("[-−(▲△▼]", text) and re.search("[1-9]", text)
    return " ".join(("-" + text.strip() if is_only_red else text).split())


def text_as_shown(text: str, pattern: str) -> str:
    """A format may add to a text, or hide it."""
    return str(format_value(text, pattern)) if text and ("@" in pattern or ";;" in pattern) else text


@lru_cache(maxsize=256)
def _understood(pattern: str) -> str:
    """Rewrites what xlfmt would misread: a unit without quotation marks, and other calendars."""
    codes = re.sub(rf"{_LITERAL}|General|(?<=s)\.0+", "", pattern, flags=re.IGNORECASE)
    if pattern.lower() in ("", "general", "@"):
        return "General"
    if re.search("[0#?]", codes) and not re.search("yy|dd|h:m|m:s", codes, re.IGNORECASE):
        return _WORD.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], pattern)
    if _OTHER_CALENDAR.search(codes):
        has_time, has_date = "h" in codes.lower(), re.search("[ydgeba]", codes, re.IGNORECASE)
        return " ".join([_DATE] * bool(has_date) + [_TIME] * has_time)
    return pattern
