"""Days and times of day in a message. One that could mean two things has no value."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from typing import Any

from chat_app.offline.lexicon import cue, whole
from chat_app.text.normalize import fold
from chat_app.text.numbers import fold_in_place, read_numbers

_DAYS_AWAY = {
    "day after tomorrow|pasado manana|后天": 2,
    "day before yesterday|anteayer|antes de ayer|前天": -2,
    "yesterday|last night|ayer|anoche|昨天|昨晚": -1,
    "today|tonight|this (morning|afternoon|evening)|hoy|esta (manana|tarde|noche)|今天|今晚": 0,
    "tomorrow|(?<!la )manana|明天|明晚": 1,
}
_NUMBER = r"[\d一二两三四五六七八九十]{1,3}"
_TH = "st|nd|rd|th"
_DAY = rf"(?<![\d:.])(?P<day>\d\d?)(?:{_TH})?"
_YEAR = r"(?:,? (?:del? )?(?P<year>(?:19|20)\d\d))?"
_SPAN = r"(?:\d+|[a-z]+|[一二两三四五六七八九十]+) ?(?P<unit>days?|dias?|天|weeks?|semanas?|周)"
_VAGUE = (
    r"(?:next|last|this|following|coming) (?:week|month|year)|weekends?|fortnight|christmas|easter|new year"
    r"|(?:in|within|dentro de|en) \S+ (?:hours?|minutes?|months?|horas?|minutos?|mes|meses)"
    r"|(?<!for )(?<![\w-])\w+ (?:days?|weeks?)(?= (?:from|on|today|tomorrow))"
    r"|(?:semana|mes|ano) (?:que viene|proxim[oa]|pasad[oa])|proxim[oa] (?:semana|mes|ano)|fin de semana"
    r"|navidad|[上下]个?(?:周|星期|月)|周末|[明去]年"
)
_CLOCK = (
    rf"(?P<lead>at |a las? |[上中下]午|[早晚]上)?(?<![\d:.,])(?P<hour>{_NUMBER})"
    r"(?P<minute>:\d\d|[. ]\d\d(?= ?[ap]\.?m| in the)| ?点(?:半|\d\d分?)?| y media)?(?![\d:]|[.,]\d)"
    r"(?: ?(?P<half>[ap]\.?m|o.clock|de la (?:manana|tarde|noche)|in the (?:morning|afternoon|evening)))?"
)
_EARLY = r"(?<=\d) ?a\.?m|morning|la manana|上午|早上"
_LATE = r"p\.?m|afternoon|evening|tonight|tarde|noche|[中下]午|晚"


@dataclass
class Mention:
    """Words of a message that could be an argument's value."""

    kind: str
    value: Any
    """None if it is not certain."""
    start: int
    end: int
    unit: str | None = None


@cache
def _names(of: str) -> dict[str, int]:
    """The months from 1, or the weekdays from 0, by their names in the Unicode CLDR."""
    from babel.dates import get_day_names, get_month_names

    if of == "months":
        lists = [
            get_month_names(width, locale=tag) for tag in ("en", "es") for width in ("wide", "abbreviated")
        ]
    else:
        lists = [get_day_names("wide", locale=tag) for tag in ("en", "es", "zh")]
        lists += [get_day_names("abbreviated", locale=tag) for tag in ("en", "zh")]
    names = {fold(name).strip("."): number for each in lists for number, name in each.items()}
    return {name: number for name, number in names.items() if name != "sun"}


def _any(of: str) -> str:
    return "|".join(sorted(_names(of), key=len, reverse=True))


def _integer(written: str) -> int:
    return _names("months").get(written) or int(read_numbers(written)[0].value)


def lone_month(folded: str) -> re.Match[str] | None:
    """A month that is named with no day: "in March"."""
    return whole(
        rf"(?:in|of|for|en|de|para) (?P<name>{_any('months')})(?!\.? \d)|(?P<han>{_NUMBER})月"
    ).search(folded)


