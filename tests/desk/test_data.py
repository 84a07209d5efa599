import asyncio
import shutil

import pytest

from chat_app.desk import registry
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from tests.support.model_server import MODEL, ModelServer, calls
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
import time

@tool(writes=True, local=True)
def count(ctx: Context) -> int:
    """Add one, slowly."""
    before = ctx.data["tally"]["n"]
    time.sleep(0.01)
    ctx.data["tally"]["n"] = before + 1
    return before + 1
'''


@pytest.fixture
def folder(tmp_path, monkeypatch):
    with ModelServer(lambda request: "Counted." if request.tool_results else calls("count")) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        files = {"data/tally.json": {"n": 0}}
        yield write_workspace(tmp_path / "till", {"clerk": {"tools": ["count"]}}, TOOLS, files, model=MODEL)


async def count(desk, folder):
    return steps_of(await (await converse(desk, folder)).ask("Count"), "tool")[0].output


async def test_writers_in_two_processes_take_turns_on_the_latest_contents(desk, folder):
    async with Desk.open() as other:
        for each in (desk, other):
            await each.add_workspace(folder)
        counts = await asyncio.gather(*(count(each, folder) for each in (desk, other) * 4))
    assert sorted(counts) == list(range(1, 9))


async def test_writers_take_turns_before_there_is_any_data(desk, folder):
    (folder / "data/tally.json").unlink()
    tools = (folder / "tools.py").read_text().replace(", local=True", "")
    (folder / "tools.py").write_text(
        tools.replace('before = ctx.data["tally"]', 'before = ctx.data.setdefault("tally", {"n": 0})')
    )
    await desk.add_workspace(folder)
    assert sorted(await asyncio.gather(*(count(desk, folder) for _ in range(4)))) == [1, 2, 3, 4]


async def test_data_is_seeded_once_and_again_only_on_reset(desk, folder):
    await count(desk, folder)
    (folder / "data/tally.json").write_text('{"n": 100}')
    async with Desk.open() as restarted:
        assert await count(restarted, folder) == 2
        assert restarted.changed_seeds == {"till": ["tally"]}
        await restarted.shelves.reset(restarted.workspace("till"))
    assert await count(desk, folder) == 101


async def test_another_folder_with_the_same_id_is_refused_until_the_id_is_pointed_at_it(
    desk, folder, tmp_path
):
    await count(desk, folder)
    moved = shutil.copytree(folder, tmp_path / "elsewhere" / "till")
    async with Desk.open() as other:
        with pytest.raises(Refused, match="frontdesk point"):
            await other.add_workspace(moved)
        await registry.register(other.db, "till", moved, move=True)
        assert await count(other, moved) == 2
