import asyncio

import pytest

from chat_app.desk.access import OWNER
from chat_app.desk.errors import Refused
from chat_app.scenarios.tours import sessions
from tests.scenarios.shop import ASKS_BILLING
from tests.scenarios.tours.presenter import go_on, interrupt, invoices, use_card
from tests.support.model_server import MODEL, Answer, refuses
from tests.support.workspaces import converse, steps_of

LOOKUP = "turns:\n" + 2 * "  - {user: 'Is invoice 88 paid?', expect: {says: [paid]}}\n"


def sources(turn):
    return {step.source or step.name for step in steps_of(turn, "model")}


@pytest.fixture
async def recorded(begin, shop, server):
    """The shop has a live model, and a recording of it looking an invoice up twice."""
    shop.edit("workspace.yaml", "title: Shop", f"title: Shop\nmodel: {MODEL}")
    assert (await shop.play(LOOKUP, source="record")).outcome == "passed"
    server.requests.clear()


async def test_a_tour_changes_its_own_copy_of_the_data_and_restarts_with_a_fresh_one(begin, desk, shop):
    tour = await begin()
    await go_on(tour, 3)
    assert (tour.trouble, tour.coming, (await invoices(tour))["88"]) == (None, None, "refunded")
    real = await converse(desk, shop.folder)
    assert "is paid" in (await real.ask("Is invoice 88 paid?")).answer

    fresh = await sessions.restart(tour, tour.presenter)
    assert (fresh.begun, (await invoices(fresh))["88"]) == (0, "paid")
    assert [thread.id for thread in await desk.threads.list_own(tour.presenter)] == [real.thread]


async def test_a_tour_never_makes_a_real_write(begin, shop):
    shop.scenario("""
        agent: billing
        turns: [{user: Wire it.}]
        script: {billing: [{calls: [{tool: wire, with: {cents: 5}}]}, {says: No.}]}
        """)
    turn = await go_on(await begin())
    assert steps_of(turn, "tool")[0].error.code == "write_refused"
    assert not (shop.folder / "wired").exists()


async def test_a_second_click_on_next_skips_nothing(begin):
    tour = await begin()
    tour.go_on()
    tour.go_on()
    await tour.settle()
    assert (tour.begun, len(tour.play.result.played)) == (1, 1)


async def test_using_the_card_moves_the_tour_on(begin):
    tour = await begin()
    await use_card(tour, await go_on(tour, 2), approve=True)
    assert (tour.begun, tour.trouble, tour.coming) == (3, None, None)


async def test_deciding_the_other_way_stands_and_the_step_can_be_tried_again(begin):
    tour = await begin()
    await use_card(tour, await go_on(tour, 2), approve=False)
    assert (tour.trouble, (await invoices(tour))["88"]) == ("overruled", "paid")
    tour.try_again()
    await tour.settle()
    await go_on(tour)
    assert (tour.trouble, (await invoices(tour))["88"]) == (None, "refunded")


async def test_a_question_that_withdraws_the_card_makes_the_tour_ask_again(begin):
    tour = await begin()
    await go_on(tour, 2)
    assert "nine" in (await interrupt(tour, "When do you open?")).answer
    await tour.catch_up()
    assert (tour.trouble, tour.coming.user) == ("withdrawn", "Please refund invoice 88.")
    await go_on(tour, 2)
    assert (tour.begun, tour.trouble) == (3, None)


async def test_the_tour_goes_on_from_where_it_was_whatever_the_audience_did(begin, desk):
    tour = await begin()
    await go_on(tour)
    await use_card(tour, await interrupt(tour, "Please refund invoice 89."), approve=True)
    assert (await invoices(tour))["89"] == "refunded"
    assert (await interrupt(tour, "I want to talk to a person.")).status == "handed_off"
    await go_on(tour, 2)
    assert (tour.trouble, await invoices(tour)) == (None, {"88": "refunded", "89": "open"})
    assert await desk.hand_offs.open_to(OWNER, "shop") == []


async def test_the_audience_does_not_use_up_the_script(begin, shop):
    shop.scenario("turns: [{user: 'Is it paid?', expect: {says: [Adiós]}}]" + ASKS_BILLING)
    tour = await begin()
    assert sources(await interrupt(tour, "When do you open?")) == {"offline"}
    assert (sources(await go_on(tour)), tour.trouble) == ({"scripted"}, None)


async def test_a_scenario_that_no_longer_holds_says_so_and_goes_on(begin, shop):
    shop.edit("scenarios/case.yaml", "says: [paid]", "says: [overdue]")
    tour = await begin()
    await go_on(tour)
    assert (tour.trouble, tour.last.departures[0].key) == ("departed", "says")
    await go_on(tour, 2)
    assert (tour.trouble, tour.coming) == (None, None)


