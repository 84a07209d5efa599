"""Erased text cannot be read in any file under the server's home, while it still runs."""

import random
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import update

from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.store import backups, files, sqlite_scrubber
from chat_app.store import notes as stored_notes
from chat_app.store import threads as stored_threads
from tests.support.workspaces import converse, write_workspace

WORD = "Zanzibar"
TOOLS = '''
@tool(needs_approval=True, local=True)
def book(city: str) -> str:
    """Book."""
    return city
'''
ADA = stored_notes.NoteFilter("shop", "ada", "front")


@pytest.fixture(autouse=True)
def _on_sqlite(home, monkeypatch):
    monkeypatch.delenv("FRONTDESK_DATABASE_URL", raising=False)


@pytest.fixture
def shop(tmp_path):
    return write_workspace(
        tmp_path / "shop", {"front": {"tools": ["book"]}}, TOOLS, people={"ada": "Ada"}, keep_days=1
    )


def holding(home, word=WORD):
    """The database's files are opened in this process, which is harmless while it is their only user."""
    return [path.name for path in home.rglob("*") if path.is_file() and word.encode() in path.read_bytes()]


async def _erase(desk, chat):
    await desk.privacy.erase(chat.person, "shop")


async def _delete(desk, chat):
    await desk.threads.delete(chat.person, chat.thread)


async def _expire(desk, chat):
    await desk.db.write(lambda c: c.execute(update(stored_threads.threads).values(updated_at=0)))
    await desk.jobs.run_once()


@pytest.mark.parametrize("remove", [_erase, _delete, _expire])
async def test_a_conversation_leaves_no_trace_in_the_files_or_a_later_backup(desk, home, shop, remove):
    with FakeModel(front=[calls("book", city=WORD), says(f"{WORD} it is.")]) as model:
        chat = await converse(desk, shop, model)
        turn = await chat.decide(await chat.ask(f"Book {WORD}"), reason=WORD)
    await desk.threads.rate(chat.person, turn.id, 1, WORD)
    await desk.db.write(files.put, chat.thread, f"{WORD}.txt", "upload", WORD.encode() * 5000, WORD)
    assert holding(home)

    await remove(desk, chat)
    backups.back_up(desk.db.url, home / "backup.db")

    assert holding(home) == []


async def test_no_copy_stays_where_a_row_has_moved_from(desk, home, shop):
    await desk.add_workspace(shop)
    chance = random.Random(1)

    def fill(connection):
        for number in range(1500):
            whose = stored_notes.NoteFilter("shop", f"p{number % 50}", "front")
            stored_notes.add(connection, whose, f"<{whose.owner}>" * chance.randint(1, 60) + str(number), 99)
            note = chance.choice(stored_notes.read(connection, whose))
            stored_notes.change(connection, whose, note.id, f"<{whose.owner}>" * chance.randint(1, 200))

    await desk.db.write(fill)
    for number in range(40):
        await desk.db.write(stored_notes.remove, stored_notes.NoteFilter("shop", f"p{number}"))
        assert holding(home, f"<p{number}>") == []


async def test_a_note_that_was_corrected_is_gone(desk, home, shop):
    await desk.add_workspace(shop)
    await desk.db.write(stored_notes.add, ADA, WORD, 9)
    [note] = await desk.notes.list_own(desk.person("shop"), "shop")

    await desk.notes.correct(desk.person("shop"), "shop", note.id, "Likes tea.")

    assert holding(home) == []


async def test_a_long_reader_delays_it_and_holds_up_no_write(desk, home):
    await desk.db.write(stored_notes.add, ADA, WORD, 9)
    with closing(sqlite3.connect(home / "frontdesk.db")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM notes").fetchall()
        await desk.db.write(stored_notes.remove, ADA)
        assert await desk.db.write(stored_notes.add, ADA, "Likes tea.", 9)
        assert reader.execute("SELECT text FROM notes").fetchall() == [(WORD,)]

    await desk.db.scrub()

    assert holding(home) == []


async def test_a_large_file_has_its_log_emptied_at_once_and_is_rewritten_when_due(desk, home, monkeypatch):
    def rewrites():
        with closing(sqlite3.connect(home / "frontdesk.db")) as database:
            return database.execute("PRAGMA schema_version").fetchone()[0]

    monkeypatch.setattr(sqlite_scrubber, "REWRITTEN_AT_ONCE_BYTES", 0)
    monkeypatch.setattr(sqlite_scrubber, "SECONDS_BETWEEN_REWRITES_PER_MEGABYTE", 1e9)
    await desk.db.write(stored_notes.add, ADA, WORD, 9)
    before = rewrites()
    await desk.db.write(stored_notes.remove, ADA)
    assert (holding(home), rewrites()) == ([], before)

    monkeypatch.setattr(sqlite_scrubber, "SECONDS_BETWEEN_REWRITES_PER_MEGABYTE", 0)
    await desk.db.scrub()
    assert rewrites() == before + 1

    await desk.db.write(stored_notes.add, ADA, "Likes tea.", 9)
    await desk.db.scrub()
    assert rewrites() == before + 1


async def test_what_an_earlier_release_erased_is_gone_once_the_database_is_opened(home):
    async with Desk.open(mode=Mode(local=True)):
        pass
    with closing(sqlite3.connect(home / "frontdesk.db")) as old:
        old.executescript(
            "PRAGMA user_version=0; PRAGMA secure_delete=OFF;"
            f"CREATE TABLE gone AS SELECT '{WORD}' AS word; DROP TABLE gone;"
        )
    assert holding(home)

    async with Desk.open(mode=Mode(local=True)):
        assert holding(home) == []
