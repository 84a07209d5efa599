"""A person's own data in a workspace: taking a copy of it, and erasing it."""

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from sqlalchemy import Connection

from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.notes import Notes
from chat_app.desk.conversations.threads import Threads
from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.errors import Refused
from chat_app.desk.hub import Hub
from chat_app.desk.spending import caps
from chat_app.desk.visitors import merges
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.store import audit, files, handoffs, review_items, signals
from chat_app.store import privacy as stored
from chat_app.store.database import Database
from chat_app.store.sqlite_scrubber import mark_erased
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import Person


@dataclass(frozen=True)
class PersonalData:
    conversations: int
    notes: int
    counted_until: datetime | None
    """When their last spending cap resets. Until then, their spending stays under their id."""
    accountable: bool
    """Staff stay named in the audit log while they hold their role, or erasing would hide what they did."""


@dataclass
class Privacy:
    _db: Database
    _hub: Hub
    _definitions: Definitions
    _visibility: Visibility
    _notes: Notes
    _threads: Threads

    async def personal_data(self, person: Person, workspace_id: str) -> PersonalData:
        kept = await self._notes.list_own(person, workspace_id)
        owned = await self._db.read(stored.owned_threads, workspace_id, person.id)
        until = max((cap.until for cap in self._personal_caps(person, workspace_id)), default=None)
        accountable = person.role != "user" or self._visibility.reviews(person, workspace_id)
        return PersonalData(len(owned), len(kept), until, accountable)

    async def export(
        self, person: Person, workspace_id: str, file: IO[bytes], *, by_themselves: bool = True
    ) -> None:
        """Writes a ZIP archive. It hides the same fields as the chat does."""
        if by_themselves:
            await self._count_request(person, workspace_id)
        kept = await self._notes.list_own(person, workspace_id)
        done = await self._db.read(audit.about, workspace_id, person.id)
        about = {
            "format": 1,
            "person": person.model_dump() | {"workspace": workspace_id},
            "notes": [{"text": note.text, "at": _moment(note.created_at)} for note in kept],
            "audit_log": [
                {"at": _moment(each.at), "action": each.action, "subject": each.subject} for each in done
            ],
        }
        with ZipFile(file, "w", ZIP_DEFLATED) as archive:
            archive.writestr("me.json", _json(about))
            for number, thread_id in enumerate(
                await self._db.read(stored.owned_threads, workspace_id, person.id), 1
            ):
                with suppress(Refused):  # Deleted meanwhile.
                    await self._export_thread(person, thread_id, archive, f"conversations/{number}")
        if by_themselves:
            await self._db.write(audit.record, workspace_id, person.id, "exported")

    async def _export_thread(self, person: Person, thread_id: str, archive: ZipFile, folder: str) -> None:
        thread = await self._threads.get(person, thread_id)
        comments = await self._db.read(stored.comments, thread_id)
        turns = [
            {"at": _moment(turn.started_at), "message": turn.message, "attachments": turn.attachments}
            | {"operator": turn.operator, "rating": turn.rating, "comment": comments.get(turn.id)}
            | turn.to_json()
            for turn in await self._threads.read_turns(person, thread_id)
        ]
        contacts = await self._db.read(handoffs.contacts, thread_id)
        conversation = {"id": thread.id, "title": thread.title, "contact_details": contacts, "turns": turns}
        await asyncio.to_thread(lambda: archive.writestr(f"{folder}/conversation.json", _json(conversation)))
        for name, _, _ in await self._db.read(files.listing, thread_id):
            data = await self._db.read(files.data_of, thread_id, name)
            await asyncio.to_thread(archive.writestr, f"{folder}/files/{name}", data or b"")

    async def erase(self, person: Person, workspace_id: str, *, by_themselves: bool = True) -> None:
        """Safe to repeat if it was interrupted. Whoever does it for them makes their own audit entry."""
        if by_themselves:
            await self._count_request(person, workspace_id)
        async with self._db.scrubbing_once():
            await self._erase(person, workspace_id, by_themselves)

    async def _erase(self, person: Person, workspace_id: str, by_themselves: bool) -> None:
        accountable = (await self.personal_data(person, workspace_id)).accountable
        language = self._definitions.workspace(workspace_id).settings.language
        alias = Person(id=stored.new_alias(), name=t("privacy.someone", language))
        for thread_id in await self._db.read(stored.owned_threads, workspace_id, person.id):
            with suppress(Refused):  # Deleted meanwhile.
                await self._threads.delete(person, thread_id)
        await self._db.write(merges.finish_for, workspace_id, person.id)
        await self._notes.delete_all(person, workspace_id)
        for thread_id in await self._db.read(stored.attended_threads, workspace_id, person.id):
            with suppress(Refused):
                await transactions.when_idle(
                    self._db, _leave_thread, self._hub.process, thread_id, person, alias
                )
                self._hub.publish(transactions.thread_topic(thread_id))
        limits = self._personal_caps(person, workspace_id)

        def unname(connection: Connection) -> None:
            now = time.time()
            counted_since = min((cap.since.timestamp() for cap in limits), default=now)
            stored.anonymize_spending(connection, workspace_id, person.id, alias.id, counted_since)
            if limits:
                due = max(cap.until.timestamp() for cap in limits)
                stored.anonymize_spending_later(connection, workspace_id, person.id, alias.id, now, due)
            stored.anonymize_authorship(connection, workspace_id, person.id, alias.name)
            if by_themselves:
                audit.record(connection, workspace_id, person.id, "erased")
            if not accountable:
                stored.anonymize_in_audit(connection, workspace_id, person.id, alias.id)
                review_items.anonymize_decisions(connection, workspace_id, person.id, alias.id)
            signals.emit(connection, self._hub.process, transactions.inbox_topic(workspace_id))
            mark_erased(connection)

        await self._db.write(unname)
        self._hub.publish(transactions.inbox_topic(workspace_id))

    async def _count_request(self, person: Person, workspace_id: str) -> None:
        await self._db.write_unsynced(caps.count_request, self._definitions.workspace(workspace_id), person)

    def _personal_caps(self, person: Person, workspace_id: str) -> list[caps.ActiveCap]:
        allowances = caps.active_caps(self._definitions.workspace(workspace_id), person)
        return [cap for cap in allowances if cap.person]


def _leave_thread(
    connection: Connection, process: str, thread_id: str, person: Person, alias: Person
) -> None:
    stored.anonymize_in_thread(
        connection, *transactions.lock_idle_thread(connection, thread_id), person.id, alias
    )
    signals.emit(connection, process, transactions.thread_topic(thread_id))


def _moment(epoch: float) -> str:
    return datetime.fromtimestamp(epoch, UTC).isoformat(timespec="seconds")


def _json(value: Any) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False, default=str).encode(errors="replace")
