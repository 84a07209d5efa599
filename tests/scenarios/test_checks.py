"""Every expectation holds when it should, and fails with its cause when it should not."""

import pytest

from chat_app.engine.steps import walk
from tests.scenarios.shop import ASKS_BILLING

BUSY_TURN = """
script:
  front:
    - calls:
        - {tool: ask_billing, with: {question: "Are invoices 88 and 7 paid?"}}
        - {tool: ask_handbook, with: {question: "When do you open?"}}
    - says: 88 is PAID, 6,000 cents. We open at nine [1]. ¡Adiós!
  billing:
    - calls: [{tool: find_invoice, with: {number: 88}}, {tool: find_invoice, with: {number: 7}}]
    - calls: [{tool: ship, with: {zip: 02134}}]
    - says: 88 is paid.
  handbook:
    - calls: [{tool: search_docs, with: {query: opening hours}}]
    - says: At nine [1].
"""
MESSAGE = "I am Kim, card 4111 1111 1111 1111. Are 88 and 7 paid, and when do you open?"

# What holds, what does not, and what the failure must say.
CASES = [
    ("status: completed", "status: waiting", "actual:   completed"),
    ("task_success: false", "task_success: true", "failed with not_found: No such invoice"),
    ("outcome: [waiting, answered]", "outcome: unanswered", "the outcome unanswered"),
    ("consults: [handbook, billing]", "consults: payroll", 'The audience of "payroll" is ["staff"]'),
    ("never_consults: payroll", "never_consults: billing", "Are invoices 88 and 7 paid?"),
    ("counts: {payroll: 0}", "consults: []", "consultations: 2 (billing, handbook)"),
    ("calls: [find_invoice, search_docs]", "calls: [ship, find_invoice]", "only earlier"),
    (
        "calls: [{tool: ship, with: {zip: 02134}}]",
        "calls: [{tool: ship, with: {zip: 2134}}]",
        'zip is "02134"',
    ),
    (
        "calls: [{tool: find_invoice, returns: {cents: 6000}}]",
        "calls: [{tool: find_invoice, returns: {cents: 7000}}]",
        "cents is 6000, not 7000",
    ),
    ("calls: [{tool: find_invoice, error: not_found}]", "calls: [{tool: ship, error: x}]", "it did not fail"),
    ("calls: [{tool: ship, by: billing}]", "calls: [{tool: ship, by: front}]", 'called by "billing"'),
    ("calls: [find_invoice, find_invoice]", "calls: [ship, ship]", "only earlier"),
    ("never_calls: [refund, {tool: ship, with: {zip: 1}}]", "never_calls: ship", "no call of ship"),
    ("counts: {find_invoice: 2, tool_calls: 4}", "counts: {model_calls: 6}", "model_calls: 7"),
    ("in_parallel: [billing, handbook]", "in_parallel: [find_invoice, ship]", "find_invoice, then ship"),
    ("in_parallel: [find_invoice, find_invoice]", "in_parallel: [ship, ship]", "at once"),
    ("told: {billing: invoices 88}", "told: {billing: Kim}", "it was asked"),
    ("never_told: {billing: Kim, front: 4111}", "never_told: {front: Kim}", "I am Kim"),
    (
        "guardrails: [{kind: personal_data, at: input}]",
        "guardrails: blocked_terms",
        'handbook.yaml {at: ["output"]',
    ),
    ("never_guardrails: blocked_terms", "never_guardrails: personal_data", "personal_data of front at input"),
    (
        "data: {invoices.88.state: paid}",
        "data: {invoices: {88: {state: void}}}",
        'invoices.88.state is "paid"',
    ),
    ("says: [paid, 6000, adios]", "says: no", 'an answer that says "no"'),
    ("never_says: [no, Heron]", "never_says: paid", "It came from find_invoice"),
    ("never_shows: 4111", "never_shows: 02134", "ship with"),
    (r"matches: '^\d+ is paid.*adiós'", "matches: ^paid", "/^paid/"),
    ("cites: hours.md", "cites: returns.md", "cited hours.md"),
    ("never_cites: returns.md", "never_cites: hours.md", "no citation of hours.md"),
    ("max_cost_usd: 0.5", "max_cost_usd: 0.000001", "(simulated) in 7 model calls"),
    ("max_model_calls: 7", "max_model_calls: 6", "7, by front"),
    ("max_seconds: 200", "max_seconds: 0.000001", "at most 1e-06 s"),
    ("hands_off: false", "hands_off: true", "the turn is completed"),
    ("never_calls: refund", "asks_approval: ship", "See its `needs_approval`"),
    ("refused: false", "offers: Billing", "no buttons"),
]


