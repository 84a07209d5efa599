import pytest

from tests.scenarios.tours.presenter import go_on, invoices, use_card


@pytest.mark.parametrize("by_the_card", [True, False])
async def test_a_card_that_the_presenter_edits_runs_with_their_values(begin, desk, by_the_card):
    tour = await begin()
    waiting = await go_on(tour, 2)
    edited = await desk.card_edits.edit(tour.presenter, waiting.approvals[0].id, {"number": 89})
    await tour.catch_up()
    assert tour.trouble is None

    await (use_card(tour, edited, approve=True) if by_the_card else go_on(tour))

    assert (tour.trouble, await invoices(tour)) == ("edited", {"88": "paid", "89": "refunded"})
