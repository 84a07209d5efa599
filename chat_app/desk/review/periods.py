"""Days and times in the past, as people type them."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from chat_app.desk.errors import Refused

_YEARS = range(1971, 3000)
_AGO = re.compile(r"(?:(?:last|past) |-)?(\d{1,5}|an?|one)? ?([a-z]+)(?: ago)?")
_UNITS = {
    "minutes": ("m", "min", "mins", "minute"),
    "hours": ("h", "hr", "hrs", "hour"),
    "days": ("d", "day"),
    "weeks": ("w", "wk", "wks", "week"),
    "months": ("mo", "month"),
    "years": ("y", "yr", "year"),
}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
# 03/04/2026 is in none of them, since it is March to some and April to others.
_DAY_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


def read_when(text: str, now: datetime) -> date:
    """A day, or a datetime if the text is more exact. `now` is in the workspace's time zone."""
    words = " ".join(text.lower().replace(",", " ").split())
    with suppress(ValueError, OverflowError):
        when = _named(words, now.date()) or _ago(words, now) or _written(words, now.date())
        if when.year in _YEARS:
            return when
    raise Refused("invalid", "search.bad_day", value=text[:40], example=now.date())


def start_of(when: date, zone: ZoneInfo | None) -> float:
    moment = when if isinstance(when, datetime) else datetime.combine(when, time())
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()


def end_of(when: date, zone: ZoneInfo | None) -> float:
    return start_of(when if isinstance(when, datetime) else when + timedelta(days=1), zone)


def _named(words: str, today: date) -> date | None:
    if words in (near := ("yesterday", "today", "tomorrow")):
        return today + timedelta(days=near.index(words) - 1)
    if words in (begun := {"this week": today.weekday(), "this month": today.day - 1}):
        return today - timedelta(days=begun[words])
    for number, name in enumerate(_WEEKDAYS):
        if words.removeprefix("last ") in (name, name[:3]):
            days = (today.weekday() - number) % 7
            return today - timedelta(days=days or (7 if words.startswith("last ") else 0))
    return None


def _ago(words: str, now: datetime) -> date | None:
    found = _AGO.fullmatch(words)
    unit = found and next((name for name, short in _UNITS.items() if found[2] in (name, *short)), None)
    if not (found and unit and words != found[2]):
        return None
    count = int(found[1]) if found[1] and found[1].isdigit() else 1
    if unit in ("minutes", "hours"):
        earlier = now.timestamp() - timedelta(**{unit: count}).total_seconds()
        return datetime.fromtimestamp(int(earlier), now.tzinfo)
    if unit in ("days", "weeks"):
        return now.date() - timedelta(**{unit: count})
    year, month = divmod(now.year * 12 + now.month - 1 - count * (12 if unit == "years" else 1), 12)
    last_day = (date(year, month + 1, 28) + timedelta(days=4)).replace(day=1) - timedelta(days=1)
    return last_day.replace(day=min(now.day, last_day.day))


def _written(words: str, today: date) -> date:
    if ":" in words:
        return datetime.fromisoformat(words.upper())
    words = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", words)
    for pattern in _DAY_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(words, pattern).date()
        for year in (today.year, today.year - 1):  # With no year, the latest such day.
            with suppress(ValueError):
                if (day := datetime.strptime(f"{words} {year}", pattern).date()) <= today:
                    return day
    return date.fromisoformat(words)
