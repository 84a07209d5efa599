"""Oversight: reading the audit log, and reviewing conversations, which it records."""

from __future__ import annotations

from typing import TYPE_CHECKING

from chat_app.desk import access
from chat_app.desk.accounts.callers import membership_of
from chat_app.desk.conversations import threads
from chat_app.desk.conversations.visibility import visible
from chat_app.desk.errors import Refused
from chat_app.engine.turn import Turn
from chat_app.store import accounts, audit, turns
from chat_app.store.audit import Entry
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Person

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk


async def names(desk: Desk, person: Person, workspace_id: str) -> dict[str, str]:
    """Everyone's name by id, for an administrator or a reviewer."""
    if not (access.has_role(person, workspace_id, "admin") or access.reviews(desk, person, workspace_id)):
        raise Refused("forbidden", "desk.needs_role", role="admin")
    if desk.local:
        return {id: each.name for id, each in desk.workspace(workspace_id).settings.people.items()}
    found = await desk.db.read(accounts.candidates, workspace_id)
    return {each.id: each.name for each in found if membership_of(desk, each, workspace_id)}


async def entries(
    desk: Desk,
    person: Person,
    workspace_id: str,
    *,
    actor: str = "",
    action: str = "",
    before: str = "",
    limit: int = 100,
) -> list[Entry]:
    """Newest first, from just after the entry `before`."""
    access.require_role(person, workspace_id, "admin")
    return await desk.db.read(audit.recent, workspace_id, before, limit, actor=actor, action=action)


async def review(desk: Desk, person: Person, thread_id: str) -> tuple[Thread, list[Turn]]:
    """Logged whatever other right the reviewer has to read it."""
    thread = await threads.get_thread(desk, person, thread_id)
    if not access.reviews(desk, person, thread.workspace):
        raise Refused("forbidden", "desk.not_a_reviewer")
    await desk.db.write(audit.record, thread.workspace, person.id, "reviewed", thread.id)
    return thread, [visible(desk, person, turn) for turn in await desk.db.read(turns.of_thread, thread.id)]
