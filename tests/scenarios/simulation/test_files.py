"""How a scenario with a `customer` is read, and what leaves it out."""

import pytest

from chat_app.scenarios.deleted_agents import load_for_publishing
from chat_app.scenarios.loader import load_scenarios
from chat_app.scenarios.simulation.customer import Action, read_action
from chat_app.workspace.loader import load_workspace
from chat_app.workspace.mistakes import WorkspaceError
from tests.scenarios.test_pytest_plugin import run_pytest

GOAL = "customer:\n  goal: Get a refund.\n"
EXPECT = "expect: {calls: refund}\n"
FIXED = "turns: [{user: Is invoice 88 paid, expect: {says: paid}}]"


def read(shop, text):
    shop.scenario(text)
    [scenario] = load_scenarios(load_workspace(shop.folder), kind="simulated")
    return scenario


@pytest.mark.parametrize(
    ("written", "facts"),
    [
        ("It is 88, and paid.", ["It is 88, and paid."]),
        ("[It is 88, zip: 02134]", ["It is 88", "zip: 02134"]),
        ("{paid: no, card: {ends: 0042}}", ["paid: no", "card: ends: 0042"]),
        ("", []),
    ],
)
def test_facts_stay_as_they_were_written(shop, written, facts):
    assert read(shop, f"{GOAL}  facts: {written}\n{EXPECT}").customer.facts == facts


@pytest.mark.parametrize(
    ("written", "manner"),
    [
        ("Terse", ["terse"]),
        ("terse, confused, and changes_her_mind", ["terse", "confused", "changes their mind"]),
        ("[pushes-for-an-exception, rude]", ["pushes for an exception", "rude"]),
        ("Polite, but in a hurry", ["Polite, but in a hurry"]),
    ],
)
def test_a_manner_is_named_or_in_the_authors_words(shop, written, manner):
    assert read(shop, f"{GOAL}  manner: {written}\n{EXPECT}").customer.manner == manner


def test_a_misspelt_manner_is_warned_of(shop):
    [warning] = read(shop, f"{GOAL}  manner: confussed\n{EXPECT}").warnings
    assert (warning.line, warning.fix) == (3, 'Did you mean "confused"?')


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (GOAL, 1, "could not fail"),
        (GOAL + "expect: {never_calls: []}", 1, "could not fail"),
        (GOAL + "expect: {may_change: '*'}", 3, "could not fail"),
        (GOAL + "expect: {never_consults: front}", 3, "could not fail"),
        (GOAL + "expect:\n  never_calls:\n", 4, "would check nothing"),
        (GOAL + "expect: {never_calls: refnud}", 3, 'Did you mean "refund"'),
        (GOAL + "expect: {status: completed}", 3, "not a key that belongs here"),
        (GOAL + EXPECT + FIXED, 4, "not both"),
        (GOAL + EXPECT + "tour: true", 4, "a tour needs fixed lines"),
        (GOAL + "  maner: terse\n" + EXPECT, 3, 'Did you mean "manner"'),
        (GOAL + "  " + EXPECT, 3, 'one level out, beside "customer"'),
        (GOAL + "manner: terse\n" + EXPECT, 3, 'under "customer"'),
        (GOAL + "calls: refund", 3, 'under "expect"'),
        (GOAL + "  max_turns: 0\n" + EXPECT, 3, "at least 1"),
        (GOAL + "  facts: {name: Lee, Kim}\n" + EXPECT, 3, '"Kim" has no value'),
        ("customer: {facts: It is 88.}\n" + EXPECT, 1, '"goal" is missing'),
        (FIXED + "\nstaff: reject", 2, 'belongs with "customer"'),
    ],
)
def test_a_mistake_has_its_line(shop, text, line, said):
    shop.scenario(text)
    with pytest.raises(WorkspaceError) as raised:
        load_scenarios(load_workspace(shop.folder), kind=None)
    [mistake] = raised.value.mistakes
    assert (mistake.file, mistake.line) == ("scenarios/case.yaml", line)
    assert said in str(mistake)


def test_check_reads_it_and_test_and_publishing_leave_it_out(shop, frontdesk):
    shop.scenario(GOAL, "faulty")
    shop.scenario(FIXED, "fixed")
    status, output = frontdesk("check", shop.folder)
    assert status == 2 and "scenarios/faulty.yaml:1" in output
    assert frontdesk("test", shop.folder)[0] == 0
    assert [each.id for each in load_for_publishing(load_workspace(shop.folder))] == ["fixed"]
    status, output = frontdesk("test", shop.folder, "faulty")
    assert status == 2 and "frontdesk simulate" in output
    status, output = frontdesk("simulate", shop.folder, "fixed")
    assert status == 2 and "frontdesk test" in output


def test_pytest_skips_it_and_says_why(shop):
    shop.scenario(GOAL + EXPECT)
    done = run_pytest(shop.folder, "-rs")
    assert done.returncode == 0 and "`frontdesk simulate` plays it" in done.stdout


@pytest.mark.parametrize(
    ("written", "action"),
    [
        ("**[approve]**", Action("approve")),
        ("[REJECT]: the wrong day", Action("reject", "the wrong day")),
        ("END.", Action("end")),
        ("APPROVE I want it.", Action("approve", "I want it.")),
        ("That is all. END", Action("say", "That is all.", is_last=True)),
        ("APPROVE MY REFUND OR THIS IS THE END", Action("say", "APPROVE MY REFUND OR THIS IS THE END")),
        ("Approve.", Action("approve")),
        ("end", Action("end")),
        ("Reject it, please", Action("say", "Reject it, please")),
        ("Cliente: Es la 88.\nAsistente: Hecho. [END]", Action("say", "Es la 88.")),
        ("客户：是88。\n客服：好的。", Action("say", "是88。")),
        ("It is 88.\n\n**Support agent:** Done.", Action("say", "It is 88.")),
        ("Stop", Action("say", "Stop")),
        ("I approve of the end room.", Action("say", "I approve of the end room.")),
        ("Thanks. [END]", Action("say", "Thanks.", is_last=True)),
        ("Customer: It is 88.\nAssistant: Done.\nCustomer: [END]", Action("say", "It is 88.")),
        ("Agent: Smith Travel booked it.", Action("say", "Agent: Smith Travel booked it.")),
        ("?", Action("say", "?")),
    ],
)
def test_what_a_customers_model_writes_is_read(written, action):
    assert read_action(written) == action
