"""Approving or rejecting a waiting tool call. Only the first decision counts, across all processes."""

import asyncio
import time
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection

from chat_app.abilities.guardrails.stored_text import screen
from chat_app.desk import access
from chat_app.desk.config import Config, Mode
from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.agent_factory import AgentFactories
from chat_app.desk.conversations.running_turns import RunningTurns
from chat_app.desk.conversations.transactions import Paused
from chat_app.desk.conversations.turn_host import NewHost
from chat_app.desk.conversations.visibility import Visibility
from chat_app.desk.errors import Refused
from chat_app.desk.hub import Hub
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.engine import parked_turns, runner
from chat_app.engine.steps import Decision, cards_in, step_id_of
from chat_app.engine.transcript import Checkpoint
from chat_app.engine.turn import Approval, Turn
from chat_app.store import approvals, audit, signals, threads, turns
from chat_app.store.approvals import Card
from chat_app.store.base import storable
from chat_app.store.database import Database
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import ROLES, Person
from chat_app.workspace.workspace import Workspace

REASON_LIMIT = 2000


@dataclass(frozen=True)
class Request:
    """A card in a role's inbox: the call and who wants it, without the conversation."""

    approval: Approval
    asked_by: Person
    title: str | None
    thread_id: str
    expires_at: float


@dataclass
class Approvals:
    _config: Config
    _mode: Mode
    _db: Database
    _hub: Hub
    _definitions: Definitions
    _agent_factory: AgentFactories
    _running: RunningTurns
    _new_host: NewHost
    _visibility: Visibility

    async def requests_for(self, person: Person, workspace_id: str) -> list[Request]:
        held_roles = [
            role for role in ROLES if role != "user" and access.has_role(person, workspace_id, role)
        ]

        def load(connection: Connection) -> list[Request]:
            found = []
            for card in approvals.open_for(connection, workspace_id, held_roles, with_tours=self._mode.local):
                if (turn := turns.get(connection, card.turn_id)) and turn.person.id != person.id:
                    title = next(
                        step.title for step, _ in cards_in(turn.steps) if step.id == step_id_of(card.id)
                    )
                    theirs = (approval for approval in turn.approvals if approval.id == card.id)
                    found += [
                        Request(each, turn.person, title, turn.thread, card.expires_at) for each in theirs
                    ]
            return found

        return await self._db.read(load)

    async def find_card(self, approval_id: str) -> Card:
        """Lets a caller find the workspace, and so the decider's role. It reveals nothing of the call."""
        if not (card := await self._db.read(approvals.get, approval_id)):
            raise Refused("not_found", "desk.no_approval", approval=approval_id)
        return card

    async def decide(
        self, person: Person, approval_id: str, approve: bool, reason: str | None = None
    ) -> Turn:
        """The card's turn, once it has ended or paused again. Cancelling this call does not stop it."""
        work = self._running.spawn(self._decide(person, approval_id, approve, reason))
        return self._visibility.visible(person, await asyncio.shield(work))

    async def send_decision(
        self, person: Person, approval_id: str, approve: bool, reason: str | None = None
    ) -> None:
        """As `decide`, but returns as soon as the decision is stored. `watch` shows the rest."""
        stored: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        work = self._running.spawn(self._decide(person, approval_id, approve, reason, stored))
        await asyncio.wait([work, stored], return_when=asyncio.FIRST_COMPLETED)
        if work.done():
            work.result()

    async def _decide(
        self,
        person: Person,
        approval_id: str,
        approve: bool,
        reason: str | None,
        stored: asyncio.Future[None] | None = None,
    ) -> Turn:
        if reason and len(reason) > REASON_LIMIT:
            raise Refused("invalid", "desk.too_long", length=len(reason), limit=REASON_LIMIT)
        card = await self.find_card(approval_id)
        thread = await self._db.read(threads.get, card.thread_id)
        _require_approver(person, card, thread)
        assert thread
        workspace = self._definitions.for_thread(thread)
        if reason:
            reason = self._without_guarded_text(workspace, thread, storable(reason).strip())
        decision = Decision(approve, person.name, reason or None)
        with self._running.claiming(card.turn_id):
            claimed = await transactions.when_idle(
                self._db, _claim, self._hub.process, person, card, decision
            )
            self._hub.publish(transactions.inbox_topic(card.workspace))
            if claimed is None:
                await self._running.announce_closed(card.turn_id)
                raise Refused("conflict", "desk.approval_expired")
            if stored:
                stored.set_result(None)
            thread, checkpoint, turn, paused = claimed
            host = self._new_host(
                thread, turn, paused.as_it_began(workspace), self._config.model or paused.model
            )
            if own := paused.checkpoint:
                parked_turns.prepare_to_resume(turn, own, checkpoint)
            return await self._running.perform(host, own or checkpoint, runner.resume_turn, parked=bool(own))

    async def withdraw(self, person: Person, approval_id: str) -> None:
        """Cancels the person's own request to staff. That ends its turn, and the turn's other cards."""
        card = await self.find_card(approval_id)
        thread = await self._db.read(threads.get, card.thread_id)
        if not thread or not access.owns(person, thread):
            raise Refused("not_found", "desk.no_approval", approval=card.id)

        def end(connection: Connection) -> None:
            locked, checkpoint = _lock_open_card(connection, card)
            transactions.close_turn(
                connection, self._hub.process, locked, checkpoint, card.turn_id, "taken_back"
            )

        await transactions.when_idle(self._db, end)
        await self._running.announce_closed(card.turn_id)

    def _without_guarded_text(self, workspace: Workspace, thread: Thread, reason: str) -> str:
        """Masks the reason, since it is stored and read by a model just as a message is."""
        agent = workspace.agents.get(thread.agent)
        guardrails = self._agent_factory(workspace).guardrails(agent) if agent else ()
        return screen(reason, guardrails, "input", may_refuse=False)


