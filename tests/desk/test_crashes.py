"""The process is killed at each point around a write. It never happens twice, and nothing is made up."""

import pytest

from chat_app.desk.access import OWNER
from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from tests.support.command import frontdesk
from tests.support.model_server import MODEL, ModelServer, calls
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
import os
from pathlib import Path

from chat_app.desk.conversations.running_turns import RunningTurns
from chat_app.engine import loop

POINT = os.environ.get("DIE_AT")

def die(*_, **__):
    os._exit(9)

if POINT == "after the decision":
    RunningTurns.perform = die
if POINT == "after the result is stored":
    loop.call_model = die

@tool(needs_approval=True)
def pay(ctx: Context) -> str:
    """Pay."""
    if POINT == "before the write":
        die()
    with (Path(__file__).parent / "paid.txt").open("a") as bank:
        bank.write("x")
    ctx.data["books"].append("paid")
    if POINT == "after the write":
        die()
    return "paid"
'''


@pytest.mark.parametrize(
    ("point", "payments", "code", "books"),
    [
        ("after the decision", "", "interrupted", []),
        ("before the write", "", "outcome_unknown", []),
        ("after the write", "x", "outcome_unknown", []),
        ("after the result is stored", "x", None, ["paid"]),
    ],
)
async def test_a_write_happens_at_most_once(tmp_path, monkeypatch, point, payments, code, books):
    files = {"paid.txt": "", "data/books.json": []}
    folder = write_workspace(tmp_path / "bank", {"teller": {"tools": ["pay"]}}, TOOLS, files, model=MODEL)
    with ModelServer(calls("pay"), "Understood.") as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        async with Desk.open(mode=Mode(local=True)) as desk:
            chat = await converse(desk, folder)
            waiting = await chat.ask("Pay")
        assert frontdesk("decide", waiting.approvals[0].id, "approve", env={"DIE_AT": point}).returncode == 9

        async with Desk.open(mode=Mode(local=True)) as chat.desk:
            await chat.desk.add_workspace(folder)
            [turn] = await chat.desk.threads.read_turns(chat.person, chat.thread)
            with pytest.raises(Refused, match="already approved"):
                await chat.decide(waiting)
            assert (await chat.ask("And now?")).answer == "Understood."
            assert await chat.desk.threads.read_data(OWNER, chat.thread) == {"books": books}

    error = steps_of(turn, "tool")[0].error
    assert (turn.status, error and error.code) == ("failed", code)
    assert (folder / "paid.txt").read_text() == payments
    assert ("Outcome unknown" in turn.answer) == (code == "outcome_unknown")
    assert ("may or may not" in server.requests[-1]) == (code == "outcome_unknown")
