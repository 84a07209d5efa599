from chat_app.engine import data_lock
from chat_app.scenarios.fake_model import FakeModel, calls, says
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
from concurrent.futures import ThreadPoolExecutor

@tool(writes=True)
async def count(ctx: Context) -> int:
    """Count."""
    ctx.data["n"] = ThreadPoolExecutor().submit(lambda: ctx.data.get("n", 0) + 1).result(timeout=60)
    return ctx.data["n"]
'''


async def test_a_tool_that_blocks_the_loop_for_its_own_thread_does_not_deadlock(desk, tmp_path, monkeypatch):
    monkeypatch.setattr(data_lock, "_LOOP_SECONDS", 0.01)
    folder = write_workspace(tmp_path / "shop", {"front": {"tools": ["count"]}}, TOOLS)
    chat = await converse(desk, folder, FakeModel(front=[calls("count"), calls("count"), says("Two.")]))
    assert [step.output for step in steps_of(await chat.ask("Go"), "tool")] == [1, 2]
