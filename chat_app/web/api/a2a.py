"""`/a2a`: each workspace as an agent that others consult, with the keys and caps of `/v1`."""

import asyncio
from importlib import import_module
from types import ModuleType

from fastapi import APIRouter, Request
from fastapi.responses import Response

from chat_app.web.api.routing import Caller, OpenAIErrors

router = APIRouter(prefix="/a2a/{workspace}", route_class=OpenAIErrors, include_in_schema=False)


@router.get("/.well-known/agent-card.json")
async def get_card(request: Request, caller: Caller, workspace: str) -> Response:
    person = caller.require(workspace)
    response: Response = (await _load("card")).respond(request, person, caller.desk.workspace(workspace))
    return response


@router.post("")
@router.post("/")
async def call(request: Request, caller: Caller, workspace: str) -> Response:
    person = caller.require(workspace)
    response: Response = await (await _load("handler")).respond(request, person, workspace)
    return response


async def _load(module: str) -> ModuleType:
    """On a thread, since the SDK takes half a second to import."""
    return await asyncio.to_thread(import_module, f"chat_app.web.a2a.{module}")
