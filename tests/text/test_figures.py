from decimal import Decimal

import pytest
from babel.numbers import format_currency
from hypothesis import given, settings
from hypothesis import strategies as st

from chat_app.text.figures import read_figures


@pytest.mark.parametrize(
    ("written", "value", "measure"),
    [
        ("1.234,50", "1234.5", None),
        ("1,234.50", "1234.5", None),
        ("1 234,50 €", "1234.5", "money"),
        ("CHF 1'234.50", "1234.5", "money"),
        ("₹1,23,456", "123456", "money"),
        ("136.00 元", "136", "money"),
        ("￥１３６．００", "136", "money"),
        ("US$ 1.500", "1500", "money"),
        ("USD136", "136", "money"),
        ("$.99", "0.99", "money"),
        ("$2026", "2026", "money"),
        ("$1.5 million", "1500000", "money"),
        ("$2M", "2000000", "money"),
        ("2 millones de pesos", "2000000", "money"),
        ("1.2万元", "12000", "money"),
        ("6000 centavos", "6000", "money"),
        ("12,5 %", "12.5", "percent"),
        ("3h", "3", "time"),
        ("14 días", "14", "time"),
        ("5千克", "5", "mass"),
    ],
)
def test_an_amount_reads_alike_in_every_language(written, value, measure):
    for around in ("{}", "It is {}.", "共{}，谢谢", "**{}** [2]"):
        (figure,) = read_figures(around.format(written))
        assert (figure.text, figure.values) == (written, (Decimal(value),))
        assert (figure.unit and figure.unit.measure) == measure


def test_three_digits_after_one_mark_have_both_readings():
    assert read_figures("1.234")[0].values == (Decimal(1234), Decimal("1.234"))
    assert read_figures("0.125")[0].values == (Decimal("0.125"),)


@pytest.mark.parametrize(
    "text",
    [
        "1. Pool\n2) Gym\n  3. Spa\n**4.** Bar\n### 5. Lift\n6、早餐",
        "Paid [1], [2, 3] and 【4】.",
        "Paid [2-3], [^1], [1, p. 14] and 【4:0†source】.",
        "2026-05-15, 15/05/2026, 15.05.2026, 5/15, 2026-05-15T15:00:00+02:00",
        "May 15, 2026; 15 May; 3rd of June 2026; May 15-18; 15 to 18 May; Dec. 3; May 2026; in 2026",
        "del 3 al 5 de mayo de 2026, a las 9",
        "2026年5月15日下午3点30分，第 2 步",
        "at 15:00, 3 pm, 7-10 a.m. or 9:30",
        "INV-88, #88, invoice 88, room 204, W123, v1.2.3, 3fa85f64, 415-555-2671",
        "https://example.com/rooms/12?price=300",
    ],
)
def test_list_numbers_citations_dates_and_codes_are_no_amounts(text):
    assert read_figures(text) == []


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("1. Focus: $60\n2. Studio: 96 €", ["$60", "96 €"]),
        ("From $10-20, or 2500,4000,8000", ["$10", "20", "2500", "4000", "8000"]),
        ("In May 120 euros; room 90 €; $15/20", ["120 euros", "90 €", "$15", "20"]),
        ("2 x $68, 3 mil, 4 milk", ["2", "$68", "3 mil", "4"]),
        ("It comes to\n136.", ["136"]),
    ],
)
def test_amounts_beside_other_numbers_are_still_read(text, amounts):
    assert [figure.text for figure in read_figures(text)] == amounts


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.integers(0, 10**13),
    st.sampled_from(["en_US", "es_ES", "es_AR", "es_MX", "zh_CN", "fr_FR", "de_CH", "en_IN", "pt_BR"]),
    st.sampled_from(["USD", "EUR", "CNY"]),
)
def test_any_price_in_any_locale_is_read_back(cents, locale, currency):
    price = Decimal(cents) / 100
    (figure,) = read_figures(f"Total: {format_currency(price, currency, locale=locale)}.")
    assert (figure.values, figure.unit.measure) == ((price,), "money")


PIECES = [
    *"0123456789.,-/: '\n$€%元万年[]()İß²٣１．",
    "000",
    "9" * 45,
    "May ",
    " de ",
    "usd",
    " million",
    "http://",
]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_gives_figures_that_are_in_it_in_order(text):
    reached = 0
    for figure in read_figures(text):
        assert reached <= figure.start < figure.end
        assert text[figure.start : figure.end] == figure.text
        assert all(value.is_finite() and value >= 0 for value in figure.values)
        reached = figure.end
