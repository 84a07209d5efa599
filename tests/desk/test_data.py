import asyncio
import json
import random
import re
import shutil
from types import SimpleNamespace

import pytest

from chat_app.desk.access import OWNER
from chat_app.desk.config import Mode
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
    async with Desk.open(mode=Mode(local=True)) as other:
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
    async with Desk.open(mode=Mode(local=True)) as restarted:
        assert await count(restarted, folder) == 2
        assert restarted.definitions.changed_seeds == {"till": ["tally"]}
        await restarted.data_store.reset(restarted.workspace("till"))
    assert await count(desk, folder) == 101


async def test_another_folder_with_the_same_id_is_refused_until_the_id_is_pointed_at_it(
    desk, folder, tmp_path
):
    await count(desk, folder)
    moved = shutil.copytree(folder, tmp_path / "elsewhere" / "till")
    async with Desk.open(mode=Mode(local=True)) as other:
        with pytest.raises(Refused, match="frontdesk point"):
            await other.add_workspace(moved)
        await other.definitions.register("till", moved, move=True)
        assert await count(other, moved) == 2


ANY_WAY = '''
import asyncio, threading, time
from concurrent.futures import ThreadPoolExecutor

def bump(ctx):
    before = getattr(ctx, "data").get("n", 0)
    time.sleep(0.01)
    ctx.data["n"] = before + 1
    return before + 1

async def bump_async(ctx):
    before = ctx.data.get("n", 0)
    await asyncio.sleep(0.01)
    ctx.data["n"] = before + 1
    return before + 1

async def in_a_group(ctx):
    async with asyncio.TaskGroup() as group:
        child = group.create_task(asyncio.wait_for(bump_async(ctx), 200))
    return child.result()

async def lazily(ctx):
    yield await bump_async(ctx)

@tool(writes=True)
{kind} count(ctx: Context):
    """Add one."""
    return {expression}
'''


@pytest.mark.parametrize(
    ("kind", "expression"),
    [
        ("def", "bump(ctx)"),
        ("def", "ThreadPoolExecutor().submit(bump, ctx).result()"),
        ("def", "asyncio.run(bump_async(ctx))"),
        ("def", "(bump(ctx) for _ in [1])"),
        ("def", "lazily(ctx)"),
        ("async def", "await bump_async(ctx)"),
        ("async def", "await asyncio.gather(bump_async(ctx))"),
        ("async def", "await in_a_group(ctx)"),
        ("async def", "await asyncio.to_thread(bump, ctx)"),
    ],
)
async def test_no_update_is_lost_however_a_tool_reaches_data_that_starts_empty(
    desk, folder, kind, expression
):
    (folder / "data/tally.json").unlink()
    write_workspace(folder, {"clerk": {"tools": ["count"]}}, ANY_WAY.format(**locals()), model=MODEL)
    async with Desk.open(mode=Mode(local=True)) as other:
        for each in (desk, other):
            await each.add_workspace(folder)
        counts = await asyncio.gather(*(count(each, folder) for each in (desk, other) * 3))
    assert sorted(n[0] if isinstance(n, list) else n for n in counts) == [1, 2, 3, 4, 5, 6]


