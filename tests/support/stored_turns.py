"""Conversations put straight into the store, at any time and by anyone, and searches for them."""

import time

from chat_app.desk.access import OWNER
from chat_app.desk.review.search.filters import Filter
from chat_app.engine.steps import new_id, walk
from chat_app.engine.turn import Turn
from chat_app.store import threads, turns
from chat_app.workspace.definitions import Person

ADA = Person(id="ada", name="Ada Byron")


def add_conversation(connection, *said, workspace="firm", person=ADA, at=None, **thread):
    """Each of `said` is a message, or a turn's fields with a `comment`. Returns the thread's id."""
    id, at = new_id(), at or time.time()
    fields = [{"message": each} if isinstance(each, str) else dict(each) for each in said]
    title = fields[0]["message"]
    threads.add(
        connection, threads.Thread(id, workspace, person.id, "clerk", title, turn_count=len(said), **thread)
    )
    for number, each in enumerate(fields, 1):
        rating, comment = each.pop("rating", None), each.pop("comment", None)
        given = {"person": person, "status": "completed", "started_at": at + number - 1} | each
        turn = Turn(id, workspace, agent="clerk", number=number, **given)
        turns.add(connection, turn, None)
        for position, step in enumerate(walk(turn.steps)):
            step.position = position
        turns.save_steps(connection, turn.id, list(walk(turn.steps)))
        if rating is not None:
            turns.rate(connection, turn.id, rating, comment)
    return id


async def store(desk, *said, **options):
    return await desk.db.write(add_conversation, *said, **options)


async def search(desk, who=OWNER, workspace="firm", **typed):
    """Every page of the results."""
    await desk.indexer.catch_up(workspace)
    filter, conversations, before = Filter.read(typed, desk.workspace(workspace)), [], ""
    while before is not None:
        page = await desk.search.find(who, workspace, filter, before=before)
        conversations += page.conversations
        before = page.next
    return conversations


async def found(desk, who=OWNER, workspace="firm", **typed):
    return [each.thread.id for each in await search(desk, who, workspace, **typed)]
