"""A tool that is cancelled, hangs or never stops yielding fails alone."""

import asyncio
import threading
from types import SimpleNamespace

import pytest

from chat_app.engine.tool_call import RESULT_LIMIT
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.workspace.tools.threads import HUNG_LIMIT, RUNNING_LIMIT
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
import asyncio, concurrent.futures, itertools, threading, time

RELEASE, STARTED, SEEN = threading.Event(), asyncio.Event(), []

@tool
def fine():
    """Work."""
    return "fine"

@tool
async def fine_in_a_thread():
    """Work."""
    return await asyncio.to_thread(fine)

@tool
def raises(name: str):
    """Raise."""
    raise eval(name)

@tool
async def raises_async(name: str):
    """Raise."""
    raise eval(name)

@tool
async def cancels(itself: bool):
    """Await a cancelled task."""
    task = asyncio.current_task() if itself else asyncio.create_task(asyncio.sleep(9))
    task.cancel()
    await (asyncio.sleep(9) if itself else task)

@tool(writes=True)
async def cancelled_write():
    """Break off."""
    raise asyncio.CancelledError

async def ignore_cancelling():
    STARTED.set()
    while not RELEASE.is_set():
        try:
            await asyncio.sleep(0.01)
        except asyncio.CancelledError:
            SEEN.append("cancelled")

stubborn = tool(ignore_cancelling, name="stubborn", description="Go on.")
stubborn_briefly = tool(ignore_cancelling, name="stubborn_briefly", description="Go on.", timeout=0.05)

@tool(timeout=0.5)
def hang(n: int):
    """Wait."""
    SEEN.append(threading.current_thread())
    RELEASE.wait()

@tool(timeout=0.5)
async def hang_async(n: int):
    """Wait."""
    await asyncio.to_thread(hang, n)

def slowly():
    while True:
        time.sleep(0.01)
        yield 1

async def slowly_async():
    while True:
        time.sleep(0.001)
        yield 1

async def forever_async():
    while True:
        yield "x" * 10_000

def stuck():
    yield RELEASE.wait()

def where():
    yield threading.current_thread() is threading.main_thread()

@tool(timeout=0.1)
def brief(code: str):
    """Evaluate."""
    return eval(code)

@tool(timeout=0.1)
async def brief_async(code: str):
    """Evaluate."""
    return eval(code)

@tool
async def patient(code: str):
    """Evaluate."""
    return eval(code)

@tool
def generates():
    """Yield for ever."""
    yield from itertools.repeat("x" * 10_000)

generates_async = tool(forever_async, name="generates_async", description="Yield for ever.")

@tool(local=True)
def long_write(ctx: Context):
    """Write after more than a result can hold."""
    yield from ["x" * 10_000] * 300
    ctx.data["finished"] = True
    SEEN.append("finished")
