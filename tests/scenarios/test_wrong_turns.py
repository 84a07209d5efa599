"""A conversation that went wrong becomes a scenario that fails until the fault is really fixed."""

import re

import pytest

from chat_app.desk.access import OWNER
from chat_app.scenarios.drafts import draft_of_thread, draft_scenario


@pytest.fixture
def talk(desk, shop):
    async def talk(*messages, rated_down=None, agent=None):
        await desk.add_workspace(shop.folder)
        person = desk.person("shop")
        thread = await desk.start_thread(person, "shop", agent=agent)
        turns = [await desk.ask(person, thread.id, message) for message in messages]
        if rated_down is not None:
            await desk.threads.rate(person, turns[-1].id, 0, rated_down)
        return (await draft_of_thread(desk, OWNER, thread.id)).text

    return talk


async def scripted(shop, text, **options):
    result = await shop.play(text, **options)
    return draft_scenario(result.turns, shop.load()[0]).text


async def passes(shop, text, **options):
    return (await shop.play(text, **options)).outcome == "passed"


async def test_an_unanswered_question_fails_until_a_document_answers_it(shop, talk):
    draft = await talk("Is invoice 88 paid?", "What are your terms of sale for gift vouchers?")
    assert "number: 88" in draft
    assert not await passes(shop, draft)

    shop.write("knowledge/terms/vouchers.md", "# Vouchers\n\nThe terms of sale: gift vouchers last a year.\n")

    assert await passes(shop, draft)


async def test_a_guess_from_a_model_that_did_not_search_is_no_fix(shop, talk):
    draft = await talk("Do you sell gift vouchers?", agent="handbook")

    assert not await passes(shop, draft + "script: {handbook: [{says: Certainly.}]}")


async def test_a_question_that_no_specialist_fitted_fails_until_an_example_routes_it(shop, talk):
    draft = await talk("Are we square on 88?")
    assert "No specialist fitted" in draft
    assert not await passes(shop, draft)

    shop.edit("billing.yaml", "examples: [", "examples: [Are we square on 88?, ")
    shop.edit("tools.py", "whether it is paid", "whether we are square")

    assert await passes(shop, draft)


async def test_a_hand_off_after_a_failure_is_left_out_and_a_masked_message_is_still_checked(shop, talk):
    draft = await talk(
        "What are your terms of sale for gift vouchers? My card is 4111 1111 1111 1111",
        "I want to talk to a person",
        "Anyone there?",
    )
    assert draft.count("user:") == 1 and not await passes(shop, draft)


async def test_a_broken_tool_fails_until_it_is_mended_and_trying_again_is_left_out(shop, talk):
    shop.edit("tools.py", 'return ctx.data["invoices"][str', 'return ctx.data["bills"][str')
    draft = await talk("Is invoice 88 paid?", "Is invoice 88 paid?")
    assert draft.count("user:") == 1 and not await passes(shop, draft)

    shop.edit("tools.py", '"bills"', '"invoices"')

    assert await passes(shop, draft)


async def test_a_failed_write_gets_no_stub(shop):
    script = "script: {billing: [{calls: [{tool: wire, with: {cents: 5}}]}, {says: Well.}]}\n"
    shop.edit("tools.py", "write_text(str(cents))", "write_text(cents)")
    draft = await scripted(shop, "agent: billing\nturns: [{user: Wire 5}]\n" + script, live_writes=True)
    assert "stubs:" not in draft and "--live-writes" in draft
    assert not await passes(shop, draft + script, live_writes=True)

    shop.edit("tools.py", "write_text(cents)", "write_text(str(cents))")

    assert await passes(shop, draft + script, live_writes=True)


async def test_a_limit_fails_until_it_is_raised(shop, talk):
    shop.edit("workspace.yaml", "entry: front", "entry: front\nlimits: {model_calls: 2}")
    draft = await talk("Is invoice 88 paid?")
    assert not await passes(shop, draft)

    shop.edit("workspace.yaml", "model_calls: 2", "model_calls: 20")

    assert await passes(shop, draft)


