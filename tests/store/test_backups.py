import pytest
from sqlalchemy import select

from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.store import backups
from chat_app.store.database import database_url, make_engine
from chat_app.store.schema import all_tables
from tests.support import postgres
from tests.support.command import frontdesk
from tests.support.workspaces import converse, write_workspace

TOOLS = '''
@tool(needs_approval=True, local=True)
def pay(ctx: Context) -> str:
    """Pay."""
    ctx.data["books"].append("año 好")
    return "paid"
'''


@pytest.fixture
def elsewhere(tmp_path):
    """An empty store, of the kind that the tests run on."""
    (tmp_path / "new").mkdir()
    with postgres.database_if_asked() as url:
        yield Config(home=tmp_path / "new", database_url=url)


async def paid_once_and_waiting(desk, tmp_path):
    folder = write_workspace(
        tmp_path / "bank", {"teller": {"tools": ["pay"]}}, TOOLS, {"data/books.json": []}
    )
    chat = await converse(desk, folder, FakeModel(teller=[calls("pay"), says("Paid."), calls("pay")]))
    return chat, await chat.decide(await chat.ask("Pay")), await chat.ask("Again")


async def test_a_backup_taken_while_running_restores_whole_but_its_open_cards_expire(
    desk, tmp_path, elsewhere
):
    chat, paid, waiting = await paid_once_and_waiting(desk, tmp_path)
    assert frontdesk("backup", tmp_path / "copy.db").returncode == 0
    before = (tmp_path / "copy.db").read_bytes()
    assert backups.restore(tmp_path / "copy.db", database_url(elsewhere.database_url, elsewhere.home)) == 1
    assert (tmp_path / "copy.db").read_bytes() == before

    async with Desk.open(elsewhere, Mode(local=True)) as chat.desk:
        await chat.desk.open_workspace("bank")
        first, _ = await chat.desk.threads.read_turns(chat.person, chat.thread)
        assert first.to_json() == paid.to_json()
        assert await chat.desk.threads.read_data(chat.person, chat.thread) == {"books": ["año 好"]}
        with pytest.raises(Refused, match="expired"):
            await chat.decide(waiting)


@postgres.needs_postgres
async def test_moving_from_sqlite_to_postgresql_keeps_every_row_and_open_card(tmp_path, elsewhere, home):
    async with Desk.open(Config(database_url=None), Mode(local=True)) as desk:
        chat, _, waiting = await paid_once_and_waiting(desk, tmp_path)
    assert frontdesk("move", elsewhere.database_url, env={"FRONTDESK_DATABASE_URL": ""}).returncode == 0

    old, new = (make_engine(database_url(url, home)) for url in (None, elsewhere.database_url))
    with old.connect() as was, new.connect() as now:
        for table in all_tables().sorted_tables:
            if table.name != "signals":
                assert set(was.execute(select(table))) == set(now.execute(select(table))), table.name
    old.dispose()
    new.dispose()
    async with Desk.open(elsewhere, Mode(local=True)) as chat.desk:
        await chat.desk.open_workspace("bank")
        await chat.decide(waiting)
        assert await chat.desk.threads.read_data(chat.person, chat.thread) == {"books": ["año 好"] * 2}


async def test_nothing_is_ever_written_over(desk, tmp_path):
    await paid_once_and_waiting(desk, tmp_path)
    backups.back_up(desk.db.url, tmp_path / "copy.db")
    with pytest.raises(backups.CopyRefused, match="exists already"):
        backups.back_up(desk.db.url, tmp_path / "copy.db")
    with pytest.raises(backups.CopyRefused, match="not empty"):
        backups.restore(tmp_path / "copy.db", desk.db.url)


@pytest.mark.parametrize("content", [b"", b"Dear diary"])
def test_a_file_that_is_no_backup_is_named(tmp_path, content):
    (tmp_path / "notes.txt").write_bytes(content)
    done = frontdesk("restore", tmp_path / "notes.txt")
    assert done.returncode == 2
    assert "notes.txt is not a Frontdesk backup" in done.stderr
