from datetime import date

import pytest

from chat_app.offline.dates import read_days, read_times
from chat_app.text.numbers import fold_in_place

WEDNESDAY = date(2030, 5, 15)


def days(text, **options):
    return [day.iso for day in read_days(fold_in_place(text), WEDNESDAY, **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2031-01-02", ["2031-01-02"]),
        ("the day after tomorrow", ["2030-05-17"]),
        ("pasado mañana por la mañana", ["2030-05-17"]),
        ("hace tres días", ["2030-05-12"]),
        ("in two weeks", ["2030-05-29"]),
        ("Friday to Monday", ["2030-05-17", "2030-05-20"]),
        ("next Wednesday", ["2030-05-22"]),
        ("el lunes pasado", ["2030-05-13"]),
        ("Friday 7 June", ["2030-06-07"]),
        ("March 3rd", ["2031-03-03"]),
        ("del 12 al 15 de junio de 2032", ["2032-06-12", "2032-06-15"]),
        ("the 3rd of January until the 6th", ["2031-01-03", "2031-01-06"]),
        ("on the 2nd", ["2030-06-02"]),
        ("4/6 to 13/6", ["2030-06-04", "2030-06-13"]),
        ("6/4 to 6/13", ["2030-06-04", "2030-06-13"]),
        ("2031/4/6", ["2031-04-06"]),
        ("6/24/30", ["2030-06-24"]),
        ("下周三", ["2030-05-22"]),
        ("六月十八号", ["2030-06-18"]),
        ("明天", ["2030-05-16"]),
        ("30 February 2031", ["2031-02-30"]),
        ("I may want 2 nights", []),
    ],
)
def test_days_are_counted_from_today(text, expected):
    assert days(text) == expected


def test_an_event_that_has_happened_is_looked_for_in_the_past():
    assert days("el viernes", past=True) == ["2030-05-10"]
    assert days("3 June", past=True) == ["2029-06-03"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("at 3", ["15:00"]),
        ("7am", ["07:00"]),
        ("12 am", ["00:00"]),
        ("06:15", ["06:15"]),
        ("a las 9 de la noche", ["21:00"]),
        ("下午三点半", ["15:30"]),
        ("3 people", []),
    ],
)
def test_times_are_read_as_people_mean_them(text, expected):
    assert [time.iso for time in read_times(fold_in_place(text))] == expected


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", ("2031-06-04", "2031-04-06")),
        ("en-GB", ("2031-06-04", "")),
        ("en-US", ("2031-04-06", "")),
        ("es", ("2031-06-04", "")),
        ("zh", ("2031-04-06", "")),
    ],
)
def test_day_and_month_come_in_the_order_of_the_language_or_are_left_in_doubt(language, expected):
    (day,) = read_days("4/6/2031", WEDNESDAY, language=language)
    assert (day.iso, day.otherwise) == expected
