import pytest
from babel import Locale
from babel.numbers import format_decimal

from chat_app.desk.errors import Refused
from chat_app.views.typed_numbers import parse_count, parse_counts

LOCALES = [Locale.parse(tag) for tag in ("en_US", "en_IN", "en_ZA", "es_ES", "es_MX", "es_CR", "zh_CN")]
EN, ES = Locale("en"), Locale("es")


@pytest.mark.parametrize("locale", LOCALES, ids=str)
def test_thousands_are_read_however_they_are_marked(locale):
    for typed in ("2500", " 2,500 ", "2.500", "2 500", "2\u202f500", "2'500", "２，５００", "２５００"):
        assert parse_count(typed, locale) == 2500
    for number in (0, 7, 10_000, 1_234_567, 999_999_999_999):
        assert parse_count(format_decimal(number, locale=locale), locale) == number


def test_zero_decimals_follow_the_locale():
    assert (parse_count("2,500.00", EN), parse_count("2.500,0", ES)) == (2500, 2500)


@pytest.mark.parametrize("locale", [EN, ES], ids=str)
@pytest.mark.parametrize(
    "typed", ["", "2,5", "2.5", "25,00,0", "0.500", "1e3", "NaN", "-1", "2k", "9" * 13, "²"]
)
def test_anything_else_is_refused_with_the_fix(typed, locale):
    with pytest.raises(Refused, match="Write a whole number"):
        parse_count(typed, locale)


@pytest.mark.parametrize(
    ("typed", "numbers"),
    [
        ("900,800", [900, 800]),
        ("1800,2000, 1700", [1800, 2000, 1700]),
        ("2,500, 3,000, 900", [2500, 3000, 900]),
        ("2.500; 3.000", [2500, 3000]),
        ("2.500,3.000", [2500, 3000]),
        ("2 500、3 000", [2500, 3000]),
        ("120,500; 900", [120_500, 900]),
        ("2,000", [2000]),
        ("2,500;", [2500]),
        ("", []),
    ],
)
def test_a_list_may_hold_thousands(typed, numbers):
    assert parse_counts(typed, EN) == numbers


@pytest.mark.parametrize("typed", ["2,500", "1,800,2,000", "2,500,3,500", "900,800, 700", "900 800"])
def test_a_list_with_two_readings_is_refused(typed):
    with pytest.raises(Refused, match="one size or several"):
        parse_counts(typed, EN)
