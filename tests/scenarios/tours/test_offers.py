"""Where people sign in, tours are for builders."""

import pytest

from chat_app.desk.access import Member
from chat_app.desk.errors import Refused
from chat_app.scenarios.tours import sessions
from chat_app.scenarios.tours.offers import on_offer
from tests.scenarios.tours.presenter import go_on, interrupt, invoices
from tests.support.workspaces import steps_of

USER = Member(workspace="shop", id="uma", name="Uma")
GUEST = Member(workspace="shop", id="gil", name="Gil", guest=True)
OPERATOR = Member(workspace="shop", id="oli", name="Oli", role="operator")
BUILDER = Member(workspace="shop", id="bea", name="Bea", role="builder")
AS_STAFF = "tour: true\nas: noor\nturns: [{user: 'Where is my payslip?', expect: {consults: [payroll]}}]"


@pytest.fixture(autouse=True)
def accounts(desk):
    desk.mode.local = False


@pytest.mark.parametrize("person", [USER, GUEST, OPERATOR], ids=lambda person: person.id)
async def test_only_builders_and_administrators_present(begin, person):
    with pytest.raises(Refused, match="Only builders"):
        await begin(presenter=person)
    for presenter in (BUILDER, BUILDER.model_copy(update={"role": "admin"})):
        assert (await begin(presenter=presenter)).play.thread.owner == "bea"


async def test_someone_with_the_role_steps_in_where_an_approval_takes_one(begin, shop):
    shop.edit("tools.py", "needs_approval=True", "needs_approval=lambda ctx, number: 'operator'")
    tour = await begin(presenter=BUILDER)
    await go_on(tour, 3)
    assert (tour.trouble, (await invoices(tour))["88"]) == (None, "refunded")


async def test_only_the_scenarios_own_messages_are_said_as_its_people(begin, shop):
    shop.edit("tools.py", '{"reference":', '{"for": ctx.user.id, "reference":')
    shop.scenario("tour: true\nagent: billing\nturns: [{user: Print a receipt.}]")
    tour = await begin(presenter=BUILDER)
    turns = [await go_on(tour), await interrupt(tour, "Print a receipt.")]
    assert [steps_of(turn, "tool")[0].output["for"] for turn in turns] == ["guest", "bea"]
    assert [turn.person.id for turn in turns] == ["bea", "bea"]


async def test_a_builder_who_loses_the_role_loses_the_tour(begin, desk, shop):
    shop.scenario(AS_STAFF)
    tour = await begin(presenter=BUILDER)
    await go_on(tour)
    thread = tour.play.thread.id
    assert (tour.trouble, (await sessions.find(desk, BUILDER, thread)).tour) == (None, tour)
    assert await sessions.find(desk, BUILDER.model_copy(update={"role": "user"}), thread) is None
    with pytest.raises(Refused):
        await sessions.find(desk, USER, thread)


async def test_a_broken_scenario_hides_no_other(begin, desk, shop):
    shop.scenario("turns: [{usr: Hello}]", "broken")
    workspace = (await begin(presenter=BUILDER)).workspace
    scenarios, mistakes = on_offer(desk, BUILDER, workspace)
    assert ([each.id for each in scenarios], mistakes[0].file) == (["case"], "scenarios/broken.yaml")


async def test_a_simulated_customer_is_not_offered(begin, desk, shop):
    shop.scenario("customer: Get a refund.\nexpect: {calls: refund}", "simulated")
    scenarios, mistakes = on_offer(desk, BUILDER, (await begin(presenter=BUILDER)).workspace)
    assert ([each.id for each in scenarios], mistakes) == (["case"], [])


async def test_a_presenters_oldest_tours_make_way(begin, desk):
    tours = [await begin(presenter=BUILDER) for _ in range(sessions.KEPT_PER_PRESENTER + 1)]
    assert len(desk.dry_runs) == sessions.KEPT_PER_PRESENTER
    with pytest.raises(Refused):
        await desk.threads.get(BUILDER, tours[0].play.thread.id)
