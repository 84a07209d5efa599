import pytest

from chat_app.scenarios.drafts import draft_scenario
from chat_app.scenarios.tours import sessions
from tests.scenarios.tours.presenter import go_on
from tests.support.model_server import MODEL, calls
from tests.support.workspaces import steps_of

SCRIPT = """
agent: billing
script:
  billing:
    - calls: [{tool: show_form, with: {tool: refund, values: {number: 88}}}]
    - says: This one?
"""


@pytest.fixture
def with_a_model(shop, server):
    shop.edit("workspace.yaml", "title: Shop", f"title: Shop\nmodel: {MODEL}")


@pytest.mark.parametrize(
    ("expected", "outcome"),
    [
        ("refund", "passed"),
        ("{tool: refund, with: {number: 88}, by: billing}", "passed"),
        ("{tool: refund, with: {number: 89}}", "failed"),
        ("wire", "failed"),
        ("[]", "failed"),
    ],
)
async def test_a_scenario_expects_a_form_and_what_it_is_filled_with(shop, expected, outcome):
    result = await shop.play(f"{SCRIPT}turns: [{{user: Money back, expect: {{form: {expected}}}}}]")

    assert result.outcome == outcome, result.explanation()


async def test_a_conversation_with_a_form_is_saved_recorded_and_replayed(shop, server, with_a_model):
    server.script(*[calls("show_form", tool="refund", values='{"number": 88}'), "This one?", "Fine."] * 2)
    turns = 'turns: [{user: Money back, expect: {form: refund}}, {user: "Refund\\nNumber: 88"}]'
    played = await shop.play(f"agent: billing\n{turns}")

    draft = draft_scenario(played.turns, shop.load()[0]).text

    assert "number: 88" in draft.partition("form:")[2]
    for source in ("record", "replay"):
        again = await shop.play(draft, source=source)
        assert again.outcome == "passed", again.explanation()
    assert again.turns[1].message == "Refund\nNumber: 88"


async def test_a_tour_offers_forms_and_replays_what_was_recorded_without(desk, shop, server, with_a_model):
    assert (await shop.play("turns: [{user: 'Is invoice 88 paid?'}]", source="record")).outcome == "passed"
    assert not any("show_form" in request.tools for request in server.requests)
    shop.edit("scenarios/case.yaml", "turns:", "tour: true\nturns:")
    await desk.add_workspace(shop.folder)

    replayed = await sessions.begin(desk, desk.person("shop"), "shop", "case", "replay")
    turn = await go_on(replayed)
    assert ({step.source for step in steps_of(turn, "model")}, replayed.trouble) == ({"recorded"}, None)

    await go_on(await sessions.begin(desk, desk.person("shop"), "shop", "case"))
    assert any("show_form" in request.tools for request in server.requests)