'''
NAMES = "fine fine_in_a_thread raises raises_async cancels cancelled_write stubborn stubborn_briefly hang"
NAMES += " hang_async brief brief_async patient generates generates_async long_write"


@pytest.fixture
async def shop(desk, tmp_path):
    folder = write_workspace(tmp_path / "shop", {"clerk": {"tools": NAMES.split()}}, TOOLS)
    module = (await desk.add_workspace(folder)).tools["fine"].function.__globals__

    async def run(*lines):
        with FakeModel(clerk=[*lines, says("Done.")]) as model:
            turn = await (await converse(desk, folder, model)).ask("Go")
        assert turn.status == "completed"
        return steps_of(turn, "tool")

    yield SimpleNamespace(run=run, folder=folder, **{k: module[k] for k in ("RELEASE", "STARTED", "SEEN")})
    module["RELEASE"].set()


def codes(steps):
    return [step.error and step.error.code for step in steps]


def many(name, count):
    reply = calls(name, n=0)
    for n in range(1, count):
        reply += calls(name, n=n)
    return reply


@pytest.mark.parametrize("tool", ["raises", "raises_async"])
async def test_whatever_a_tool_raises_is_its_own_failure(shop, tool):
    reply = calls("fine")
    for name in ["asyncio.CancelledError", "concurrent.futures.CancelledError", "KeyboardInterrupt"]:
        reply += calls(tool, name=name)
    assert codes(await shop.run(reply)) == [None] + ["tool_failed"] * 3


async def test_a_cancelled_task_inside_a_tool_is_its_own_failure(shop):
    steps = await shop.run(calls("cancels", itself=True) + calls("cancels", itself=False))
    assert codes(steps) == ["tool_failed"] * 2


async def test_a_write_that_raises_cancelled_has_an_unknown_outcome(shop):
    steps = await shop.run(calls("cancelled_write"), calls("cancelled_write"))
    assert codes(steps) == ["tool_failed", "outcome_unknown"]


async def test_stop_and_the_timeout_end_even_a_tool_that_ignores_them(desk, shop):
    with FakeModel(clerk=[calls("stubborn")]) as model:
        chat = await converse(desk, shop.folder, model)
        asked = asyncio.create_task(chat.ask("Go"))
        await shop.STARTED.wait()
        await desk.stop(chat.person, chat.thread)
        assert (await asked).status == "cancelled"
    assert shop.SEEN == ["cancelled"]
    assert codes(await shop.run(calls("stubborn_briefly"))) == ["timeout"]


@pytest.mark.parametrize("tool", ["hang", "hang_async"])
async def test_a_tool_that_keeps_hanging_is_refused_until_it_recovers_and_starves_no_other(shop, tool):
    while len(shop.SEEN) < HUNG_LIMIT:
        await shop.run(many(tool, HUNG_LIMIT))
    refused, *others = await shop.run(calls(tool, n=0) + calls("fine") + calls("fine_in_a_thread"))
    assert (refused.error.code, codes(others)) == ("tool_hung", [None, None])
    assert "never returned" in refused.error.message
    assert await asyncio.to_thread(int) == 0

    shop.RELEASE.set()
    for thread in shop.SEEN:
        await asyncio.to_thread(thread.join)
    assert codes(await shop.run(calls(tool, n=0))) != ["tool_hung"]


async def test_a_burst_of_hanging_calls_starts_a_bounded_number_of_threads(shop):
    before = set(threading.enumerate())
    turns = await asyncio.gather(*(shop.run(many("hang", 50)) for _ in range(3)))
    assert {code for steps in turns for code in codes(steps)} == {"timeout", "tool_hung"}
    started = [each for each in set(threading.enumerate()) - before if each.name == "tool"]
    assert len(started) < RUNNING_LIMIT + HUNG_LIMIT


@pytest.mark.parametrize("tool", ["brief", "brief_async"])
async def test_a_lazy_result_obeys_the_timeout(shop, tool):
    reply = calls(tool, code="slowly()")
    for code in ["stuck()", "slowly_async()", "{'rows': [map(str, slowly())]}"]:
        reply += calls(tool, code=code)
    assert codes(await shop.run(reply)) == ["timeout"] * 4


@pytest.mark.parametrize(
    "line",
    [
        calls("generates"),
        calls("generates_async"),
        calls("patient", code="{'rows': itertools.cycle(['x' * 10_000])}"),
    ],
)
async def test_an_endless_result_is_cut_at_the_limit_and_says_so(shop, line):
    [step] = await shop.run(line)
    assert RESULT_LIMIT * 0.99 < len(step.output) < RESULT_LIMIT + 200
    assert "the rest is lost" in step.output[-200:]


async def test_a_generator_that_an_async_tool_returns_runs_off_the_event_loop(shop):
    [step] = await shop.run(calls("patient", code="where()"))
    assert step.output == [False]


async def test_a_generator_that_writes_runs_to_its_end_though_its_result_is_cut(shop):
    assert (codes(await shop.run(calls("long_write"))), shop.SEEN) == ([None], ["finished"])
