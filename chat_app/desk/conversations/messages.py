"""Starting a conversation, and saying something in it."""

from __future__ import annotations

import asyncio
import re
import time
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from chat_app.desk import access
from chat_app.desk.access import require_agent
from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.dry_run import DryRun
from chat_app.desk.conversations.turn_host import TurnHost
from chat_app.desk.errors import Refused
from chat_app.desk.spending import caps
from chat_app.desk.workspaces import definitions
from chat_app.engine import runner
from chat_app.engine.runner import Incoming
from chat_app.engine.steps import new_id
from chat_app.engine.transcript import Checkpoint
from chat_app.engine.turn import MESSAGE_LIMIT, Turn
from chat_app.store import data, signals, threads, turns
from chat_app.store.base import storable
from chat_app.store.threads import Thread
from chat_app.text.catalogue import LANGUAGES, nearest_language, t
from chat_app.text.normalize import fold
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk

HISTORY_LIMIT = 1_000_000
"""Characters in the history that a client sends with a message."""
_REQUEST_LENGTH = 2000


async def start_thread(
    desk: Desk,
    person: Person,
    workspace_id: str,
    *,
    agent: str | None = None,
    draft: bool = False,
    dry_run: DryRun | None = None,
    id: str | None = None,
    author: Person | None = None,
) -> Thread:
    """Drafts answer only if `author` (by default, the person) is a builder."""
    if not access.belongs(person, workspace_id):
        raise Refused("not_found", "desk.no_workspace", workspace=workspace_id)
    if draft:
        access.require_role(author or person, workspace_id, "builder")
    draft = dry_run.draft if dry_run else draft
    workspace = (dry_run and dry_run.workspace) or await definitions.in_force(desk, workspace_id, draft=draft)
    agent = agent or workspace.settings.entry
    thread = Thread(
        storable(id or new_id()),
        workspace_id,
        person.id,
        agent,
        draft=draft,
        dry_run=bool(dry_run),
        listed=not dry_run or dry_run.listed,
    )

    require_agent(desk, workspace, thread, person)

    def add(connection: Connection) -> None:
        threads.add(connection, thread)
        if dry_run:
            data.add_dry_run(connection, thread.id)

    try:
        await desk.db.write_unsynced(add)
    except IntegrityError:
        raise Refused("conflict", "desk.thread_exists", thread=thread.id) from None
    if dry_run:
        desk.dry_runs[thread.id] = dry_run
    desk.just_started[thread.id] = thread
    return thread


async def workspace_for(desk: Desk, thread: Thread) -> Workspace:
    dry_run = desk.dry_run_of(thread)
    return (dry_run and dry_run.workspace) or await definitions.in_force(
        desk, thread.workspace, draft=thread.draft
    )


@dataclass
class Sent:
    """A turn on its way. `stage` is set once the thread is ours."""

    ended: asyncio.Task[Turn]
    host: asyncio.Future[TurnHost]

    async def accepted(self) -> Turn:
        """Returns once the message is stored, or the turn has ended without it."""
        either: list[asyncio.Future[Any]] = [self.ended, self.host]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if self.host.done():
            host = self.host.result()
            heard = asyncio.ensure_future(host.accepted.wait())
            try:
                await asyncio.wait([self.ended, heard], return_when=asyncio.FIRST_COMPLETED)
            finally:
                heard.cancel()
            if not self.ended.done() and await host.step_writer.try_to_store():
                return host.step_writer.shown()
        return await asyncio.shield(self.ended)


def check_message(incoming: Incoming) -> None:
    if not incoming.text.strip() and not incoming.attachments:
        raise Refused("invalid", "desk.empty_message")
    for length, limit in (
        (len(incoming.text), MESSAGE_LIMIT),
        (max((len(each.text) for each in incoming.earlier), default=0), MESSAGE_LIMIT),
        (sum(len(each.text) for each in incoming.earlier), HISTORY_LIMIT),
    ):
        if length > limit:
            raise Refused("invalid", "desk.too_long", length=length, limit=limit)


