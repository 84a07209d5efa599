"""Adding documents to a knowledge base and taking them out. Both apply at once, on every replica."""

import asyncio
import re
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from chat_app.abilities.knowledge.blocks import Unreadable
from chat_app.abilities.knowledge.reading import read_blocks
from chat_app.desk import access
from chat_app.desk.errors import Refused
from chat_app.desk.studio.mirror import digest_of
from chat_app.desk.studio.standing import Standing
from chat_app.store import audit, edits
from chat_app.store.edits import DocumentEdit
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk

MAX_NAME_BYTES = 200

_UNSAFE = re.compile(r'[<>:"|?*]')
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)\.", re.IGNORECASE)


def file_name(sent: str) -> str:
    """A name that is one plain file on every system, as near as may be to what the browser sent."""
    last = re.split(r"[/\\]", unicodedata.normalize("NFC", sent))[-1]
    name = _UNSAFE.sub("_", "".join(filter(str.isprintable, last))).lstrip(". ~").rstrip(". ")
    if not name or len(name.encode()) > MAX_NAME_BYTES:
        raise Refused("invalid", "studio.bad_file_name")
    return f"_{name}" if _DEVICES.match(name) else name


def path_of(workspace: Workspace, base: str, name: str) -> Path:
    return workspace.folder / "knowledge" / base / name


def digest_on_disk(workspace: Workspace, base: str, name: str) -> str | None:
    path = path_of(workspace, base, name)
    return digest_of(path.read_bytes()) if path.is_file() else None


async def upload(
    desk: "Desk", person: Person, workspace_id: str, base: str, sent: str, content: bytes
) -> str:
    """The document's name. `base` exists, or is the id of an agent that gets a base of its own."""
    access.require_role(person, workspace_id, "builder")
    drafts, name = desk.definitions.of(workspace_id).drafts, file_name(sent)
    if base not in drafts.agents:
        _check_base(drafts, base)
    try:
        await asyncio.to_thread(read_blocks, name, content)
    except Unreadable as why:
        raise Refused("invalid", why.key, **why.values) from why
    await _store(desk, person, drafts, base, name, content)
    return name


async def remove(desk: "Desk", person: Person, workspace_id: str, base: str, name: str) -> None:
    """A file in the workspace's folder is only hidden, until `frontdesk pull` deletes it."""
    access.require_role(person, workspace_id, "builder")
    drafts = desk.definitions.of(workspace_id).drafts
    _check_base(drafts, base)
    if name not in [report.document for report in await desk.equipment.library.documents(drafts, base)]:
        raise Refused("not_found", "studio.no_document", name=name)
    await _store(desk, person, drafts, base, name, None)


async def restore(desk: "Desk", person: Person, workspace_id: str, base: str, name: str) -> None:
    """Brings back a file of the workspace's own that the Studio removed or replaced."""
    access.require_role(person, workspace_id, "builder")

    def store(connection: Connection, latest: Standing) -> None:
        if (base, name) not in [(edit.base, edit.name) for edit in latest.documents if edit.original]:
            raise Refused("not_found", "studio.no_document", name=name)
        edits.drop_document(connection, workspace_id, base, name)
        audit.record(connection, workspace_id, person.id, "restore_document", f"{base}/{name}")

    await desk.definitions.change(workspace_id, store)


def _check_base(workspace: Workspace, base: str) -> None:
    if base not in workspace.folders_in("knowledge"):
        raise Refused("not_found", "studio.mistake_unknown_knowledge", name=base)


async def _store(
    desk: "Desk", person: Person, workspace: Workspace, base: str, name: str, content: bytes | None
) -> None:
    original = await asyncio.to_thread(digest_on_disk, workspace, base, name)
    edit = DocumentEdit(workspace.id, base, name, digest_of(content) if content else None, original)

    def store(connection: Connection, _: Standing) -> None:
        edits.save_document(connection, edit, content)
        action = "upload_document" if content else "remove_document"
        audit.record(connection, workspace.id, person.id, action, f"{base}/{name}")

    await desk.definitions.change(workspace.id, store)
