import shutil

import pytest

from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from chat_app.desk.workspaces import definitions
from tests.support.studio import BILLING, edit, publish, until, upload, write_shop


@pytest.fixture(autouse=True)
def _look_often(monkeypatch):
    monkeypatch.setattr(definitions, "LOOK_SECONDS", 0.02)


async def test_edited_files_are_picked_up_and_broken_ones_leave_the_last_good_serving(desk, tmp_path):
    folder = write_shop(tmp_path)
    await desk.add_workspace(folder)
    (folder / "billing.yaml").write_text(BILLING.replace("Billing", "Accounts"))
    await until(lambda: desk.workspaces["shop"].agents["billing"].name == "Accounts")
    (folder / "billing.yaml").write_text(BILLING + "tols: []\n")
    await until(lambda: "tols" in str(desk.definitions.broken("shop")))
    assert desk.workspaces["shop"].agents["billing"].name == "Accounts"
    (folder / "billing.yaml").write_text(BILLING)
    (folder / "tools.py").write_text((folder / "tools.py").read_text().replace("Refund an", "Credit an"))
    await until(lambda: desk.workspaces["shop"].tools["refund_invoice"].description == "Credit an invoice.")
    assert desk.definitions.broken("shop") == []


async def test_while_nothing_that_was_loaded_changes_the_workspace_is_the_same_object(desk, tmp_path):
    await desk.add_workspace(write_shop(tmp_path))
    await publish(desk)
    before = desk.workspaces["shop"]
    (before.folder / "a_tools_log.json").write_text("[]")
    assert (await desk.definitions.refresh("shop")).production is before


async def test_a_folder_that_goes_and_comes_back_is_served_all_along(desk, tmp_path):
    folder = write_shop(tmp_path)
    await desk.add_workspace(folder)
    away = folder.rename(tmp_path / "away")
    assert "billing" in (await desk.definitions.refresh("shop")).production.agents
    (away / "billing.yaml").write_text(BILLING.replace("Billing", "Accounts"))
    away.rename(folder)
    assert (await desk.definitions.refresh("shop")).production.agents["billing"].name == "Accounts"


async def test_another_replica_sees_edits_versions_and_documents(desk, tmp_path):
    folder = write_shop(tmp_path)
    await desk.add_workspace(folder)
    bea, address = desk.person("shop", "bea"), desk.db.url.render_as_string(hide_password=False)
    async with Desk.open(Config(home=tmp_path / "other", database_url=address), Mode(local=True)) as other:
        await other.add_workspace(folder)

        async def found():
            reports = await other.toolset.library.documents(other.workspaces["shop"], "rules")
            return [report.document for report in reports]

        await upload(desk, "rules", "warranty.md", b"Toasters have a warranty.")
        await desk.documents.remove(bea, "shop", "rules", "returns.md")
        await edit(desk, "billing", name="Accounts")
        await publish(desk, "billing")
        await until(lambda: other.workspaces["shop"].agents["billing"].version == 1)
        assert other.workspaces["shop"].agents["billing"].name == "Accounts"
        assert await found() == ["warranty.md"]
        await desk.documents.restore(bea, "shop", "rules", "returns.md")
        await until(lambda: len(other.definitions.of("shop").documents) == 1)
        assert await found() == ["returns.md", "warranty.md"]
        shutil.rmtree(other.workspaces["shop"].uploads)
        await until(lambda: (other.workspaces["shop"].uploads / "rules/warranty.md").exists())
