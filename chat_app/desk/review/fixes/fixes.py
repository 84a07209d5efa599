"""Fixing an item of the review queue: what to start from, a candidate to try, and publishing it."""

import asyncio
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection

from chat_app.desk import access
from chat_app.desk.errors import Refused
from chat_app.desk.review.fixes.candidate import Candidate, stage, team_digest, with_fix
from chat_app.desk.review.fixes.fix import Fix
from chat_app.desk.review.fixes.suggestions import Suggestions, examples_of, suggest
from chat_app.desk.review.masking.masking import Masking
from chat_app.desk.review.queue.items import Item
from chat_app.desk.review.queue.queue import ReviewQueue, close_item
from chat_app.desk.studio.documents import Documents, store_uploads
from chat_app.desk.studio.drafts import store_draft
from chat_app.desk.studio.releases import Stopped, check_override, check_references
from chat_app.desk.studio.scenarios import store_scenario
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.desk.workspaces.state import WorkspaceState, encode_agent
from chat_app.store import audit, review_items, scenarios, summaries, threads, versions
from chat_app.store.database import Database
from chat_app.workspace.definitions import Person


@dataclass(frozen=True)
class Proof:
    """The scenarios that pass on a candidate, and not without it."""

    title: str
    text: str | None
    """The new scenario. None for a correction that answers no further question."""
    rewritten: Mapping[str, str] = field(default_factory=dict)
    """By name, the stored scenarios of a corrected answer, which now expect its new words."""


@dataclass(frozen=True)
class Published:
    document: str | None
    """As `base/name`."""
    versions: dict[str, int]
    scenario: str | None


@dataclass
class Fixes:
    _db: Database
    _definitions: Definitions
    _documents: Documents
    _queue: ReviewQueue
    _masking: Masking

    async def suggestions(self, person: Person, workspace_id: str, item_id: str) -> Suggestions:
        """For a builder who is also a reviewer. The reading is audited."""
        access.require_role(person, workspace_id, "builder")
        item = await self._queue.item(person, workspace_id, item_id)
        masker = await self._masking.for_threads(
            person, workspace_id, (each.thread for each in examples_of(item))
        )
        return await asyncio.to_thread(suggest, item, masker)

    async def deleted_among(self, person: Person, workspace_id: str, thread_ids: Collection[str]) -> set[str]:
        """The conversations that have gone since their questions were put in a form."""
        access.require_role(person, workspace_id, "builder")
        found = await self._db.read(threads.with_ids, thread_ids)
        return set(thread_ids) - {each.id for each in found if each.workspace == workspace_id}

    @asynccontextmanager
    async def candidate(self, person: Person, workspace_id: str, fix: Fix) -> AsyncIterator[Candidate]:
        """Its document and index last until the block ends. Raises Stopped."""
        access.require_role(person, workspace_id, "builder")
        state, reader = await self._definitions.refresh(workspace_id), fix.place.new_base_for
        new_base = await self._documents.new_base_name(workspace_id, reader) if reader else ""
        folder = TemporaryDirectory(prefix="frontdesk-", ignore_cleanup_errors=True)
        try:
            candidate = await asyncio.to_thread(stage, state, fix, new_base, Path(folder.name))
            await check_references(candidate.staged, {**state.live(), **candidate.agents}, candidate.agents)
            yield candidate
        finally:
            await asyncio.to_thread(folder.cleanup)

    async def publish(
        self,
        person: Person,
        candidate: Candidate,
        proof: Proof,
        failures: Sequence[str],
        *,
        item: Item | None = None,
        override: str | None = None,
    ) -> Published:
        """Stores the fix and its scenario and resolves the item, all or none. Raises Stopped.

        `failures` are the gate's on this candidate, and `override` an administrator's reason to go on.
        """
        workspace_id = candidate.before.id
        access.require_role(person, workspace_id, "builder")
        check_override(person, override)
        if failures and not override:
            raise Stopped(failures=failures)
        reason = override if failures else None

        def store(connection: Connection, latest: WorkspaceState) -> Published:
            summaries.lock(connection)
            row = item and review_items.get(connection, workspace_id, item.id)
            if item and not (row and row.state == "open"):
                raise Refused("conflict", "fix.item_closed" if row else "fix.item_gone")
            if team_digest(latest) != candidate.team_digest:
                raise Refused("conflict", "fix.team_changed")
            upload = candidate.upload
            if upload:
                store_uploads(connection, latest, person, upload, fix=True)
            published = Published(
                f"{upload.base}/{candidate.document}" if upload else None,
                _store_agents(connection, latest, person, candidate, reason),
                _store_scenarios(connection, latest, person, proof),
            )
            summary = _summary(published)
            details = summary | ({"corrected": True} if candidate.corrects else {})
            details |= {"override": reason, "failed_scenarios": len(failures)} if reason else {}
            subject = published.document or candidate.fix.specialist
            audit.record(connection, workspace_id, person.id, "publish_fix", subject, **details)
            if item:
                close_item(connection, person, workspace_id, item.id, "resolved", fix=summary)
            return published

        return await self._definitions.change(workspace_id, store)


def _store_agents(
    connection: Connection, state: WorkspaceState, person: Person, candidate: Candidate, reason: str | None
) -> dict[str, int]:
    """A draft's other edits stay unpublished. It gets the fix too, or its next version would undo it."""
    workspace_id, numbers = state.files.id, {}
    for id, agent in candidate.agents.items():
        numbers[id] = versions.add(connection, workspace_id, id, encode_agent(agent), person.name, reason)
        audit.record(connection, workspace_id, person.id, "publish", id, version=numbers[id], fix=True)
        if draft := state.written.get(id):
            base = candidate.upload.base if candidate.upload else ""
            store_draft(connection, state, person, with_fix(draft, candidate.fix, base))
    return numbers


def _store_scenarios(
    connection: Connection, state: WorkspaceState, person: Person, proof: Proof
) -> str | None:
    for name, text in proof.rewritten.items():
        if name not in state.files.stored_scenarios:
            raise Refused("conflict", "fix.team_changed")
        scenarios.drop(connection, state.files.id, name)
        scenarios.add(connection, state.files.id, name, text)
        audit.record(connection, state.files.id, person.id, "save_scenario", name)
    if proof.text is None:
        return next(iter(proof.rewritten), None)
    return store_scenario(connection, state, person, proof.title, proof.text)


def _summary(published: Published) -> dict[str, object]:
    agent, version = next(iter(published.versions.items()), (None, None))
    named = {"document": published.document, "agent": agent, "version": version}
    return {key: value for key, value in (named | {"scenario": published.scenario}).items() if value}