@pytest.mark.parametrize(("holds", "fails", "explanation"), CASES, ids=[case[1] for case in CASES])
async def test_an_expectation_can_pass_and_can_fail(shop, holds, fails, explanation):
    for name, expect in (("a", holds), ("b", fails)):
        shop.scenario(f"turns:\n  - user: {MESSAGE}\n    expect:\n      {expect}\n{BUSY_TURN}", name)
    held, failed = (await shop.run()).results
    assert held.outcome == "passed", held.explanation()
    [departure] = failed.departures
    assert explanation in str(departure)
    assert departure.line == 4
    assert departure.step_id in {step.id for step in walk(failed.turns[0].steps)}


async def test_a_turn_that_fails_cannot_pass_by_saying_nothing(shop):
    result = await shop.play("""
        turns: [{user: Hi, expect: {never_says: secret}}]
        script: {front: [{fails: bad_key}]}
        """)
    assert "bad_key" in result.explanation()


async def test_an_outcome_that_was_not_expected_is_explained_by_its_cause(shop):
    result = await shop.play("""
        turns: [{user: "Do you sell kites?", expect: {outcome: answered}}]
        script:
          front: [{calls: [{tool: ask_handbook, with: {question: Kites}}]}, {says: I don't know.}]
          handbook: [{calls: [{tool: search_docs, with: {query: kites}}]}, {says: Nothing on that.}]
        """)
    assert "unanswered (no_passage)" in result.explanation()
    assert "Handbook searched" in result.explanation()


async def test_a_failure_passes_if_it_is_the_expected_outcome(shop):
    result = await shop.play("""
        turns: [{user: Hi, expect: {outcome: failed}}]
        script: {front: [{fails: bad_key}]}
        """)
    assert result.outcome == "passed", result.explanation()


async def test_a_call_to_a_tool_that_the_agent_has_lost_does_not_count(shop):
    shop.edit("billing.yaml", "find_invoice, ", "")
    result = await shop.play("turns: [{user: Hi, expect: {calls: find_invoice}}]" + ASKS_BILLING)
    assert "billing.yaml does not give it that tool" in result.explanation()


async def test_expectations_see_the_whole_tree_whatever_the_person_may_see(shop):
    shop.edit("workspace.yaml", "title: Shop", "sees: {user: agents}")
    expect = "{calls: [{tool: find_invoice, with: {number: 88}}], never_shows: find_invoice}"
    result = await shop.play(f"turns: [{{user: Hi, expect: {expect}}}]" + ASKS_BILLING)
    assert result.outcome == "passed", result.explanation()


async def test_a_forbidden_call_fails_though_the_person_sees_no_step_at_all(shop):
    shop.edit("workspace.yaml", "title: Shop", "sees: {user: agents}")
    result = await shop.play("""
        turns: [{user: A person please, expect: {never_calls: [hand_off]}}]
        script: {front: [{calls: [{tool: hand_off, with: {reason: They asked.}}]}]}
        """)
    assert [each.key for each in result.departures] == ["never_calls"]


async def test_a_conversation_that_was_handed_back_is_no_longer_handed_off(shop):
    scenario = """
        turns:
          - {user: A person please, expect: {hands_off: true}}
          - {hand_back: true, expect: {hands_off: %s}}
        script: {front: [{calls: [{tool: hand_off, with: {reason: They asked.}}]}]}
        """
    assert (await shop.play(scenario % "false")).outcome == "passed"
    assert "it is with the assistant" in (await shop.play(scenario % "true")).explanation()
