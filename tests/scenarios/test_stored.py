"""Scenarios in the store: beside the files, on another replica, in a backup, and pulled."""

import pytest

from chat_app.desk.access import OWNER
from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk, read_state
from chat_app.desk.errors import Refused
from chat_app.scenarios.deleted_agents import load_for_publishing
from chat_app.scenarios.loader import load_scenarios
from chat_app.store import backups
from chat_app.store.database import database_url
from chat_app.workspace.loader import load_workspace
from tests.support.studio import write_shop

HELLO = "title: Hello\nturns: [{user: Hello}]\n"


@pytest.fixture
async def folder(desk, tmp_path):
    folder = write_shop(tmp_path)
    await desk.add_workspace(folder)
    return folder


async def save(desk, title, text=HELLO, person="bea"):
    return await desk.stored_scenarios.save(desk.person("shop", person), "shop", title, text)


def ids(workspace, *names):
    return [each.id for each in load_scenarios(workspace, names)]


async def test_it_is_run_by_commands_by_other_replicas_and_after_a_restore(desk, folder, tmp_path):
    async with Desk.open(desk.config, Mode(local=True)) as replica:
        await replica.add_workspace(folder)
        await save(desk, "Hello")
        assert ids((await replica.definitions.refresh("shop")).production) == ["paid", "hello"]
    backups.back_up(database_url(desk.config.database_url, desk.config.home), tmp_path / "backup.db")
    restored = desk.config.model_copy(update={"home": tmp_path / "restored", "database_url": None})
    restored.home.mkdir()
    backups.restore(tmp_path / "backup.db", database_url(None, restored.home))

    drafts = (await read_state(load_workspace(folder), restored)).drafts

    assert ids(drafts, "hel*") == ids(drafts, "scenarios/hello.yaml") == ["hello"]


async def test_names_are_safe_and_never_clash(desk, folder):
    titles = ("PAID", "../paid", "NUL", "???", "¿Puedo llevar 狗?")
    names = [await save(desk, title, f"{HELLO}# {title}") for title in titles]

    assert names == ["paid_2", "paid_3", "nul-scenario", "conversation", "puedo-llevar-狗"]
    with pytest.raises(Refused):
        await save(desk, "Hello", person="omar")


async def test_pull_writes_beside_a_file_that_took_its_name_even_with_force(desk, folder):
    await save(desk, "Hello")
    await save(desk, "Same", same := f"{HELLO}# again\n")
    (folder / "scenarios" / "hello.yml").write_text(theirs := "turns: [{user: Hi}]")
    (folder / "scenarios" / "same.yaml").write_text(same)
    before = ids(desk.workspace("shop"))

    [told] = await desk.write_back.pull(OWNER, "shop", force=True)

    assert told.startswith("Wrote scenarios/hello_2.yaml")
    assert [(folder / "scenarios" / name).read_text() for name in ("hello.yml", "hello_2.yaml")] == [
        theirs,
        HELLO,
    ]
    assert not desk.workspace("shop").stored_scenarios
    assert sorted(before) == ids(desk.workspace("shop")) == ["hello", "hello_2", "paid", "same"]


async def test_one_that_names_a_deleted_agent_is_left_out_of_publishing(desk, folder):
    await save(desk, "Hello")
    await save(desk, "Rules", "agent: rules\nturns: [{user: Hello}]")

    await desk.deletions.delete(desk.person("shop", "bea"), "shop", "rules", with_uploads=False)

    assert [each.id for each in load_for_publishing(desk.workspace("shop"))] == ["paid", "hello"]
