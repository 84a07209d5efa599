"""What every `/v1` route shares: who is calling, the shape of errors, and JSON replies."""

import json
from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.routing import APIRoute

from chat_app.desk.errors import Refused
from chat_app.store.database import StoreUnavailable
from chat_app.web.api import protocol
from chat_app.web.identity import Visitor, api_visitor_of, language_of
from chat_app.web.statuses import STATUS
from chat_app.workspace.definitions import Person

# OpenAI's clients send a failed request again by themselves, and a turn may already have written something.
NO_RETRY = {"x-should-retry": "false"}

Caller = Annotated[Visitor, Depends(api_visitor_of)]
IdempotencyKey = Annotated[
    str, Header(max_length=255, description="Any text. The same request with the same key runs once.")
]


# A role belongs to a workspace, so each of these finds the caller in the workspace of what the path names.
# What is in a workspace that is closed to them reads as missing, so that ids cannot be probed.
async def _in_workspace(caller: Caller, workspace: Annotated[str, Query(description="Its id.")]) -> Person:
    return caller.require(workspace)


async def _in_thread(caller: Caller, thread_id: str) -> Person:
    if person := caller.person(await caller.desk.threads.workspace_of(thread_id)):
        return person
    raise Refused("not_found", "desk.no_thread", thread=thread_id)


async def _turn_id(turn_id: str) -> str:
    return turn_id.removeprefix("chatcmpl-")


TurnId = Annotated[str, Depends(_turn_id)]


async def _in_turn(caller: Caller, turn: TurnId) -> Person:
    if person := caller.person(await caller.desk.threads.workspace_of_turn(turn)):
        return person
    raise Refused("not_found", "desk.no_turn", turn=turn)


async def _in_approval(caller: Caller, approval_id: str) -> Person:
    if person := caller.person((await caller.desk.approvals.find_card(approval_id)).workspace):
        return person
    raise Refused("not_found", "desk.no_approval", approval=approval_id)


InWorkspace = Annotated[Person, Depends(_in_workspace)]
InThread = Annotated[Person, Depends(_in_thread)]
InTurn = Annotated[Person, Depends(_in_turn)]
InApproval = Annotated[Person, Depends(_in_approval)]


def who_calls(request: Request, workspace: str) -> Callable[[], Awaitable[Person]]:
    """Checks the credential again, for work that may outlast it."""

    async def who() -> Person:
        return (await api_visitor_of(request)).require(workspace)

    return who


class OpenAIErrors(APIRoute):
    """Gives every error OpenAI's shape, so that one parser serves all of `/v1`."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

        async def handle_or_explain(request: Request) -> Response:
            try:
                return await handle(request)
            except StoreUnavailable:
                return refusal_reply(request, Refused("unavailable", "desk.unavailable"))
            except Refused as refusal:
                return refusal_reply(request, refusal)
            except RequestValidationError as invalid:
                first = invalid.errors()[0]
                where = ".".join(map(str, first["loc"][1:])) if first["type"] != "json_invalid" else ""
                message = f"{where or 'The body, sent as application/json'}: {first['msg']}."
                return JSONResponse(protocol.error(400, message, "invalid", where or None), 400)

        return handle_or_explain


def v1_router(tag: str) -> APIRouter:
    """`tag` is the routes' heading in the OpenAPI description."""
    return APIRouter(
        prefix="/v1",
        route_class=OpenAIErrors,
        tags=[tag],
        generate_unique_id_function=lambda route: route.name,
    )


def refusal_reply(request: Request, refusal: Refused) -> Response:
    status = STATUS[refusal.reason]
    wait = {"limited": 60, "busy": 1, "unavailable": 1}.get(refusal.reason)
    headers = {"retry-after": str(refusal.values.get("seconds", wait))} if wait else NO_RETRY
    return JSONResponse(error_of(request, refusal), status, headers)


def error_of(request: Request, refusal: Refused) -> dict[str, Any]:
    code = "model_not_found" if refusal.key.endswith(".no_workspace") else refusal.key.partition(".")[2]
    return protocol.error(STATUS[refusal.reason], refusal.sentence(language_of(request)), code)


def json_reply(body: dict[str, Any], status: int = 200) -> Response:
    """Skips FastAPI's encoder, which is slow on a turn's many steps."""
    return Response(json.dumps(body), status, media_type="application/json")


def binary(media_type: str) -> dict[int | str, dict[str, Any]]:
    """Describes the reply of a route that gives a file."""
    return {200: {"content": {media_type: {"schema": {"type": "string", "format": "binary"}}}}}
