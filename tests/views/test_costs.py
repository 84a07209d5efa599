import re
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from chat_app.models.money import Rates, Usage, charge_for
from chat_app.views.costs import breakdown
from chat_app.views.reader import Reader
from chat_app.workspace.definitions import Currency
from tests.support.turns import consulting_turn, model_call, step, turn

DETAILED = Reader(depth="detailed")


def amount(row):
    return Decimal(re.sub(r"[^\d.]", "", row[-1]))


def test_each_kind_of_token_is_shown_with_its_price():
    cost = breakdown(turn(model_call(usage=(1000, 100, 400))), DETAILED)
    assert cost.table.rows == [
        ["concierge", "1,100", "", "$0.00342"],
        ["Call 1 · openai-chat:house", "1,100", "", "$0.00342"],
        ["Input", "600", "$3.00", "$0.00180"],
        ["Cached input", "400", "$0.30", "$0.00012"],
        ["Output", "100", "$15.00", "$0.00150"],
        ["Total", "1,100", "", "$0.00342"],
    ]
    assert "The provider's cache saved $0.00108." in cost.notes
    assert "Less than a cent: $1 pays for about 290 answers like this." in cost.notes
    assert any(note.startswith("Computed") for note in cost.notes)


prices = st.decimals("0.001", "80", places=3)
calls = st.tuples(
    st.sampled_from("abc"), *[st.integers(0, 200_000)] * 3, st.builds(Rates, prices, prices, prices)
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(calls, min_size=1, max_size=6),
    st.sampled_from([("USD", "1"), ("EUR", "0.9137"), ("JPY", "151.3")]),
    st.sampled_from(["simple", "detailed"]),
)
def test_the_parts_add_up_exactly_as_displayed(calls, currency, depth):
    spent = turn(*(model_call(by, (new + old, out, old), rates) for by, new, old, out, rates in calls))
    reader = Reader("en", depth, Currency(code=currency[0], per_usd=Decimal(currency[1])))
    table = breakdown(spent, reader).table
    rows = [(-1, table.rows[-1]), *zip(table.levels[:-1], table.rows[:-1], strict=True)]
    for index, (level, row) in enumerate(rows):
        parts = []
        for deeper, part in rows[index + 1 :]:
            if deeper <= level:
                break
            parts += [amount(part)] if deeper == level + 1 else []
        assert not parts or sum(parts) == amount(row)
    whole = amount(table.rows[-1])
    assert abs(whole - reader.converted(spent.totals.cost_usd)) * 2 <= Decimal(1).scaleb(
        whole.as_tuple().exponent
    )


def test_a_cost_that_the_provider_stated_is_not_split_into_invented_prices():
    charge = charge_for(Usage(900, 80, reported_usd=Decimal("0.0021")), None)
    cost = breakdown(turn(step("model", "openrouter:x", charge=charge)), DETAILED)
    assert [row[-1] for row in cost.table.rows] == ["$0.0021", "$0.0021", "—", "—", "—", "$0.0021"]
    assert any(note.startswith("Reported") for note in cost.notes)


def test_one_unpriced_call_makes_the_total_unknown_and_leaves_the_rest_priced():
    cost = breakdown(turn(model_call(), model_call("billing", rates=None)), Reader())
    assert [row[-1] for row in cost.table.rows] == ["$0.0039", "price unknown", "price unknown"]
    assert any(note.startswith("Unpriced") for note in cost.notes)


def test_writing_to_the_cache_is_set_against_what_it_saved():
    rates = Rates(Decimal(4), Decimal(20), Decimal(1), cache_write=Decimal(5))
    charge = charge_for(Usage(3000, 0, cached_tokens=1000, cache_write_tokens=2000), rates)
    cost = breakdown(turn(step("model", "anthropic:x", charge=charge)), DETAILED)
    assert "The provider's cache saved $0.001." in cost.notes


def test_the_running_total_includes_earlier_turns():
    one = turn(model_call())
    assert breakdown(one, Reader(), one.totals).notes[-1] == "This conversation so far: $0.0078."


def test_a_simulated_cost_says_so_and_names_its_prices():
    cost = breakdown(turn(model_call(simulated_as="anthropic:claude-haiku-4-5")), Reader())
    assert "Simulated work costs nothing. It is shown at the prices of claude-haiku-4-5." in cost.notes


def test_a_role_that_may_not_see_costs_gets_none():
    assert breakdown(consulting_turn(sight="steps"), DETAILED) is None


def test_a_part_that_was_rounded_the_other_way_is_explained():
    rates = Rates(Decimal(1), Decimal(1))
    cost = breakdown(turn(*(model_call(by, (1114, 0, 0), rates) for by in "ab")), Reader())
    assert [row[-1] for row in cost.table.rows] == ["$0.00112", "$0.00111", "$0.00223"]
    assert cost.notes[-1].startswith("Parts are rounded")
