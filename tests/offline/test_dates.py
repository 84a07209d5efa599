from datetime import date

import pytest

from chat_app.offline.dates import Calendar, read_times
from chat_app.text.numbers import fold_in_place

WEDNESDAY = date(2030, 5, 15)


def days(text, **options):
    return [day.value and str(day.value) for day in Calendar(WEDNESDAY, **options).days(fold_in_place(text))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2031-01-02", ["2031-01-02"]),
        ("the day after tomorrow", ["2030-05-17"]),
        ("pasado mañana por la mañana", ["2030-05-17"]),
        ("la sala mañana", ["2030-05-16"]),
        ("del 17 al 21 de junio", ["2030-06-17", "2030-06-21"]),
        ("parcel 4, model 12 and Nvidia 20", []),
        ("Wednesday", ["2030-05-22"]),
        ("this Thursday", ["2030-05-16"]),
        ("Fri 17th to Mon 20th", ["2030-05-17", "2030-05-20"]),
        ("17th to 21st June", ["2030-06-17", "2030-06-21"]),
        ("28 to 2 January", ["2030-12-28", "2031-01-02"]),
        ("June 12 until the 14th", ["2030-06-12", "2030-06-14"]),
        ("in July, from the 4th", ["2030-07-04"]),
        ("Friday to Monday", ["2030-05-17", "2030-05-20"]),
        ("next Wednesday", ["2030-05-22"]),
        ("el lunes pasado", ["2030-05-13"]),
        ("Friday 7 June", ["2030-06-07"]),
        ("March 3rd", ["2031-03-03"]),
        ("del 12 al 15 de junio de 2032", ["2032-06-12", "2032-06-15"]),
        ("the 3rd of January until the 6th", ["2031-01-03", "2031-01-06"]),
        ("on the 2nd", ["2030-06-02"]),
        ("13/6", ["2030-06-13"]),
        ("2031/4/6", ["2031-04-06"]),
        ("6/24/30", ["2030-06-24"]),
        ("下周三", ["2030-05-22"]),
        ("六月十八号", ["2030-06-18"]),
        ("明天", ["2030-05-16"]),
        ("I may want 2 nights in the sun", []),
        ("con vista al mar", []),
    ],
)
def test_days_are_counted_from_today(text, expected):
    assert days(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        *(
            "next Friday",
            "this weekend",
            "in March",
            "in a few days",
            "4/6",
            "30 February 2031",
            "2030-13-01",
        ),
        *("this Wednesday", "hace tres días", "in two weeks", "two days ago", "三天后"),
        *("Monday 17 May", "13 May", "la semana que viene", "en julio", "下个月", "六月"),
    ],
)
def test_a_day_that_could_be_several_or_none_is_noticed_and_has_no_value(text):
    assert days(text) == [None]


def test_an_event_that_has_happened_is_looked_for_in_the_past():
    assert days("el viernes", past=True) == ["2030-05-10"]
    assert days("3 December", past=True) == ["2029-12-03"]
    assert days("mañana", past=True) == [None]


@pytest.mark.parametrize(
    ("text", "before", "expected"),
    [
        ("the 12th", {"earlier": "3 nights in march"}, "2031-03-12"),
        ("el 12", {"earlier": "3 noches en marzo"}, "2031-03-12"),
        ("12号", {"earlier": "三月住三晚"}, "2031-03-12"),
        ("the 12th", {"earlier": "some time next month"}, None),
        ("Friday", {"earlier": "next week"}, None),
        ("the 12th", {"held": date(2030, 8, 9)}, "2030-08-12"),
        ("Saturday", {"held": date(2030, 8, 9)}, "2030-08-10"),
        ("until Sunday", {"held": date(2030, 8, 9)}, "2030-08-11"),
    ],
)
def test_half_a_date_is_completed_from_what_was_said_before(text, before, expected):
    assert days(text, **before) == [expected]


@pytest.mark.parametrize(
    ("text", "hours", "expected"),
    [
        ("7am", [], ["07:00"]),
        ("06:15", [], ["06:15"]),
        ("19:30", [], ["19:30"]),
        ("tonight at 8", [], ["20:00"]),
        ("a las 9 de la noche", [], ["21:00"]),
        ("下午三点半", [], ["15:30"]),
        ("at 8", ["12:00", "22:00"], ["20:00"]),
        ("at 8", ["07:00", "22:00"], [None]),
        ("7:30", [], [None]),
        ("12 am", [], [None]),
        ("3 people", [], []),
    ],
)
def test_a_time_has_a_value_only_if_its_half_of_the_day_is_known(text, hours, expected):
    folded = fold_in_place(text)
    assert [time.value for time in read_times(folded, folded, hours)] == expected


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", None),
        ("en-GB", "2031-06-04"),
        ("en-US", "2031-04-06"),
        ("es", "2031-06-04"),
        ("zh", "2031-04-06"),
    ],
)
def test_day_and_month_come_in_the_order_of_the_language_or_are_left_in_doubt(language, expected):
    assert days("4/6/2031", language=language) == [expected]
