"""Approving or rejecting a call that waits. Of any number of clicks, in any processes, one counts."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from chat_app.desk import access
from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.messages import workspace_for
from chat_app.desk.conversations.transactions import Paused
from chat_app.desk.conversations.turn_host import TurnHost
from chat_app.desk.errors import Refused
from chat_app.engine import parked_turns, runner
from chat_app.engine.guardrail import Matcher
from chat_app.engine.steps import (
    Decision,
    cards_in,
)
from chat_app.engine.transcript import Checkpoint
from chat_app.engine.turn import Approval, Turn
from chat_app.store import approvals, audit, signals, threads, turns
from chat_app.store.approvals import Card
from chat_app.store.base import storable
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import ROLES, Person
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk

REASON_LIMIT = 2000


@dataclass(frozen=True)
class Request:
    """A card in a role's inbox: the call and who wants it, without the conversation."""

    approval: Approval
    asked_by: str
    title: str | None
    thread_id: str
    expires_at: float


async def requests_for(desk: Desk, person: Person, workspace_id: str) -> list[Request]:
    roles = [role for role in ROLES if role != "user" and access.has_role(person, workspace_id, role)]

    def load(connection: Connection) -> list[Request]:
        found = []
        for card in approvals.open_for(connection, workspace_id, roles, with_tours=desk.local):
            if (turn := turns.get(connection, card.turn_id)) and turn.person.id != person.id:
                title = next(step.title for step, _ in cards_in(turn.steps) if step.id == card.id)
                theirs = (approval for approval in turn.approvals if approval.id == card.id)
                found += [
                    Request(each, turn.person.name, title, turn.thread, card.expires_at) for each in theirs
                ]
        return found

    return await desk.db.read(load)


async def find_card(desk: Desk, approval_id: str) -> Card:
    """To learn its workspace, and so who is deciding. It says nothing of the call."""
    if not (card := await desk.db.read(approvals.get, approval_id)):
        raise Refused("not_found", "desk.no_approval", approval=approval_id)
    return card


async def decide(desk: Desk, person: Person, approval_id: str, approve: bool, reason: str | None) -> Turn:
    if reason and len(reason) > REASON_LIMIT:
        raise Refused("invalid", "desk.too_long", length=len(reason), limit=REASON_LIMIT)
    card = await find_card(desk, approval_id)
    thread = await desk.db.read(threads.get, card.thread_id)
    _require_approver(person, card, thread)
    assert thread
    workspace = await workspace_for(desk, thread)
    if reason:
        reason = _without_guarded_text(desk, workspace, thread, storable(reason).strip())
    decision = Decision(approve, person.name, reason or None)
    with desk.running.claiming(card.turn_id):
        claimed = await transactions.when_idle(desk.db, _claim, desk.process, person, card, decision)
        desk.hub.publish(transactions.inbox_topic(card.workspace))
        if claimed is None:
            await transactions.announce_closed(desk, card.turn_id)
            raise Refused("conflict", "desk.approval_expired")
        thread, checkpoint, turn, paused = claimed
        host = TurnHost(desk, thread, turn, paused.as_it_began(workspace), desk.config.model or paused.model)
        if own := paused.checkpoint:
            parked_turns.prepare_to_resume(turn, own, checkpoint)
        return await desk.running.perform(host, own or checkpoint, runner.resume_turn, parked=bool(own))


async def withdraw(desk: Desk, person: Person, approval_id: str) -> None:
    """The person no longer wants what waits for staff. It ends the card's turn, with any other cards."""
    card = await find_card(desk, approval_id)
    thread = await desk.db.read(threads.get, card.thread_id)
    if not thread or not access.owns(person, thread):
        raise Refused("not_found", "desk.no_approval", approval=card.id)

    def end(connection: Connection) -> None:
        locked, checkpoint = _lock_open_card(connection, card)
        transactions.close_turn(connection, desk.process, locked, checkpoint, card.turn_id, "taken_back")

    await transactions.when_idle(desk.db, end)
    await transactions.announce_closed(desk, card.turn_id)


def _require_approver(person: Person, card: Card, thread: Thread | None) -> None:
    theirs = thread is not None and access.owns(person, thread)
    if thread and (access.has_role(person, card.workspace, card.approver) if card.approver else theirs):
        if card.approver and person.id == thread.owner:
            raise Refused("forbidden", "desk.own_request")
        return
    if theirs:
        raise Refused("forbidden", "desk.needs_role", role=card.approver)
    raise Refused("not_found", "desk.no_approval", approval=card.id)


def _without_guarded_text(desk: Desk, workspace: Workspace, thread: Thread, reason: str) -> str:
    """A reason is typed by a person, stored, and read by a model, just as a message is."""
    agent = workspace.agents.get(thread.agent)
    for guardrail in desk.agent_factory(workspace).guardrails(agent) if agent else ():
        if (
            isinstance(guardrail, Matcher)
            and "input" in guardrail.spec.at
            and guardrail.spec.action != "warn"
        ):
            reason = guardrail.mask(reason)
    return reason


def _claim(
    connection: Connection, process: str, person: Person, card: Card, decision: Decision
) -> tuple[Thread, Checkpoint, Turn, Paused] | None:
    """None if the card has expired, which ends its turn."""
    thread, checkpoint = _lock_open_card(connection, card)
    if card.expires_at <= time.time():
        transactions.close_turn(connection, process, thread, checkpoint, card.turn_id, "expired")
        return None
    turn, paused = turns.get(connection, card.turn_id), Paused.load(connection, card.turn_id)
    assert turn and paused
    if paused.checkpoint:
        parked_turns.add_later_writes(
            paused.checkpoint, turns.of_thread(connection, thread.id, turn.number + 1)
        )
    turn = replace(turn, status="running", answer="")
    step, asked = next((step, asked) for step, asked in cards_in(turn.steps) if step.id == card.id)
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


def _lock_open_card(connection: Connection, card: Card) -> tuple[Thread, Checkpoint]:
    thread, checkpoint = transactions.lock_thread(connection, card.thread_id)
    state = (approvals.get(connection, card.id) or card).state
    if state != "open":
        raise Refused("conflict", f"desk.approval_{state}")
    if thread.running_turn:
        raise transactions.Busy  # A sibling or a later turn is at work, or another card is being settled.
    return thread, checkpoint
