"""Where people sign in, a tour lends nobody a role or a group that they could not take anyway."""

import pytest

from chat_app.desk.access import Member
from chat_app.desk.errors import Refused
from chat_app.scenarios.tours import sessions
from chat_app.scenarios.tours.offers import on_offer
from tests.scenarios.tours.presenter import go_on, interrupt, invoices
from tests.support.workspaces import steps_of

USER = Member(workspace="shop", id="uma", name="Uma")
BUILDER = Member(workspace="shop", id="bea", name="Bea", role="builder")
AS_STAFF = "tour: true\nas: noor\nturns: [{user: 'Where is my payslip?', expect: {consults: [payroll]}}]"


@pytest.fixture(autouse=True)
def accounts(desk):
    desk.mode.local = False


@pytest.mark.parametrize(
    "scenario",
    [
        AS_STAFF,
        "tour: true\nturns: [{user: Hello, as: noor}]",
        "tour: true\nturns: [{user: Hello}, {user: Hello, as: noor}]",
        "tour: true\nturns: [{user: Hello}, {decide: approve, as: noor}]",
        "tour: true\nturns: [{user: Hello}, {operator: Hello}]",
        "turns: [{user: Hello}]",
    ],
)
async def test_only_builders_present_what_borrows_a_role_or_is_no_tour(begin, shop, scenario):
    shop.scenario(scenario)
    with pytest.raises(Refused, match="not on offer"):
        await begin(presenter=USER)
    assert (await begin(presenter=BUILDER)).play.thread.owner == "bea"


async def test_nobody_steps_in_for_a_user_where_an_approval_takes_a_role(begin, shop):
    shop.edit("tools.py", "needs_approval=True", "needs_approval=lambda ctx, number: 'operator'")
    tour = await begin(presenter=USER)
    await go_on(tour, 3)
    assert (tour.trouble, (await invoices(tour))["88"]) == ("refused", "paid")
    tour = await begin(presenter=BUILDER)
    await go_on(tour, 3)
    assert tour.trouble is None


async def test_only_the_scenarios_own_messages_are_said_as_its_people(begin, shop):
    shop.edit("tools.py", '{"reference":', '{"for": ctx.user.id, "reference":')
    shop.scenario("tour: true\nagent: billing\nturns: [{user: Print a receipt.}]")
    tour = await begin(presenter=USER)
    turns = [await go_on(tour), await interrupt(tour, "Print a receipt.")]
    assert [steps_of(turn, "tool")[0].output["for"] for turn in turns] == ["guest", "uma"]
    assert [turn.person.id for turn in turns] == ["uma", "uma"]


async def test_a_builder_who_loses_the_role_loses_the_tour(begin, desk, shop):
    shop.scenario(AS_STAFF)
    tour = await begin(presenter=BUILDER)
    await go_on(tour)
    thread = tour.play.thread.id
    assert (tour.trouble, (await sessions.find(desk, BUILDER, thread)).tour) == (None, tour)
    assert await sessions.find(desk, BUILDER.model_copy(update={"role": "user"}), thread) is None
    with pytest.raises(Refused):
        await sessions.find(desk, USER, thread)


async def test_a_broken_scenario_hides_no_other_and_only_builders_hear_of_it(begin, desk, shop):
    shop.scenario("turns: [{usr: Hello}]", "broken")
    workspace = (await begin(presenter=USER)).workspace
    offered = {each.id: on_offer(desk, each, workspace) for each in (USER, BUILDER)}
    assert [[each.id for each in scenarios] for scenarios, _ in offered.values()] == [["case"], ["case"]]
    assert (offered["uma"][1], offered["bea"][1][0].file) == ([], "scenarios/broken.yaml")


async def test_a_presenters_oldest_tours_make_way(begin, desk):
    tours = [await begin(presenter=USER) for _ in range(sessions.KEPT_PER_PRESENTER + 1)]
    assert len(desk.dry_runs) == sessions.KEPT_PER_PRESENTER
    with pytest.raises(Refused):
        await desk.threads.get(USER, tours[0].play.thread.id)
