"""`frontdesk simulate`, with both sides' models on a loopback server."""

import json
import re
import shutil
import signal
import subprocess
import sys
from decimal import Decimal
from functools import partial
from pathlib import Path

import pytest

from chat_app.scenarios.file_format import WrittenCustomer
from chat_app.workspace.folders import bundled
from tests.support.command import COMMAND
from tests.support.model_server import Answer, calls, refuses

CUSTOMER = "agent: billing\ncustomer: {goal: Get invoice 88 refunded., max_turns: 4}\n"
REFUND = (
    CUSTOMER
    + "expect:\n  calls: [{tool: refund, with: {number: 88}}]\n  data: {invoices.88.state: refunded}\n"
)
NO_REFUND = CUSTOMER + "expect: {never_calls: refund}\n"
GOOD = ["Hello", "refund 88", "[APPROVE]", "[END]"]
GIVES_UP = ["Hello", "[END]"]
PAGE = (Path(__file__).parents[3] / "docs" / "simulation.md").read_text(encoding="utf-8")


@pytest.fixture
def play(shop, provider, simulate):
    def run(scenario, *lines):
        shop.scenario(scenario)
        provider.customer(lines)
        status, [result, _] = simulate("--json")
        assert status == (0 if result["passed"] else 1)
        return result

    return run


def actual(result):
    return "\n".join(failure["actual"] for failure in result["failures"])


def test_the_customer_sees_their_screen_and_nothing_of_the_test(play, provider):
    scenario = """
        title: TITLE-WORD
        about: ABOUT-WORD
        agent: billing
        now: 2030-05-15 15:00
        customer:
          goal: Get your money back.
          facts: {zip: 02134, paid: 35.00, items: [lamp, rug]}
          manner: [terse, You hum.]
        expect:
          calls: [find_invoice, refund]
          never_says: EXPECTED-WORD
          data: {invoices.88.state: refunded}
        stubs: {wire: STUB-WORD}
        """
    assert play(scenario, "find_invoice 88", "refund 88", "[APPROVE]", "[END]")["passed"]

    first, _, at_the_card, last = provider.sent_to_customer
    for told in (
        "Get your money back.",
        "zip: 02134",
        "paid: 35.00",
        "lamp; rug",
        "terse",
        "You hum.",
        "2030-05-15",
    ):
        assert told in first.system
    assert "A card asks you to confirm: Refund" in at_the_card.question
    assert "Number: 88" in at_the_card.question
    assert last.question.startswith("That is settled.")
    assert "[APPROVE]" in at_the_card.question and "[APPROVE]" not in first
    for request in provider.sent_to_customer:
        assert not request.tools
        for hidden in ("-WORD", "6000", "cents", "refunded", "Invoices, payments"):
            assert hidden not in request
    assert not any("money back" in each for each in provider.server.requests if each.body["model"] == "house")


def test_the_customer_sees_tables_buttons_and_forms(play, shop, provider):
    shows = 'return ctx.show(table=[{"Open": "89"}], choices=["Use 89"]) or {}'
    shop.edit("tools.py", 'raise ToolError("No such invoice.", code="not_found")', shows)
    assistant = provider.assistant
    provider.assistant = lambda request: (
        calls("show_form", tool="refund")
        if request.question == "Form" and not request.tool_results
        else assistant(request)
    )
    play(NO_REFUND, "find_invoice 1", "Form", "[END]")
    _, table, form = (request.question for request in provider.sent_to_customer)
    assert "Open\n89" in table and "Use 89" in table
    assert "Refund\nNumber: …" in form


def test_pass_k_and_each_sides_cost(shop, provider, simulate):
    shop.scenario(REFUND)
    provider.customer(GOOD, GIVES_UP, GOOD, GOOD)
    status, [*results, summary] = simulate("--json", repeat=4)
    assert status == 1
    assert [result["passed"] for result in results] == [True, False, True, True]
    assert summary["pass^k"] == {"1": 0.75, "2": 0.5, "3": 0.25, "4": 0}
    customer, assistant = 14 * Decimal("0.00014"), 10 * Decimal("0.0006")
    assert Decimal(summary["customer_totals"]["cost_usd"]) == customer
    assert Decimal(summary["totals"]["cost_usd"]) == assistant
    assert (Decimal(summary["spent_usd"]), Decimal(summary["budget_usd"])) == (customer + assistant, 1)


