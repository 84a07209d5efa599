"""Days and times of day in a message. One that could mean two things has no value."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice
from typing import Any

from babel.dates import get_day_names, get_month_names

from chat_app.offline.lexicon import cue, has_cue, whole
from chat_app.offline.slots import Mention
from chat_app.text.normalize import fold
from chat_app.text.numbers import read_numbers


def _names(get_names: Any, *languages: str) -> dict[str, int]:
    lists = (get_names(width, locale=tag) for tag in languages for width in ("abbreviated", "wide"))
    return {fold(name).strip("."): number for names in lists for number, name in names.items()}


_MONTHS = _names(get_month_names, "en", "es")
# "Sun" and Spanish "mar" are words too.
_WEEKDAYS = {
    name: day for name, day in _names(get_day_names, "en", "es", "zh").items() if name not in ("sun", "mar")
}
_MAX_DAYS = 48
_YEARS = range(1900, 2200)
_DAYS_AWAY = {"before_yesterday": -2, "after_tomorrow": 2, "yesterday": -1, "today": 0, "tomorrow": 1}
_NUMBER = r"[\d一二两三四五六七八九十]{1,3}"
_MONTH, _WEEKDAY = f"(?P<month>{'|'.join(_MONTHS)})", f"(?P<weekday>{'|'.join(_WEEKDAYS)})"
_DAY = r"(?<![\d:.])(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (?:del? )?(?P<year>(?:19|20)\d\d))?"
_NAMED = f"(?:{_WEEKDAY},? (?:the )?)?"
_WITH_MONTH = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    rf"(?:(?P<year>\d{{4}}) ?年 ?)?(?P<month>{_NUMBER}) ?月 ?(?P<day>{_NUMBER}) ?[日号]?",
    rf"{_NAMED}{_DAY} (?:of |de )?{_MONTH}{_YEAR}",
    rf"{_NAMED}{_MONTH}\.? (?:the )?{_DAY}(?![\d:]| (?:nights?|days?|people)){_YEAR}",
    r"(?<![\d/])(?P<day>\d\d?)(?P<slash>/)(?P<month>\d\d?)(?:/(?P<year>\d{4}|\d\d))?(?![\d/])",
)
_TO_A_DATE = rf" ?(?:{cue('to')}|and|y) ?(?:the )?\d\d?(?:st|nd|rd|th| (?:of |de )?(?:{'|'.join(_MONTHS)}))"
_DAY_ALONE = (
    rf"{_NAMED}(?P<article>(?<=\bel )|(?<=\bdel )|(?<=\bdia ))?(?<![\d:.-])(?P<day>\d\d?)"
    rf"(?:st|nd|rd|th|[日号]|(?(article)(?![\d:%])|(?={_TO_A_DATE})))(?! floor| one| time)"
)
_MONTH_ALONE = rf"(?:in|of|for|en|de|para) {_MONTH}(?!\.? \d)|(?P<han>{_NUMBER})月"
_WEEKDAY_ALONE = (
    r"(?:(?P<this>this |este |[这本]个?)|(?P<which>last |next |proximo |[上下]个?))?"
    rf"{_WEEKDAY}(?P<after> pasado| que viene)?"
)
_CLOCK = (
    rf"(?P<lead>at |a las? |[上中下]午|[早晚]上)?(?<![\d:.,])(?P<hour>{_NUMBER})"
    r"(?P<minute>(?(lead)[:.]|:)\d\d|[. ]\d\d(?= ?[ap]\.?m| in the)| ?点(?:半|\d\d分?)?| y media)?"
    r"(?![\d:%]|[.,]\d)"
    r"(?: ?(?P<half>[ap]\.?m|o.clock|de la (?:manana|tarde|noche)|in the (?:morning|afternoon|evening)))?"
)


@dataclass(frozen=True)
class Calendar:
    today: date
    language: str = "en"
    past: bool = False
    """With no year or week given, a day is the last such one, and not the next."""
    held: date | None = None
    """The day that was given before, which the message may be correcting."""
    earlier: str = ""
    """The messages before, folded. They may have named the month."""

    def days(self, folded: str) -> list[Mention]:
        """In order. The last day of a period has the kind "until", and "next month" has no value."""
        found: list[Mention] = []
        for match, day in islice(self._candidates(folded, found), _MAX_DAYS):
            if not any(match.start() < other.end and other.start < match.end() for other in found):
                is_to_come = day and day > self.today
                found.append(Mention("day", None if self.past and is_to_come else day, *match.span()))
                found.sort(key=lambda mention: mention.start)
        for mention in found:
            mention.kind = "until" if _ends_period(folded, mention.start, found) else "day"
        return found

    def _candidates(self, folded: str, found: list[Mention]) -> Iterator[tuple[re.Match[str], date | None]]:
        """The most exact come first, as the others are counted from those that are `found`."""
        for match in (each for expression in _WITH_MONTH for each in whole(expression).finditer(folded)):
            yield match, self._written(match.groupdict())
        for name, days in _DAYS_AWAY.items():
            yield from ((each, self.today + timedelta(days)) for each in whole(cue(name)).finditer(folded))
        for expression, read in ((_DAY_ALONE, self._day_of_month), (_WEEKDAY_ALONE, self._weekday)):
            for match in whole(expression).finditer(folded):
                earlier = [each.value for each in found if each.end <= match.start()]
                later = [each.value for each in found if each.start >= match.end()]
                if _ends_period(folded, match.start(), found):
                    start = earlier[-1] if earlier else self.held or self.today
                    yield match, start and read(match, start, [])
                else:
                    yield match, read(match, None, later)
        vague = cue("rough_day") + ("" if whole(_DAY_ALONE).search(folded) else f"|{_MONTH_ALONE}")
        yield from ((each, None) for each in whole(vague).finditer(folded))

    def _written(self, parts: dict[str, Any]) -> date | None:
        day, month, tag = _integer(parts["day"]), _integer(parts["month"]), self.language.lower()
        if parts.get("slash") and day != month and max(day, month) <= 12 and tag == "en":
            return None
        if parts.get("slash") and (month > 12 or (day <= 12 and tag.startswith(("en-us", "en_us", "zh")))):
            day, month = month, day
        given, now = (month, day), (self.today.month, self.today.day)
        year = self.today.year + (-(given > now) if self.past else given < now)
        found = _date(int(f"20{parts['year']}"[-4:]) if parts.get("year") else year, month, day, parts)
        # A day that has only just passed is more likely a slip than next year's.
        slip = found and not parts.get("year") and abs((found - self.today).days) > 335
        return found if 0 < month < 13 and found and found.year in _YEARS and not slip else None

    def _day_of_month(self, match: re.Match[str], start: date | None, later: list[date]) -> date | None:
        """ "The 12th" is in the month of the other end of its period, or in the one that was spoken of."""
        day, parts = int(match["day"]), match.groupdict()
        said = match.string if self.held else f"{match.string} {self.earlier}"
        if later:
            return later[0] and _date(later[0].year, later[0].month - (day > later[0].day), day, parts)
        if not start and (alone := whole(_MONTH_ALONE).search(said)):
            return self._written({**parts, "month": alone["month"] or alone["han"]})
        if not start and self.held:
            same_month = _date(self.held.year, self.held.month, day, parts)
            return same_month if same_month and (same_month <= self.today) == self.past else None
        if whole(cue("rough_day")).search(said):
            return None
        since = start or self.today
        months = -(day > since.day) if self.past else day < since.day
        return _date(since.year, since.month + months, day, parts)

    def _weekday(self, match: re.Match[str], start: date | None, later: list[date]) -> date | None:
        weekday, which = _WEEKDAYS[match["weekday"]], (match["which"] or match["after"] or "").strip()
        since, this_week = start or self.today, self.today + timedelta(weekday - self.today.weekday())
        coming = since + timedelta((weekday - since.weekday()) % 7 or 7)
        if which[:1] in ("上", "下"):
            return this_week + timedelta(7 if which[0] == "下" else -7)
        if match["this"] and weekday == self.today.weekday():
            return None  # It may be today.
        if self.past or which in ("last", "pasado"):
            return self.today - timedelta((self.today.weekday() - weekday) % 7 or 7)
        if which:  # People differ on whether "next Friday" may be this week's.
            return coming if coming == this_week + timedelta(7) else None
        if self.held and not start:  # A correction means the one nearest to the day that it corrects.
            nearest = self.held + timedelta((weekday - self.held.weekday() + 3) % 7 - 3)
            far_off = self.held > self.today + timedelta(7)
            return nearest if far_off else coming if nearest == coming or nearest < self.today else None
        in_another_week = whole(f"{cue('rough_day')}|{_MONTH_ALONE}").search(self.earlier)
        return None if in_another_week and not start else coming


def _integer(written: str) -> int:
    return _MONTHS.get(written) or int(read_numbers(written)[0].value)


def _ends_period(folded: str, position: int, days: list[Mention]) -> bool:
    since = max((each.end for each in days if each.end <= position), default=0)
    joined = since and whole(rf"\s*{cue('to')}\s*(?:the |el )?").fullmatch(folded[since:position])
    return bool(joined or whole(rf"{cue('until')}(?: \w+){{0,3}} ?$").search(folded[since:position]))


def _date(year: int, month: int, day: int, parts: dict[str, Any]) -> date | None:
    """None if there is no such day, or it is not the weekday that was said. Month 13 is next January."""
    with suppress(ValueError):
        found = date(year + (month == 13) - (month == 0), {0: 12, 13: 1}.get(month, month), day)
        if _WEEKDAYS.get(parts.get("weekday") or "") in (None, found.weekday()):
            return found
    return None


def read_times(folded: str, said: str, hours: list[str]) -> Iterator[Mention]:
    """ "At 8" is settled by the rest of what was `said`, or by the first and last of the `hours` allowed."""
    yield from (Mention("time", "12:00", *match.span()) for match in whole(cue("noon")).finditer(folded))
    for match in whole(_CLOCK).finditer(folded):
        if not (match["lead"] or match["minute"] or match["half"]):
            continue
        minutes = match["minute"] or ""
        minute = 30 if re.search("半|media", minutes) else int(re.sub(r"\D", "", minutes) or 0)
        times = [f"{hour:02}:{minute:02}" for hour in _hours_meant(match, said) if hour < 24 and minute < 60]
        if len(times) > 1 and len(hours) > 1:
            times = [each for each in times if min(hours) <= each <= max(hours)]
        yield Mention("time", times[0] if len(times) == 1 else None, *match.span())


def _hours_meant(clock: re.Match[str], said: str) -> list[int]:
    """On the 24-hour clock."""
    hour, halves = _integer(clock["hour"]), [half for half in ("am", "pm") if has_cue(half, clock[0])]
    if hour > 12 or (clock["hour"][0] == "0" and "pm" not in halves):
        return [hour]
    if hour == 12:
        return [] if "am" in halves or re.search("night|noche|晚", clock.string) else [12]
    halves = halves or [half for half in ("am", "pm") if has_cue(half, said)] or ["am", "pm"]
    return [hour + 12 * (half == "pm") for half in halves]
