"""Editing one's own card. It holds the conversation as a turn does, so no decision can come in between."""

import asyncio
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sqlalchemy import Connection

from chat_app.desk import access
from chat_app.desk.approvals.decisions import Approvals, lock_waiting_turn
from chat_app.desk.config import Config
from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.running_turns import RunningTurns
from chat_app.desk.conversations.transactions import Paused
from chat_app.desk.conversations.turn_host import NewHost, TurnHost
from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.errors import Refused
from chat_app.desk.hub import Hub
from chat_app.desk.spending import caps
from chat_app.desk.webhooks import events
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.engine import parked_turns
from chat_app.engine.card_edits import EditRefused, edit_card
from chat_app.engine.host import NotSaved
from chat_app.engine.long_results import as_text
from chat_app.engine.redaction import Redactor, map_text
from chat_app.engine.run import TurnContext
from chat_app.engine.secrets import Secrets
from chat_app.engine.steps import ToolStep, cards_in, step_id_of, walk
from chat_app.engine.tool_call import jsonable
from chat_app.engine.transcript import Checkpoint
from chat_app.engine.turn import MESSAGE_LIMIT, Turn
from chat_app.store import audit, signals, spending, threads, turns
from chat_app.store.approvals import Card
from chat_app.store.base import storable
from chat_app.store.database import Database
from chat_app.store.threads import Thread
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import Person
from chat_app.workspace.tools.context import ToolError
from chat_app.workspace.tools.forms import Entries, Form, Submission
from chat_app.workspace.workspace import Workspace

EDIT_LIMIT = 20
"""Edits of one card."""


@dataclass(frozen=True)
class CardForm:
    """A tool's form, filled with what its card shows."""

    form: Form
    shown: dict[str, Any]

    @cached_property
    def entries(self) -> dict[str, list[str]]:
        return self.form.entries(self.shown)

    def changes(self, entries: Entries, language: str) -> Submission:
        """Its values are only those that differ, as `CardEdits.edit` takes them."""
        submission, old = self.form.submit(entries, language, self.shown), self.shown
        new = submission.values
        changes = {name: new.get(name) for name in old | new if new.get(name, ...) != old.get(name, ...)}
        # A mask need not fit its field. The real value is checked with the edit.
        untouched = {
            each.name
            for each in self.form.fields
            if (texts := self.entries[each.name]) == list(filter(None, entries.get(each.name, ())))
            and (texts or (each.path[0] in old and each.path[0] not in changes))
        }
        errors = {name: error for name, error in submission.errors.items() if name not in untouched}
        return Submission(changes, errors)


