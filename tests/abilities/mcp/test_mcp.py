import asyncio
import socket
from contextlib import asynccontextmanager
from pathlib import Path

import psutil
import pytest
import uvicorn
from mcp.server.fastmcp import Context, FastMCP

from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk
from chat_app.scenarios.fake_model import FakeModel, calls, says
from tests.support.model_server import Answer, ModelServer, refuses
from tests.support.workspaces import converse, steps_of, write_workspace

FREELY = {"server": "shop", "no_approval": True}


def moody(mood="fine", **settings):
    return {"command": ["python", "-S", str(Path(__file__).with_name("moody_server.py")), mood], **settings}


@pytest.fixture
def workspace(tmp_path):
    def write(uses=(FREELY,), clerk=None, tools="", **servers):
        agents = {"clerk": {"mcp": list(uses)} | (clerk or {})}
        return write_workspace(tmp_path / "shop", agents, tools, mcp={"shop": moody()} | servers)

    return write


async def one_turn(desk, folder, *lines):
    with FakeModel(clerk=[*lines, says("Done.")]) as model:
        turn = await (await converse(desk, folder, model)).ask("Go")
    assert turn.status == "completed"
    return turn, steps_of(turn, "tool"), [tool.name for tool in model.requests[0].tools]


async def test_every_page_of_tools_is_offered_and_a_call_is_a_step(desk, workspace):
    _, [echo, fail, wrong], offered = await one_turn(
        desk, workspace(), calls("echo", text='{"sky": "clear"}'), calls("fail"), calls("echo", text=3)
    )
    assert offered == ["echo", "pid", "secret", "fail", "die", "hang", "garble", "grow"]
    assert echo.output == {"sky": "clear"}
    assert (fail.error.message, wrong.error.code) == ("No such city.", "invalid_text")


async def test_an_agent_has_only_the_tools_on_its_list(desk, workspace):
    turn, [step], offered = await one_turn(
        desk, workspace([FREELY | {"tools": ["echo", "ehco"]}]), calls("die")
    )
    assert (offered, step.error.code) == (["echo"], "unknown_tool")
    assert "no tool named “ehco”" in steps_of(turn, name="unavailable")[0].output


async def test_a_tool_waits_for_approval_unless_the_author_says_otherwise(desk, workspace):
    folder = workspace([{"server": "shop", "no_approval": ["pid"]}])
    with FakeModel(clerk=[calls("pid"), calls("echo", text="hi"), says("Done.")]) as model:
        chat = await converse(desk, folder, model)
        waiting = await chat.ask("Go")
        assert [card.tool for card in waiting.approvals] == ["echo"]
        assert (folder / "calls.log").read_text().split() == ["pid"]
        assert steps_of(await chat.decide(waiting), "tool")[1].output == "hi"


async def test_its_tools_are_under_the_agents_guardrails(desk, workspace):
    guardrail = {"kind": "blocked_terms", "at": "tool_input", "action": "block", "terms": ["Heron"]}
    folder = workspace(clerk={"guardrails": [guardrail]})
    _, [step], _ = await one_turn(desk, folder, calls("echo", text="Heron"))
    assert step.status == "blocked"
    assert not (folder / "calls.log").exists()


async def test_a_server_gets_only_its_own_secret_and_cannot_show_it(desk, workspace, monkeypatch):
    monkeypatch.setenv("TOKEN", "swordfish-123")
    monkeypatch.setenv("OTHER_TOKEN", "not-for-the-shop")
    _, [step], _ = await one_turn(
        desk, workspace(shop=moody(env={"SHOP_TOKEN": "${TOKEN}"})), calls("secret")
    )
    assert step.output == "[hidden] unset"


async def test_a_name_that_is_taken_gets_the_servers_before_it(desk, workspace):
    own = '@tool\ndef echo() -> str:\n    """Ours."""\n    return "ours"'
    folder = workspace(clerk={"tools": ["echo"]}, tools=own)
    _, steps, _ = await one_turn(desk, folder, calls("echo"), calls("shop_echo", text="theirs"))
    assert [step.output for step in steps] == ["ours", "theirs"]


@pytest.mark.parametrize(
    ("server", "told"),
    [
        ({"command": ["./no-such-program"]}, "could not be started"),
        (moody("crash"), "stopped"),
        (moody("mute", timeout=0.3), "did not answer in time"),
        (moody("endless"), "makes no sense"),
        (moody("bad_schema"), "describes its tool “odd” wrongly"),
    ],
)
async def test_a_bad_server_costs_only_its_own_tools(desk, workspace, server, told):
    folder = workspace([FREELY, {"server": "bad", "tools": ["odd"]}], bad=server)
    turn, [step], _ = await one_turn(desk, folder, calls("echo", text="hi"))
    assert step.output == "hi"
    assert told in steps_of(turn, name="unavailable")[0].output