@dataclass(frozen=True)
class Calendar:
    today: date
    language: str = "en"
    past: bool = False
    """With no year or week given, a day is the last such one, and not the next."""
    held: date | None = None
    """The day that was given before, which the message may be correcting."""
    earlier: str = ""
    """The messages before, which may have named the month."""

    def days(self, text: str) -> list[Mention]:
        """In order. The last day of a period has the kind "until", and "next month" has no value."""
        folded = fold_in_place(text)
        found: list[Mention] = []
        for mention in self._candidates(folded, found):
            if not any(mention.start < other.end and other.start < mention.end for other in found):
                found.append(mention)
        found.sort(key=lambda mention: mention.start)
        for mention in found:
            mention.kind = "until" if _ends_period(folded, mention.start, found) else "day"
        return found

    def _candidates(self, folded: str, found: list[Mention]) -> Iterator[Mention]:
        """The most exact first. The others are counted from those that are already `found`."""
        month, weekday = f"(?P<month>{_any('months')})", f"(?P<weekday>{_any('weekdays')})"
        named = f"(?:{weekday},? (?:the )?)?"
        for expression in (
            r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
            rf"(?:(?P<year>\d{{4}}) ?年 ?)?(?P<month>{_NUMBER}) ?月 ?(?P<day>{_NUMBER}) ?[日号]?",
            rf"{named}{_DAY} (?:of |de )?{month}{_YEAR}",
            rf"{named}{month}\.? (?:the )?{_DAY}(?![\d:]| (?:nights?|days?|people)){_YEAR}",
            r"(?<![\d/])(?P<either>(?P<day>\d\d?)/(?P<month>\d\d?))(?:/(?P<year>\d{4}|\d\d))?(?![\d/])",
        ):
            for match in whole(expression).finditer(folded):
                yield Mention("day", self._written(match.groupdict()), *match.span())
        for expression, days in _DAYS_AWAY.items():
            for match in whole(expression).finditer(folded):
                yield Mention("day", self.today + timedelta(days), *match.span())
        for match in whole(
            rf"(?:in|dentro de|hace) {_SPAN}|{_SPAN.replace('?P<unit>', '')}(?: ago|[前后])"
        ).finditer(folded):
            yield Mention("day", self._counted(match[0]), *match.span())
        first_of_two = rf" ?(?:{cue('to')}|and|y) ?(?:the )?\d\d?(?:{_TH}| (?:of |de )?(?:{_any('months')}))"
        number = r"(?P<lead>(?<=el )|(?<=dia ))?(?<![\d:.-])(?P<day>\d\d?)"
        bare = rf"{named}{number}(?(lead)(?![\d:.,%])|(?={_TH}|[日号]|{first_of_two}))(?:{_TH}|[日号])?"
        for match in whole(bare + "(?! floor| one| time)").finditer(folded):
            yield Mention("day", self._day_of_month(folded, match, found), *match.span())
        for match in whole(
            rf"(?P<which>last |next |proximo |[上下]个?)?{weekday}(?P<after> pasado| que viene)?"
        ).finditer(folded):
            yield Mention("day", self._weekday(folded, match, found), *match.span())
        yield from (Mention("day", None, *match.span()) for match in whole(_VAGUE).finditer(folded))
        if (alone := lone_month(folded)) and not whole(bare).search(folded):
            yield Mention("day", None, *alone.span())

    def _written(self, parts: dict[str, Any]) -> date | None:
        day, month = _integer(parts["day"]), _integer(parts["month"])
        if parts.get("either") and day != month:
            tag = self.language.lower().replace("_", "-")
            if max(day, month) <= 12 and tag == "en":
                return None
            if month > 12 or (day <= 12 and (tag == "en-us" or tag.startswith("zh"))):
                day, month = month, day
        year = self.today.year
        if parts["year"]:
            year = int(parts["year"]) + 2000 * (len(parts["year"]) == 2)
        elif self.past:
            year -= (month, day) > (self.today.month, self.today.day)
        else:
            year += (month, day) < (self.today.month, self.today.day)
        return _date(year, month, day, parts.get("weekday"))

    def _counted(self, written: str) -> date | None:
        count = next((number.value for number in read_numbers(written)), 0)
        days = count * (7 if re.search("week|semana|周", written) else 1)
        sign = -1 if re.search("hace|ago|前", written) else 1
        return self.today + timedelta(sign * days) if 0 < count < 1000 else None

    def _day_of_month(self, folded: str, match: re.Match[str], found: list[Mention]) -> date | None:
        """ "The 12th" is in the month of the other end of its period, or in the one that was spoken of."""
        day = int(match["day"])
        later = [each.value for each in found if each.start >= match.end()]
        if later and not _ends_period(folded, match.start(), found):
            return later[0] and _in_month(later[0], -(day > later[0].day), day, match["weekday"])
        if alone := lone_month(folded) or (not self.held and lone_month(fold_in_place(self.earlier))):
            return self._written({**match.groupdict(), "month": alone["name"] or alone["han"], "year": None})
        since = self._since(folded, match.start(), found)
        if since is None or (not self.held and whole(_VAGUE).search(fold_in_place(self.earlier))):
            return None
        if self.held and not _ends_period(folded, match.start(), found):
            same_month = _in_month(self.held, 0, day, match["weekday"])
            return same_month if same_month and (same_month <= self.today) == self.past else None
        return _in_month(since, -(day > since.day) if self.past else day < since.day, day, match["weekday"])

    def _weekday(self, folded: str, match: re.Match[str], found: list[Mention]) -> date | None:
        weekday, which = (
            _names("weekdays")[match["weekday"]],
            (match["which"] or match["after"] or "").strip(),
        )
        this_week = self.today + timedelta(weekday - self.today.weekday())
        if which[:1] in ("上", "下"):
            return this_week + timedelta(7 if which[0] == "下" else -7)
        if self.past or which in ("last", "pasado"):
            return self.today - timedelta((self.today.weekday() - weekday) % 7 or 7)
        if (since := self._since(folded, match.start(), found)) is None:
            return None
        coming = since + timedelta((weekday - since.weekday()) % 7 or 7)
        if _ends_period(folded, match.start(), found) and not which:
            return coming
        # People differ on whether "next Friday" is this week's, and a correction may mean another week.
        other_week = abs((coming - self.held).days) > 6 if self.held else self._named_another_time()
        return None if other_week or (which and coming != this_week + timedelta(7)) else coming

    def _named_another_time(self) -> bool:
        earlier = fold_in_place(self.earlier)
        return bool(lone_month(earlier) or whole(_VAGUE).search(earlier))

    def _since(self, folded: str, position: int, found: list[Mention]) -> date | None:
        """The end of a period is counted from its start."""
        if not _ends_period(folded, position, found):
            return self.today
        starts: list[date | None] = [each.value for each in found if each.end <= position]
        return starts[-1] if starts else self.held or self.today