def send(desk: Desk, person: Person, thread_id: str, message: str | Incoming, language: str | None) -> Sent:
    incoming = Incoming(message) if isinstance(message, str) else message
    check_message(incoming)
    incoming = replace(incoming, text=storable(incoming.text))
    host: asyncio.Future[TurnHost] = asyncio.get_running_loop().create_future()
    return Sent(desk.running.spawn(_turn(desk, person, thread_id, incoming, language, host)), host)


async def _turn(
    desk: Desk,
    person: Person,
    thread_id: str,
    incoming: Incoming,
    language: str | None,
    staged: asyncio.Future[TurnHost],
) -> Turn:
    thread = desk.just_started.pop(thread_id, None)
    if thread is None or not access.owns(person, thread):
        thread = await access.own_thread(desk, person, thread_id)
    workspace = await workspace_for(desk, thread)
    require_agent(desk, workspace, thread, person)
    language = nearest_language(language, nearest_language(workspace.settings.language))
    turn = Turn(thread.id, workspace.id, person, thread.agent, language, incoming.turn_id or new_id())
    with desk.running.claiming(turn.id):
        try:
            thread, checkpoint, turn = await desk.db.write_unsynced(_claim, desk, workspace, turn, incoming)
        except transactions.Busy:
            raise Refused("conflict", "desk.still_answering") from None
        if turn.status != "running":
            desk.hub.publish(transactions.thread_topic(thread.id), turn.id)
            return turn
        if thread.waiting_turn:
            await transactions.announce_closed(desk, thread.waiting_turn)
        host = TurnHost(desk, thread, turn, workspace, desk.config.model)
        staged.set_result(host)
        answer = partial(runner.run_turn, incoming=incoming, asks_for_a_person=_asks_for_a_person)
        act = partial(runner.record_for_operator, incoming=incoming) if thread.hand_off else answer
        return await desk.running.perform(host, checkpoint, act)


def _asks_for_a_person(text: str) -> bool:
    from chat_app.offline.words import has_cue

    return has_cue("person", text[:_REQUEST_LENGTH])


def _claim(
    connection: Connection, desk: Desk, workspace: Workspace, turn: Turn, incoming: Incoming
) -> tuple[Thread, Checkpoint, Turn]:
    thread, checkpoint = transactions.lock_idle_thread(connection, turn.thread)
    if not desk.config.scratch:
        caps.count_message(connection, workspace, turn.person.id, guest=turn.person.guest)
    turn = replace(turn, number=thread.turn_count + 1)
    counted = {"turn_count": turn.number, "updated_at": time.time()}
    signals.emit(connection, desk.process, transactions.thread_topic(thread.id), turn.id)
    if thread.waiting_turn and _only_agrees(incoming.text) and not incoming.attachments:
        waiting = turns.get(connection, thread.waiting_turn)
        assert waiting
        pointer = t(
            "desk.waiting_for_role" if waiting.waits_for_staff else "desk.use_the_card", turn.language
        )
        turn = replace(turn, status="completed", message=incoming.text, answer=pointer)
        turns.add(connection, turn, None)
        threads.change(connection, thread.id, None, **counted)
        return thread, checkpoint, replace(turn, status="waiting", points_to=waiting.approvals)
    if thread.waiting_turn:
        transactions.move_on(connection, desk.process, thread, checkpoint)
    turns.add(connection, turn, desk.process)
    threads.change(connection, thread.id, None, running_turn=turn.id, **counted)
    return thread, checkpoint, turn


def _only_agrees(text: str) -> bool:
    """ "Yes, go ahead" and its like. Typed words approve nothing, but they are no change of subject."""
    if len(text) > 120:
        return False
    assent, filler = (
        {fold(word) for language in LANGUAGES for word in t(key, language).split()}
        for key in ("desk.words_of_assent", "desk.words_around_assent")
    )
    # Chinese has no spaces, so its words are looked for inside a run of characters.
    chinese = sorted((word for word in assent | filler if word > "\u2e80"), key=len, reverse=True)
    words = set(re.findall("|".join([*chinese, r"[a-z0-9']+", r"\w"]), fold(text).replace("’", "'")))
    return bool(words & assent) and words <= assent | filler
