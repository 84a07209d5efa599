import asyncio

import pytest
from sqlalchemy import event

from chat_app.desk.conversations.shared_commits import SharedCommits
from chat_app.engine.steps import ToolStep
from chat_app.engine.turn import Turn
from chat_app.store import threads, turns
from chat_app.store.database import make_engine
from chat_app.workspace.definitions import Person
from tests.support.postgres import needs_postgres


async def running_turn(db, name, process="ours"):
    await db.write(threads.add, threads.Thread(name, "shop", "noor", "desk"))
    await db.write(turns.add, Turn(name, "shop", Person(id="noor", name="Noor"), "desk", id=name), process)
    return name


async def outputs(db, turn_id):
    return [step.output for step in (await db.read(turns.get, turn_id)).steps]


def look_up(output):
    return [ToolStep("look_up", "desk", output=output)]


async def test_the_steps_of_many_turns_are_stored_by_one_statement(db):
    names = [await running_turn(db, f"turn-{number}") for number in range(20)]
    statements = []
    event.listen(db.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    commits = SharedCommits(db, "ours")

    assert all(await asyncio.gather(*(commits.save(name, look_up(name)) for name in names)))
    assert sum("INTO steps" in statement for statement in statements) == 1
    assert [await outputs(db, name) for name in names] == [[name] for name in names]


async def test_a_step_that_changes_replaces_its_row_whatever_text_it_holds(db):
    name, commits, text = (
        await running_turn(db, "turn"),
        SharedCommits(db, "ours"),
        "\0 \ud83d '\"\\ 你好 %s :x",
    )
    assert await commits.save(name, look_up("first"))
    assert await commits.save(name, look_up(text))
    assert await outputs(db, name) == [text]


@pytest.mark.parametrize("holder", ["theirs", None])
async def test_a_turn_that_another_process_has_taken_or_ended_is_left_as_it_is(db, holder):
    ours, lost = await running_turn(db, "ours"), await running_turn(db, "lost", holder)
    commits = SharedCommits(db, "ours")

    assert await asyncio.gather(commits.save(lost, look_up(1)), commits.save(ours, look_up(2))) == [
        False,
        True,
    ]
    assert (await outputs(db, lost), await outputs(db, ours)) == ([], [2])


@needs_postgres
async def test_a_locked_turn_holds_up_no_other(db):
    locked, free = await running_turn(db, "locked"), await running_turn(db, "free")
    commits, other = SharedCommits(db, "ours"), make_engine(db.url)
    with other.begin() as connection:
        assert turns.hold(connection, locked, "ours")
        saved = await asyncio.gather(commits.save(locked, look_up(1)), commits.save(free, look_up(2)))
    other.dispose()
    assert saved == [False, True]