def _ends_period(folded: str, position: int, days: list[Mention]) -> bool:
    since = max((each.end for each in days if each.end <= position), default=0)
    gap = folded[since:position]
    joined = since and whole(rf"\s*{cue('to')}\s*(?:the |el )?").fullmatch(gap)
    between = since and gap.strip() in ("and", "and the", "y el") and whole("between|entre").search(folded)
    return bool(joined or between or whole(rf"{cue('until')}(?: \w+){{0,3}} ?$").search(gap))


def _in_month(near: date, months: int, day: int, weekday: str | None) -> date | None:
    year, month = divmod(near.year * 12 + near.month - 1 + months, 12)
    return _date(year, month + 1, day, weekday)


def _date(year: int, month: int, day: int, weekday: str | None) -> date | None:
    """None if there is no such day, or it is not the weekday that was said."""
    with suppress(ValueError):
        if not weekday or date(year, month, day).weekday() == _names("weekdays")[weekday]:
            return date(year, month, day)
    return None


def read_times(folded: str, said: str, hours: tuple[str, str]) -> Iterator[Mention]:
    """ "At 8" is settled by the rest of what was `said`, or by the `hours` that the argument allows."""
    for match in whole("noon|midday|mediodia").finditer(folded):
        yield Mention("time", "12:00", *match.span())
    for match in whole(_CLOCK).finditer(folded):
        if not (match["lead"] or match["minute"] or match["half"]):
            continue
        hour, minutes = _integer(match["hour"]), match["minute"] or ""
        minute = 30 if re.search("半|media", minutes) else int(re.sub(r"\D", "", minutes) or 0)
        own = whole(f"{_EARLY}|{_LATE}").search(match[0])
        early, late = (whole(half).search(match[0] if own else said) for half in (_EARLY, _LATE))
        if hour > 12 or (match["hour"][0] == "0" and not late):
            readings = [hour]
        elif bool(early) != bool(late):
            readings = [] if hour == 12 and late and "noche" in late[0] else [hour % 12 + 12 * bool(late)]
        else:
            readings = [12] if hour == 12 else [hour, hour + 12]
        times = [f"{each:02}:{minute:02}" for each in readings if each < 24 and minute < 60]
        if len(times) > 1:
            times = [each for each in times if hours[0] <= each <= hours[1]]
        yield Mention("time", times[0] if len(times) == 1 else None, *match.span())
