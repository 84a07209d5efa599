"""The workspaces that a process serves: their registered folders, and their current definitions."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection

from chat_app.desk.access import Member
from chat_app.desk.config import Config, Mode
from chat_app.desk.conversations.dry_run import DryRuns
from chat_app.desk.errors import Refused
from chat_app.desk.hub import Hub
from chat_app.desk.workspaces.checks import check_workspace
from chat_app.desk.workspaces.state import WorkspaceState
from chat_app.desk.workspaces.upload_mirror import mirror
from chat_app.models.checks import OFFLINE
from chat_app.store import data, edits, scenarios, signals, versions, workspaces
from chat_app.store.database import Database, StoreUnavailable
from chat_app.store.threads import Thread
from chat_app.workspace.connected_model import ConnectedModel, read_connected
from chat_app.workspace.definitions import Person
from chat_app.workspace.folders import bundled
from chat_app.workspace.mistakes import Mistake, WorkspaceError
from chat_app.workspace.watching import Stamp, stamp, touches
from chat_app.workspace.workspace import Workspace

T = TypeVar("T")
log = logging.getLogger("frontdesk")

TOPIC = "definitions"
LOOK_SECONDS = 1.0
_DEMO = "(demo)"


@dataclass
class _Served:
    state: WorkspaceState
    stamp: Stamp | None
    """None for a workspace that was given as a value, whose folder is not watched."""
    broken: list[Mistake] = field(default_factory=list)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Definitions:
    """Loads workspaces, and keeps them in step with their files and the store."""

    def __init__(self, config: Config, mode: Mode, db: Database, hub: Hub, dry_runs: DryRuns) -> None:
        self._config = config
        self._mode = mode
        self._db = db
        self._hub = hub
        self._dry_runs = dry_runs
        self._served: dict[str, _Served] = {}
        self.workspaces: dict[str, Workspace] = {}
        """What is in production, by id."""
        self.changed_seeds: dict[str, list[str]] = {}
        """By workspace, the files in data/ that have changed since they seeded `ctx.data`."""

    def workspace(self, workspace_id: str) -> Workspace:
        if workspace_id not in self.workspaces:
            raise Refused("not_found", "desk.no_workspace", workspace=workspace_id)
        return self.workspaces[workspace_id]

    def person(self, workspace_id: str, person_id: str | None = None) -> Person:
        """One of the workspace's `people`; by default, the first."""
        workspace = self.workspace(workspace_id)
        people = workspace.settings.people
        if person_id is not None and person_id not in people:
            raise Refused("not_found", "desk.no_person", person=person_id, people=", ".join(people))
        person = workspace.default_person if person_id is None else people[person_id]
        return Member(workspace=workspace_id, **vars(person))

    def in_force(self, workspace_id: str, *, draft: bool) -> Workspace:
        """The same object while nothing changes, since it keys caches."""
        return self.of(workspace_id).drafts if draft else self.workspace(workspace_id)

    def for_thread(self, thread: Thread) -> Workspace:
        dry_run = self._dry_runs.of(thread)
        return (dry_run and dry_run.workspace) or self.in_force(thread.workspace, draft=thread.draft)

    async def open(self, workspace_id: str) -> Workspace:
        """From its registered folder, for a command that was given only a thread or an approval."""
        return self.workspaces.get(workspace_id) or await self.add(await self.folder_of(workspace_id))

    async def add(self, source: Path | Workspace) -> Workspace:
        """What is in production, with warnings. Raises WorkspaceError with every mistake in a folder."""
        seen = None if isinstance(source, Workspace) else stamp(source.resolve())
        files = self._with_connected(source if isinstance(source, Workspace) else self._load(source))
        await self.register(files.id, files.folder)
        await self._seed(files)
        state = WorkspaceState(files)
        if not self._config.scratch:
            state = await self._db.read(self._read, state, files)
        self._served[files.id] = _Served(state, seen)
        production = self.workspaces[files.id] = state.production
        notes = state.notes()
        return replace(production, warnings=[*production.warnings, *notes]) if notes else production

    async def peek(self, files: Workspace, *, as_served: bool = False) -> WorkspaceState:
        """A workspace's state, without serving or registering it.

        A connected model lends its key, but replaces the stand-in only `as_served`.
        """
        files = self._with_connected(files)
        files = files if as_served else files.with_named_models_only()
        known = await self._db.read(workspaces.folder_of, files.id)
        if not known or await self.folder_of(files.id) != files.folder:
            return WorkspaceState(files)
        files = self._with_uploads(files)
        return await self._db.read(self._read, WorkspaceState(files), files)

    def of(self, workspace_id: str) -> WorkspaceState:
        return self._served[self.workspace(workspace_id).id].state

    def broken(self, workspace_id: str) -> list[Mistake]:
        """The mistakes that keep its current files from being served."""
        return self._served[workspace_id].broken

    async def refresh(self, workspace_id: str, *, store_changed: bool = True) -> WorkspaceState:
        """Reads the files again if they have changed, and then the store."""
        served = self._served[self.workspace(workspace_id).id]
        async with served.lock:
            files = served.state.files
            seen, broken = served.stamp, served.broken
            if served.stamp is not None:
                seen = await asyncio.to_thread(stamp, files.folder)
                if seen != served.stamp and (broken or touches(files, served.stamp, seen)):
                    files, broken = await self._reload(files)
            files = self._with_connected(files)
            lost = served.state.documents and files.uploads and not files.uploads.exists()
            if store_changed or lost or files is not served.state.files:
                served.state = await self._db.read(self._read, served.state, files)
                self.workspaces[workspace_id] = served.state.production
            served.stamp, served.broken = seen, broken
            return served.state

    async def change(self, workspace_id: str, work: Callable[[Connection, WorkspaceState], T]) -> T:
        """Runs `work` in a transaction with the latest state, locked against other processes."""
        before = await self.refresh(workspace_id)

        def locked(connection: Connection) -> T:
            workspaces.lock(connection, workspace_id)
            signals.emit(connection, self._hub.process, TOPIC, workspace_id)
            return work(connection, _stored(connection, before.files))

        result = await self._db.write(locked)
        await self.refresh(workspace_id)
        return result

    async def keep_current(self) -> None:
        """Reloads changed workspaces until it is cancelled."""
        behind: set[str] = set()
        with self._hub.subscribe(TOPIC) as changes:
            while not self._config.scratch:
                updates = await changes.next(LOOK_SECONDS)
                behind.update(self._served if "" in updates else updates)
                for workspace_id in list(self._served):
                    try:
                        await self.refresh(workspace_id, store_changed=workspace_id in behind)
                        behind.discard(workspace_id)
                    except (StoreUnavailable, OSError) as error:
                        log.warning("Could not bring %s up to date; trying again: %s", workspace_id, error)
                    except Exception:
                        log.exception("Could not bring %s up to date; trying again.", workspace_id)

    async def register(self, workspace_id: str, folder: Path, *, move: bool = False) -> None:
        known = await self._db.write(workspaces.register, workspace_id, _registered_as(folder), move=move)
        if known != _registered_as(folder):
            theirs = await self.folder_of(workspace_id)
            raise Refused(
                "conflict", "desk.other_folder", workspace=workspace_id, theirs=theirs, folder=folder
            )

    async def folder_of(self, workspace_id: str) -> Path:
        if not (known := await self._db.read(workspaces.folder_of, workspace_id)):
            raise Refused("not_found", "desk.no_workspace", workspace=workspace_id)
        return bundled("agents") / workspace_id if known == _DEMO else Path(known)

    def _load(self, folder: Path) -> Workspace:
        return self._with_uploads(check_workspace(folder, self._config.model, self._connected())[0])

    def _connected(self) -> ConnectedModel | None:
        return read_connected(self._config.home) if self._mode.local else None

    def _with_connected(self, files: Workspace) -> Workspace:
        """Returns `files` itself if it is up to date. A scratch desk keeps what it was given."""
        if self._config.scratch:
            return files
        replaces = not self._config.model and files.settings.model == OFFLINE
        connected = self._connected()
        connected = connected and replace(connected, replaces_stand_in=replaces)
        return files if connected == files.connected else replace(files, connected=connected)

    def _with_uploads(self, files: Workspace) -> Workspace:
        return replace(files, uploads=self._config.home / "cache" / "uploads" / files.id)

    async def _reload(self, last_good: Workspace) -> tuple[Workspace, list[Mistake]]:
        try:
            files = await asyncio.to_thread(self._load, last_good.folder)
        except WorkspaceError as error:
            log.warning("%s has mistakes, so its last good files go on serving.\n\n%s\n", last_good.id, error)
            return last_good, error.mistakes
        await self._seed(files)
        return files, []

    async def _seed(self, files: Workspace) -> None:
        self.changed_seeds[files.id] = await self._db.write(data.seed, files.id, files.seeds)

    def _read(self, connection: Connection, before: WorkspaceState, files: Workspace) -> WorkspaceState:
        """Returns `before` itself if nothing has changed."""
        now = _stored(connection, files)
        if files.uploads and files.uploads.is_relative_to(self._config.home):
            mirror(connection, files.id, files.uploads)
        if now.documents != before.documents:
            return replace(now, files=replace(now.files))  # A Workspace lists its knowledge bases only once.
        same = (now.edits, now.released, now.deletions) == (before.edits, before.released, before.deletions)
        return before if same and now.files is before.files else now


def _stored(connection: Connection, files: Workspace) -> WorkspaceState:
    stored = scenarios.of_workspace(connection, files.id)
    return WorkspaceState(
        files if stored == files.stored_scenarios else replace(files, stored_scenarios=stored),
        edits.of_agents(connection, files.id),
        versions.in_production(connection, files.id),
        tuple(edits.of_documents(connection, files.id)),
        edits.deletions(connection, files.id),
    )


def _registered_as(folder: Path) -> str:
    # The demos move with the installation, and are the same demos wherever it is.
    return _DEMO if folder.resolve().parent == bundled("agents").resolve() else str(folder.resolve())
