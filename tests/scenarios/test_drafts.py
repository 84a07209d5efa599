from textwrap import dedent

import pytest

from chat_app.desk.errors import Refused
from chat_app.scenarios.drafts import draft_scenario


async def drafted(shop, text, **options):
    result = await shop.play(text, **options)
    assert result.outcome == "passed", result.explanation()
    return draft_scenario(result.turns, shop.load()[0]).text


async def test_a_drafted_scenario_passes_and_then_catches_a_change(shop):
    draft = await drafted(
        shop,
        """
        as: noor
        turns:
          - user: "Is invoice 88 paid? #urgent: 'no'"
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
    with pytest.raises(Refused):
        draft_scenario([], shop.load()[0])


REFUNDS = """
agent: billing
script:
  billing:
    - calls: [{tool: refund, with: {number: 1}}, {tool: refund, with: {number: 2}}]
    - says: Done.
"""


async def test_edits_of_cards_are_played_and_drafted(shop):
    moves = """turns:
      - user: Refund both
      - {edit: {number: 089}, card: 2, expect: {asks_approval: [{tool: refund, with: {number: 89}}]}}
      - {edit: {number: eighty}, expect: {refused: true}}
      - {edit: {number: 88}, tool: refund}
      - {decide: approve, expect: {data: {invoices.88.state: refunded, invoices.89.state: refunded}}}
    """
    draft = await drafted(shop, REFUNDS + moves)

    again = await shop.play(draft + REFUNDS.replace("agent: billing", ""))

    assert again.outcome == "passed", again.explanation()
    assert [move.card for move in again.scenario.turns if move.edit] == [1, 2]


async def test_a_correction_in_words_is_drafted_with_the_request_that_it_corrects(shop):
    script = dedent("""
        script:
          billing:
            - calls: [{tool: refund, with: {number: 88}}]
            - calls: [{tool: refund, with: {number: 89}}]
            - says: Done.
        """)
    moves = "agent: billing\nturns: [{user: Refund 88}, {user: I meant 89}, {decide: approve}]\n"

    again = await shop.play(await drafted(shop, moves + script) + script)

    assert again.outcome == "passed", again.explanation()
    assert [str(move) for move in again.scenario.turns][:2] == ["user: Refund 88", "user: I meant 89"]


async def test_a_scenario_decides_the_card_that_replaced_a_request_to_staff(shop):
    shop.edit("tools.py", "needs_approval=True", 'needs_approval="operator"')
    result = await shop.play("""
        agent: billing
        turns:
          - user: Refund 88
          - user: I meant 89
          - decide: approve
            expect: {says: Done, data: {invoices.88.state: paid, invoices.89.state: refunded}}
        script:
          billing:
            - calls: [{tool: refund, with: {number: 88}}]
            - calls:
                - {tool: withdraw_approval_request, with: {request: 1}}
                - {tool: refund, with: {number: 89}}
            - says: Done.
        """)
    assert result.outcome == "passed", result.explanation()