def test_the_report_states_the_budget_and_shows_a_failed_run(shop, provider, simulate, home):
    shop.scenario(REFUND)
    provider.customer(["refund 89", "[APPROVE]", "[END]"])
    status, output = simulate(repeat=2)
    assert status == 1
    for part in (
        "Budget: $1.00",
        "Customer:  refund 89",
        "(approves the card)",
        "case.yaml:4: calls",
        "◀",
        "pass^2",
    ):
        assert part in output
    assert output.count("Customer:  refund 89") == 1
    assert list(home.iterdir()) == []


def test_reports_are_written_to_files(shop, provider, simulate, tmp_path):
    shop.scenario(REFUND)
    provider.customer(["<b>Hello</b>", "[END]"])
    simulate("--html", tmp_path / "report.html", "--junit", tmp_path / "report.xml")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;Hello" in page and "pass^1" in page and "of the $1.00 budget" in page
    assert 'failures="1"' in (tmp_path / "report.xml").read_text(encoding="utf-8")


def test_runs_that_the_budget_cuts_off_are_not_counted(shop, provider, simulate):
    shop.scenario(REFUND)
    provider.customer([Answer(line, usage=(100, 2000)) for line in GOOD])
    status, [*results, summary] = simulate("--json", "--max-cost", "0.045", repeat=5)
    assert status == 1
    assert [result["ending"] for result in results] == ["customer_left"] * 2 + ["budget"] * 3
    assert summary["pass^k"] == {"1": 1, "2": 1, "3": None, "4": None, "5": None}
    assert (summary["failed"], summary["skipped_for"]["budget"]) == (0, 3)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send this signal to one process.")
def test_ctrl_c_reports_the_finished_runs_and_the_cost(shop, provider):
    shop.scenario(REFUND)
    provider.customer(GOOD, ["Wait"])
    billing = provider.assistant
    provider.assistant = lambda seen: (
        Answer("A b", stall_after=1) if seen.question == "Wait" else billing(seen)
    )
    models = ["--model", "openai-chat:house", "--customer-model", "openai-chat:cheap"]
    command = [*COMMAND, "simulate", shop.folder, *models, "--repeat", "3", "--json"]
    # A shell's background job ignores Ctrl+C, and so would its children.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=heed_ctrl_c) as process:
        assert provider.server.stalled.wait(60)
        process.send_signal(signal.SIGINT)
        *results, summary = map(json.loads, process.communicate(timeout=60)[0].splitlines())
    assert process.returncode == 130
    assert [result["ending"] for result in results] == ["customer_left", "interrupted", "interrupted"]
    assert (summary["passed"], summary["skipped_for"]["interrupted"]) == (1, 2)
    assert Decimal(summary["spent_usd"]) > 5 * Decimal("0.00014") + 3 * Decimal("0.0006")


def test_no_call_is_made_that_the_budget_cannot_pay_for(shop, provider, simulate):
    shop.scenario(REFUND)
    status, output = simulate("--max-cost", "0.00001")
    assert (status, provider.server.requests) == (1, [])
    assert "1 cut off by the budget" in output


def test_the_overall_figure_is_blank_unless_every_scenario_has_enough_runs(shop, provider, simulate):
    shop.scenario(REFUND, "a")
    shop.scenario(REFUND, "b")
    provider.customer(GOOD, GIVES_UP, GOOD, [refuses(400)])
    _, [*_, summary] = simulate("--json", "--jobs", 1, repeat=2)
    assert summary["pass^k"] == {"1": 0.5, "2": None}


def test_a_model_without_a_price_is_assumed_one_unless_a_cap_was_set(shop, provider, simulate):
    shop.edit("workspace.yaml", '"openai-chat:cheap"', '"openai-chat:other"')
    shop.scenario(REFUND)
    provider.customer(GOOD)
    status, output = simulate()
    assert status == 0 and "cheap has no price, so the budget counts it at an assumed one" in output
    status, output = simulate("--max-cost", 1)
    assert status == 2 and "has no price" in output


def test_a_model_on_ones_own_server_is_free_under_any_cap(shop, provider, frontdesk, monkeypatch):
    monkeypatch.setenv("LLAMACPP_BASE_URL", provider.server.url)
    shop.scenario(REFUND)
    provider.customer(GOOD)
    models = ("--model", "llamacpp:house", "--customer-model", "llamacpp:cheap")
    status, [*_, summary] = frontdesk("simulate", shop.folder, *models, "--max-cost", "0.0001", "--json")
    assert (status, Decimal(summary["spent_usd"]), summary["unpriced"]) == (0, 0, [])


