import pytest

from chat_app.scenarios.matchers import differences, fits, mentions
from chat_app.scenarios.values import as_written
from chat_app.workspace.yaml.document import parse_yaml


def written(text):
    return as_written(parse_yaml(f"value: {text}", "test.yaml").find(("value",)))


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("Su PÓLIZA cubre", "poliza"),
        ("It was **fully**\n refunded", "fully refund"),
        ("I can’t", "can't"),
        ("No, sorry", "no"),
        ("6,000 cents", "6000"),
        ("Son 19.200.", "19200"),
        ("共136.00元", "136"),
        ("这本书有货吗", "有货"),
        ("买Python书", "python"),
        ("Check\u2011in is at three", "check-in"),
        ("Open 9 – 17", "9-17"),
        ("It is 12\u202f€", "12 €"),
        ("It is $12.", "12.00"),
        ("It is 12.00 in all", "$12"),
        ("It is USD 12", "$12.00"),
        ("It is \\$12.50", "$12.5"),
        ("Son 1.250,50 €", "€1,250.50"),
        ("a fee of $12.00 a night", "fee of 12 a night"),
        ("15 percent off", "15%"),
        ("On 12.03.2026", "12.03.2026"),
        ("At 15:00", "15:00"),
    ],
)
def test_an_answer_says_a_phrase_however_it_is_set(text, phrase):
    assert mentions(text, phrase)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("unpaid", "paid"),
        ("I know now", "no"),
        ("6000", "600"),
        ("16000", "6000"),
        ("136.50", "136"),
        ("1,600", "600"),
        ("12 nights", "$12"),
        ("€12.00", "$12"),
        ("12.00 euros", "$12"),
        ("$12.05", "$12.5"),
        ("$120", "$12"),
        ("$1,200", "1.20"),
        ("zip 2134", "02134"),
        ("15 guests", "15%"),
    ],
)
def test_a_piece_of_another_word_or_number_is_not_the_phrase(text, phrase):
    assert not mentions(text, phrase)


def test_what_must_never_appear_is_found_inside_longer_text():
    assert mentions("card 4111111111111111", "41111111", anywhere=True)
    assert not mentions("I know", "no", anywhere=True)


@pytest.mark.parametrize(
    ("text", "meant", "not_meant"),
    [
        ("02134", "02134", "2134"),
        ("02134", 2134, 1116),
        ("no", "no", True),
        ("no", False, 0),
        ("1", 1, True),
        ("1.10", "1.10", "1.1"),
        ("1.10", 1.1, 1),
        ("null", None, ""),
        ("2026-05-15 15:00", "2026-05-15T15:00:00", "2026-05-15T16:00:00"),
        ("[]", [], [1]),
        ("[a, a]", ["a", "b", "a"], ["a", "b"]),
        ("[{a: 1}, {a: 1, b: 2}]", [{"a": 1, "b": 2}, {"a": 1}], [{"a": 1, "b": 2}]),
        ("{rows.1.id: 7}", {"rows": [{}, {"id": 7}]}, {"rows": [{"id": 7}]}),
    ],
)
def test_a_value_takes_the_type_of_what_it_meets(text, meant, not_meant):
    assert fits(written(text), meant)
    assert not fits(written(text), not_meant)


def test_a_difference_names_its_place():
    assert list(map(str, differences(written("{a: {b: 1}}"), {"a": {"b": 2, "c": 3}}))) == ["a.b is 2, not 1"]
