"""A person's own data in a workspace: taking a copy of it, and erasing it."""

from __future__ import annotations

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import IO, TYPE_CHECKING, Any
from zipfile import ZIP_DEFLATED, ZipFile

from sqlalchemy import Connection

from chat_app.desk import access
from chat_app.desk.conversations import notes, threads, transactions
from chat_app.desk.errors import Refused
from chat_app.desk.spending import caps
from chat_app.store import audit, files, signals
from chat_app.store import privacy as stored
from chat_app.store.sqlite_scrubber import mark_erased
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import Person

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk


@dataclass(frozen=True)
class PersonalData:
    conversations: int
    notes: int
    counted_until: datetime | None
    """When the last of their spending caps starts afresh. Until then, what they spent stays theirs."""
    accountable: bool
    """Staff stay named in the audit log while they hold their role, or erasing would hide what they did."""


async def personal_data(desk: Desk, person: Person, workspace_id: str) -> PersonalData:
    kept = await notes.list_notes(desk, person, workspace_id)
    owned = await desk.db.read(stored.owned_threads, workspace_id, person.id)
    until = max((cap.until for cap in _personal_caps(desk, person, workspace_id)), default=None)
    accountable = person.role != "user" or access.reviews(desk, person, workspace_id)
    return PersonalData(len(owned), len(kept), until, accountable)


async def export(desk: Desk, person: Person, workspace_id: str, file: IO[bytes]) -> None:
    """Writes a ZIP archive. Conversations are read as the chat reads them, so it hides the same things."""
    kept = await notes.list_notes(desk, person, workspace_id)
    done = await desk.db.read(audit.about, workspace_id, person.id)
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
            await desk.db.read(stored.owned_threads, workspace_id, person.id), 1
        ):
            with suppress(Refused):  # Deleted meanwhile.
                await _export_thread(desk, person, thread_id, archive, f"conversations/{number}")
    await desk.db.write(audit.record, workspace_id, person.id, "exported")


async def _export_thread(desk: Desk, person: Person, thread_id: str, archive: ZipFile, folder: str) -> None:
    thread = await threads.get_thread(desk, person, thread_id)
    comments = await desk.db.read(stored.comments, thread_id)
    turns = [
        {"at": _moment(turn.started_at), "message": turn.message, "attachments": turn.attachments}
        | {"operator": turn.operator, "rating": turn.rating, "comment": comments.get(turn.id)}
        | turn.to_json()
        for turn in await threads.read_turns(desk, person, thread_id)
    ]
    conversation = {"id": thread.id, "title": thread.title, "turns": turns}
    await asyncio.to_thread(lambda: archive.writestr(f"{folder}/conversation.json", _json(conversation)))
    for name, _, _ in await desk.db.read(files.listing, thread_id):
        data = await desk.db.read(files.data_of, thread_id, name)
        await asyncio.to_thread(archive.writestr, f"{folder}/files/{name}", data or b"")


async def erase(desk: Desk, person: Person, workspace_id: str) -> None:
    """If it is cut short, doing it again finishes it."""
    async with desk.db.scrubbing_once():
        await _erase(desk, person, workspace_id)


async def _erase(desk: Desk, person: Person, workspace_id: str) -> None:
    accountable = (await personal_data(desk, person, workspace_id)).accountable
    language = desk.workspace(workspace_id).settings.language
    alias = Person(id=stored.new_alias(), name=t("privacy.someone", language))
    for thread_id in await desk.db.read(stored.owned_threads, workspace_id, person.id):
        with suppress(Refused):  # Deleted meanwhile.
            await threads.delete(desk, person, thread_id)
    await notes.delete_notes(desk, person, workspace_id)
    for thread_id in await desk.db.read(stored.attended_threads, workspace_id, person.id):
        with suppress(Refused):
            await transactions.when_idle(desk.db, _leave_thread, desk.process, thread_id, person, alias)
            desk.hub.publish(transactions.thread_topic(thread_id))
    limits = _personal_caps(desk, person, workspace_id)

    def unname(connection: Connection) -> None:
        now = time.time()
        counted_since = min((cap.since.timestamp() for cap in limits), default=now)
        stored.unname_spending(connection, workspace_id, person.id, alias.id, counted_since)
        if limits:
            due = max(cap.until.timestamp() for cap in limits)
            stored.unname_spending_later(connection, workspace_id, person.id, alias.id, now, due)
        stored.unname_as_staff(connection, workspace_id, person.id, alias.name)
        audit.record(connection, workspace_id, person.id, "erased")
        if not accountable:
            stored.unname_in_audit(connection, workspace_id, person.id, alias.id)
        signals.emit(connection, desk.process, transactions.inbox_topic(workspace_id))
        mark_erased(connection)

    await desk.db.write(unname)
    desk.hub.publish(transactions.inbox_topic(workspace_id))


def _leave_thread(
    connection: Connection, process: str, thread_id: str, person: Person, alias: Person
) -> None:
    stored.unname_in_thread(
        connection, *transactions.lock_idle_thread(connection, thread_id), person.id, alias
    )
    signals.emit(connection, process, transactions.thread_topic(thread_id))


def _personal_caps(desk: Desk, person: Person, workspace_id: str) -> list[caps.Allowance]:
    allowances = caps.allowances(desk.workspace(workspace_id), person.id, guest=person.guest)
    return [cap for cap in allowances if cap.person]


def _moment(epoch: float) -> str:
    return datetime.fromtimestamp(epoch, UTC).isoformat(timespec="seconds")


def _json(value: Any) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False, default=str).encode(errors="replace")
