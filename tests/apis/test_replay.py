"""A recorded result stands only for the operation as it was set up."""

import pytest

from chat_app.desk.config import Config
from chat_app.scenarios.loader import load_scenarios
from chat_app.scenarios.options import Options
from chat_app.scenarios.suite import run_suite
from chat_app.workspace.loader import load_workspace


@pytest.mark.parametrize(
    "change", [{"operations": {"getOrder": {"fields": ["id"]}}}, {"bind": {"customer": "user.email"}}]
)
async def test_a_result_is_not_replayed_for_other_settings(shop, tmp_path, change):
    async def passes(source):
        workspace = load_workspace(folder)
        report = await run_suite(workspace, load_scenarios(workspace), Options(source), Config())
        return report.results[0].outcome == "passed"

    folder = shop.workspace(tmp_path / "shop")
    (folder / "scenarios").mkdir()
    (folder / "scenarios/case.yaml").write_text(
        "turns: [{user: Look up order A-1001, expect: {says: packed}}]"
    )
    assert await passes("record") and await passes("replay")

    shop.workspace(folder, **change)

    assert not await passes("replay")
