"""Wherever a list is expected, `a, b` is two items."""

import random

import pytest

from chat_app.scenarios.loader import load_scenarios
from chat_app.workspace.definitions import Person
from chat_app.workspace.yaml.lists import quote_item, split_items

HEAD = "name: Support\ndescription: Helps.\n"


def terms(written):
    return {"support.yaml": f"{HEAD}guardrails:\n  - kind: blocked_terms\n    terms: {written}\n"}


@pytest.mark.parametrize(
    ("written", "meant", "warned"),
    [
        *((f"Falcon{mark}Merlin", ["Falcon", "Merlin"], False) for mark in (", ", ",", "，", "、", "; ")),
        ("Falcon, Merlin,", ["Falcon", "Merlin"], False),
        ("[猎鹰，灰背隼, Kite]", ["猎鹰", "灰背隼", "Kite"], False),
        ("|\n      Falcon\n      Merlin", ["Falcon", "Merlin"], False),
        ('"Falcon, Merlin"', ["Falcon", "Merlin"], True),
        ('Falcon, "Smith, John"', ["Falcon", "Smith, John"], False),
        ('["Smith, John"]', ["Smith, John"], False),
        ('\n      - "Smith, John"', ["Smith, John"], False),
        ("\n      - Falcon, Merlin", ["Falcon", "Merlin"], False),
        ("$1,250,000, 12,50 €, 1234,5678", ["$1,250,000", "12,50 €", "1234", "5678"], False),
        ("fees (late, early), O'Neil, d'Arc", ["fees (late, early)", "O'Neil", "d'Arc"], False),
        ("sad :(, Merlin", ["sad :(", "Merlin"], False),
    ],
)
def test_terms_are_read_as_they_were_meant(load, written, meant, warned):
    workspace = load(terms(written))

    assert workspace.agents["support"].guardrails[0].terms == meant
    assert [warning.code for warning in workspace.warnings] == ["comma_in_list"] * warned


@pytest.mark.parametrize(
    ("written", "meant", "warned"),
    [
        ("Is it paid?, Where is it?", ["Is it paid?", "Where is it?"], False),
        ("refunds, invoices", ["refunds", "invoices"], True),
        ("[退款，发票]", ["退款", "发票"], True),
        ("Hi, is it paid?", ["Hi, is it paid?"], True),
        ('"Hi, there"', ["Hi, there"], False),
        ("\n  - Hi, there", ["Hi, there"], False),
        ("[你好，我要退款, 发票]", ["你好，我要退款", "发票"], False),
    ],
)
def test_a_sentence_keeps_its_comma(load, written, meant, warned):
    workspace = load(
        {
            "support.yaml": f"{HEAD}examples: {written}",
            "workspace.yaml": f"entry: support\nstarters: {written}",
        }
    )

    assert workspace.settings.starters == workspace.agents["support"].examples == meant
    assert [warning.code for warning in workspace.warnings] == ["comma_in_list"] * 2 * warned


@pytest.mark.parametrize("written", ["Staff, HR", '"Staff,HR"', "[Staff、HR]", "\n      - Staff, HR"])
def test_groups_and_audiences_are_split_and_match_in_any_case(load, written):
    people = f"entry: support\npeople:\n  noor:\n    name: Noor\n    groups: {written}"
    workspace = load({"workspace.yaml": people, "support.yaml": f"{HEAD}audience: {written.lower()}"})
    agent = workspace.agents["support"]

    assert workspace.settings.people["noor"].groups == ["Staff", "HR"]
    assert agent.admits(Person(name="Ana", groups=["HR"]))
    assert not agent.admits(Person(name="Ana", groups=["HR staff"]))


def test_a_directorys_name_for_a_group_stays_whole(load):
    agent = load({"support.yaml": f"{HEAD}audience: CN=Staff,OU=Groups, hr"}).agents["support"]

    assert agent.audience == ["CN=Staff,OU=Groups", "hr"]


def test_a_mistake_points_at_its_own_item(mistakes_in):
    [mistake] = mistakes_in({"support.yaml": f"{HEAD}collaborators: other, biling", "other.yaml": HEAD})

    assert mistake.excerpt == "  3 | collaborators: other, biling\n    |                       ^^^^^^"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("python, a.py", ["python", "a.py"]),
        ("python a.py --only a,b", ["python", "a.py", "--only", "a,b"]),
        ("\n      - python\n      - a,b", ["python", "a,b"]),
    ],
)
def test_a_commands_arguments_keep_their_commas(load, written, meant):
    workspace = load({"workspace.yaml": f"entry: support\nmcp:\n  weather:\n    command: {written}"})

    assert workspace.settings.mcp["weather"].command == meant


def test_a_scenario_checks_each_item(load):
    scenario = """
        turns:
          - user: Hello
            expect:
              never_says: Falcon, Merlin
              says: 1,250
              matches: \\d{1,3},? left
              never_told:
                support: 猎鹰，灰背隼
    """
    [read] = load_scenarios(load({"scenarios/hello.yaml": scenario}))

    values = [each.value for each in read.turns[0].expect]
    assert values == ["Falcon", "Merlin", "1,250", r"\d{1,3},? left", "猎鹰", "灰背隼"]


def test_any_item_can_be_typed():
    chance = random.Random(10)
    for _ in range(2000):
        item = "".join(chance.choices("a1 ,，;\"'“”()=\\", k=chance.randint(1, 8))).strip() or "a"
        assert split_items(quote_item(item)) == [item]


def test_digits_with_commas_are_not_guessed_at(mistakes_in):
    told = "".join(map(str, mistakes_in(terms("747,737"))))

    assert "[747, 737]" in told and '["747,737"]' in told
