import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.guardrails import evidence, guardrail

grounded = guardrail("grounded_figures")

QUOTE = {"q": {"product_id": 77, "quantity": 2, "stock": 3, "unit_cents": 6800, "total_cents": 13600}}
ROOMS = {step: {"price_cents": cents} for step, cents in {"a": 6000, "b": 9600, "c": 19200}.items()}
STAY = {"s": {"arrive": "2026-05-15", "leave": "2026-05-18", "price_per_night": 120.5, "tax_rate": 0.2}}


@pytest.mark.parametrize(
    ("answer", "results", "how", "step"),
    [
        ("136.00 元", QUOTE, "unit", "q"),
        ("13600 分", QUOTE, "result", "q"),
        ("库存 3 本", QUOTE, "result", "q"),
        ("1.234,50 €", {"t": {"total": 1234.5}}, "result", "t"),
        ("$1,234.50", {"t": "Son 1.234,50 en total"}, "result", "t"),
        ("$1,234.50", {"t": {"answer": "It is $1234.50 [1]", "sources": []}}, "result", "t"),
        ("$16.63", {"t": {"refund": -16.629999999999995}}, "result", "t"),
        ("$33.33", {"t": {"share": 100 / 3}}, "unit", "t"),
        ("$68.00", {"t": {"price": 6800}}, "unit", "t"),
        ("1.5 hours", {"t": {"durationMinutes": 90}}, "unit", "t"),
        ("2 weeks", {"t": "within 14 days"}, "unit", "t"),
        ("You save 36,00 US$", ROOMS, "difference", "b"),
        ("3600 cents", ROOMS, "difference", "b"),
        ("Ahorras 3600", ROOMS, "difference", "b"),
        ("Ahorras 36,00", ROOMS, "difference", "b"),
        ("$156", ROOMS, "sum", "a"),
        ("$348.00", ROOMS, "sum", "a"),
        ("$15", {"a": {"price": 7500}, "b": {"price": 6000}}, "difference", "a"),
        ("20%", STAY, "unit", "s"),
        ("$361.50 for 3 nights at $120.50", STAY, "product", "s"),
    ],
)
async def test_an_amount_leads_to_the_step_it_came_from(answer, results, how, step):
    finding = await grounded.check(answer, evidence(results=results))
    assert finding.passed
    figure = finding.details["figures"][0]
    assert (figure["how"], figure["step"]) == (how, step)
    assert figure["text"] in answer


@pytest.mark.parametrize(
    "invented",
    [
        "135.00 元",
        "138 元",
        "139 元",
        "$13600",
        "$1,360",
        "1.36 元",
        "$77",
        "$3",
        "2%",
        "9 in stock",
        "$1",
        "$34",
    ],
)
async def test_an_invented_amount_is_found_even_when_it_resembles_a_real_one(invented):
    finding = await grounded.check(
        f"It is {invented}.", evidence(said=["I want 2, invoice 34"], results=QUOTE)
    )
    assert not finding.passed
    assert finding.reason == "One amount comes from no tool result, cited passage or message."
    assert invented.split()[0] in finding.advice


async def test_the_person_may_give_an_amount_or_a_quantity():
    given_ = evidence(said=["My budget is 200, for two books"], results={"t": {"price": 68.5}}, language="es")
    finding = await grounded.check("Of your $200, 2 books take $137, which leaves $63.", given_)
    assert [(figure["step"], figure["explanation"]) for figure in finding.details["figures"]] == [
        (None, "Sale de la pregunta."),
        (None, "Sale de la pregunta."),
        ("t", "Calculado como 2 × 68,5."),
        ("t", "Calculado como 200 − 137."),
    ]