SHOP = '''
import anyio, asyncio, threading

HOLDING, RELEASE, MEETING = threading.Event(), threading.Event(), threading.Barrier(2, timeout=100)
READ, DONE, LATE = threading.Event(), threading.Event(), []

@tool(writes=True)
def hold(ctx: Context):
    """Keep the lock until released."""
    ctx.data["tally"]["n"] += 1
    HOLDING.set()
    RELEASE.wait()

@tool(writes=True)
def post(ctx: Context):
    """Returns only if another call is running beside it."""
    MEETING.wait()
    return ctx.user.id

@tool(local=True)
def add(ctx: Context):
    """Add one."""
    ctx.data["tally"]["n"] += 1

@tool(writes=True, timeout=2)
async def hasty(ctx: Context):
    """Add one, with little time."""
    READ.set()
    ctx.data["tally"]["n"] += 1

@tool(local=True, timeout=2)  # Its thread must have started by then.
def late(ctx: Context):
    """Use the data after the timeout."""
    RELEASE.wait()
    try:
        ctx.data["tally"]["n"] = 99
    except RuntimeError as error:
        LATE.append(str(error))
    DONE.set()

@tool(writes=True)
async def callback(ctx: Context):
    """Add one where nothing can wait."""
    def add():
        ctx.data["tally"]["n"] += 1
        READ.set()
    asyncio.get_running_loop().call_soon(add)
    await asyncio.sleep(0)

GUARD = threading.Lock()

@tool(local=True)
async def guarded(ctx: Context):
    """Add one under a lock that would stop the event loop if it were found taken."""
    assert GUARD.acquire(blocking=False)
    ctx.data["tally"]["n"] += 1
    GUARD.release()

@tool(writes=True)
async def cautious(ctx: Context):
    """Add one, inside anyio's scopes and beside a child that is cancelled before it starts."""
    async def add():
        ctx.data["tally"]["n"] += 1
    asyncio.create_task(add()).cancel()
    with anyio.move_on_after(0.01):
        await anyio.sleep_forever()
    async with anyio.create_task_group() as group:
        group.start_soon(add)

def scribble(text, ctx):
    ctx.data["tally"]["n"] += 1

@tool
def undeclared(ctx: Context, code: str):
    """Run a line."""
    exec(code)

@tool(local=True)
def declared(ctx: Context, code: str):
    """Run a line."""
    exec(code)

@tool(needs_approval=lambda ctx: ctx.data["tally"].pop("n") > 5)
def asks(): """Ask."""

@tool(needs_approval=True, preview=lambda ctx: ctx.data.pop("tally"))
def previews(): """Preview."""
'''
SEED = '{\n  "n": 0, "año": [1.50, 1e3, true, {"b": null, "a": []}]\n}'


class Shop:
    """Each message is a call, as JSON."""

    def __init__(self, desk, folder):
        self.desk, self.folder = desk, folder
        self.module = SimpleNamespace(**desk.workspace("shop").tools["hold"].function.__globals__)

    async def call(self, name, **arguments):
        chat = await converse(self.desk, self.folder)
        return steps_of(await chat.ask(json.dumps([name, arguments])), "tool")[0]

    async def data(self):
        chat = await converse(self.desk, self.folder)
        return await self.desk.threads.read_data(OWNER, chat.thread)

    async def holding(self):
        holder = asyncio.create_task(self.call("hold"))
        await asyncio.to_thread(self.module.HOLDING.wait)
        return holder


@pytest.fixture
async def shop(desk, tmp_path, monkeypatch):
    def reply(request):
        name, arguments = json.loads(request.question)
        return "Done." if request.tool_results else calls(name, **arguments)

    with ModelServer(reply) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        agents = {"clerk": {"tools": re.findall(r"@tool.*\n(?:async )?def (\w+)", SHOP)}}
        folder = write_workspace(tmp_path / "shop", agents, SHOP, {"data/tally.json": SEED}, model=MODEL)
        await desk.add_workspace(folder)
        yield (made := Shop(desk, folder))
        made.module.RELEASE.set()


async def test_writes_that_do_not_use_the_data_wait_neither_for_its_lock_nor_for_each_other(shop):
    holder = await shop.holding()
    steps = await asyncio.gather(shop.call("post"), shop.call("post"))
    assert [step.output for step in steps] == ["guest", "guest"]
    shop.module.RELEASE.set()
    await holder


async def test_the_wait_for_the_lock_is_no_part_of_a_timeout(shop):
    holder = await shop.holding()
    waiter = asyncio.create_task(shop.call("hasty"))
    await asyncio.to_thread(shop.module.READ.wait)
    await asyncio.sleep(2.2)
    shop.module.RELEASE.set()
    assert [step.status for step in await asyncio.gather(holder, waiter)] == ["completed"] * 2
    assert (await shop.data())["tally"]["n"] == 2


async def test_stop_ends_a_wait_for_the_lock_and_leaves_it_free(shop):
    holder = await shop.holding()
    chat = await converse(shop.desk, shop.folder)
    waiter = asyncio.create_task(chat.ask('["hasty", {}]'))
    await asyncio.to_thread(shop.module.READ.wait)
    await shop.desk.stop(chat.person, chat.thread)
    assert (await waiter).status == "cancelled"
    shop.module.RELEASE.set()
    await asyncio.gather(holder, shop.call("add"))
    assert (await shop.data())["tally"]["n"] == 2


