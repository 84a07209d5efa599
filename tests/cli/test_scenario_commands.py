"""`test`, `compare` and `scenario`, and the page that documents them."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from chat_app.cli.main import main
from chat_app.scenarios.file_format import Expect, WrittenLine, WrittenMove, WrittenScenario
from chat_app.workspace.folders import bundled
from tests.scenarios.shop import Shop
from tests.scenarios.test_pytest_plugin import run_pytest

PAGE = (Path(__file__).parents[2] / "docs" / "scenarios.md").read_text(encoding="utf-8")
PAID = "title: Paid\nturns: [{user: Is invoice 88 paid, expect: {says: paid}}]"


@pytest.fixture
def frontdesk(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["frontdesk", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop")


def test_a_run_reports_to_the_terminal_and_to_files_and_leaves_no_trace(frontdesk, shop, tmp_path, home):
    shop.scenario(PAID, "good")
    shop.scenario(PAID.replace("88", "89"), "bad")
    xml, page = tmp_path / "new" / "report.xml", tmp_path / "report.html"
    status, output = frontdesk("test", shop.folder, "--junit", xml, "--html", page)
    assert status == 1
    for part in (
        "bad.yaml:2: says",
        'actual:   "Invoice 89 is open',
        "◀",
        "not reached: handbook",
        "1 failed, 1 passed",
    ):
        assert part in output
    assert ElementTree.parse(xml).getroot().attrib.items() >= {"tests": "2", "failures": "1"}.items()
    assert "Invoice 88 is paid" in page.read_text(encoding="utf-8")
    assert list(home.iterdir()) == []


def test_json_is_one_object_a_line(frontdesk, shop):
    shop.scenario(PAID)
    status, output = frontdesk("test", shop.folder, "--json", "--repeat", 2)
    *results, summary = map(json.loads, output.splitlines())
    assert (status, summary["passed"]) == (0, 2)
    assert [result["turns"][0]["answer"] for result in results] == ["Invoice 88 is paid: 6000 cents."] * 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["payd"], "no scenario has that name"),
        (["--record", "--replay"], "--record first"),
        (["--record", "--repeat", 2], "one run of one model"),
        (["--repeat", 0], "--repeat"),
        (["--max-cost", "nan"], "not an amount"),
        (["--max-cost", "-1"], "not an amount"),
        (["--model", "gpt-5"], "openai:gpt-5"),
    ],
)
def test_a_mistake_in_the_command_is_status_2(frontdesk, shop, arguments, cause):
    shop.scenario(PAID)
    status, output = frontdesk("test", shop.folder, *arguments)
    assert status == 2
    assert cause in output


def test_a_run_of_nothing_is_status_2(frontdesk, shop):
    assert frontdesk("test", shop.folder)[0] == frontdesk("compare", shop.folder)[0] == 2


def test_drafts_are_tested_unless_production_is_asked_for(frontdesk, shop):
    shop.scenario(PAID)
    assert frontdesk("publish", shop.folder)[0] == 0
    shop.edit("front.yaml", "billing, ", "")
    assert frontdesk("test", shop.folder)[0] == 1
    assert frontdesk("test", shop.folder, "--production")[0] == 0


def test_a_real_conversation_becomes_a_scenario_that_passes(frontdesk, shop):
    thread = json.loads(frontdesk("ask", shop.folder, "Is invoice 88 paid?", "--json")[1])["thread"]
    assert frontdesk("scenario", thread)[0] == 0
    written = shop.folder / "scenarios" / "is-invoice-88-paid.yaml"
    assert "find_invoice" in written.read_text(encoding="utf-8")
    assert frontdesk("test", shop.folder)[0] == 0
    written.write_text("edited")
    assert [frontdesk("scenario", *each)[0] for each in ([thread], [thread, "--name", "../x"], ["none"])] == [
        2
    ] * 3
    assert written.read_text() == "edited"


def test_the_pages_examples_work(frontdesk, tmp_path, monkeypatch):
    hotel = shutil.copytree(bundled("agents") / "hotel", tmp_path / "hotel", ignore=lambda *_: ["scenarios"])
    (hotel / "scenarios").mkdir()
    for text, name in re.findall(r"```\w+\n(# ([\w./]+).*?)```", PAGE, re.DOTALL):
        (hotel / name).write_text(text, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for command in re.findall(r"^\$ frontdesk (.*)", PAGE, re.MULTILINE):
        status, output = frontdesk(*shlex.split(command))
        assert status == 0, output
    assert "3 passed" in run_pytest(hotel).stdout

    concierge = hotel / "concierge.yaml"
    concierge.write_text(concierge.read_text(encoding="utf-8").replace("  - billing\n", ""), encoding="utf-8")
    monkeypatch.chdir(hotel)
    failure = re.search(r"```text\n(.*?)```", PAGE, re.DOTALL)[1]
    assert failure in frontdesk("test", ".", "refund")[1]


def test_every_key_is_on_the_page():
    shapes = (WrittenScenario, WrittenMove, WrittenLine, Expect)
    keys = {field.alias or name for shape in shapes for name, field in shape.model_fields.items()}
    assert [key for key in keys if not re.search(rf"`{key}[`:]", PAGE)] == []
