import pytest

from chat_app.scenarios.drafts import draft_scenario


async def drafted(shop, text, **options):
    result = await shop.play(text, **options)
    assert result.outcome == "passed", result.explanation()
    return draft_scenario(result.turns, shop.load()[0])


async def test_a_drafted_scenario_passes_and_then_catches_a_change(shop):
    draft = await drafted(
        shop,
        """
        as: noor
        turns:
          - user: "Is invoice 88 paid? #W12: 'no'"
          - user: When do you open?
          - user: Please refund invoice 89.
          - decide: approve
        """,
    )
    for expected in (
        "as: noor",
        "- billing",
        "number: 88",
        "- hours.md",
        "asks_approval: refund",
        "decide: approve",
    ):
        assert expected in draft
    again = await shop.play(draft)
    assert again.outcome == "passed", again.explanation()
    shop.edit("data/invoices.json", "6000", "7000")
    assert '"6000"' in (await shop.play()).explanation()


async def test_a_real_write_becomes_a_stub(shop):
    script = "script: {billing: [{calls: [{tool: wire, with: {cents: 5}}]}, {says: Done.}]}\n"
    draft = await drafted(shop, "agent: billing\nturns: [{user: Wire 5}]\n" + script, live_writes=True)
    (shop.folder / "wired").unlink()
    assert (await shop.play(draft + script, live_writes=True)).outcome == "passed"
    assert not (shop.folder / "wired").exists()


async def test_a_hand_off_is_drafted_with_the_operators_part(shop):
    script = "script: {front: [{calls: [{tool: hand_off, with: {reason: Asked}}]}, {says: Hi.}]}\n"
    moves = "turns: [{user: A person}, {operator: Here.}, {user: Thanks}, {hand_back: true}, {user: Hello}]\n"
    result = await shop.play(await drafted(shop, moves + script) + script)
    assert result.outcome == "passed", result.explanation()
    assert [str(move) for move in result.scenario.turns][1:4] == [
        "operator: Here.",
        "user: Thanks",
        "hand_back",
    ]


def test_an_empty_conversation_makes_no_scenario(shop):
    with pytest.raises(ValueError, match="no finished turn"):
        draft_scenario([], shop.load()[0])
