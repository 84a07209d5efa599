import json

import pytest

from chat_app.scenarios.loader import load_scenarios, require_scenarios
from chat_app.workspace.loader import load_workspace
from chat_app.workspace.mistakes import WorkspaceError


def mistakes(shop, text):
    shop.scenario(text)
    with pytest.raises(WorkspaceError) as raised:
        shop.load()
    return raised.value.mistakes


@pytest.mark.parametrize(
    ("expect", "advice"),
    [
        ("sayz: paid", 'Did you mean "says"?'),
        ("never_consults: [biling]", 'Did you mean "billing"?'),
        ("never_calls: [refnd]", 'Did you mean "refund"?'),
        ("never_calls: [{tool: refund, with: {numbr: 1}}]", 'Did you mean "number"?'),
        ("never_calls: [{tool: refund, by: biling}]", 'Did you mean "billing"?'),
        ("never_told: {biling: Noor}", 'Did you mean "billing"?'),
        ("never_cites: hour.md", 'Did you mean "hours.md"?'),
        ("never_guardrails: blocked_term", 'Did you mean "blocked_terms"?'),
        ("counts: {model_call: 0}", 'Did you mean "model_calls"?'),
        ("status: complete", 'Did you mean "completed"?'),
        ("matches: '(paid'", "not a regular expression"),
        ("never_says:", "would check nothing"),
        ("says: ['']", "would check nothing"),
        ("says: [6,000]", 'use quotes: "6,000"'),
        ("says: #W12", 'takes "#W12" for a comment'),
        ("says: order #W12", 'takes "#W12" for a comment'),
        ("calls: [{tool: ship, with: {zip: #W12}}]", "for a comment"),
        ("in_parallel: [billing]", "two calls or more"),
    ],
)
def test_a_slip_in_an_expectation_is_a_mistake_on_its_line(shop, expect, advice):
    [mistake] = mistakes(shop, f"turns:\n  - user: Hi\n    expect:\n      {expect}\n")
    assert (mistake.file, mistake.line) == ("scenarios/case.yaml", 4)
    assert advice in str(mistake)


def test_every_mistake_is_reported_at_once(shop):
    found = mistakes(
        shop,
        """
        as: nur
        agent: fronts
        now: 15/05/2026
        turns:
          - user: Hi
            decide: approve
          - expect: {says: Hi}
        stubs: {wires: {}}
        script:
          billings: [{says: Hi}]
          front: [{calls: [find_invoices]}]
        """,
    )
    assert [mistake.line for mistake in found] == [1, 2, 3, 6, 7, 8, 10, 11]


@pytest.mark.parametrize(
    "text", ["", "title: Nothing\n", "turns: []\n", "turns: [{decide: approve}]\n", "- user: Hi"]
)
def test_a_scenario_needs_a_first_message(shop, text):
    assert mistakes(shop, text)


def test_scripted_arguments_follow_the_tools_types(shop):
    shop.scenario("""
        turns: [{user: 6000}]
        script:
          billing:
            - calls:
                - {tool: ship, with: {zip: 02134, express: no, parcels: 02}}
                - {tool: ship, with: {zip: 10115, parcels: true}}
                - {tool: ask_handbook, with: {question: 12}}
        """)
    [scenario] = shop.load()[1]
    assert scenario.turns[0].user == "6000"
    assert [json.loads(arguments) for _, arguments in scenario.script["billing"][0].calls] == [
        {"zip": "02134", "express": False, "parcels": 2},
        {"zip": "10115", "parcels": True},
        {"question": "12"},
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(shop, encoding):
    text = "title: ¿Está pagada la factura?\nturns:\n  - user: Quería saber si está pagada, señor.\n"
    path = shop.scenario(text)
    clean = shop.load()[1]
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert shop.load()[1] == clean


def test_scenarios_are_chosen_by_id_pattern_folder_or_file(shop):
    paths = [shop.scenario("turns: [{user: Hi}]", name) for name in ("paid", "refunds/full", "refunds/part")]
    workspace = load_workspace(shop.folder)

    def chosen(*names):
        return [scenario.id for scenario in load_scenarios(workspace, names)]

    assert chosen() == ["paid", "refunds/full", "refunds/part"]
    assert chosen("paid", "paid.yaml", str(paths[0])) == ["paid"]
    assert chosen("refunds") == chosen("refunds/*") == ["refunds/full", "refunds/part"]
    with pytest.raises(WorkspaceError, match='Did you mean "paid"'):
        chosen("payd")


def test_finding_no_scenario_is_a_mistake(shop):
    with pytest.raises(WorkspaceError, match="there is no scenario here"):
        require_scenarios(load_workspace(shop.folder))