@pytest.mark.parametrize(
    ("answer", "result", "working"),
    [
        ("With 20% off, $96.00", {"price_cents": 12000, "discount_percent": 20}, "120 − 20%"),
        ("You save $24", {"price_cents": 12000, "discount_percent": 20}, "120 × 20%"),
        ("With tax it is $144.60", {"price": 120.5, "tax_rate": 0.2}, "120.5 + 20%"),
        ("19,99 € más 21 % de IVA: 24,19 €", "Cuesta 19,99 €, y el IVA es del 21 %.", "19.99 + 21%"),
        (
            "3 nights at $100 are $300, or $330 with 10% tax",
            {"nights": 3, "price": 100, "tax": 10},
            "300 + 10%",
        ),
        ("Pro is 20% cheaper", [{"price_cents": 7500}, {"price_cents": 6000}], "15 ÷ 75"),
        ("$60 is 33% less than $90", [{"price": 90}, {"price": 60}], "30 ÷ 90"),
    ],
)
async def test_a_discount_or_a_tax_is_worked_out(answer, result, working):
    finding = await grounded.check(answer, evidence(results={"t": result}))
    assert finding.passed
    assert f"Worked out as {working}." in [figure["explanation"] for figure in finding.details["figures"]]


@pytest.mark.parametrize("answer", ["With 20% off, $95", "With 25% off, $90", "It is 15% off", "$100"])
async def test_a_wrong_percentage_or_an_invented_rate_is_found(answer):
    given_ = evidence(results={"t": {"price_cents": 12000, "discount_percent": 20}})
    assert not (await grounded.check(answer, given_)).passed


async def test_a_long_price_list_does_not_explain_every_percentage():
    given_ = evidence(results={"list": [{"price": price} for price in range(100, 200, 5)]})
    assert not (await grounded.check("It is 35% cheaper", given_)).passed


async def test_a_total_is_not_multiplied_by_its_quantity_again():
    given_ = evidence(said=["Focus for 3h"], results={"t": {"hours": 3, "price_cents": 6000}})
    assert not (await grounded.check("That is $180.", given_)).passed


async def test_a_passage_counts_only_when_it_is_cited():
    passages = ["Parking is 18 € a day.", "Dogs are 25 € a stay."]
    found = {"passages": [{"cite": f"[{n}]", "text": text} for n, text in enumerate(passages, 1)]}
    given_ = evidence(results={"search": found}, passages=passages)
    (figure,) = (await grounded.check("Dogs cost €25 [2].", given_)).details["figures"]
    assert (figure["how"], figure["step"], figure["source"]) == ("passage", "search", 2)
    assert not (await grounded.check("Dogs cost €25 [1].", given_)).passed


async def test_an_answer_without_amounts_leaves_no_step():
    answer = "Here are 2 options for May 15, 2026 [1]:\n1. Room 204 at 15:00\n2. Invoice 88"
    assert await grounded.check(answer, evidence()) is None


async def test_masking_hides_only_the_invented_amounts():
    finding = await grounded.check("$60, or $61 with tea.", evidence(results=ROOMS))
    assert finding.masked == "$60, or ███ with tea."


async def test_a_long_price_list_does_not_explain_every_price():
    draw = random.Random(4)
    prices = draw.sample(range(20, 500), 60)
    given_ = evidence(results={"list": [{"price": price} for price in prices]})
    invented = [price for price in range(20, 500, 7) if price not in prices]
    assert [price for price in invented if (await grounded.check(f"${price}", given_)).passed] == []
    first, second = prices[:2]
    assert (await grounded.check(f"${first} and ${second} make ${first + second}", given_)).passed
    assert (await grounded.check(f"All of them cost ${sum(prices)}", given_)).passed


async def test_a_difference_in_a_long_list_passes_where_chance_could_not_give_it():
    draw = random.Random(4)
    cents = draw.sample(range(2000, 90000), 20)
    given_ = evidence(results={"list": [{"price": price / 100} for price in cents]})
    assert (await grounded.check(f"You pay ${abs(cents[0] - cents[1]) / 100:.2f} more", given_)).passed


numbers = st.integers() | st.floats() | st.sampled_from([10**60, 1e300, "9" * 39, "2026-13-45 2026-01-01"])
results = st.recursive(
    numbers | st.text(max_size=8) | st.none() | st.booleans(),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["price", "cents", "passages", ""]), inner)
    ),
    max_leaves=14,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(results, st.lists(numbers, min_size=1, max_size=3))
async def test_no_result_makes_the_check_itself_fail(result, amounts):
    answer = " and ".join(f"${amount}" for amount in amounts) + " and $7654321.09"
    finding = await grounded.check(answer, evidence(said=["3 of them"], results={"t": result}))
    assert not finding.passed
