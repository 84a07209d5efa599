"""Reading the audit log, and reviewing conversations, which the log records."""

from collections.abc import Iterable
from dataclasses import dataclass

from chat_app.desk import access
from chat_app.desk.accounts.callers import Callers
from chat_app.desk.accounts.names import VISITOR
from chat_app.desk.config import Mode
from chat_app.desk.conversations.threads import Threads
from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.errors import Refused
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.engine.turn import Turn
from chat_app.store import accounts, audit, customers, privacy, threads, turns
from chat_app.store.audit import Entry
from chat_app.store.database import Database
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Person


@dataclass
class AuditLog:
    _mode: Mode
    _db: Database
    _definitions: Definitions
    _visibility: Visibility
    _callers: Callers
    _threads: Threads

    async def names(self, person: Person, workspace_id: str, also: Iterable[str] = ()) -> dict[str, str]:
        """By id, the names of the members, of other accounts that chatted here, and of visitors in `also`."""
        if not (
            access.has_role(person, workspace_id, "admin") or self._visibility.reviews(person, workspace_id)
        ):
            raise Refused("forbidden", "desk.needs_role", role="admin")
        visitors = {id for id in also if id.startswith(VISITOR)}
        seen = await self._db.read(customers.last_seen_as, workspace_id, visitors)
        named = {id: f"{each.name} · {each.external_id}" for id, each in seen.items() if each.visitor}
        if self._mode.local:
            people = self._definitions.workspace(workspace_id).settings.people
            return named | {id: each.name for id, each in people.items()}
        found = await self._db.read(accounts.candidates, workspace_id)
        members = {each.id: each.name for each in found if self._callers.membership_of(each, workspace_id)}
        return named | await self._db.read(accounts.names_among, threads.owners(workspace_id)) | members

    async def entries(
        self,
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
        return await self._db.read(audit.recent, workspace_id, before, limit, actor=actor, action=action)

    async def review(
        self, person: Person, thread_id: str
    ) -> tuple[Thread, list[Turn], dict[str, str | None]]:
        """With its ratings' comments by turn id. Always audited, even if they could read it anyway."""
        thread = await self._threads.get(person, thread_id)
        self._visibility.require_reviewer(person, thread.workspace)
        await self._db.write(audit.record, thread.workspace, person.id, "reviewed", thread.id)
        found = await self._db.read(turns.of_thread, thread.id)
        comments = await self._db.read(privacy.comments, thread.id)
        return thread, [self._visibility.visible(person, turn) for turn in found], comments