async def test_each_person_has_a_conversation_and_an_operator_joins_one(begin, shop):
    shop.scenario("""
        turns:
          - {user: I want to talk to a person.}
          - {operator: Noor here.}
          - {hand_back: true}
          - {user: "Where is my payslip?", as: noor, expect: {consults: [payroll]}}
        """)
    tour = await begin()
    assert (await go_on(tour, 2)).operator == "Noor"
    await go_on(tour)
    assert (tour.trouble, tour.play.thread.owner) == (None, "guest")
    await tour.turn_to_speaker()
    assert tour.play.thread.owner == "noor"
    await go_on(tour)
    assert tour.trouble is None


async def test_a_recording_calls_no_provider_even_for_the_audience(recorded, begin, server):
    tour = await begin("replay")
    assert sources(await go_on(tour)) == {"recorded"}
    assert sources(await interrupt(tour, "When do you open?")) == {"offline"}
    assert (sources(await go_on(tour)), tour.trouble, server.requests) == ({"recorded"}, None, [])


async def test_the_presenter_lets_the_recording_take_over_from_a_failed_provider(recorded, begin, server):
    tour = await begin()
    assert sources(await go_on(tour)) == {MODEL}
    server.script(refuses(401, "No."))
    await go_on(tour)
    assert tour.trouble == "provider_failed"
    sessions.let_recording_take_over(tour)
    await tour.settle()
    assert (sources(tour.last.turn), tour.trouble, tour.is_live) == ({"recorded"}, None, False)
    assert tour.last.turn.totals.cost_basis == "simulated"


async def test_a_recording_kept_as_backup_takes_over_by_itself(recorded, begin, server):
    server.script(refuses(401, "No."))
    tour = await begin("live_then_replay")
    assert (sources(await go_on(tour)), tour.trouble, tour.is_live) == ({"recorded"}, None, False)


async def test_a_stale_recording_says_so_and_the_tour_can_go_on_offline(recorded, begin, shop):
    shop.edit("front.yaml", "Answer briefly.", "Answer at length.")
    tour = await begin("replay")
    await go_on(tour)
    assert (tour.trouble, tour.last.departures[0].key) == ("departed", "replay")
    sessions.go_offline(tour)
    await tour.settle()
    assert (sources(await go_on(tour)), tour.begun, tour.trouble) == ({"offline"}, 2, None)


async def test_a_stopped_answer_is_asked_for_again(recorded, begin, desk, server):
    server.script(Answer("It is paid.", stall_after=1), "It is paid.")
    tour = await begin()
    tour.go_on()
    await asyncio.to_thread(server.stalled.wait)
    await desk.stop(tour.presenter, tour.play.thread.id)
    await tour.settle()
    server.release()
    assert tour.trouble == "stopped"
    await go_on(tour)
    assert (tour.begun, tour.trouble) == (1, None)


async def test_a_damaged_or_missing_recording_is_refused_with_its_fix(begin, shop):
    with pytest.raises(Refused, match="cannot be played that way"):
        await begin("replay")
    shop.write("scenarios/recordings/case.json", "{")
    with pytest.raises(Refused, match="case --record"):
        await begin("replay")


HAND_OFF = "tour: true\nturns: [{user: I want to talk to a person.}, {operator: Hello.}]"


async def own_question(tour):
    await sessions.before_own_question(tour.desk, tour.presenter, tour.play.thread.id)
    return await interrupt(tour, "Is invoice 88 paid?")


@pytest.mark.parametrize(
    ("script", "moves"), [(HAND_OFF, 2), (HAND_OFF.replace(", {operator: Hello.}", ""), 1)]
)
async def test_after_a_tour_that_ends_in_a_hand_off_the_assistant_answers(begin, shop, script, moves):
    shop.scenario(script)
    tour = await begin()
    assert (await go_on(tour, moves)).status == "handed_off"
    turn = await own_question(tour)
    assert (turn.status, turn.consulted) == ("completed", ["billing"])


async def test_a_hand_off_stays_while_the_tour_or_a_real_operator_needs_it(begin, desk, shop):
    shop.scenario(HAND_OFF)
    tour = await begin()
    await go_on(tour)
    assert (await own_question(tour)).status == "handed_off"
    assert (await go_on(tour)).answer == "Hello."
    operator = desk.person(
        "shop", (await desk.hand_offs.current(tour.presenter, tour.play.thread.id)).operator
    )
    await desk.hand_offs.reply(operator, tour.play.thread.id, "This one is typed in the inbox.")
    assert (await own_question(tour)).status == "handed_off"
