import json
from datetime import datetime

import pytest

from chat_app.scenarios.fake_model import FakeModel, calls, says
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
import asyncio, threading, time

MEETING = threading.Barrier(2, timeout=60)

@tool
def meet() -> str:
    """Returns only if another call is running beside it."""
    MEETING.wait()
    return "met"

@tool(says="{count} left.")
def stock(count: int) -> dict:
    """Check the stock."""
    if count > 3:
        raise ToolError("Only 3.", code="insufficient_stock")
    return {"count": count}

@tool
def odd(depth: int) -> object:
    """Return what JSON has no word for."""
    value = [float("nan"), {1}]
    for _ in range(depth):
        value = [value]
    return value

@tool
def crash(ctx: Context) -> str:
    """Raise."""
    raise RuntimeError("password hunter2 " + ctx.secret("SHOP_TOKEN"))

@tool(timeout=0.05)
def hang() -> str:
    """Never return."""
    threading.Event().wait()

@tool(timeout=0.05, writes=True)
async def wire() -> str:
    """Never return from a write."""
    await asyncio.Event().wait()

@tool(writes=True)
def post(broken: bool) -> object:
    """Break off in the middle of a write, or finish it and return what is not JSON."""
    if broken:
        raise ConnectionResetError
    return object()

@tool(writes=True, local=True)
def append(ctx: Context, item: str, pause: float = 0) -> list:
    """Add to the list."""
    time.sleep(pause)
    ctx.data["items"].append(item)
    if item == "bad":
        raise ToolError("No.")
    return ctx.data["items"]

@tool
def peek(ctx: Context) -> list:
    """Read the list."""
    return ctx.data["items"]

@tool
def who(ctx: Context) -> dict:
    """Use the rest of ctx."""
    ctx.state["visits"] = ctx.state.get("visits", 0) + 1
    ctx.state["hidden"] = "not for models"
    ctx.show(table=[{"when": ctx.now.date()}], choices=["Again"])
    return {"id": ctx.user.id, "visits": ctx.state["visits"], "token": "Bearer " + ctx.secret("SHOP_TOKEN")}
'''
NAMES = ["meet", "stock", "post", "odd", "crash", "hang", "wire", "append", "peek", "who"]


@pytest.fixture
def shop(desk, tmp_path):
    files = {"data/items.json": [], ".env": "SHOP_TOKEN=tok-12345\n"}
    folder = write_workspace(tmp_path / "shop", {"clerk": {"tools": NAMES}}, TOOLS, files)

    async def run(*lines, **dry_run):
        with FakeModel(clerk=[*lines, says("Done.")]) as model:
            chat = await converse(desk, folder, model, **dry_run)
            return await chat.ask("Go"), model, chat

    run.folder = folder
    return run


def outputs(turn):
    return [step.output for step in steps_of(turn, "tool")]


def codes(turn):
    return [step.error and step.error.code for step in steps_of(turn, "tool")]


async def test_plain_functions_in_one_reply_run_together_off_the_event_loop(shop):
    turn, _, _ = await shop(calls("meet") + calls("meet"))
    assert outputs(turn) == ["met", "met"]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (calls("nothing"), "unknown_tool"),
        (calls("stock", '{"count": '), "invalid_fields"),
        (calls("stock", "[1]"), "invalid_fields"),
        (calls("stock", '{"count": NaN}'), "invalid_fields"),
        (calls("stock", '{"count": 1e999}'), "invalid_fields"),
        (calls("stock", '{"count": ' + "[" * 500 + "]" * 500 + "}"), "invalid_fields"),
        (calls("stock"), "invalid_fields"),
        (calls("stock", count=1, extra=2), "invalid_fields"),
        (calls("stock", count=True), "invalid_count"),
        (calls("stock", count=2.5), "invalid_count"),
        (calls("stock", count=4), "insufficient_stock"),
        (calls("hang"), "timeout"),
        (calls("crash"), "tool_failed"),
    ],
)
async def test_an_error_is_a_result_that_the_model_reads(shop, line, code):
    turn, model, _ = await shop(line)
    assert codes(turn) == [code]
    assert json.loads(model.requests[1].messages[-1].text)["error"]["code"] == code
    assert (turn.status, turn.task_success) == ("completed", False)


async def test_a_result_becomes_plain_json_or_an_error(shop):
    turn, _, _ = await shop(calls("odd", depth=0) + calls("odd", depth=57) + calls("odd", depth=100))
    assert (outputs(turn)[0], codes(turn)) == ([None, [1]], [None, None, "tool_failed"])


async def test_a_later_success_makes_a_failure_good_but_one_beside_it_does_not(shop):
    later, _, _ = await shop(calls("stock", count=4), calls("stock", count=3))
    beside, _, _ = await shop(calls("stock", count=4) + calls("stock", count=3))
    assert (later.task_success, beside.task_success) == (True, False)
    assert steps_of(later, "tool")[1].says == "3 left."


async def test_a_model_that_repeats_a_failing_call_is_told_so(shop):
    _, model, _ = await shop(calls("stock", count=4), calls("stock", count=4))
    first, second = (request.messages[-1].text for request in model.requests[1:])
    assert "already made this exact call" in second
    assert "already" not in first


async def test_an_exceptions_text_reaches_only_the_log_and_a_secret_not_even_that(shop, caplog):
    turn, model, _ = await shop(calls("crash"))
    assert "hunter2" not in json.dumps(turn.to_json()) + model.seen_by("clerk")
    assert "hunter2" in caplog.text
    assert "tok-12345" not in caplog.text


async def test_writes_keep_their_order_and_a_failed_one_changes_nothing(shop):
    reply = calls("append", item="a", pause=0.05) + calls("append", item="bad") + calls("append", item="b")
    turn, _, chat = await shop(reply + calls("peek"), calls("peek"))
    assert outputs(turn) == [["a"], None, ["a", "b"], ["a", "b"], ["a", "b"]]
    assert await chat.desk.threads.read_data(chat.person, chat.thread) == {"items": ["a", "b"]}


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (calls("wire"), "timeout"),
        (calls("post", broken=True), "tool_failed"),
        (calls("post", broken=False), "tool_failed"),
    ],
)
async def test_a_write_that_does_not_say_how_it_ended_is_unknown_and_is_not_run_again(shop, line, code):
    turn, _, _ = await shop(line, line)
    assert codes(turn) == [code, "outcome_unknown"]
    assert "Outcome unknown" in steps_of(turn, "tool")[0].error.message


async def test_a_dry_run_refuses_a_real_write_unless_it_is_stubbed(shop):
    refused, _, _ = await shop(calls("wire") + calls("append", item="a"), live_writes=False)
    stubbed, _, _ = await shop(calls("wire"), live_writes=False, stubs={"wire": "sent"})
    assert codes(refused) == ["write_refused", None]
    assert outputs(stubbed) == ["sent"]


async def test_ctx_gives_identity_lasting_state_masked_secrets_and_things_to_show(desk, shop):
    with FakeModel(clerk=[calls("who"), says("One."), calls("who"), says("Two.")]) as model:
        chat = await converse(desk, shop.folder, model, now=datetime(2030, 1, 2, 3))
        await chat.ask("First")
        turn = await chat.ask("Second")

    assert outputs(turn) == [{"id": "guest", "visits": 2, "token": "Bearer [secret]"}]
    assert turn.shown == [{"table": [{"when": "2030-01-02"}]}, {"choices": ["Again"]}]
    assert "2030-01-02" in model.requests[0].instructions
    assert "not for models" not in model.seen_by("clerk")
    assert "tok-12345" not in model.seen_by("clerk")
