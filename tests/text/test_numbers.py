import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chat_app.text.numbers import read_numbers


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("3h, 2.5 kg and 2,5 kg", [3, 2.5, 2.5]),
        ("1,234.50 or 1.234,50 or 1.500", [1234.5, 1234.5, 1500]),
        ("−1, -2, minus three, 负四", [-1, -2, -3, -4]),
        ("pages 3-5", [3, 5]),
        ("２ 本", [2]),
        ("Twenty-one and three", [21, 3]),
        ("two hundred and five", [205]),
        ("a dozen, a couple of", [12, 2]),
        ("half an hour, media hora, 半年", [0.5, 0.5, 0.5]),
        ("treinta y dos, dieciséis, dos mil quinientos", [32, 16, 2500]),
        ("al menos dos", [2]),
        ("两本、十二本、一百零五、一百二、三万五千", [2, 12, 105, 120, 35000]),
        ("seat B-12, W1001, someone", []),
    ],
)
def test_numbers_are_read_in_digits_and_in_words(text, values):
    assert [number.value for number in read_numbers(text)] == values


def test_an_article_is_marked_as_doubtful():
    assert [number.doubtful for number in read_numbers("una sala, dos horas")] == [True, False]


def test_positions_are_those_of_the_text_as_it_was_written():
    text = "Straße ﬁn: DIECISÉIS"
    [number] = read_numbers(text)
    assert text[number.start : number.end] == "DIECISÉIS"


@settings(derandomize=True, database=None)
@given(st.integers(-(10**12), 10**12))
def test_any_whole_number_is_read_back_however_it_is_grouped(value):
    for written in (str(value), f"{value:,}", f"{value:,}".replace(",", ".")):
        assert [number.value for number in read_numbers(f"x {written} y")] == [value]
