"""What each event says, and storing it for the webhooks that take it. Call these in its transaction."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, urlencode

from sqlalchemy import Connection

from chat_app.engine.steps import cards_in, new_id
from chat_app.engine.turn import Turn
from chat_app.store import turns
from chat_app.store import webhooks as stored
from chat_app.store.handoffs import HandOff
from chat_app.store.threads import Thread
from chat_app.store.webhooks import Delivery
from chat_app.workspace.definitions import Person
from chat_app.workspace.webhooks import EventType, Private, Webhook
from chat_app.workspace.workspace import Workspace

TEXT_LENGTH = 2000
_ARGUMENT_BYTES = 10_000
EVENTS_ABOUT_ONE_THING = 5
"""A customer who keeps changing a comment or their contact details must not flood the receiver."""


@dataclass(frozen=True)
class _Event:
    type: EventType
    subject: str
    person: Person
    path: str | None
    """Where staff attend to it, if any page shows it. The sender adds the server's address."""
    data: dict[str, Any]
    private: Mapping[Private, dict[str, Any]]


def hand_off_created(
    connection: Connection, workspace: Workspace, thread: Thread, person: Person, hand_off: HandOff
) -> None:
    text = {"reason": _cut(hand_off.reason), "summary": _cut(hand_off.summary)}
    path, data = _inbox(thread, thread=thread.id), {"hand_off": hand_off.id}
    event = _Event("hand_off.created", hand_off.id, person, path, data, {"text": text})
    _store(connection, workspace, thread, event)


def contact_left(
    connection: Connection, workspace: Workspace, thread: Thread, person: Person, details: str
) -> None:
    assert thread.hand_off
    path, data = _inbox(thread, thread=thread.id), {"hand_off": thread.hand_off}
    event = _Event(
        "hand_off.contact_left", thread.hand_off, person, path, data, {"contact": {"contact": details}}
    )
    _store(connection, workspace, thread, event)


def contact_removed(connection: Connection, thread: Thread) -> None:
    stored.withdraw(connection, thread.id, "hand_off.contact_left")


def approvals_requested(connection: Connection, workspace: Workspace, thread: Thread, turn: Turn) -> None:
    """Reports each open card for staff once. An edited card has a new id, so it is reported again."""
    for step, card in cards_in(turn.steps):
        if card.state == "open" and card.approver:
            data = {"approval": step.approval_id, "turn": turn.id, "agent": step.agent, "tool": step.name}
            data |= {"approver": card.approver, "expires_at": timestamp(card.expires_at)}
            fits = len(as_json(card.arguments)) <= _ARGUMENT_BYTES
            call = {"arguments": card.arguments if fits else None, "preview": _cut(card.preview)}
            path = f"{_inbox(thread)}#approval-{step.approval_id}"
            event = _Event(
                "approval.requested", step.approval_id, turn.person, path, data, {"arguments": call}
            )
            _store(connection, workspace, thread, event)


def rated_down(
    connection: Connection,
    workspace: Workspace,
    thread: Thread,
    person: Person,
    turn_id: str,
    comment: str | None,
) -> None:
    if not (workspace.settings.webhooks and (turn := turns.get(connection, turn_id))):
        return
    text = {"message": _cut(turn.message), "answer": _cut(turn.answer), "comment": _cut(comment or None)}
    # Without a reviewer, staff may read a conversation only while it is handed off.
    review = f"/review/{quote(thread.id, safe='')}"
    in_inbox = _inbox(thread, thread=thread.id) if thread.hand_off else None
    path = review if workspace.settings.reviewer else in_inbox
    event = _Event("rating.down", turn.id, person, path, {"turn": turn.id}, {"text": text})
    _store(connection, workspace, thread, event)


def _store(connection: Connection, workspace: Workspace, thread: Thread, event: _Event) -> None:
    if thread.dry_run:
        return
    person = event.person
    data = {"workspace": thread.workspace, "thread": thread.id, "person": person.id, **event.data}
    named = {"name": person.name, "email": person.email, "external_id": person.external_id}
    private = {**event.private, "person": named}
    for name, webhook in workspace.settings.webhooks.items():
        if event.type in webhook.events:
            asked_for = {part: values for part, values in private.items() if part in webhook.include}
            content = json.dumps({"data": data, "path": event.path, "private": asked_for})
            earlier = stored.about(connection, thread.id, name, event.type, event.subject)
            if earlier[-1:] != [content] and len(earlier) < EVENTS_ABOUT_ONE_THING:
                delivery = Delivery(
                    new_message_id(), thread.id, thread.workspace, name, event.type, event.subject, content
                )
                stored.add(connection, delivery)


def body_of(delivery: Delivery, webhook: Webhook, server_address: str) -> bytes:
    """Leaves out what `include` has stopped naming since the event."""
    content = json.loads(delivery.content)
    data = content["data"] | {"url": content["path"] and server_address + content["path"]}
    for part in webhook.include:
        data |= content["private"].get(part, {})
    return as_json({"type": delivery.type, "timestamp": timestamp(delivery.created_at), "data": data})


def new_message_id() -> str:
    return f"msg_{new_id()}"


def timestamp(epoch: float) -> str:
    return datetime.fromtimestamp(epoch, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def as_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def _inbox(of: Thread, **query: str) -> str:
    return "/inbox?" + urlencode({"workspace": of.workspace, **query})


def _cut(text: str | None) -> str | None:
    return text if text is None or len(text) <= TEXT_LENGTH else f"{text[: TEXT_LENGTH - 1]}…"
