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


async def objects(answer, **given_):
    finding = await grounded.check(answer, evidence(**given_))
    return bool(finding and not finding.passed)


@pytest.mark.parametrize(
    "answer",
    [
        "You arrive on March 4th, 2026, and leave on the 6th of March, 2026.",
        "It was sent on 4-Mar-2026, or on Tuesday 3, and is valid through 2027.",
        "In an emergency, call 911 immediately, or dial 0 for the desk.",
        "The emergency number is 112. Ours is (415) 555-2671, ext. 204, or +34 612 345 678.",
        "911 is the emergency number. Breakfast is 7 to 10, and payment is due by 2027.",
        "Take bus 42 to Terminal 2, gate 14. We are open from 9 to 5, and close at 11 on Fridays.",
        "You have rooms 204 and 205, paid with the Visa ending in 6710.",
        "En caso de emergencia, llame al 911. Llega el lunes 15, a las 9.",
        "It works with iOS 17.4. La cita es a las 9.45, o mañana, 10.30 h.",
        "紧急情况请拨打120，您住在1208号房。",
    ],
)
async def test_dates_hours_and_numbers_that_name_something_need_no_source(answer):
    assert not await objects(answer)


@pytest.mark.parametrize("price", ["It costs $204.", "The total is 204.", "Son 204 €.", "共204元"])
@pytest.mark.parametrize(
    "given_",
    [
        {"results": {"t": {"room": 204}}},
        {"results": {"t": {"room": "204", "price": 120}}},
        {"results": {"t": {"free_rooms": [204, 205]}}},
        {"results": {"t": {"ending": "204", "price": 120}}},
        {"results": {"t": {"points": 204, "price": 120}}},
        {"results": {"t": "Locker 204, for $5 a day"}},
        {"results": {"t": {"available_seats": {"economy": 204}}}},
        {"results": {"t": {"address": "204 Pine Lane"}}},
        {"results": {"t": {"habitación": 204}}},
        {"results": {"t": {"房间号": 204}}},
        {"results": {"t": "Booked. Room: 204"}},
        {"said": ["My room is 204"]},
        {"said": ["We are in rooms 203 and 204"]},
        {"instructions": ["The hotel has 204 beds. The desk is on extension 204."]},
    ],
)
async def test_a_number_that_names_or_counts_something_explains_no_price(price, given_):
    assert await objects(price, **given_)


@pytest.mark.parametrize(
    ("answer", "result"),
    [
        ("The room is $204.", {"prices": {"room": 204}}),
        ("The room is $204.", {"room": 204, "bar": 20, "total": 224}),
        ("The room is $204.50.", {"room": 204.5}),
        ("Parking is $204.", {"price": 120, "parking": 204}),
        ("La estándar cuesta $204.", {"standard": 204, "deluxe": 300}),
        ("It is $2,026.", {"price": "2026"}),
        ("It is $204.", "The price of the room is 204."),
        ("Your stay comes to $360.", {"room": 204, "rate": 120, "nights": 3}),
        ("It is about $200.", {"price": 204}),
    ],
)
async def test_a_price_is_known_by_its_place_as_well_as_by_its_key(answer, result):
    assert not await objects(answer, results={"t": result})


BOOKING = {
    "legs": [{"train": "IC204", "price": 61}, {"train": "IC377", "price": 48}],
    "travellers": [{"name": "Noor"}, {"name": "Ana"}, {"name": "Li"}],
    "leaves": "09:10",
    "arrives": "11:40",
}


@pytest.mark.parametrize(
    ("honest", "false"),
    [
        ("A bicycle is $15.", "A bicycle is $16."),
        ("Bicycles for everyone come to $45.", "Bicycles for everyone come to $60."),
        ("The journey is $109.", "The journey is $190."),
        ("You get $327 back.", "You get $372 back."),
        ("With a bicycle it is $124.", "With a bicycle it is $142."),
        ("It takes 2 hours 30 minutes.", "It takes 2 hours 50 minutes."),
        ("May 15 to May 19 is 4 nights.", "May 15 to May 19 is 5 nights."),
    ],
)
async def test_an_answer_may_work_from_the_instructions_and_a_whole_record(honest, false):
    given_ = {"instructions": ["A bicycle costs 15 dollars."], "results": {"t": BOOKING}}
    assert not await objects(honest, **given_)
    assert await objects(false, **given_)


CART = {
    "lines": [{"quantity": 1, "price": 39.99}, {"quantity": 3, "price": 8.5}, {"quantity": 2, "price": 6.25}],
    "tax_rate": 0.08,
}
BILL = {"room": 412, "nights": 4, "price": 145, "parking": 20, "deposit_paid": 200}
DATED = {"rate": "$189", "arrival": "2027-06-10", "departure": "2027-06-15"}


@pytest.mark.parametrize(
    ("result", "answer", "honest", "false"),
    [
        (CART, "The mugs are ${}.", "25.50", "26.50"),
        (CART, "Your subtotal is ${}.", "77.99", "79.99"),
        (CART, "With tax it is ${}.", "84.23", "87.23"),
        (BILL, "Your stay is ${}.", "580", "560"),
        (BILL, "You still owe ${}.", "380", "390"),
        (BILL, "Parking is ${} in all.", "80", "90"),
        (BILL, "Room: $580\nParking: $80\nDeposit: -$200\nDue: ${}", "460", "470"),
        (BILL, "El estacionamiento cuesta {} dólares.", "20", "412"),
        (BILL, "停车费每晚{}美元。", "20", "412"),
        ({"guests": 2, "price": 145}, "That is ${} per person.", "72.50", "75"),
        ({"visit_fee": 50, "test_fee": 280, "cover": "60%"}, "Insurance pays ${}.", "198", "189"),
        (DATED, "Your stay is ${}.", "945", "756"),
        ({"floor": 3, "price": 129.5}, "Three nights come to ${}.", "388.50", "398.50"),
        (DATED | {"fee": 25}, "With the $25 fee it is ${}.", "970", "980"),
        ({"balance": 1432.8, "limit": 4000}, "You can spend ${}.", "2,567.20", "4,000.20"),
        ({"balance": 2840.17}, "That leaves ${}.", "2,540.17", "2,640.17"),
        ({"balance": 2840.17, "amount": 1500}, "You got ${}.", "1,500", "15"),
        ("Age 47. Copay 25. Sessions: 60 EUR.", "Your copay is €{}.", "25", "47"),
        ("Insurance covers 80%.", "Your share is {}%.", "20", "30"),
        ({"cashback_rate": 0.015}, "You earn {}%.", "1.5", "2"),
    ],
)
async def test_everyday_sums_pass_and_the_same_sentence_with_a_wrong_one_does_not(
    result, answer, honest, false
):
    given_ = {"said": ["I may send 300 to my sister"], "results": {"t": result}}
    assert not await objects(answer.format(honest), **given_)
    assert await objects(answer.format(false), **given_)


async def test_an_earlier_answer_lends_only_the_amounts_that_it_could_account_for():
    prices = {"list": [{"price": price} for price in range(100, 200, 7)]}
    assert await objects("That is $335.", results=prices)
    assert not await objects("That is $335.", results=prices, answered=["$100 + $107 + $128 = $335"])
    assert await objects("That is $336.", results=prices, answered=["$100 + $107 + $128 = $336"])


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