@pytest.mark.parametrize(("tool", "told"), [("die", "stopped"), ("garble", "makes no sense")])
async def test_a_call_that_goes_wrong_is_sent_once_and_the_next_one_works(desk, workspace, tool, told):
    _, [failed, after], _ = await one_turn(desk, folder := workspace(), calls(tool), calls("echo", text="hi"))
    assert told in failed.error.message
    assert after.output == "hi"
    assert (folder / "calls.log").read_text().split() == [tool, "echo"]


async def test_a_server_that_hangs_in_a_call_is_replaced(desk, workspace):
    folder = workspace(shop=moody(timeout=3))
    _, [before, hung], _ = await one_turn(desk, folder, calls("pid"), calls("hang"))
    _, [after], _ = await one_turn(desk, folder, calls("pid"))
    assert hung.error.code == "timeout"
    assert after.output not in (None, before.output)


async def test_a_write_that_was_cut_off_has_an_unknown_outcome(desk, workspace):
    with FakeModel(clerk=[calls("die"), calls("die"), says("Please check.")]) as model:
        chat = await converse(desk, folder := workspace(["shop"]), model)
        turn = await chat.decide(await chat.ask("Go"))
    assert [step.error.code for step in steps_of(turn, "tool")] == ["outcome_unknown"] * 2
    assert (folder / "calls.log").read_text().split() == ["die"]


async def test_one_process_serves_every_turn_with_its_latest_tools_and_ends_with_the_desk(workspace):
    async with Desk.open(mode=Mode(local=True)) as desk:
        _, [first, _], _ = await one_turn(desk, folder := workspace(), calls("pid"), calls("grow"))
        _, [second], offered = await one_turn(desk, folder, calls("pid"))
    assert first.output == second.output
    assert "grown" in offered
    assert not psutil.pid_exists(int(first.output))


@asynccontextmanager
async def http_server(port):
    shop = FastMCP("shop", json_response=True, log_level="CRITICAL")

    @shop.tool()
    def total(prices: list[int], ctx: Context) -> int:
        return sum(prices) * int(ctx.request_context.request.headers["x-factor"])

    listening = socket.create_server(("127.0.0.1", port))
    server = uvicorn.Server(
        uvicorn.Config(shop.streamable_http_app(), log_config=None, timeout_graceful_shutdown=0)
    )
    serving = asyncio.create_task(server.serve([listening]))
    try:
        yield listening.getsockname()[1]
    finally:
        server.should_exit = True
        await serving


async def test_a_server_over_http_is_found_again_after_it_restarts(desk, workspace):
    add = calls("total", prices=[1, 2])
    async with http_server(0) as port:
        folder = workspace(shop={"url": f"http://127.0.0.1:{port}/mcp", "headers": {"X-Factor": "10"}})
        _, [before], _ = await one_turn(desk, folder, add)
    async with http_server(port):
        _, [after], _ = await one_turn(desk, folder, add)
    turn, _, offered = await one_turn(desk, folder)
    assert (before.output, after.output, offered) == (30, 30, [])
    assert "could not be reached" in steps_of(turn, name="unavailable")[0].output


async def test_the_published_time_server_works(desk, workspace):
    server = {"command": ["python", "-m", "mcp_server_time", "--local-timezone", "UTC"]}
    convert = calls("convert_time", source_timezone="UTC", time="12:00", target_timezone="Asia/Tokyo")
    _, [good, bad], _ = await one_turn(
        desk, workspace(shop=server), convert, calls("get_current_time", timezone="Atlantis")
    )
    assert "T21:00:00+09:00" in good.output["target"]["datetime"]
    assert "Atlantis" in bad.error.message


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (refuses(401), "refused our credentials"),
        (Answer(raw=b"<html>", headers={"content-type": "text/html"}), "makes no sense"),
        (Answer(raw=b'{"sky": "clear"}', headers={"content-type": "application/json"}), "makes no sense"),
    ],
)
async def test_an_address_that_is_no_mcp_server_is_explained(desk, workspace, answer, told):
    with ModelServer(answer) as server:
        turn, _, _ = await one_turn(desk, workspace(shop={"url": server.url}))
    assert told in steps_of(turn, name="unavailable")[0].output


async def test_a_key_is_masked_though_no_name_suggests_one(desk, workspace, monkeypatch):
    monkeypatch.setenv("STRIPE", "q7Zp2Lm9Xc4Rt8Vb")
    folder = workspace(shop=moody(env={"STRIPE": "${STRIPE}", "ZONE": "Europe/Madrid"}))
    _, [step], _ = await one_turn(desk, folder, calls("echo", text="q7Zp2Lm9Xc4Rt8Vb in Europe/Madrid"))
    assert "[secret] in Europe/Madrid" in str(step.output)
