"""Days and times of day in a message, counted from today."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, time, timedelta

from chat_app.offline.words import unit_at
from chat_app.text.numbers import read_numbers

_MONTHS = [
    *("january|jan|enero|ene", "february|feb|febrero", "march|mar|marzo", "april|apr|abril|abr"),
    *("may|mayo", "june|jun|junio", "july|jul|julio", "august|aug|agosto"),
    *("september|sept|sep|septiembre|setiembre", "october|oct|octubre", "november|nov|noviembre"),
    "december|dec|diciembre|dic",
]
_WEEKDAYS = [
    *("monday|lunes|一", "tuesday|martes|二", "wednesday|miercoles|三", "thursday|jueves|四"),
    *("friday|viernes|五", "saturday|weekend|sabado|fin de semana|六|末", "sunday|domingo|日|天"),
]
_DAYS_AWAY = {
    "(?:the )?day after tomorrow|pasado manana|后天": 2,
    "(?:the )?day before yesterday|anteayer|antes de ayer|anteanoche|前天": -2,
    "yesterday|last night|ayer|anoche|昨天|昨晚": -1,
    "today|tonight|this (?:morning|afternoon|evening)|hoy|esta (?:manana|tarde|noche)|recien|今天|今晚": 0,
    "tomorrow|(?<!la )manana|明天|明晚": 1,
    "next week|(?:la )?(?:proxima semana|semana que viene)|下周(?![一二三四五六日天末])": 7,
    "last week|(?:la )?semana pasada|上周(?![一二三四五六日天末])": -7,
}
_MONTH = f"(?P<month>{'|'.join(_MONTHS)})"
_TH = "(?:st|nd|rd|th)?"
_UNTIL = " ?(?:-|–|to|until|till|and|al|y|hasta el) ?(?:the )?"
_YEAR = r"(?:,? (?:del? )?(?P<year>(?:19|20)\d\d))?"
_HAN_NUMBER = r"[\d一二两三四五六七八九十]{1,3}"
_WRITTEN = [
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    rf"(?:(?P<year>\d{{4}}) ?年 ?)?(?P<month>{_HAN_NUMBER}) ?月 ?(?P<day>{_HAN_NUMBER}) ?[日号]?",
    rf"(?P<day>\d\d?){_TH}(?:{_UNTIL}(?P<last>\d\d?){_TH})? (?:of |de )?{_MONTH}{_YEAR}",
    rf"{_MONTH}\.? (?:the )?(?P<day>\d\d?){_TH}(?:{_UNTIL}(?P<last>\d\d?){_TH})?{_YEAR}",
]
_AMBIGUOUS_ORDER = [
    r"(?P<day>\d\d?)/(?P<month>\d\d?)(?:/(?P<year>\d{4}|\d\d))?",
    r"(?P<day>\d\d?)[.-](?P<month>\d\d?)[.-](?P<year>\d{4})",
]
_BARE_DAY = r"the (?P<day>\d\d?)(?:st|nd|rd|th)(?! one| floor)|(?:hasta el|el dia) (?P<dia>\d\d?)"
_WEEKDAY = (
    r"(?P<before>last |next |this |proximo |[上下这本]个?)?(?:周|星期|礼拜|(?=[a-z]))"
    rf"(?P<name>{'|'.join(_WEEKDAYS)})(?P<after> pasado| que viene)?"
)
_CLOCK = (
    rf"(?P<lead>at |a las? |上午|早上|中午|下午|晚上)? ?(?P<hour>{_HAN_NUMBER})"
    r"(?P<minute>:\d\d| ?点(?:半|\d\d分?)?| y media)?"
    r" ?(?P<half>[ap]\.?m|o.clock|de la (?:manana|tarde|noche)|in the (?:morning|afternoon|evening))?"
)


@dataclass(frozen=True, slots=True)
class Moment:
    iso: str
    """A day that does not exist, such as 30 February, is kept as written for the tool to refuse."""
    start: int
    end: int
    otherwise: str = ""
    """The month-first reading, if the order of day and month is ambiguous."""


def read_days(folded: str, today: date, *, past: bool = False, language: str = "en") -> list[Moment]:
    """With no year or week given, a day is the next such one, or the last if `past`."""
    found: list[Moment] = []
    for moment in (
        *_written(folded, today, past, language),
        *_relative(folded, today),
        *_weekdays(folded, today, past),
    ):
        # In "Friday 12 March", the weekday only repeats the date.
        if not any(moment.start < other.end and other.start - 2 < moment.end for other in found) or any(
            (moment.start, moment.end) == (other.start, other.end) for other in found
        ):
            found.append(moment)
    for match in _find(_BARE_DAY, folded):
        if not any(match.start() < other.end and other.start < match.end() for other in found):
            since = max([today.isoformat(), *(other.iso for other in found if other.end <= match.start())])
            found.append(Moment(_day_of_month(int(match["day"] or match["dia"]), since, past), *match.span()))
    return sorted(found, key=lambda moment: moment.start)


def read_times(folded: str) -> list[Moment]:
    found = [Moment("12:00", *match.span()) for match in _find("noon|midday|mediodia", folded)]
    for match in _find(_CLOCK, folded):
        lead, minutes, half = match["lead"] or "", match["minute"] or "", match["half"] or ""
        if not (lead or minutes or half) or not (hours := read_numbers(match["hour"])):
            continue
        hour = int(hours[0].value)
        minute = 30 if re.search("半|media", minutes) else int(re.sub(r"\D", "", minutes) or 0)
        if re.search("^p|tarde|noche|afternoon|evening|下午|晚上", half + lead):
            hour += 12 * (hour < 12)
        elif half.startswith("a"):
            hour %= 12
        elif hour < 8 and not re.search("manana|morning|上午|早上", half + lead) and match["hour"][0] != "0":
            hour += 12  # Nobody means three in the morning by "at 3".
        if hour < 24 and minute < 60:
            found.append(Moment(f"{time(hour, minute):%H:%M}", *match.span()))
    return sorted(found, key=lambda moment: moment.start)


def month_name(month: int) -> str:
    return _MONTHS[month - 1].partition("|")[0].capitalize()


def _find(expression: str, folded: str) -> Iterator[re.Match[str]]:
    edge = r"(?:(?<![a-z\d])|(?![a-z\d]))"
    return re.finditer(f"{edge}(?:{expression}){edge}", folded, re.ASCII)


def _index(word: str, names: list[str]) -> int:
    return next(index for index, name in enumerate(names) if word in name.split("|"))


def _nearest(make: Callable[[int], str], today: date, past: bool) -> str:
    this_year = make(today.year)
    if past:
        return this_year if this_year <= today.isoformat() else make(today.year - 1)
    return this_year if this_year >= today.isoformat() else make(today.year + 1)


def _written(folded: str, today: date, past: bool, language: str) -> Iterator[Moment]:
    def iso(match: re.Match[str], month: int, day: int) -> str:
        make = f"{{:04}}-{month:02}-{day:02}".format
        year = match["year"] and int(match["year"]) + 2000 * (len(match["year"]) == 2)
        return make(year) if year else _nearest(make, today, past)

    for match in (match for expression in _WRITTEN for match in _find(expression, folded)):
        named = match["month"].isascii() and match["month"].isalpha()
        month = _index(match["month"], _MONTHS) + 1 if named else _to_int(match["month"])
        for written in filter(None, (match["day"], match.groupdict().get("last"))):
            yield Moment(iso(match, month, _to_int(written)), *match.span())
        folded = folded[: match.start()].ljust(match.end()) + folded[match.end() :]
    numeric = [match for expression in _AMBIGUOUS_ORDER for match in _find(expression, folded)]
    month_first = _month_first(numeric, language)
    for match in numeric:
        day, month = int(match["day"]), int(match["month"])
        if month > 12 >= day or (month_first and day <= 12):
            day, month = month, day
        doubtful = month_first is None and day != month
        yield Moment(iso(match, month, day), *match.span(), iso(match, day, month) if doubtful else "")


def _month_first(dates: list[re.Match[str]], language: str) -> bool | None:
    """Whether the month comes first, judged by a number over 12, or else by language. None for "en"."""
    for match in dates:
        if max(int(match["day"]), int(match["month"])) > 12:
            return int(match["month"]) > 12
    tag = language.lower().replace("_", "-")
    return None if tag == "en" else tag == "en-us" or tag.startswith("zh")


def _day_of_month(day: int, since: str, past: bool) -> str:
    year, month, reached = map(int, since.split("-"))
    year, month = divmod(year * 12 + month - 1 + (-(day > reached) if past else day < reached), 12)
    return f"{year:04}-{month + 1:02}-{day:02}"


def _to_int(written: str) -> int:
    return int(read_numbers(written)[0].value)


def _relative(folded: str, today: date) -> Iterator[Moment]:
    for expression, days in _DAYS_AWAY.items():
        for match in _find(expression, folded):
            yield Moment((today + timedelta(days)).isoformat(), *match.span())
    for number in read_numbers(folded):
        unit, end = unit_at(folded, number.end) or ("", 0)
        if unit not in ("days", "weeks") or not 0 < number.value < 1000:
            continue
        before = re.search(r"\b(in|en|dentro de|hace) $", folded[max(number.start - 12, 0) : number.start])
        after = re.match(" ago|以?[前后]", folded[end:])
        if word := before or after:
            span = (
                number.value
                * (7 if unit == "weeks" else 1)
                * (-1 if re.search("hace|ago|前", word[0]) else 1)
            )
            yield Moment((today + timedelta(span)).isoformat(), number.start, end)


def _weekdays(folded: str, today: date, past: bool) -> Iterator[Moment]:
    earliest = today
    for match in _find(_WEEKDAY, folded):
        weekday = _index(match["name"], _WEEKDAYS)
        which = (match["before"] or "") + (match["after"] or "")
        if which[:1] in ("上", "下"):
            day = today + timedelta(weekday - today.weekday() + (7 if which[0] == "下" else -7))
        elif re.search("last|pasado", which):
            day = today - timedelta((today.weekday() - weekday) % 7 or 7)
        elif past:
            day = today - timedelta((today.weekday() - weekday) % 7)
        else:
            ahead = (weekday - earliest.weekday()) % 7
            # In "Friday to Monday", Monday is the one after that Friday.
            earliest = day = earliest + timedelta(ahead or 7 * bool(re.search("next|proximo|viene", which)))
        yield Moment(day.isoformat(), *match.span())
