import os
import subprocess
import sys

from tests.support.model_server import MODEL

PYTHON_TESTS = """
from chat_app.scenarios.fake_model import FakeModel, calls, says


async def test_a_refund_waits_and_then_changes_the_copy(team):
    with FakeModel(billing=[calls("refund", number=88), says("Done.")]) as model:
        turn = await team.ask("Refund it.", agent="billing", model=model)
        assert (await team.decide(turn.approvals[0], approve=True)).answer == "Done."
    assert (await team.data())["invoices"]["88"]["state"] == "refunded"


async def test_the_next_test_starts_afresh_with_its_own_stubs(team):
    assert (await team.data())["invoices"]["88"]["state"] == "paid"
    team.stubs["find_invoice"] = {"state": "lost", "cents": 0}
    assert "lost" in (await team.ask("Is invoice 88 paid?")).answer
"""


def run_pytest(folder, *arguments):
    """With no plugin but ours, as in a project that has only pytest and Frontdesk."""
    command = [sys.executable, "-m", "pytest", "-p", "chat_app.scenarios.pytest_plugin", *arguments]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8")


def test_scenario_files_and_python_tests_run_and_spend_nothing(shop, server):
    shop.edit("workspace.yaml", "title: Shop", f"model: {MODEL}")
    shop.scenario("turns: [{user: Is invoice 88 paid, expect: {says: paid}}]", "good")
    shop.scenario("turns: [{user: Is invoice 89 paid, expect: {says: paid}}]", "more/bad")
    shop.scenario("turns: [{user: Hi, expect: {sayz: Hi}}]", "misspelt")
    shop.scenario("not: a scenario", "_set_aside")
    shop.write("test_shop.py", PYTHON_TESTS)
    output = run_pytest(shop.folder).stdout
    assert "2 failed, 3 passed" in output, output
    assert 'expected: an answer that says "paid"' in output
    assert 'Did you mean "says"?' in output
    assert server.requests == []


def test_a_project_that_does_not_use_it_imports_nothing_of_weight(tmp_path):
    (tmp_path / "scenarios").mkdir()
    (tmp_path / "scenarios" / "theirs.yaml").write_text("not: ours")
    (tmp_path / "test_theirs.py").write_text(
        "import sys\n"
        "def test_imports():\n"
        "    assert not {'pydantic', 'ruamel', 'sqlalchemy', 'asyncio', 'rich'} & set(sys.modules)\n"
    )
    output = run_pytest(tmp_path).stdout
    assert "collected 1 item" in output
    assert "1 passed" in output, output