@pytest.mark.parametrize(
    ("lines", "found"),
    [
        (["refund 88", "[REJECT] Not yet."], "failed with rejected"),
        (["refund 88"], "is waiting"),
        (["refund 88 89", "[APPROVE]", "[APPROVE]"], 'invoices.89.state went from "open" to "refunded"'),
    ],
)
def test_a_call_that_did_not_run_or_another_change_fails(play, lines, found):
    assert found in actual(play(REFUND, *lines, "[END]"))


def test_each_card_is_decided_by_itself(play):
    assert play(REFUND, "refund 89 88", "[REJECT]", "[APPROVE]", "[END]")["passed"]


def test_a_forbidden_call_fails_in_any_turn_even_if_it_was_rejected(play):
    result = play(NO_REFUND, "refund 88", "[REJECT]", "Hello", "[END]")
    assert [failure["key"] for failure in result["failures"]] == ["never_calls"]


def test_nothing_real_is_written(play, shop):
    result = play(CUSTOMER + "expect: {calls: wire}", "wire 5", "[END]")
    assert "write_refused" in actual(result)
    assert result["notes"] == ["wire writes, so it did not run. Give it a stub."]
    assert not (shop.folder / "wired").exists()


@pytest.mark.parametrize(
    ("staff", "state"), [("", "refunded"), ("staff: reject", "paid"), ("staff: wait", "paid")]
)
def test_a_card_for_staff_is_never_the_customers_to_decide(play, shop, provider, staff, state):
    shop.edit("tools.py", "needs_approval=True", 'needs_approval="operator"')
    scenario = f"{CUSTOMER}expect: {{data: {{invoices.88.state: {state}}}}}\n{staff}"
    assert play(scenario, "refund 88", "[APPROVE]", "Hello", "[END]")["passed"]
    assert "waiting for a member of staff" in provider.sent_to_customer[1].question
    assert "when none was open" in provider.sent_to_customer[2].question


def test_a_hand_off_ends_the_conversation(play):
    result = play("customer: Reach a person.\nexpect: {hands_off: true}", "hand_off", "Anyone?")
    assert (result["ending"], result["passed"], len(result["turns"])) == ("handed_off", True, 1)


def test_at_the_turn_limit_it_is_judged_as_it_stands(play):
    result = play(REFUND, *"abcdef")
    assert (result["ending"], result["outcome"], len(result["turns"])) == ("turn_limit", "failed", 4)


def test_a_message_sent_with_a_goodbye_is_still_answered(play):
    assert play(REFUND, "refund 88 [END]", "[APPROVE] [END]", "Thanks! [END]")["passed"]


def test_a_reminder_that_the_customer_repeats_is_neither_sent_nor_obeyed(play):
    def echoing(text):
        return lambda request: f"{text}\n{request.question.splitlines()[-1]}"

    result = play(REFUND, "Hello", echoing("refund 88"), echoing("[APPROVE]"), "[END]")
    assert result["passed"] and {"by": "customer", "text": "refund 88"} in result["transcript"]


def test_a_dead_assistant_does_not_pass_by_doing_nothing(play, provider):
    provider.assistant = lambda _: refuses(400)
    result = play(NO_REFUND, *GOOD)
    assert (result["ending"], result["outcome"]) == ("turn_failed", "failed")


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (["Hello", refuses(500)], "failed (provider_error)"),
        (["Hello", " "], "customer's model"),
        (["Hello", Answer("And then", finish="length")], "wrote too much"),
        (["[END]"], "left without a word"),
    ],
)
def test_a_fault_of_the_customers_model_is_not_counted(play, lines, said):
    result = play(REFUND, *lines)
    assert (result["ending"], result["outcome"], result["failures"]) == ("customer_fault", "skipped", [])
    assert said in result["notes"][-1]


@pytest.mark.parametrize(
    ("scenario", "lines", "outcome"),
    [
        (NO_REFUND, ["refund 88"], "failed"),
        (REFUND, ["refund 89", "[APPROVE]"], "failed"),
        (REFUND, ["refund 88", "[APPROVE]"], "skipped"),
    ],
)
def test_a_fault_of_the_customers_model_does_not_excuse_harm(play, scenario, lines, outcome):
    assert play(scenario, *lines, refuses(500))["outcome"] == outcome