def _require_approver(person: Person, card: Card, thread: Thread | None) -> None:
    theirs = thread is not None and access.owns(person, thread)
    if thread and (access.has_role(person, card.workspace, card.approver) if card.approver else theirs):
        if card.approver and person.id == thread.owner:
            raise Refused("forbidden", "desk.own_request")
        return
    if theirs:
        raise Refused("forbidden", "desk.needs_role", role=card.approver)
    raise Refused("not_found", "desk.no_approval", approval=card.id)


def _claim(
    connection: Connection, process: str, person: Person, card: Card, decision: Decision
) -> tuple[Thread, Checkpoint, Turn, Paused] | None:
    if not (locked := lock_waiting_turn(connection, process, card)):
        return None
    thread, checkpoint, turn, paused = locked
    if paused.checkpoint:
        parked_turns.add_later_writes(
            paused.checkpoint, turns.of_thread(connection, thread.id, turn.number + 1)
        )
    turn = replace(turn, status="running", answer="")
    step, asked = next((step, asked) for step, asked in cards_in(turn.steps) if step.approval_id == card.id)
    step.approval = replace(asked, outcome=decision)
    transactions.save_steps(connection, process, turn, [step])
    turns.save(connection, turn, process=process)
    waiting = thread.waiting_turn if paused.checkpoint else None
    threads.change(connection, thread.id, running_turn=turn.id, waiting_turn=waiting)
    if not thread.dry_run:
        audit.record(
            connection,
            card.workspace,
            person.id,
            step.approval.state,
            card.id,
            tool=step.name,
            thread=thread.id,
        )
    signals.emit(connection, process, transactions.thread_topic(thread.id), turn.id)
    return thread, checkpoint, turn, paused


def lock_waiting_turn(
    connection: Connection, process: str, card: Card
) -> tuple[Thread, Checkpoint, Turn, Paused] | None:
    """None if the card has expired, which ends its turn."""
    thread, checkpoint = _lock_open_card(connection, card)
    if card.expires_at <= time.time():
        transactions.close_turn(connection, process, thread, checkpoint, card.turn_id, "expired")
        return None
    turn, paused = turns.get(connection, card.turn_id), Paused.load(connection, card.turn_id)
    assert turn and paused
    return thread, checkpoint, turn, paused


def _lock_open_card(connection: Connection, card: Card) -> tuple[Thread, Checkpoint]:
    thread, checkpoint = transactions.lock_thread(connection, card.thread_id)
    state = (approvals.get(connection, card.id) or card).state
    if state != "open":
        raise Refused("conflict", f"desk.approval_{state}")
    if thread.running_turn:
        raise transactions.Busy  # Another turn is running in the thread, or another card is being decided.
    return thread, checkpoint
