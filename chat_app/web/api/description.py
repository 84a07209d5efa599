"""The OpenAPI description of `/v1`, built from its routes."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.openapi.utils import get_openapi
from fastapi.routing import iter_route_contexts
from pydantic.json_schema import models_json_schema

from chat_app.web.api import schemas
from chat_app.web.api.routing import json_reply, v1_router
from chat_app.web.identity import api_visitor_of, public_address

router = v1_router("Description")

_REF = "#/components/schemas/{model}"
_EVENTS = {"follow_thread": schemas.EVENTS, "follow_inbox": schemas.INBOX_EVENTS}
_BEARER = {
    "type": "http",
    "scheme": "bearer",
    "description": "An API key, a visitor's token or a guest token.",
}
_ERROR = {
    "description": "400 invalid, 401 unknown caller, 403 forbidden, 404 missing or someone else's, "
    "409 conflict, 413 too large, 429 limited, 502 the model failed, 503 busy.",
    "content": {"application/json": {"schema": {"$ref": _REF.format(model="Error")}}},
}


@router.get("/openapi.json", response_model=dict[str, Any])
async def get_description(request: Request) -> Response:
    """This description."""
    state = request.app.state
    if not hasattr(state, "description"):
        state.description = describe(request.app)
    return json_reply(state.description | {"servers": [{"url": public_address(request)}]})


def describe(app: FastAPI) -> dict[str, Any]:
    routes = [each for each in iter_route_contexts(app.routes) if (each.path or "").startswith("/v1/")]
    found = get_openapi(title="Frontdesk", version=version("frontdesk"), routes=routes)
    shapes = dict.fromkeys(shape for events in _EVENTS.values() for shape in events.values())
    extra = models_json_schema([(shape, "serialization") for shape in shapes], ref_template=_REF)[1]["$defs"]
    # FastAPI's 422 never leaves `/v1`, where an invalid request is a 400 in OpenAI's shape.
    named = {
        name: each for name, each in found["components"]["schemas"].items() if "ValidationError" not in name
    }
    found["components"] = {"schemas": extra | named, "securitySchemes": {"bearer": _BEARER}}
    needs_caller = {route.name for route in routes if _depends_on_caller(route.dependant)}
    for operation in (each for path in found["paths"].values() for each in path.values()):
        name, responses = operation["operationId"], operation["responses"]
        operation["security"] = [{"bearer": []}] if name in needs_caller else []
        responses.pop("422", None)
        responses["default"] = _ERROR
        if name in _EVENTS:
            responses["200"]["content"] = {"text/event-stream": _stream_of(_EVENTS[name])}
    return found


def _depends_on_caller(dependant: Any) -> bool:
    return dependant.call is api_visitor_of or any(map(_depends_on_caller, dependant.dependencies))


def _stream_of(events: dict[str, type[schemas.Shape]]) -> dict[str, Any]:
    """OpenAPI 3.1 cannot describe a stream's items, so `x-events` gives the data of each event by name."""
    data = {name: {"$ref": _REF.format(model=shape.__name__)} for name, shape in events.items()}
    return {"schema": {"type": "string"}, "x-events": data}