async def test_an_answer_that_was_rated_down_fails_until_its_passage_is_corrected(shop, talk):
    draft = await talk("When do you open?", rated_down="It is ten now. Write to kim@corp.test")
    assert "It is ten now. Write to [email]" in draft
    reworded = (
        "script: {handbook: [{calls: [{tool: search_docs, with: {query: open}}]}, {says: 'At nine. [1]'}]}"
    )
    assert "new_source" in (await shop.play("agent: handbook\n" + draft + reworded)).explanation()
    assert not await passes(shop, draft)

    shop.edit("knowledge/terms/hours.md", "nine", "ten")

    assert await passes(shop, draft)


async def test_a_wrong_figure_is_not_expected_of_the_other_turns(shop, talk):
    draft = await talk("Is invoice 88 paid?", "Was invoice 88 paid?", rated_down="It was 70 euros")
    assert not await passes(shop, draft)

    shop.edit("data/invoices.json", "6000", "7000")

    assert await passes(shop, draft)


async def test_a_guardrail_that_was_rated_down_fails_until_it_lets_the_answer_through(shop, talk):
    shop.edit("handbook.yaml", "Project Heron", "nine")
    draft = await talk("When do you open?", agent="handbook", rated_down="")
    assert not await passes(shop, draft)

    shop.edit("handbook.yaml", "nine", "Project Heron")

    assert await passes(shop, draft)


async def test_a_rated_hand_off_fails_until_someone_says_what_is_right(shop, talk):
    draft = await talk("I want to talk to a person", rated_down="Too slow")

    assert "Too slow" in (await shop.play(draft)).explanation()


async def test_what_was_read_after_a_failed_write_is_not_expected_once_it_is_mended(shop):
    shop.edit("tools.py", '["state"] = "refunded"', '["cents"] //= 0')
    played = await shop.play(
        "turns: [{user: Refund invoice 88}, {decide: approve}, {user: Is invoice 88 paid}]"
    )
    draft = draft_scenario(played.turns, shop.load()[0]).text
    assert not await passes(shop, draft)

    shop.edit("tools.py", "//= 0", "= 0")

    assert await passes(shop, draft)


LOOK_UP = '''
@tool{options}
def find_order(ctx: Context, email: str) -> dict:
    """Find a customer's order."""
    return {orders}[email]


@tool
def ship('''
FINDS = "script: {billing: [{calls: [{tool: find_order, with: {email: %s}}]}, {says: Found.}]}\n"
ORDERS = '{"kim@corp.test": {"full_name": "Kim Okafor", "street": "4 Elm Row", "item": "Kettle"}}'


async def looked_up(shop, **source):
    shop.edit("tools.py", "\n@tool\ndef ship(", LOOK_UP.format(**source))
    shop.edit("billing.yaml", "tools: [", "tools: [find_order, ")
    asked = "agent: billing\nturns: [{user: 'Find the order of kim@corp.test, for Okafor'}]\n"
    draft = await scripted(shop, asked + FINDS % "kim@corp.test")
    return draft + FINDS % re.search(r"\S+@[\w.]+", draft)[0]


async def test_a_look_up_by_email_is_stubbed_so_that_the_masked_scenario_plays(shop):
    draft = await looked_up(shop, options="", orders=ORDERS)

    assert not [each for each in ("kim@", "Kim", "Okafor", "Elm") if each in draft]
    assert "Kettle" in draft and "find_order" in draft
    assert await passes(shop, draft)


async def test_a_detail_that_a_real_call_needs_stays_if_the_workspaces_data_has_it(shop):
    shop.write("data/orders.json", ORDERS)

    draft = await looked_up(shop, options="(local=True, writes=True)", orders='ctx.data["orders"]')

    assert "kim@corp.test" in draft and "Okafor" not in draft
    assert await passes(shop, draft)