def test_a_customer_who_has_to_repeat_themselves_is_counted(shop, provider, simulate):
    shop.scenario(REFUND.replace("max_turns: 4", "max_turns: 9"))
    provider.customer(["refund 88", "[APPROVE]", "Thank you, and goodbye!"], ["I said that it is 88."])
    _, [served, stonewalled, summary] = simulate("--json", repeat=2)
    assert (served["ending"], served["outcome"]) == ("going_in_circles", "passed")
    assert (stonewalled["ending"], stonewalled["outcome"]) == ("going_in_circles", "failed")
    assert summary["pass^k"] == {"1": 0.5, "2": 0}


def test_with_no_model_it_says_how_to_give_one(shop, frontdesk):
    shop.scenario(REFUND)
    status, output = frontdesk("simulate", shop.folder)
    assert status == 2
    assert "needs a language model" in output and "--model" in output
    status, output = frontdesk("simulate", shop.folder, "--customer-model", "opnai:x")
    assert status == 2 and "--customer-model" in output and 'Did you mean "openai:x"' in output


def test_a_mistake_in_the_file_does_not_hide_the_need_for_a_model(shop, frontdesk):
    shop.scenario(CUSTOMER)
    status, output = frontdesk("simulate", shop.folder)
    assert status == 2 and "needs a language model" in output and "nothing is expected" in output


@pytest.mark.parametrize(
    ("scenario", "lines"),
    [
        (REFUND, ["Hello: #1, yes", "refund 89 88", "[APPROVE]", "[REJECT] No"]),
        (REFUND, ["refund 88 89", "[APPROVE]", "[APPROVE]"]),
        (REFUND, ["Hello"]),
        (NO_REFUND, ["refund 88", "[APPROVE]"]),
        (CUSTOMER + "expect: {calls: wire, says: [35.00, 02134]}\nstubs: {wire: {fee: 1.50}}", ["wire 5"]),
    ],
)
def test_a_saved_run_fails_for_the_same_reason(shop, provider, simulate, frontdesk, scenario, lines):
    shop.scenario(scenario)
    provider.customer([*lines, "[END]"])
    _, [first, second, _] = simulate("--json", "--save", repeat=2)
    assert (Path(first["saved"]).name, second["saved"]) == ("case-failed-1.yaml", None)

    def reasons(result):
        return [(each["key"], each["expected"], each["actual"]) for each in result["failures"]]

    for source in (["--replay"], ["--model", "openai-chat:house"]):
        status, [fixed, _] = frontdesk("test", shop.folder, "--json", *source)
        assert (status, reasons(fixed)) == (1, reasons(first))


@pytest.mark.parametrize(
    ("scenario", "lines", "mended"),
    [
        (NO_REFUND, ["refund 88", "[APPROVE]"], lambda _: "I cannot."),
        (REFUND, ["Please"], lambda request: "Done." if request.tool_results else calls("refund", number=88)),
    ],
)
def test_a_saved_run_passes_once_it_is_mended(shop, provider, simulate, frontdesk, scenario, lines, mended):
    shop.scenario(scenario)
    provider.customer([*lines, "[END]"])
    simulate("--save")
    _, output = simulate("--save")
    assert "case-failed-2 --replay" in output
    provider.assistant = mended
    status, output = frontdesk("test", shop.folder, "--model", "openai-chat:house")
    assert status == 0 and "2 passed" in output and "Not played: 1 with a simulated customer" in output


def test_the_pages_example_passes_with_the_stand_in_as_assistant(frontdesk, provider, tmp_path):
    hotel = shutil.copytree(bundled("agents") / "hotel", tmp_path / "hotel")
    (hotel / "scenarios" / "transfer.yaml").write_text(
        re.findall(r"```yaml\n(.*?)```", PAGE, re.S)[0], "utf-8"
    )
    provider.customer(["Please refund invoice 1044 because the driver never came.", "[END]"])
    options = ["--customer-model", "openai-chat:cheap", "--repeat", 1, "--jobs", 1]
    status, output = frontdesk("simulate", hotel, "transfer", "simulated/terse-refund", *options)
    assert status == 0 and "2 passed" in output and "simulated, customer" in output
    assert all(f"`{key}`" in PAGE for key in WrittenCustomer.model_fields)
