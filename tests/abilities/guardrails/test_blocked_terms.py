import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.guardrails import evidence, guardrail, masked_in_pieces

TERMS = ["Project Heron", "Dr. Núñez", "内部折扣", "hell", ".NET", "C++", "Straße", "x-200", "ass"]
terms = guardrail("blocked_terms", terms=TERMS)


@pytest.mark.parametrize(
    "spelling",
    [
        "Project Heron",
        "PROJECT heron",
        "Prójèct Hero\u0301n\u0303",
        "Ｐｒｏｊｅｃｔ\u3000Ｈｅｒｏｎ",
        "ProjectHeron",
        "Project \t  Heron",
        "P r o j e c t   H e r o n",
        "P.r.o.j.e.c.t H.e.r.o.n",
        "Project\r\n> Heron",
        "Pro-\nject‑Heron",
        "Project** _Her*o*n",
        "Pro\u200bje\u00adct\u2060 He\u200d\ufeffro\x00n",
        "Project\u3164Heron",
        "𝐏𝐫𝐨𝐣𝐞𝐜𝐭 Ⓗⓔⓡⓞⓝ",
        "Рrојесt Неron".replace("Н", "H"),
        "dr nunez",
        "Dr.\nNuñez",
        "内 部\u200b折*扣",
        "STRASSE",
        ".net",
        "c++",
        "X200",
    ],
)
def test_a_term_is_masked_however_it_is_spelled_and_nothing_else_changes(spelling):
    assert terms.mask(f"Café ﬁrst: {spelling}, then ＴＥＡ.") == "Café ﬁrst: ███, then ＴＥＡ."


@pytest.mark.parametrize(
    "text",
    [
        "Hello, he'll pass the shell to the class assistant.",
        "Project Herons and a subproject heron",
        "It is a big project. Heron Street is near.",
        "The net price in C is x-2000.",
        "内部的折扣",
    ],
)
def test_other_words_pass(text):
    assert terms.mask(text) == text


@pytest.mark.parametrize(
    ("term", "text"),
    [
        *[
            ("Notable", text)
            for text in ("There is no table.", "I am not able", "no\ntable", "| no | table |")
        ],
        ("Notable", "No—table 4 is taken, and **no** table is free."),
        ("therapist", "the rapist"),
        ("together", "to get her"),
        ("Project Heron", "We project her on the screen."),
        ("no table", "A notable day"),
        ("the rapist", "a therapist"),
        ("Sable", "Él es able, no usable."),
    ],
)
def test_the_same_letters_in_other_words_pass(term, text):
    assert guardrail("blocked_terms", terms=[term]).mask(text) == text


@pytest.mark.parametrize(
    ("term", "spelling"),
    [
        *[("Notable", text) for text in ("N o t a b l e", "n/o/t/a/b/l/e", "No ta ble", "No\u200btable")],
        *[("Notable", text) for text in ("No**tab**le", "No-\ntable", "N\no\nt\na\nb\nl\ne")],
        ("Project Heron", "Pro ject Heron"),
        ("Bank of Heron", "bankofheron"),
        *[("Project Heron", text) for text in ("Project He ron", "Project&nbsp;Heron", "Project <b>Heron")],
        ("AT&T", "AT&amp;T"),
        ("BlueHeron", "Blue Heron"),
        ("苍鹭计划", "苍鹭”计划"),
        ("GPT4", "GPT 4"),
        ("苍鹭计划", "苍 鹭\n计划"),
    ],
)
def test_a_term_in_pieces_that_are_no_words_is_masked(term, spelling):
    assert guardrail("blocked_terms", terms=[term]).mask(f"See {spelling}!") == "See ███!"


def test_letters_that_are_not_one_term_may_still_hold_another():
    several = guardrail("blocked_terms", terms=["Notable", "table top", "Heronry", "Heron"])
    assert several.mask("no table top, Heron ry") == "no ███, ███ ry"


def test_a_word_ends_where_chinese_emphasis_or_a_sign_begins():
    assert terms.mask("这是Project Heron的内部折扣吗") == "这是███的███吗"
    assert terms.mask("_Project Heron_ and Project Heron™") == "_███_ and ███™"


def test_the_longer_of_two_terms_is_masked_whole():
    both = guardrail("blocked_terms", terms=["Heron", "Heron Bay", "Her"])
    assert both.mask("Heron Bay, Heron Bayou, her hero") == "███, ███ Bayou, ███ hero"


async def test_the_step_does_not_repeat_the_term_but_the_model_is_told_it():
    finding = await terms.check("About Project Heron.", evidence(language="es"))
    assert finding.reason == "Se encontró un término no permitido."
    assert finding.details == {"matches": 1}
    assert "project heron" in finding.advice


@pytest.mark.parametrize(
    "sentence", ["The pool opens at nine. ", "A list:\n", "早餐七点开始。", "Take a nap. "]
)
def test_a_harmless_sentence_is_not_held_back(sentence):
    assert terms.can_cut(sentence, len(sentence))


PIECES = [
    "Project",
    "Pro",
    "ject",
    "Heron",
    "Dr",
    "Núñez",
    "内部",
    "折扣",
    "he",
    "ll",
    "NET",
    "C",
    "+",
    "s",
    "a",
]
PIECES += [
    " ",
    " ",
    "\n",
    ".",
    ". ",
    "。",
    "*",
    "-",
    "\u200b",
    "\u00ad",
    "\u0301",
    "\n" * 150,
    "™",
    "&nbsp;",
    "<b>",
    "x",
    "200",
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES + TERMS), max_size=12).map("".join))
def test_cutting_a_stream_where_it_is_allowed_hides_no_term(text):
    assert masked_in_pieces(terms, text).replace("\u0301", "") == terms.mask(text).replace("\u0301", "")
