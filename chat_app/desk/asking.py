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

from chat_app.desk import access, caps, definitions, records
from chat_app.desk.agent_access import require_agent
from chat_app.desk.errors import Refused
from chat_app.desk.rehearsal import Rehearsal
from chat_app.desk.stage import Stage
from chat_app.engine import conduct
from chat_app.engine.conduct import Incoming
from chat_app.engine.steps import new_id
from chat_app.engine.transcript import Checkpoint
from chat_app.engine.turn import MESSAGE_LIMIT, Turn
from chat_app.store import data, signals, threads, turns
from chat_app.store.base import storable
from chat_app.store.threads import Thread
from chat_app.text.catalogue import LANGUAGES, nearest_language, t
from chat_app.text.folding import fold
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
    rehearsal: Rehearsal | None = None,
    id: str | None = None,
    author: Person | None = None,
) -> Thread:
    """Drafts answer only if `author` (by default, the person) is a builder."""
    if not access.belongs(person, workspace_id):
        raise Refused("not_found", "desk.no_workspace", workspace=workspace_id)
    if draft:
        access.require_role(author or person, workspace_id, "builder")
    draft = rehearsal.draft if rehearsal else draft
    workspace = (rehearsal and rehearsal.workspace) or await definitions.in_force(
        desk, workspace_id, draft=draft
    )
    agent = agent or workspace.settings.entry
    thread = Thread(
        storable(id or new_id()),
        workspace_id,
        person.id,
        agent,
        draft=draft,
        rehearsal=bool(rehearsal),
        listed=not rehearsal or rehearsal.listed,
    )

    require_agent(desk, workspace, thread, person)

    def add(connection: Connection) -> None:
        threads.add(connection, thread)
        if rehearsal:
            data.add_rehearsal(connection, thread.id)

    try:
        await desk.db.jot(add)
    except IntegrityError:
        raise Refused("conflict", "desk.thread_exists", thread=thread.id) from None
    if rehearsal:
        desk.rehearsals[thread.id] = rehearsal
    desk.just_started[thread.id] = thread
    return thread


async def workspace_for(desk: Desk, thread: Thread) -> Workspace:
    rehearsal = desk.rehearsal_of(thread)
    return (rehearsal and rehearsal.workspace) or await definitions.in_force(
        desk, thread.workspace, draft=thread.draft
    )


@dataclass
class Sent:
    """A turn on its way. `stage` is set once the thread is ours."""

    ended: asyncio.Task[Turn]
    stage: asyncio.Future[Stage]

    async def accepted(self) -> Turn:
        """Returns once the message is stored, or the turn has ended without it."""
        either: list[asyncio.Future[Any]] = [self.ended, self.stage]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if self.stage.done():
            stage = self.stage.result()
            heard = asyncio.ensure_future(stage.accepted.wait())
            try:
                await asyncio.wait([self.ended, heard], return_when=asyncio.FIRST_COMPLETED)
            finally:
                heard.cancel()
            if not self.ended.done() and await stage.journal.try_to_store():
                return stage.journal.shown()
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
    stage: asyncio.Future[Stage] = asyncio.get_running_loop().create_future()
    return Sent(desk.running.spawn(_turn(desk, person, thread_id, incoming, language, stage)), stage)


async def _turn(
    desk: Desk,
    person: Person,
    thread_id: str,
    incoming: Incoming,
    language: str | None,
    staged: asyncio.Future[Stage],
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
            thread, checkpoint, turn = await desk.db.jot(_claim, desk, workspace, turn, incoming)
        except records.Busy:
            raise Refused("conflict", "desk.still_answering") from None
        if turn.status != "running":
            desk.hub.publish(records.thread_topic(thread.id), turn.id)
            return turn
        if thread.waiting_turn:
            await records.announce_closed(desk, thread.waiting_turn)
        stage = Stage(desk, thread, turn, workspace, desk.config.model)
        staged.set_result(stage)
        answer = partial(conduct.answer, incoming=incoming, asks_for_a_person=_asks_for_a_person)
        act = partial(conduct.listen, incoming=incoming) if thread.hand_off else answer
        return await desk.running.perform(stage, checkpoint, act)


def _asks_for_a_person(text: str) -> bool:
    from chat_app.offline.words import has_cue

    return has_cue("person", text[:_REQUEST_LENGTH])


def _claim(
    connection: Connection, desk: Desk, workspace: Workspace, turn: Turn, incoming: Incoming
) -> tuple[Thread, Checkpoint, Turn]:
    thread, checkpoint = records.lock_idle_thread(connection, turn.thread)
    if not desk.config.scratch:
        caps.count_message(connection, workspace, turn.person.id, guest=turn.person.guest)
    turn = replace(turn, number=thread.turn_count + 1)
    counted = {"turn_count": turn.number, "updated_at": time.time()}
    signals.emit(connection, desk.process, records.thread_topic(thread.id), turn.id)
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
        records.move_on(connection, desk.process, thread, checkpoint)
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