@dataclass
class CardEdits:
    _config: Config
    _db: Database
    _hub: Hub
    _definitions: Definitions
    _running: RunningTurns
    _new_host: NewHost
    _visibility: Visibility
    _approvals: Approvals

    async def form(self, person: Person, approval_id: str) -> CardForm:
        _, thread, turn, step = await self._own_open_card(person, approval_id)
        workspace = self._definitions.for_thread(thread)
        host, agent = self._new_host(thread, turn, workspace, None), workspace.agents.get(step.agent)
        listings = await host.list_tools(agent) if agent else ()
        if not (tool := next((x for each in listings for x in each.tools if x.name == step.name), None)):
            raise Refused("conflict", "turn.edit_no_tool")
        assert step.approval
        shown = dict(step.approval.arguments)
        with suppress(ToolError):  # A model may have sent an alias, which is none of a field's choices.
            read = jsonable(tool.read_arguments(shown))
            shown |= {name: read[name] for name in tool.aliases if name in shown and name in read}
        form, redactor = Form.of(tool, workspace.settings), Redactor(Secrets(workspace, []))
        # A field would show a secret that is its default.
        fields = tuple(each for each in form.fields if redactor(each.schema) == each.schema)
        return CardForm(replace(form, fields=fields), shown)

    async def edit(self, person: Person, approval_id: str, changes: Mapping[str, Any]) -> Turn:
        """The card's turn, still waiting. The card has a new id, unless nothing differed."""
        work = self._running.spawn(self._edit(person, approval_id, _as_json(changes)))
        return self._visibility.visible(person, await asyncio.shield(work))

    async def edit_by_form(
        self, person: Person, approval_id: str, entries: Entries, language: str
    ) -> dict[str, str]:
        """Saves what was typed into `form`, or gives a sentence for each field that must be corrected."""
        card = await self.form(person, approval_id)
        if entries.keys() != card.entries.keys():
            raise Refused("conflict", "page.stale_form")
        changes = await asyncio.to_thread(card.changes, entries, language)  # It runs the author's validators.
        if changes.values and not changes.errors:
            await self.edit(person, approval_id, changes.values)
        return changes.errors

    async def _own_open_card(self, person: Person, approval_id: str) -> tuple[Card, Thread, Turn, ToolStep]:
        card = await self._approvals.find_card(approval_id)
        thread, turn = (
            await self._db.read(threads.get, card.thread_id),
            await self._db.read(turns.get, card.turn_id),
        )
        if not (thread and turn and access.owns(person, thread)):
            if card.approver and access.has_role(person, card.workspace, card.approver):
                raise Refused("forbidden", "desk.edit_not_yours")
            raise Refused("not_found", "desk.no_approval", approval=card.id)
        if card.state != "open":
            raise Refused("conflict", f"desk.approval_{card.state}")
        seen = self._visibility.visible(person, turn)
        step, shown = next(each for each in cards_in(seen.steps) if each[0].id == step_id_of(card.id))
        if not shown.arguments:
            raise Refused("forbidden", "desk.edit_nothing_shown")
        if len(shown.edits) >= EDIT_LIMIT:
            raise Refused("conflict", "desk.edit_limit", limit=EDIT_LIMIT)
        return card, thread, turn, step

    async def _edit(self, person: Person, approval_id: str, changes: dict[str, Any]) -> Turn:
        card, thread, _, _ = await self._own_open_card(person, approval_id)
        workspace = self._definitions.for_thread(thread)
        with self._running.claiming(card.turn_id):
            claimed = await transactions.when_idle(self._db, self._claim, person, workspace, card)
            if claimed is None:
                await self._running.announce_closed(card.turn_id)
                raise Refused("conflict", "desk.approval_expired")
            thread, checkpoint, turn, paused = claimed
            host = self._new_host(
                thread, turn, paused.as_it_began(workspace), self._config.model or paused.model
            )
            if paused.checkpoint:
                parked_turns.prepare_to_resume(turn, paused.checkpoint, checkpoint)
            context = TurnContext(
                turn, host.workspace, paused.checkpoint or checkpoint, host, host.run_config
            )
            step, edited = context.steps[step_id_of(card.id)], False
            assert isinstance(step, ToolStep)
            try:
                edited = await edit_card(context, step.id, changes, person.name)
            except EditRefused as refusal:
                raise Refused("invalid", "desk.edit_refused", why=refusal.sentence) from None
            finally:
                await self._release(host, checkpoint, paused, person, step if edited else None)
        return turn

    def _claim(
        self, connection: Connection, person: Person, workspace: Workspace, card: Card
    ) -> tuple[Thread, Checkpoint, Turn, Paused] | None:
        """The turn stays `waiting`, by which Stop and the background jobs tell an edit from a run."""
        if not (locked := lock_waiting_turn(connection, self._hub.process, card)):
            return None
        thread, _, turn, _ = locked
        if not self._config.scratch:
            caps.count_message(connection, workspace, person)
        turns.save(connection, turn, process=self._hub.process)
        threads.change(connection, thread.id, running_turn=turn.id)
        return locked

    async def _release(
        self, host: TurnHost, checkpoint: Checkpoint, paused: Paused, person: Person, edited: ToolStep | None
    ) -> None:
        """Stores the card together with the arguments behind it, and what any guardrail has cost."""
        turn, thread, process = host.turn, host.thread, self._hub.process
        if edited:
            turn.answer = t(
                "desk.waiting_for_role" if turn.waits_for_staff else "desk.waiting", turn.language
            )
            host.report(edited)
            if paused.checkpoint:
                parked_turns.report_edit(turn, paused.checkpoint, checkpoint, edited)

        def save(connection: Connection) -> None:
            spending.record(connection, turn, walk(turn.steps), dry_run=thread.dry_run)
            turns.save(connection, turn, process=None, began_with=paused.encoded())
            threads.change(connection, thread.id, checkpoint, running_turn=None, updated_at=time.time())
            if edited and edited.approval and not thread.dry_run:
                # No values: the log outlives an erasure, and its readers may not read conversations.
                fields = ", ".join(edited.approval.edits[-1].changed)
                details = {"tool": edited.name, "thread": thread.id, "fields": fields}
                audit.record(connection, turn.workspace, person.id, "edited", edited.approval_id, **details)
            events.approvals_requested(connection, host.workspace, thread, turn)
            signals.emit(connection, process, transactions.thread_topic(thread.id), turn.id)

        host.step_writer.also(save, durable=True)
        try:
            await host.step_writer.stored()
        except NotSaved:
            raise Refused("unavailable", "turn.not_saved") from None
        self._hub.publish(transactions.thread_topic(thread.id), turn.id)


def _as_json(changes: Mapping[str, Any]) -> dict[str, Any]:
    """A caller in Python may give dates and the like."""
    try:
        text = as_text(jsonable(dict(changes)))
    except (TypeError, ValueError):
        raise Refused("invalid", "desk.edit_not_json") from None
    if len(text) > MESSAGE_LIMIT:
        raise Refused("invalid", "desk.too_long", length=len(text), limit=MESSAGE_LIMIT)
    return dict(map_text(json.loads(text), lambda _, each: storable(each)))