async def test_a_thread_that_timed_out_neither_takes_the_lock_nor_changes_anything(shop):
    assert (await shop.call("late")).error.code == "timeout"
    shop.module.RELEASE.set()
    assert await asyncio.to_thread(shop.module.DONE.wait, 60)
    await shop.call("add")
    assert (await shop.data())["tally"]["n"] == 1
    assert "after its call had ended" in shop.module.LATE[0]


async def test_a_use_that_cannot_wait_for_the_lock_is_saved_only_if_nothing_came_between(shop):
    holder = await shop.holding()
    overtaken = asyncio.create_task(shop.call("callback"))
    await asyncio.to_thread(shop.module.READ.wait)
    shop.module.RELEASE.set()
    await holder
    assert (await overtaken).error.code == "data_conflict"
    assert (await shop.call("callback")).status == "completed"
    assert (await shop.data())["tally"]["n"] == 2


@pytest.mark.parametrize("name", ["guarded", "cautious"])
async def test_an_async_tools_own_locks_and_scopes_work_as_ever(shop, name):
    steps = await asyncio.gather(*(shop.call(name) for _ in range(4)))
    assert [step.status for step in steps] == ["completed"] * 4
    assert (await shop.data())["tally"]["n"] == 4


async def test_a_custom_guardrail_that_changes_the_data_fails_and_the_log_says_why(desk, tmp_path, caplog):
    clerk = {"guardrails": [{"kind": "custom", "function": "scribble", "at": "input", "action": "block"}]}
    folder = write_workspace(tmp_path / "gate", {"clerk": clerk}, SHOP, {"data/tally.json": SEED})
    turn = await (await converse(desk, folder)).ask("Hello")
    assert steps_of(turn, "guardrail")[0].error.code == "check_failed"
    assert "It changed ctx.data" in caplog.text


async def test_a_change_without_writes_fails_and_says_what_to_declare(shop):
    for code in [
        'ctx.data["new"] = 1',
        'del ctx.data["tally"]',
        'ctx.data["tally"]["año"][3]["a"].append(1)',
        'ctx.data["tally"]["n"] = False',
        'ctx.data["tally"]["n"] = object()',
        "ctx.data = {}",
    ]:
        error = (await shop.call("undeclared", code=code)).error
        assert (error.code, "writes=True" in error.message) == ("undeclared_write", True), code
    assert await shop.data() == {"tally": json.loads(SEED)}


async def test_reading_is_never_taken_for_a_change(shop):
    code = 'dict(ctx.data), ctx.data.get("x"), len(ctx.data), ctx.data.setdefault("tally", {})'
    assert (await shop.call("undeclared", code=code)).status == "completed"


@pytest.mark.parametrize("name", ["asks", "previews"])
async def test_approval_and_preview_functions_may_only_read(shop, name):
    step = await shop.call(name)
    assert (step.error.code, "may only read" in step.error.message) == ("undeclared_write", True)


async def test_replacing_the_whole_of_the_data_is_not_reported_as_saved(shop):
    assert (await shop.call("declared", code="ctx.data = {}")).error.code == "tool_failed"


async def test_any_text_is_a_key_and_stays_apart_from_its_lookalikes(shop):
    long = random.Random(0).randbytes(5000).hex()
    keys = ["ab", "a\0b", "a\\u0000b", "\ud800", "\udfff", "?", "", "\uffff" + "0" * 64, long]
    wanted = {key: {key: [key, number]} for number, key in enumerate(keys)}
    assert (await shop.call("declared", code=f"ctx.data.update({wanted!a})")).status == "completed"
    await shop.call("declared", code='del ctx.data["\\ud800"], ctx.data["tally"]')
    del wanted["\ud800"]
    assert await shop.data() == wanted


async def test_a_number_as_a_key_finds_its_entry_in_the_next_call(shop):
    for _ in range(2):
        await shop.call("declared", code="ctx.data[88] = ctx.data.get(88, 0) + 1")
    assert (await shop.data())["88"] == 2
