"""The workspaces that a process serves: their folders on record, and the definitions now in force."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from sqlalchemy import Connection

from chat_app.desk.errors import Refused
from chat_app.desk.workspaces.checks import check_workspace
from chat_app.desk.workspaces.state import WorkspaceState
from chat_app.desk.workspaces.upload_mirror import mirror
from chat_app.store import data, edits, signals, versions, workspaces
from chat_app.store.database import Database, StoreUnavailable
from chat_app.workspace.folders import bundled
from chat_app.workspace.mistakes import Mistake, WorkspaceError
from chat_app.workspace.watching import Stamp, stamp, touches
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk

T = TypeVar("T")
log = logging.getLogger("frontdesk")

TOPIC = "definitions"
LOOK_SECONDS = 1.0


async def in_force(desk: Desk, workspace_id: str, *, draft: bool = False) -> Workspace:
    """The same object while nothing changes, since it keys caches."""
    return desk.definitions.of(workspace_id).drafts if draft else desk.workspace(workspace_id)


@dataclass
class _Served:
    state: WorkspaceState
    stamp: Stamp | None
    """None for a workspace that was given as a value, whose folder is not watched."""
    broken: list[Mistake] = field(default_factory=list)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Definitions:
    """Keeps `desk.workspaces` at what is in production."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._served: dict[str, _Served] = {}

    async def add(self, source: Path | Workspace) -> Workspace:
        """What is in production, with warnings. Raises WorkspaceError with every mistake in a folder."""
        desk = self._desk
        seen = None if isinstance(source, Workspace) else stamp(source.resolve())
        files = source if isinstance(source, Workspace) else self._load(source)
        await register(desk.db, files.id, files.folder)
        await self._seed(files)
        state = WorkspaceState(files)
        if not desk.config.scratch:
            state = await desk.db.read(self._read, state, files)
        self._served[files.id] = _Served(state, seen)
        production = desk.workspaces[files.id] = state.production
        notes = state.notes()
        return replace(production, warnings=[*production.warnings, *notes]) if notes else production

    async def peek(self, files: Workspace) -> WorkspaceState:
        """How a workspace stands, without serving it or putting it on record."""
        known = await self._desk.db.read(workspaces.folder_of, files.id)
        if not known or await folder_of(self._desk.db, files.id) != files.folder:
            return WorkspaceState(files)
        files = self._with_uploads(files)
        return await self._desk.db.read(self._read, WorkspaceState(files), files)

    def of(self, workspace_id: str) -> WorkspaceState:
        return self._served[self._desk.workspace(workspace_id).id].state

    def broken(self, workspace_id: str) -> list[Mistake]:
        """Why its files, as they are now, are not the ones being served."""
        return self._served[workspace_id].broken

    async def refresh(self, workspace_id: str, *, store_changed: bool = True) -> WorkspaceState:
        """Reads the files again if they have changed, and then the store."""
        served = self._served[self._desk.workspace(workspace_id).id]
        async with served.lock:
            files = served.state.files
            seen, broken = served.stamp, served.broken
            if served.stamp is not None:
                seen = await asyncio.to_thread(stamp, files.folder)
                if seen != served.stamp and (broken or touches(files, served.stamp, seen)):
                    files, broken = await self._reload(files)
            lost = served.state.documents and files.uploads and not files.uploads.exists()
            if store_changed or lost or files is not served.state.files:
                served.state = await self._desk.db.read(self._read, served.state, files)
                self._desk.workspaces[workspace_id] = served.state.production
            served.stamp, served.broken = seen, broken
            return served.state

    async def change(self, workspace_id: str, work: Callable[[Connection, WorkspaceState], T]) -> T:
        """`work` gets the latest standing, and no other process changes it until `work` is committed."""
        desk, before = self._desk, await self.refresh(workspace_id)

        def locked(connection: Connection) -> T:
            workspaces.lock(connection, workspace_id)
            signals.emit(connection, desk.process, TOPIC, workspace_id)
            return work(connection, _stored(connection, before.files))

        result = await desk.db.write(locked)
        await self.refresh(workspace_id)
        return result

    async def keep_current(self) -> None:
        """For as long as the desk is open."""
        behind: set[str] = set()
        with self._desk.hub.subscribe(TOPIC) as changes:
            while not self._desk.config.scratch:
                news = await changes.next(LOOK_SECONDS)
                behind.update(self._served if "" in news else news)
                for workspace_id in list(self._served):
                    try:
                        await self.refresh(workspace_id, store_changed=workspace_id in behind)
                        behind.discard(workspace_id)
                    except (StoreUnavailable, OSError) as error:
                        log.warning("Could not bring %s up to date; trying again: %s", workspace_id, error)
                    except Exception:
                        log.exception("Could not bring %s up to date; trying again.", workspace_id)

    def _load(self, folder: Path) -> Workspace:
        return self._with_uploads(check_workspace(folder, self._desk.config.model)[0])

    def _with_uploads(self, files: Workspace) -> Workspace:
        return replace(files, uploads=self._desk.config.home / "cache" / "uploads" / files.id)

    async def _reload(self, last_good: Workspace) -> tuple[Workspace, list[Mistake]]:
        try:
            files = await asyncio.to_thread(self._load, last_good.folder)
        except WorkspaceError as error:
            log.warning("%s has mistakes, so its last good files go on serving.\n\n%s\n", last_good.id, error)
            return last_good, error.mistakes
        await self._seed(files)
        return files, []

    async def _seed(self, files: Workspace) -> None:
        self._desk.changed_seeds[files.id] = await self._desk.db.write(data.seed, files.id, files.seeds)

    def _read(self, connection: Connection, before: WorkspaceState, files: Workspace) -> WorkspaceState:
        """`before` itself, if nothing has changed."""
        now = _stored(connection, files)
        if files.uploads and files.uploads.is_relative_to(self._desk.config.home):
            mirror(connection, files.id, files.uploads)
        if now.documents != before.documents:
            return replace(now, files=replace(files))  # A Workspace lists its knowledge bases only once.
        same = (files, now.edits, now.released) == (before.files, before.edits, before.released)
        return before if same else now


def _stored(connection: Connection, files: Workspace) -> WorkspaceState:
    return WorkspaceState(
        files,
        edits.of_agents(connection, files.id),
        versions.in_production(connection, files.id),
        tuple(edits.of_documents(connection, files.id)),
    )


_DEMO = "(demo)"


def _on_record(folder: Path) -> str:
    # The demos move with the installation, and are the same demos wherever it is.
    return _DEMO if folder.resolve().parent == bundled("agents").resolve() else str(folder.resolve())


async def register(db: Database, workspace_id: str, folder: Path, *, move: bool = False) -> None:
    known = await db.write(workspaces.register, workspace_id, _on_record(folder), move=move)
    if known != _on_record(folder):
        theirs = await folder_of(db, workspace_id)
        raise Refused("conflict", "desk.other_folder", workspace=workspace_id, theirs=theirs, folder=folder)


async def folder_of(db: Database, workspace_id: str) -> Path:
    if not (known := await db.read(workspaces.folder_of, workspace_id)):
        raise Refused("not_found", "desk.no_workspace", workspace=workspace_id)
    return bundled("agents") / workspace_id if known == _DEMO else Path(known)
