"""Reading, adding and removing the documents of a knowledge base. Changes apply at once, on every replica."""

import asyncio
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from chat_app.abilities.knowledge.blocks import Document, Unreadable
from chat_app.abilities.knowledge.documents import DocumentReport, DocumentSet, load
from chat_app.abilities.knowledge.library import Library
from chat_app.abilities.knowledge.links import link_from
from chat_app.abilities.knowledge.readers import read_document
from chat_app.desk import access
from chat_app.desk.errors import Refused
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.desk.workspaces.state import WorkspaceState, decode_agent
from chat_app.desk.workspaces.upload_mirror import digest_of
from chat_app.store import audit, edits, versions
from chat_app.store.database import Database
from chat_app.store.edits import DocumentEdit
from chat_app.text.normalize import fold, numbered
from chat_app.workspace.definitions import Agent, Person
from chat_app.workspace.workspace import Workspace

MAX_NAME_BYTES = 200

_UNSAFE = re.compile(r'[<>:"|?*]')
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)\.", re.IGNORECASE)


@dataclass(frozen=True)
class Uploads:
    """Readable documents that are to be added to one knowledge base."""

    base: str
    is_new: bool
    """Whether the base is made by this upload, and so must not exist."""
    contents: Mapping[str, bytes]
    """By name."""
    seen: Collection[str] | None = None
    """The digests of the earlier uploads that the person saw. Replacing any other is a conflict."""


@dataclass(frozen=True)
class ReadDocument:
    report: DocumentReport
    document: Document | None
    """None if it cannot be read. The report says why."""
    link: str | None


@dataclass
class Documents:
    _db: Database
    _definitions: Definitions
    _library: Library
    _last_read: dict[tuple[str, str], Document] = field(default_factory=dict)
    """One document, by name and digest, so that paging through a long one reads it once."""

    async def read(self, person: Person, workspace_id: str, base: str, name: str) -> ReadDocument:
        access.require_role(person, workspace_id, "builder")
        drafts = self._definitions.of(workspace_id).drafts
        reports = (
            await self._library.documents(drafts, base) if base in drafts.folders_in("knowledge") else []
        )
        if not (report := next((each for each in reports if each.document == name), None)):
            raise Refused("not_found", "studio.no_document", name=name)
        document = self._last_read.get(key := (name, report.digest))
        if not document and report.passages:
            document = await asyncio.to_thread(_read_file, drafts, base, name)
            self._last_read = {key: document}
        pattern = drafts.settings.links.get(base)
        return ReadDocument(report, document, report.link or (link_from(pattern, name) if pattern else None))

    async def new_base_name(self, workspace_id: str, agent_id: str) -> str:
        """Like the agent's id, and unlike any base that exists or that an agent has ever named."""
        taken = await self._db.read(_taken_names, self._definitions.of(workspace_id))
        return free_name(agent_id, taken)

    async def upload(self, person: Person, workspace_id: str, uploads: Uploads) -> None:
        access.require_role(person, workspace_id, "builder")
        await self._definitions.change(workspace_id, partial(store_uploads, person=person, uploads=uploads))

    async def remove(self, person: Person, workspace_id: str, base: str, name: str) -> None:
        """A file in the workspace's folder is only hidden, until `frontdesk pull` deletes it."""
        access.require_role(person, workspace_id, "builder")
        drafts = self._definitions.of(workspace_id).drafts
        _check_base(drafts, base)
        if name not in [report.document for report in await self._library.documents(drafts, base)]:
            raise Refused("not_found", "studio.no_document", name=name)
        await self._definitions.change(workspace_id, partial(_store, person=person, base=base, name=name))

    async def restore(self, person: Person, workspace_id: str, base: str, name: str) -> None:
        """Brings back a file of the workspace's own that the Studio removed or replaced."""
        access.require_role(person, workspace_id, "builder")

        def store(connection: Connection, latest: WorkspaceState) -> None:
            if (base, name) not in [(edit.base, edit.name) for edit in latest.documents if edit.original]:
                raise Refused("not_found", "studio.no_document", name=name)
            edits.drop_document(connection, workspace_id, base, name)
            audit.record(connection, workspace_id, person.id, "restore_document", f"{base}/{name}")

        await self._definitions.change(workspace_id, store)


