"""One turn: reading and rating it, and settling its cards."""

from typing import Any, Literal

from fastapi import Request, Response
from pydantic import BaseModel, Field

from chat_app.desk.errors import Refused
from chat_app.web.api import schemas
from chat_app.web.api.routing import Caller, InApproval, InTurn, TurnId, json_reply, v1_router, who_calls
from chat_app.web.api.schemas import Done
from chat_app.web.api.thread_json import RATINGS

router = v1_router("Turns")


class RatingBody(BaseModel, extra="forbid"):
    value: Literal["up", "down"] | None = Field(description="Null takes the rating back.")
    comment: str | None = None


class DecisionBody(BaseModel, extra="forbid"):
    decision: Literal["approve", "reject"]
    reason: str | None = None


class EditBody(BaseModel, extra="forbid"):
    input: dict[str, Any] = Field(description="The arguments to change.")


@router.get("/turns/{turn_id}", response_model=schemas.Turn)
async def get_turn(caller: Caller, person: InTurn, turn: TurnId) -> Response:
    """A running or ended turn, by its id or its completion's."""
    return json_reply((await caller.desk.threads.read_turn(person, turn)).to_json())


@router.post("/turns/{turn_id}/rating")
async def rate(caller: Caller, person: InTurn, turn: TurnId, body: RatingBody) -> Done:
    """Rates an answer in the caller's conversation, replacing any earlier rating and comment."""
    rating, comment = (RATINGS[body.value], body.comment) if body.value else (None, None)
    await caller.desk.threads.rate(person, turn, rating, comment)
    return Done()


@router.post("/approvals/{approval_id}", response_model=schemas.Turn | schemas.TurnStatus)
async def decide(
    request: Request, caller: Caller, person: InApproval, approval_id: str, body: DecisionBody
) -> Response:
    """Gives the whole turn to whoever may read it. Any other approver learns only its status."""
    turn = await caller.desk.decide(person, approval_id, body.decision == "approve", body.reason)
    person = await who_calls(request, turn.workspace)()
    try:
        await caller.desk.visibility.readable_thread(person, turn.thread)
    except Refused:
        return json_reply({"format": 1, "id": turn.id, "status": turn.status})
    return json_reply(turn.to_json())


@router.post("/approvals/{approval_id}/edit", response_model=schemas.Turn)
async def edit_card(
    request: Request, caller: Caller, person: InApproval, approval_id: str, body: EditBody
) -> Response:
    """Gives the turn, still waiting, in whose `approvals` the card has a new id."""
    turn = await caller.desk.card_edits.edit(person, approval_id, body.input)
    await who_calls(request, turn.workspace)()
    return json_reply(turn.to_json())


@router.post("/approvals/{approval_id}/withdraw")
async def withdraw_card(caller: Caller, person: InApproval, approval_id: str) -> Done:
    """Cancels the caller's own request. That ends its turn, and the turn's other cards."""
    await caller.desk.approvals.withdraw(person, approval_id)
    return Done()
