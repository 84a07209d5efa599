"""An operator's claim on a conversation: releasing, reassigning and expiring it."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection

from chat_app.desk import access
from chat_app.desk.accounts.callers import Callers
from chat_app.desk.config import Mode
from chat_app.desk.conversations import transactions
from chat_app.desk.errors import Refused
from chat_app.desk.handoffs import handoffs
from chat_app.desk.hub import Hub
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.engine.turn import NOTICES
from chat_app.store import accounts, threads
from chat_app.store import handoffs as stored
from chat_app.store.accounts import Account
from chat_app.store.database import Database
from chat_app.store.handoffs import HandOff, unanswered_since
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Person

_OPERATING = ("operator", "admin")


@dataclass
class Claims:
    _mode: Mode
    _db: Database
    _hub: Hub
    _definitions: Definitions
    _callers: Callers

    async def operators(self, workspace_id: str) -> dict[str, str]:
        """The name of everyone who may take a conversation, by id."""
        if self._mode.local:
            people = self._definitions.workspace(workspace_id).settings.people.values()
            return {each.id: each.name for each in people if each.role in _OPERATING}
        found = await self._db.read(accounts.candidates, workspace_id)
        return {each.id: each.name for each in found if self._may_operate(each, workspace_id)}

    def _may_operate(self, account: Account | None, workspace_id: str) -> bool:
        if account is None or account.disabled:
            return False
        membership = self._callers.membership_of(account, workspace_id)
        return membership is not None and membership.role in _OPERATING

    async def of_colleagues(self, admin: Person, workspace_id: str) -> list[HandOff]:
        access.require_role(admin, workspace_id, "admin")
        found = await self._db.read(stored.still_open, workspace_id, with_tours=self._mode.local)
        return [each for each in found if each.operator not in (None, admin.id)]

    async def pass_on(self, person: Person, thread_id: str, to: str | None = None) -> None:
        """To another operator, or else back to the queue. An administrator may pass on anyone's."""
        known = await self._db.read(threads.get, thread_id)
        if not known or not access.has_role(person, known.workspace, "operator"):
            raise Refused("not_found", "desk.no_thread", thread=thread_id)
        names = await self.operators(known.workspace)
        if to and to not in names:
            raise Refused("invalid", "desk.not_an_operator")

        def change(connection: Connection) -> Thread:
            thread, _ = transactions.lock_thread(connection, thread_id)
            if not (hand_off := stored.get(connection, thread.hand_off)):
                raise Refused("conflict", "desk.not_handed_off")
            if hand_off.operator == to:
                return thread
            if hand_off.operator not in (None, person.id) and person.role != "admin":
                raise Refused("conflict", "desk.claimed_by", name=hand_off.operator_name)
            stored.assign(connection, hand_off.id, to, names[to] if to else None)
            handoffs.record(
                connection, self._hub.process, thread, person.id, "reassigned" if to else "released"
            )
            return thread

        handoffs.notify(self._hub, await self._db.write(change))

    async def release_lapsed(self, workspace_id: str) -> None:
        """Requeues each conversation whose operator is gone, is away, or has left it unanswered."""
        if not (claimed := await self._db.read(stored.claimed, workspace_id)):
            return
        cutoff = time.time() - 60 * self._definitions.workspace(workspace_id).settings.claim_minutes

        def has_lapsed(connection: Connection, hand_off: HandOff) -> bool:
            # A command runs in local mode even beside a server with accounts, so it cannot check roles.
            if not self._mode.local:
                holder = accounts.get(connection, hand_off.operator or "")
                if not self._may_operate(holder, workspace_id):
                    return True
            if (hand_off.attended_at or 0) >= cutoff:
                return False
            if not stored.anyone_present(connection, workspace_id, cutoff, hand_off.operator):
                return True
            return (unanswered_since(connection, hand_off.thread_id) or cutoff) < cutoff

        def release(connection: Connection, hand_off: HandOff) -> Thread | None:
            found = threads.lock(connection, hand_off.thread_id)
            if not found or stored.get(connection, hand_off.id) != hand_off:
                return None
            stored.assign(connection, hand_off.id, None, None)
            handoffs.record(connection, self._hub.process, found[0], NOTICES.id, "claim_lapsed")
            return found[0]

        for hand_off in claimed:
            if await self._db.read(has_lapsed, hand_off) and (
                thread := await self._db.write(release, hand_off)
            ):
                handoffs.notify(self._hub, thread)
