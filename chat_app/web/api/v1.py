"""`/v1`: each workspace as a model that speaks OpenAI's protocol, and its turns and approvals over HTTP."""

from typing import Any, Literal

from fastapi import Request
from fastapi.responses import JSONResponse, Response, StreamingResponse
from pydantic import BaseModel

from chat_app.desk.conversations import messages
from chat_app.desk.errors import Refused
from chat_app.engine.turn import Turn
from chat_app.web.api import chores, protocol, retries, streaming
from chat_app.web.api.routing import NO_RETRY, Caller, json_reply, v1_router
from chat_app.web.identity import api_visitor_of
from chat_app.workspace.definitions import Person

router = v1_router("Turns")


class DecisionBody(BaseModel, extra="forbid"):
    decision: Literal["approve", "reject"]
    reason: str | None = None


class EditBody(BaseModel, extra="forbid"):
    input: dict[str, Any]
    """The arguments to change."""


@router.get("/models")
async def list_models(caller: Caller) -> dict[str, Any]:
    return {"object": "list", "data": [_model(workspace) for workspace in caller.workspaces]}


@router.get("/models/{workspace}")
async def get_model(caller: Caller, workspace: str) -> dict[str, Any]:
    caller.require(workspace)
    return _model(workspace)


@router.post("/chat/completions")
async def complete(request: Request, caller: Caller, asked: protocol.Completion) -> Response:
    desk, person, incoming = caller.desk, caller.require(asked.model), asked.incoming()
    if (answer := chores.answer_to(asked)) is not None:
        done = chores.completion(asked, answer)
        if not asked.stream:
            return json_reply(done)
        return Response(streaming.whole(done), media_type="text/event-stream")

    async def who() -> Person:
        return (await api_visitor_of(request)).require(asked.model)

    async def start() -> Turn:
        thread = asked.frontdesk.thread
        if thread is None:
            messages.check_message(incoming)
            thread = (await desk.start_thread(person, asked.model, agent=asked.frontdesk.agent)).id
        send = desk.send if asked.stream else desk.ask
        return await send(person, thread, incoming, language=request.headers.get("accept-language"))

    turn = await retries.turn_for(request, (desk.process, person.id, await request.body()), start)
    await who()  # The key may have been revoked while the turn ran.
    if status := protocol.failure_status(turn):
        return JSONResponse(protocol.turn_error(turn, status), status, NO_RETRY)
    if not asked.stream:
        return json_reply(protocol.completion(turn))
    include_usage = bool(asked.stream_options and asked.stream_options.include_usage)
    updates = desk.threads.watch(person, turn.thread, turn.number, who=who)
    events = streaming.events(turn, updates, include_usage)
    return StreamingResponse(events, headers={"x-accel-buffering": "no"}, media_type="text/event-stream")


@router.get("/turns/{turn_id}")
async def get_turn(caller: Caller, turn_id: str) -> Response:
    turn_id = turn_id.removeprefix("chatcmpl-")
    person = caller.person(await caller.desk.threads.workspace_of_turn(turn_id))
    if person is None:
        raise Refused("not_found", "desk.no_turn", turn=turn_id)
    return json_reply((await caller.desk.threads.read_turn(person, turn_id)).to_json())


@router.post("/approvals/{approval_id}")
async def decide(request: Request, caller: Caller, approval_id: str, body: DecisionBody) -> Response:
    """Gives the whole turn to whoever may read it. Any other approver learns only its status."""
    desk = caller.desk
    workspace = (await desk.approvals.find_card(approval_id)).workspace
    person = caller.person(workspace)
    if person is None:
        raise Refused("not_found", "desk.no_approval", approval=approval_id)
    turn = await desk.decide(person, approval_id, body.decision == "approve", body.reason)
    person = (await api_visitor_of(request)).require(workspace)
    try:
        await desk.visibility.readable_thread(person, turn.thread)
    except Refused:
        return json_reply({"format": 1, "id": turn.id, "status": turn.status})
    return json_reply(turn.to_json())


@router.post("/approvals/{approval_id}/edit")
async def edit(request: Request, caller: Caller, approval_id: str, body: EditBody) -> Response:
    """Gives the turn, still waiting, in whose `approvals` the card has a new id."""
    workspace = (await caller.desk.approvals.find_card(approval_id)).workspace
    if (person := caller.person(workspace)) is None:
        raise Refused("not_found", "desk.no_approval", approval=approval_id)
    turn = await caller.desk.card_edits.edit(person, approval_id, body.input)
    (await api_visitor_of(request)).require(workspace)  # The key may have been revoked meanwhile.
    return json_reply(turn.to_json())


def _model(workspace: str) -> dict[str, Any]:
    return {"id": workspace, "object": "model", "created": 0, "owned_by": "frontdesk"}
