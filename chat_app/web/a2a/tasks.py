"""A turn as an A2A task, and its changes as that task's events."""

import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from a2a.helpers import new_data_part
from a2a.server.events import Event
from a2a.types import (
    Artifact,
    Message,
    Part,
    Role,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatus,
    TaskStatusUpdateEvent,
)
from google.protobuf.timestamp_pb2 import Timestamp

from chat_app.engine.interruption import attempted_writes
from chat_app.engine.steps import walk
from chat_app.engine.turn import Approval, Turn
from chat_app.text.catalogue import t
from chat_app.web.a2a.ids import context_id_of, digest

# Many clients join every chunk, even one that replaces the others. So a model's "Let me check…" is held back.
_HOLD_CHARACTERS = 120


def state_of(turn: Turn) -> TaskState:
    if turn.status == "running":
        return TaskState.TASK_STATE_WORKING
    if turn.status == "waiting":
        # The protocol's state for an approval that is given out of band, after which the task goes on.
        by_staff = turn.waits_for_staff
        return TaskState.TASK_STATE_AUTH_REQUIRED if by_staff else TaskState.TASK_STATE_INPUT_REQUIRED
    if turn.status in ("completed", "handed_off"):
        return TaskState.TASK_STATE_COMPLETED
    if turn.status == "cancelled":
        return TaskState.TASK_STATE_CANCELED
    refused = turn.status == "blocked" or (turn.error and turn.error.code == "spending_cap")
    if refused and not attempted_writes(turn.steps):
        return TaskState.TASK_STATE_REJECTED
    return TaskState.TASK_STATE_FAILED


def has_ended(turn: Turn) -> bool:
    return turn.status not in ("running", "waiting")


def task_of(turn: Turn) -> Task:
    task = Task(
        id=turn.id, context_id=context_id_of(turn.thread), status=_status(turn), metadata=_metadata(turn)
    )
    if answer := _answer(turn):
        task.artifacts.append(_artifact(answer))
    if turn.message:
        task.history.append(_message(turn, Role.ROLE_USER, [Part(text=turn.message)]))
    return task


async def events_of(states: AsyncGenerator[Turn]) -> AsyncGenerator[Event]:
    """The task, then the chunks of its answer and each change of status."""
    async with aclosing(states):
        first = await anext(states)
        task = task_of(first)
        yield task
        ids: dict[str, Any] = {"task_id": task.id, "context_id": task.context_id}
        sent, shown = _answer(first), (state_of(first), first.approvals)
        async for turn in states:
            answer, is_whole = _answer(turn), turn.status != "running"
            if (is_whole and (answer or sent)) or not sent.startswith(answer):
                appends = bool(sent) and answer.startswith(sent)
                chunk = _artifact(answer[len(sent) :] if appends else answer)
                yield TaskArtifactUpdateEvent(**ids, artifact=chunk, append=appends, last_chunk=is_whole)
                sent = answer
            if shown != (shown := (state_of(turn), turn.approvals)):
                yield TaskStatusUpdateEvent(**ids, status=_status(turn), metadata=_metadata(turn))


def _answer(turn: Turn) -> str:
    if turn.status == "running":
        # Trailing whitespace is held back, because the finished answer is stripped.
        return turn.answer.strip() if len(turn.answer) >= _HOLD_CHARACTERS else ""
    if turn.status == "handed_off":
        return turn.answer or t("a2a.with_a_person", turn.language)
    return turn.answer if turn.status == "completed" else ""


def _artifact(text: str) -> Artifact:
    return Artifact(artifact_id="answer", name="answer", parts=[Part(text=text)])


def _status(turn: Turn) -> TaskStatus:
    changed_at = max([turn.started_at + turn.seconds, *(s.started_at + s.seconds for s in walk(turn.steps))])
    timestamp = Timestamp()
    timestamp.FromMilliseconds(int(changed_at * 1000))
    status = TaskStatus(state=state_of(turn), timestamp=timestamp)
    if status.state not in (TaskState.TASK_STATE_WORKING, TaskState.TASK_STATE_COMPLETED):
        own = [card for card in turn.approvals if not card.approver]
        parts = [Part(text="\n\n".join([turn.answer, *(_how_to_decide(card, turn) for card in own)]))]
        if own:
            cards = [{"id": card.id, "tool": card.tool, "action": _action(card)} for card in own]
            parts.append(new_data_part({"approvals": cards}))
        status.message.CopyFrom(_message(turn, Role.ROLE_AGENT, parts))
    return status


def _action(card: Approval) -> str:
    return card.preview or f"{card.tool} {json.dumps(card.input, ensure_ascii=False)}"


def _how_to_decide(card: Approval, turn: Turn) -> str:
    return t("a2a.how_to_decide", turn.language, action=_action(card), approval=card.id)


def _message(turn: Turn, role: Role, parts: list[Part]) -> Message:
    return Message(
        message_id=digest(turn.id, role, parts[0].text),
        task_id=turn.id,
        context_id=context_id_of(turn.thread),
        role=role,
        parts=parts,
    )


def _metadata(turn: Turn) -> dict[str, Any] | None:
    if turn.status == "running":
        return None
    whole = turn.to_json()
    summary = {name: whole[name] for name in ("status", "error", "sources", "totals")}
    # As text, since the protocol's metadata rounds large integers and limits nesting.
    return {"frontdesk": summary | {"turn": json.dumps(whole, ensure_ascii=False)}}
