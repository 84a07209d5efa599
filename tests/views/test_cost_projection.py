from decimal import Decimal

from chat_app.models import prices
from chat_app.views.cost_projection import projection
from chat_app.views.reader import Reader
from chat_app.workspace.definitions import Currency, Price
from tests.support.turns import consulting_turn, model_call, turn, workspace

HOUSE = {"openai-chat:house": Price(input=3, cached_input="0.3", output=15)}


def projected(turns, **settings):
    harbour = workspace(**settings)
    return projection(turns, harbour, Reader.of(harbour))


def test_it_prices_the_conversations_own_counts_on_each_model():
    found = projected([turn(model_call()), turn(model_call(usage=(1000, 100, 400)))], prices=HOUSE)
    offers = {offer.model: (offer.monthly, offer.used) for offer in found.offers}
    assert found.question == "What would 10,000 conversations like this cost a month?"
    assert offers["house"] == ("$73.20", True)
    assert offers["claude-haiku-4-5"] == ("$24.40", False)
    assert len(offers) == len(prices.COMPARED_MODELS) + 1
    assert str(prices.prices_date().year) in found.assumptions[-1]
    assert not found.warning


def test_what_it_really_cost_has_a_row_even_without_a_list_price():
    assert [offer.monthly for offer in projected([turn(model_call())]).offers if offer.used] == ["$39.00"]


def test_simulated_turns_make_an_illustration_not_a_quote():
    found = projected([turn(model_call(simulated_as=prices.SIMULATED_AS))])
    assert found.warning.startswith("An illustration, not a quote")


def test_it_is_in_the_workspaces_currency_and_gives_the_rate():
    found = projected([turn(model_call())], currency=Currency(code="EUR", per_usd=Decimal("0.5")))
    assert [offer.monthly for offer in found.offers if offer.used] == ["€19.50"]
    assert found.assumptions[-1] == "Converted at 0.5 EUR to the US dollar."


def test_a_role_that_may_not_see_costs_gets_none():
    assert projected([consulting_turn(sight="steps")]) is None
