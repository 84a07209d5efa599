"""What every `/v1` route shares: who is calling, the shape of errors, and JSON replies."""

import json
from collections.abc import Awaitable, Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from chat_app.desk.errors import Refused
from chat_app.store.database import StoreUnavailable
from chat_app.web.api import protocol
from chat_app.web.identity import Visitor, api_visitor_of, language_of
from chat_app.web.statuses import STATUS

# OpenAI's clients send a failed request again by themselves, and a turn may already have written something.
NO_RETRY = {"x-should-retry": "false"}

Caller = Annotated[Visitor, Depends(api_visitor_of)]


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
            except HTTPException as error:
                return JSONResponse(protocol.error(error.status_code, error.detail, None), error.status_code)

        return handle_or_explain


def v1_router(tag: str) -> APIRouter:
    """`tag` is the routes' heading in the OpenAPI description."""
    return APIRouter(prefix="/v1", route_class=OpenAIErrors, tags=[tag])


def refusal_reply(request: Request, refusal: Refused) -> Response:
    status = STATUS[refusal.reason]
    code = "model_not_found" if refusal.key.endswith(".no_workspace") else refusal.key.partition(".")[2]
    wait = {"limited": refusal.values.get("seconds", 60), "busy": 1, "unavailable": 1}.get(refusal.reason)
    headers = {"retry-after": str(wait)} if wait else NO_RETRY
    return JSONResponse(protocol.error(status, refusal.sentence(language_of(request)), code), status, headers)


def json_reply(body: dict[str, Any], status: int = 200) -> Response:
    """Skips FastAPI's encoder, which is slow on a turn's many steps."""
    return Response(json.dumps(body), status, media_type="application/json")
