"""A person's conversations: listing, reading, watching, stopping, renaming, rating and deleting them."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection

from chat_app.desk import access
from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.messages import workspace_for
from chat_app.desk.conversations.running_turns import STOP
from chat_app.desk.conversations.turn_host import TITLE_LENGTH
from chat_app.desk.conversations.visibility import visible
from chat_app.desk.errors import Refused
from chat_app.engine.steps import walk
from chat_app.engine.turn import Turn
from chat_app.store import signals, thread_lists, turns
from chat_app.store import threads as stored
from chat_app.store.base import storable
from chat_app.store.database import with_retries
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Person

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk

COMMENT_LENGTH = 2000
_BATCH_SECONDS = 0.05
_LONGEST_BATCH_SECONDS = 0.2
_TEXT_BATCHES_A_SECOND = 250
_REMOTE_POLL_SECONDS = 0.5


async def list_threads(
    desk: Desk,
    person: Person,
    workspace_id: str | None = None,
    *,
    search: str = "",
    before: str | None = None,
    limit: int = 50,
) -> list[Thread]:
    """Their own, newest first. `before` is the id of the last thread on the previous page."""
    if isinstance(person, access.Member):
        workspace_id = workspace_id or person.workspace
    if workspace_id and not access.belongs(person, workspace_id):
        return []
    return await desk.db.read(stored.recent, person.id, workspace_id, search, before, limit)


async def list_for_review(
    desk: Desk, person: Person, workspace_id: str, *, before: str | None = None, limit: int = 50
) -> list[Thread]:
    if not access.reviews(desk, person, workspace_id):
        raise Refused("forbidden", "desk.not_a_reviewer")
    return await desk.db.read(stored.recent, None, workspace_id, "", before, limit)


async def workspace_of(desk: Desk, thread_id: str) -> str:
    """To learn who is asking, since roles are per workspace."""
    if not (thread := await desk.db.read(stored.get, thread_id)):
        raise Refused("not_found", "desk.no_thread", thread=thread_id)
    return thread.workspace


async def workspace_of_turn(desk: Desk, turn_id: str) -> str:
    if not (turn := await desk.db.read(turns.get, turn_id)):
        raise Refused("not_found", "desk.no_turn", turn=turn_id)
    return turn.workspace


async def get_thread(desk: Desk, person: Person, thread_id: str) -> Thread:
    return await access.readable_thread(desk, person, thread_id, logged=False)


async def read_turns(desk: Desk, person: Person, thread_id: str, *, from_number: int = 1) -> list[Turn]:
    await access.readable_thread(desk, person, thread_id)
    found = await desk.db.read(turns.of_thread, thread_id, from_number)
    return [visible(desk, person, _live(desk, turn.id) or turn) for turn in found]


async def read_turn(desk: Desk, person: Person, turn_id: str) -> Turn:
    turn = _live(desk, turn_id) or await desk.db.read(turns.get, turn_id)
    try:
        await access.readable_thread(desk, person, turn.thread if turn else "")
    except Refused:
        raise Refused("not_found", "desk.no_turn", turn=turn_id) from None
    assert turn
    return visible(desk, person, turn)


async def read_data(desk: Desk, person: Person, thread_id: str) -> dict[str, Any]:
    """`ctx.data` as a rehearsal has left its copy."""
    thread = await access.own_thread(desk, person, thread_id)
    if not thread.dry_run:
        access.require_role(person, thread.workspace, "admin")
    return await desk.data_store.values(await workspace_for(desk, thread), thread)


async def watch(
    desk: Desk,
    person: Person,
    thread_id: str,
    from_number: int | None = None,
    *,
    who: Callable[[], Awaitable[Person]] | None = None,
) -> AsyncGenerator[Turn]:
    """The last turn, then each that changes. When a hand-off changes hands, the last turn comes again.

    `who` checks the watcher's login or key again, and raises Refused if it no longer holds. It is asked
    after each change is read, so nothing written after a revocation is shown.
    """
    with desk.hub.subscribe(transactions.thread_topic(thread_id)) as changes:
        thread = await access.readable_thread(desk, person, thread_id)
        seen = from_number or thread.turn_count
        news: dict[str, Turn | None] = {"": None} if thread.turn_count else {}
        elsewhere: set[str] = set()
        while True:
            changed = await with_retries(partial(_changed, desk, thread_id, news, seen))
            if changed and who and (current := await with_retries(who)) != person:
                person = current
                await access.readable_thread(desk, person, thread_id, logged=False)
            for turn in changed:
                seen = max(seen, turn.number)
                remote = turn.status == "running" and turn.id not in desk.running.hosts
                (elsewhere.add if remote else elsewhere.discard)(turn.id)
                yield visible(desk, person, turn)
            await asyncio.sleep(_batch_seconds(desk, changed))
            news = dict.fromkeys(elsewhere) | await changes.next(_REMOTE_POLL_SECONDS if elsewhere else None)
            if "" in news or not access.owns(person, thread):
                await with_retries(partial(access.readable_thread, desk, person, thread_id, logged=False))


def _batch_seconds(desk: Desk, shown: list[Turn]) -> float:
    """Once text is flowing, a busy process sends it in larger pieces, and so keeps time for first tokens."""
    flowing = any(
        turn.answer or any(step.output for step in walk(turn.steps) if step.status == "running")
        for turn in shown
        if turn.status == "running"
    )
    fair_share = len(desk.running.hosts) / _TEXT_BATCHES_A_SECOND if flowing else 0
    return min(max(fair_share, _BATCH_SECONDS), _LONGEST_BATCH_SECONDS)


async def _changed(desk: Desk, thread_id: str, news: dict[str, Turn | None], seen: int) -> list[Turn]:
    known = (
        {turn.id: turn for turn in await desk.db.read(turns.of_thread, thread_id, seen)} if "" in news else {}
    )
    for turn_id, ended in news.items():
        if turn := turn_id and (_live(desk, turn_id) or ended or await desk.db.read(turns.get, turn_id)):
            known[turn_id] = turn
    latest = (turn if turn.id in news else _live(desk, turn.id) or turn for turn in known.values())
    return sorted(latest, key=lambda turn: turn.number)


def _live(desk: Desk, turn_id: str) -> Turn | None:
    host = desk.running.hosts.get(turn_id)
    return host.step_writer.shown() if host else None


async def stop(desk: Desk, person: Person, thread_id: str) -> None:
    """Cancels the running turn's whole tree, in whichever process, or withdraws the waiting turn's cards."""
    thread = await access.own_thread(desk, person, thread_id)
    if thread.running_turn and desk.running.has(thread.running_turn):
        desk.running.stop(thread.running_turn)
    elif thread.running_turn:
        await desk.db.write(signals.emit, desk.process, STOP, thread.running_turn)
    elif thread.waiting_turn:
        await transactions.end_waiting_turn(desk, thread.id, thread.waiting_turn, "stopped")


async def rename(desk: Desk, person: Person, thread_id: str, title: str) -> None:
    thread = await access.own_thread(desk, person, thread_id)
    if not (title := " ".join(storable(title).split())):
        raise Refused("invalid", "desk.empty_title")

    def retitle(connection: Connection) -> None:
        stored.change(connection, thread_id, title=title[: 3 * TITLE_LENGTH])
        thread_lists.announce_change(connection, thread.workspace, thread.owner)

    await desk.db.write(retitle)


async def rate(
    desk: Desk, person: Person, turn_id: str, rating: int | None, comment: str | None = None
) -> None:
    """1 for helpful, 0 for not, None to take a rating back."""
    turn = await desk.db.read(turns.get, turn_id)
    await access.own_thread(desk, person, turn.thread if turn else "")
    if rating not in (0, 1, None):
        raise Refused("invalid", "desk.bad_rating")
    if comment and len(comment) > COMMENT_LENGTH:
        raise Refused("invalid", "desk.too_long", length=len(comment), limit=COMMENT_LENGTH)
    await desk.db.write(turns.rate, turn_id, rating, comment)


async def delete(desk: Desk, person: Person, thread_id: str) -> None:
    def remove(connection: Connection) -> Thread:
        thread, _ = transactions.lock_idle_thread(connection, thread_id)
        stored.remove(connection, thread_id)
        thread_lists.announce_change(connection, thread.workspace, thread.owner)
        signals.emit(connection, desk.process, transactions.inbox_topic(thread.workspace))
        return thread

    await stop(desk, person, thread_id)
    thread = await transactions.when_idle(desk.db, remove)
    desk.dry_runs.pop(thread_id, None)
    desk.just_started.pop(thread_id, None)
    desk.hub.publish(transactions.inbox_topic(thread.workspace))
