"""The operator's side: the inbox, and claiming, answering and returning a conversation."""

from dataclasses import asdict
from typing import Any

from fastapi import Response
from pydantic import BaseModel, Field

from chat_app.desk.approvals import decisions
from chat_app.store.handoffs import HandOff
from chat_app.views.guests import display_name
from chat_app.views.reader import Reader
from chat_app.web.api import schemas
from chat_app.web.api.routing import Caller, IdempotencyKey, InThread, InWorkspace, json_reply, v1_router
from chat_app.web.api.schemas import Done
from chat_app.web.api.thread_json import answer_json, hand_off_json
from chat_app.workspace.definitions import Person

router = v1_router("Inbox")


class ReplyBody(BaseModel, extra="forbid"):
    text: str


class ReleaseBody(BaseModel, extra="forbid"):
    to: str | None = Field(None, description="The id of one of the inbox's `colleagues`.")


@router.get("/inbox", response_model=schemas.Inbox)
async def get_inbox(caller: Caller, operator: InWorkspace, workspace: str) -> Response:
    """For operators: the hand-offs and approvals that wait."""
    return json_reply(await inbox_json(caller, operator, workspace))


@router.get("/approvals", response_model=schemas.ApprovalList)
async def list_approvals(caller: Caller, person: InWorkspace, workspace: str) -> Response:
    """Other people's cards that wait for the caller's role, whichever that is."""
    requests = await caller.desk.approvals.requests_for(person, workspace)
    return json_reply({"data": [_request_json(each, Reader(caller.language)) for each in requests]})


@router.post("/threads/{thread_id}/replies", response_model=schemas.Message)
async def reply(
    caller: Caller, operator: InThread, thread_id: str, body: ReplyBody, idempotency_key: IdempotencyKey = ""
) -> Response:
    """Claims the conversation if nobody has. With no key, a repeat of its last message is stored once."""
    turn = await caller.desk.hand_offs.reply(operator, thread_id, body.text, idempotency_key)
    return json_reply(answer_json(turn))


@router.post("/threads/{thread_id}/claim")
async def claim(caller: Caller, operator: InThread, thread_id: str) -> Done:
    """Takes a waiting conversation, so that other operators no longer see it."""
    await caller.desk.hand_offs.claim(operator, thread_id)
    return Done()


@router.post("/threads/{thread_id}/release")
async def release(
    caller: Caller, operator: InThread, thread_id: str, body: ReleaseBody | None = None
) -> Done:
    """Puts it back in the queue, or passes it `to` a colleague. An admin may release anyone's."""
    await caller.desk.claims.pass_on(operator, thread_id, (body and body.to) or None)
    return Done()


@router.post("/threads/{thread_id}/hand-back")
async def hand_back(caller: Caller, operator: InThread, thread_id: str) -> Done:
    """Returns the conversation to the assistant."""
    await caller.desk.hand_offs.hand_back(operator, thread_id)
    return Done()


async def inbox_json(caller: Caller, operator: Person, workspace: str) -> dict[str, Any]:
    inbox, reader = await caller.desk.inbox.for_operator(operator, workspace), Reader(caller.language)
    return {
        "hand_offs": [
            _hand_off_json(each, reader) | {"unanswered": each.thread_id in inbox.unanswered}
            for each in inbox.hand_offs
        ],
        "approvals": [_request_json(each, reader) for each in inbox.requests],
        "colleagues": [{"id": id, "name": name} for id, name in inbox.colleagues.items()],
        "held_by_colleagues": [_hand_off_json(each, reader) for each in inbox.held_by_colleagues],
    }


def _hand_off_json(hand_off: HandOff, reader: Reader) -> dict[str, Any]:
    return hand_off_json(hand_off) | {
        "thread": hand_off.thread_id,
        "person": _named(hand_off.person, hand_off.person_name, reader),
        "reason": hand_off.reason,
        "summary": hand_off.summary,
        "contact": hand_off.contact,
    }


def _request_json(request: decisions.Request, reader: Reader) -> dict[str, Any]:
    return asdict(request.approval) | {
        "thread": request.thread_id,
        "title": request.title,
        "asked_by": _named(request.asked_by.id, request.asked_by.name, reader),
        "expires_at": request.expires_at,
    }


def _named(id: str, name: str, reader: Reader) -> dict[str, str]:
    return {"id": id, "name": display_name(id, name, reader)}
