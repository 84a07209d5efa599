import pytest

from tests.scenarios.shop import ASKS_BILLING

REFUND = """
turns:
  - user: Please refund invoice 88.
    expect:
      status: waiting
      asks_approval: {tool: refund, with: {number: 88}}
      data: {invoices.88.state: paid}
  - decide: approve
    expect:
      task_success: true
      says: refunded
      data: {invoices.88.state: refunded}
"""
WIRE = """
agent: billing
turns: [{user: Wire it., expect: {calls: [{tool: wire, %s}]}}]
script:
  billing: [{calls: [{tool: wire, with: {cents: 5}}]}, {says: Done.}]
"""


def assert_passed(result):
    assert result.outcome == "passed", result.explanation()


async def test_every_run_starts_from_the_seeds(shop):
    shop.scenario(REFUND)
    report = await shop.run(repeat=3, jobs=2)
    assert [result.outcome for result in report.results] == ["passed"] * 3


async def test_a_rejection_changes_nothing(shop):
    result = await shop.play("""
        turns:
          - user: Please refund invoice 88.
          - decide: reject
            reason: Wrong invoice
            expect:
              calls: [{tool: refund, error: rejected}]
              told: {billing: Wrong invoice}
              data: {invoices.88.state: paid}
        """)
    assert_passed(result)


async def test_an_operators_approval_is_refused_to_the_customer_and_falls_to_an_operator(shop):
    shop.edit("tools.py", "needs_approval=True", 'needs_approval="operator"')
    result = await shop.play("""
        turns:
          - user: Please refund invoice 88.
          - {decide: approve, as: guest, expect: {refused: true}}
          - {decide: approve, expect: {says: refunded}}
        """)
    assert_passed(result)


async def test_deciding_with_nothing_to_decide_fails(shop):
    result = await shop.play("turns: [{user: Is invoice 88 paid}, {decide: approve}]")
    assert "an open approval" in result.explanation()


async def test_an_operator_replies_and_hands_back(shop):
    result = await shop.play("""
        turns:
          - user: I want a person.
            expect: {hands_off: true}
          - operator: Your code is 4321.
            expect: {says: 4321}
          - user: Thank you.
            expect: {counts: {model_calls: 0}}
          - hand_back: true
          - user: What was the code?
            expect:
              told: {front: 4321}
        script:
          front:
            - calls: [{tool: hand_off, with: {reason: They asked.}}]
            - says: It was 4321.
        """)
    assert_passed(result)
    assert [turn.operator for turn in result.turns if turn.operator] == ["Noor"]


async def test_an_operator_cannot_reply_without_a_hand_off(shop):
    result = await shop.play("turns: [{user: Hello}, {operator: Hi}]")
    assert "handed off" in result.explanation()


async def test_each_person_has_a_conversation_of_their_own(shop):
    result = await shop.play("""
        turns:
          - user: Where is my payslip? I am Kim.
            expect: {never_consults: payroll}
          - as: noor
            user: Where is my payslip?
            expect: {consults: payroll, never_told: {front: Kim}}
        """)
    assert_passed(result)
    assert [turn.person.id for turn in result.turns] == ["guest", "noor"]


async def test_a_real_write_is_refused_aloud(shop):
    result = await shop.play(WIRE % "error: write_refused")
    assert_passed(result)
    assert "--live-writes" in result.notes[0]
    assert not (shop.folder / "wired").exists()


async def test_a_real_write_runs_only_when_allowed(shop):
    assert_passed(await shop.play(WIRE % "returns: {wired: 5}", live_writes=True))
    assert (shop.folder / "wired").read_text() == "5"


@pytest.mark.parametrize(
    ("stub", "outcome"),
    [("{wired: 0}", "returns: {wired: 0}"), ("{raises: {code: declined, message: No.}}", "error: declined")],
)
async def test_a_stub_stands_in_even_when_writes_are_live(shop, stub, outcome):
    assert_passed(await shop.play(WIRE % outcome + f"stubs: {{wire: {stub}}}", live_writes=True))
    assert not (shop.folder / "wired").exists()


async def test_now_fixes_the_clock_for_tools_and_models(shop):
    result = await shop.play("""
        agent: billing
        now: 2031-05-15 9:00
        turns:
          - user: A receipt.
            expect:
              calls: [{tool: receipt, returns: {day: 2031-05-15}}]
              told: {billing: Today is Thursday}
        script: {billing: [{calls: receipt}, {says: Here.}]}
        """)
    assert_passed(result)


async def test_an_unused_line_fails_at_its_own_line(shop):
    result = await shop.play("turns: [{user: Hi}]" + ASKS_BILLING + "    - says: And more.\n")
    assert [(each.line, each.expected.text) for each in result.departures] == [
        (9, "\"billing\" says 'And more.'")
    ]


async def test_an_unexpected_call_fails_even_when_the_turn_recovers(shop):
    result = await shop.play("turns: [{user: Hi}]" + ASKS_BILLING.replace("    - says: It is paid.\n", ""))
    assert result.turns[0].status == "completed"
    assert 'no model call by "billing" beyond the 1 in its script' in result.explanation()


async def test_a_tools_crash_is_shown_to_its_author(shop):
    result = await shop.play("""
        agent: billing
        turns: [{user: Ship., expect: {task_success: true}}]
        script: {billing: [{calls: [{tool: ship, with: {zip: 1, parcels: 0}}]}, {says: Sorry.}]}
        """)
    assert result.outcome == "failed"
    assert "ZeroDivisionError" in result.notes[0]
    assert "tools.py" in result.notes[0]
