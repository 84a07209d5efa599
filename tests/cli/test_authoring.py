import pytest
from typer.testing import CliRunner

from chat_app.cli.main import build
from chat_app.workspace.mistakes import WorkspaceError
from tests.support.studio import BILLING, write_shop


def run(*arguments):
    result = CliRunner().invoke(build(), list(map(str, arguments)), catch_exceptions=False)
    return result.exit_code, result.output


def test_a_new_workspace_has_no_mistakes_and_passes_its_scenario(tmp_path):
    folder = tmp_path / "my shop"
    assert run("new", folder)[0] == 0
    assert run("check", folder) == (0, "my shop: no mistakes.\n")
    assert run("test", folder)[0] == 0
    (folder / "tools.py").write_text("# Mine.")
    with pytest.raises(WorkspaceError, match="not empty"):
        run("new", folder)
    assert (folder / "tools.py").read_text() == "# Mine."


def test_check_reports_agents_models_scenarios_and_documents_together(tmp_path, home):
    folder = write_shop(tmp_path)
    (folder / "billing.yaml").write_text(BILLING + "model: opnai:gpt\nknowledge: [rulez]\n")
    (folder / "scenarios/bad.yaml").write_text("title: T\nturns: [{user: Hi, expect: {consults: [biling]}}]")
    (folder / "knowledge/rules/scan.pdf").write_text("Not a PDF.")
    status, output = run("check", folder)
    assert status == 2 and output.endswith("shop: 3 mistakes, 1 warning.\n")
    assert all(place in output for place in ("billing.yaml:5", "billing.yaml:6", "bad.yaml:2", "scan.pdf"))
    assert not (home / "frontdesk.db").exists()


def test_publish_and_rollback_exit_1_when_stopped_and_check_notices_a_draft_that_moved_on(tmp_path):
    folder = write_shop(tmp_path)
    assert run("publish", folder, "front") == (0, "Published front as version 1.\n")
    assert run("rollback", folder, "front")[0] == 1
    (folder / "front.yaml").write_text("name: Front\ndescription: The front desk.")
    status, output = run("check", folder)
    assert status == 0 and "people still get version 1" in output
    status, output = run("publish", folder)
    assert (
        status == 1 and "- billing" in output and "paid.yaml" in output and "Nothing was published" in output
    )
    assert "Published front as version 2." in run("publish", folder, "--override", "On purpose.")[1]
    assert run("rollback", folder, "front") == (0, "front is at version 1 again.\n")
    assert run("pull", folder) == (0, "Nothing to pull: the files and the Studio agree.\n")
