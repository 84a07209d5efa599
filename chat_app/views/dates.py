"""The ISO dates of tools and forms, in the reader's words. The Detailed view keeps them as they are."""

import re
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from babel.dates import format_skeleton, format_time, get_timezone_gmt

from chat_app.views.reader import Reader

_DATE = r"(?:19|20)\d\d-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d:\d\d)?)?"
_FORM_MESSAGE = re.compile(r".+(?:\n(?:  |[^:\n]+:).*+)+")
_LINE_OF_DATES = re.compile(rf"(?<=\n)([^\s:][^:\n]*+: )({_DATE}(?:, {_DATE})*+)$", re.MULTILINE)


def worded_date(text: str, reader: Reader) -> str:
    """Any text but a date, or a date and time, is returned as it is."""
    if reader.detailed or not re.fullmatch(_DATE, text):
        return text
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return text
    if moment.tzinfo and reader.timezone:
        moment = moment.astimezone(ZoneInfo(reader.timezone))
    day = format_skeleton("yMMMEd" if reader.weekdays else "yMMMd", moment.date(), locale=reader.locale)
    if ":" not in text:
        return day
    clock = format_time(moment.time(), "medium" if moment.second else "short", locale=reader.locale)
    if moment.tzinfo:
        clock += f" {get_timezone_gmt(moment, locale=reader.locale)}"
    return reader.t("step.moment", day=day, time=clock)


def worded_message(message: str, reader: Reader) -> str:
    """A form's message with its dates in words, to show. What is stored, and read by models, keeps ISO."""
    if not _FORM_MESSAGE.fullmatch(message):
        return message
    reader = replace(reader, weekdays=True)
    return _LINE_OF_DATES.sub(
        lambda line: line[1] + " · ".join(worded_date(each, reader) for each in line[2].split(", ")), message
    )
