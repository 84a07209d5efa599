"""What users stored with any release opens whole. A numbered folder never changes once it is released."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import URL

from chat_app.desk.access import OWNER
from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from chat_app.engine.steps import AgentStep, Source
from chat_app.store import backups
from chat_app.store.database import database_url
from tests.support.accounts import PASSWORD
from tests.support.command import frontdesk
from tests.support.model_server import ModelServer
from tests.support.stored_turns import found

OUTCOMES = {"completed": "answered", "waiting": "waiting", "handed_off": "handed_off"}
"""Of the stored turns, by their status."""


@pytest.fixture(params=sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda folder: folder.name)
def version(request, tmp_path):
    return Path(shutil.copytree(request.param, tmp_path / "version"))


@pytest.fixture
async def desk(version, home):
    with closing(sqlite3.connect(version / "old.db")) as database:
        database.executescript((version / "database.sql").read_text(encoding="utf-8"))
    old = URL.create("sqlite", database=str(version / "old.db"))
    backups.copy(old, database_url(Config().database_url, home))
    async with Desk.open(mode=Mode(local=True)) as opened:
        await opened.definitions.register("shop", version / "shop", move=True)
        yield opened


def holds(now, then):
    """Later releases may add fields."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


async def test_its_database_opens_whole_and_its_waiting_turn_goes_on(desk, version, monkeypatch):
    then = json.loads((version / "turns.json").read_text(encoding="utf-8"))
    waiting, handed_off = (then[name][0]["thread"] for name in ("waiting", "handed_off"))
    with ModelServer("Refunded.") as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        await desk.open_workspace("shop")
        ada = desk.person("shop")
        for turns in then.values():
            now = await desk.threads.read_turns(ada, turns[0]["thread"])
            assert holds([turn.to_json() for turn in now], turns)
            statuses = [turn["status"].replace("completed", "answered") for turn in turns]
            assert [turn.outcome for turn in now] == statuses
            assert [turn.outcome for turn in now] == [OUTCOMES[turn["status"]] for turn in turns]
        done = await desk.decide(ada, then["waiting"][1]["approvals"][0]["id"], True)

    assert (done.answer, done.task_success) == ("Refunded.", True)
    assert "five days" in server.requests[0]
    assert desk.workspace("shop").agents["till"].version == 1
    assert [note.text for note in await desk.notes.list_own(ada, "shop")] == ["Ada likes tea."]
    assert await desk.files.download(ada, waiting, "order.md") == "Order 88, año 好".encode()
    assert (await desk.hand_offs.current(ada, handed_off)).operator_name == "Olga"
    assert await desk.logins.with_password("root", PASSWORD, "127.0.0.1")


async def test_its_open_card_can_be_edited(desk, version, monkeypatch):
    then = json.loads((version / "turns.json").read_text(encoding="utf-8"))
    with ModelServer("Refunded.") as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        await desk.open_workspace("shop")
        ada = desk.person("shop")
        edited = await desk.card_edits.edit(ada, then["waiting"][1]["approvals"][0]["id"], {"number": 89})
        done = await desk.decide(ada, edited.approvals[0].id, True)

    assert done.task_success
    assert (await desk.threads.read_data(OWNER, done.thread))["orders"]["89"] == "refunded"


def test_its_workspace_loads_and_its_recording_replays(version):
    done = frontdesk("test", version / "shop", "--replay")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("stored", "source"),
    [
        (
            {"document": "a.md", "section": "Dogs", "███": "Yes.", "agent": "pets", "page": 2},
            Source("a.md", "Dogs", "Yes.", "pets", 2),
        ),
        (
            {"document": "a.md", "section": "Dogs", "███": "pets", "page": 2},
            Source("a.md", "Dogs", "", "", 2),
        ),
    ],
)
def test_a_consultations_sources_open_though_the_first_release_masked_their_keys(stored, source):
    assert AgentStep.from_details({"sources": [stored]}, name="pets", agent="front").sources == [source]


async def test_its_conversations_are_summarised_and_can_be_searched(desk, version):
    then = json.loads((version / "turns.json").read_text(encoding="utf-8"))
    await desk.open_workspace("shop")

    assert set(await found(desk, workspace="shop")) >= {turns[0]["thread"] for turns in then.values()}
    for outcome in ("waiting", "handed_off"):
        assert await found(desk, workspace="shop", outcome=outcome) == [then[outcome][0]["thread"]]
    for turns in then.values():
        assert turns[0]["thread"] in await found(
            desk, workspace="shop", text=turns[0]["answer"][:300].split("[")[0]
        )


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        ("I'm not sure I can help with that. Try other words, or choose who I should ask.", "unanswered"),
        ("No sé si puedo ayudarle con eso. Pruebe con otras palabras.", "unanswered"),
        ("我没有理解这句话。 我可以帮您处理这些事：", "unanswered"),
        ("Hello! I'm Front. Here is what I can help with:", "answered"),
    ],
)
async def test_the_first_releases_stand_in_is_judged_by_what_it_said(tmp_path, home, said, outcome):
    """That release's turn has a real model, so its one reply is rewritten as the stand-in stored its own."""
    release, thread, turn = (
        Path(__file__).parent / "1",
        "83f63c469d6502e0064bdee0",
        "7aab2fb844944b4a21a0d7e8",
    )
    with closing(sqlite3.connect(tmp_path / "old.db")) as database, database:
        database.executescript((release / "database.sql").read_text(encoding="utf-8"))
        database.execute("DELETE FROM steps WHERE turn_id = ? AND position > 0", [turn])
        reply = (
            "json_set(body, '$.name', 'offline', '$.output.text', json(?), '$.output.tool_calls', json('[]'))"
        )
        database.execute(f"UPDATE steps SET body = {reply} WHERE turn_id = ?", [json.dumps(said), turn])
        ended = "status = 'completed', body = json_set(body, '$.status', 'completed')"
        database.execute(f"UPDATE turns SET {ended} WHERE id = ?", [turn])
    old = URL.create("sqlite", database=str(tmp_path / "old.db"))
    backups.copy(old, database_url(Config().database_url, home))

    async with Desk.open(mode=Mode(local=True)) as desk:
        await desk.definitions.register(
            "shop", shutil.copytree(release / "shop", tmp_path / "shop"), move=True
        )
        await desk.open_workspace("shop")
        assert (await desk.threads.read_turns(desk.person("shop"), thread))[0].outcome == outcome
