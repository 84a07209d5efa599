"""Reading the audit log, and the names behind the ids in a workspace's records."""

from __future__ import annotations

from typing import TYPE_CHECKING

from chat_app.desk import access
from chat_app.desk.errors import Refused
from chat_app.store import audit
from chat_app.store.audit import Entry
from chat_app.workspace.definitions import Person

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk


async def names(desk: Desk, person: Person, workspace_id: str) -> dict[str, str]:
    """Everyone's name by id, for an administrator or a reviewer."""
    if not (access.has_role(person, workspace_id, "admin") or access.reviews(desk, person, workspace_id)):
        raise Refused("forbidden", "desk.needs_role", role="admin")
    return {id: each.name for id, each in desk.workspace(workspace_id).settings.people.items()}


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
    """Newest first, from just after the entry `before`. Its own people's sign-ins are among them."""
    access.require_role(person, workspace_id, "admin")
    people = list(await names(desk, person, workspace_id))
    return await desk.db.read(audit.search, workspace_id, people, actor, action, before, limit)