def _read_file(workspace: Workspace, base: str, name: str) -> Document:
    """It was read when it was indexed, so this fails only if it has just changed."""
    files = DocumentSet(workspace.folder / "knowledge" / base, workspace.uploads and workspace.uploads / base)
    if not (file := files.documents().get(name)):
        raise Refused("not_found", "studio.no_document", name=name)
    try:
        return read_document(name, load(Path(file.path), file.stamp[0]))
    except Unreadable as why:
        raise Refused("invalid", why.key, **why.values) from why


def file_name(sent: str) -> str:
    """The browser's file name, made safe on every operating system."""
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


async def checked_name(sent: str, content: bytes) -> str:
    """The name that the document gets. Refuses one that cannot be read."""
    name = file_name(sent)
    try:
        await asyncio.to_thread(read_document, name, content)
    except Unreadable as why:
        raise Refused("invalid", why.key, **why.values) from why
    return name


def readers_of(state: WorkspaceState, base: str) -> list[Agent]:
    """The agents that have the base in their draft or in production, archived ones too."""
    agents = (*state.published.values(), *state.written.values())
    return list({agent.id: agent for agent in agents if base in agent.knowledge}.values())


def free_name(stem: str, taken: Collection[str]) -> str:
    """`taken` is folded, since some file systems ignore case and accents."""
    return next(name for name in numbered(stem) if fold(name) not in taken)


def check_uploads(connection: Connection, state: WorkspaceState, uploads: Uploads) -> None:
    if not uploads.is_new:
        _check_base(state.files, uploads.base)
    elif fold(uploads.base) in _taken_names(connection, state):
        raise Refused("conflict", "studio.base_taken", name=uploads.base)
    for edit in state.documents:
        content = uploads.contents.get(edit.name) if edit.base == uploads.base else None
        if (
            content
            and uploads.seen is not None
            and edit.digest not in (None, digest_of(content), *uploads.seen)
        ):
            raise Refused("conflict", "studio.newer_document", name=edit.name)


def store_uploads(
    connection: Connection, state: WorkspaceState, person: Person, uploads: Uploads, *, fix: bool = False
) -> None:
    check_uploads(connection, state, uploads)
    for name, content in uploads.contents.items():
        _store(connection, state, person, uploads.base, name, content, fix=fix)


def _check_base(workspace: Workspace, base: str) -> None:
    if base not in workspace.folders_in("knowledge"):
        raise Refused("not_found", "studio.mistake_unknown_knowledge", name=base)


def _taken_names(connection: Connection, state: WorkspaceState) -> set[str]:
    """Includes names in old versions, since after a rollback they would read a new base of that name."""
    workspace = state.files
    frozen = (each for id in state.released for each in versions.history(connection, workspace.id, id))
    agents = (
        *workspace.agents.values(),
        *state.written.values(),
        *(decode_agent(v.definition) for v in frozen),
    )
    named = (base for agent in agents for base in agent.knowledge)
    uploaded = (edit.base for edit in state.documents)
    return set(map(fold, (*workspace.folders_in("knowledge"), *uploaded, *named)))


def _store(
    connection: Connection,
    state: WorkspaceState,
    person: Person,
    base: str,
    name: str,
    content: bytes | None = None,
    *,
    fix: bool = False,
) -> None:
    workspace = state.files
    original = digest_on_disk(workspace, base, name)
    edit = DocumentEdit(workspace.id, base, name, digest_of(content) if content else None, original)
    if edit not in state.documents:
        edits.save_document(connection, edit, content)
        action = "upload_document" if content else "remove_document"
        details = {"fix": True} if fix else {}
        audit.record(connection, workspace.id, person.id, action, f"{base}/{name}", **details)
