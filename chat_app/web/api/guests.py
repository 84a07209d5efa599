"""`/v1/guests`: a token for an anonymous visitor, and keeping their conversations when they sign in."""

from fastapi import Request
from pydantic import BaseModel, Field

from chat_app.desk.desk import Desk
from chat_app.web.api.routing import Caller, v1_router
from chat_app.web.identity import network_address, require_direct_if_local
from chat_app.web.origins import foreign_origin, require_listed

router = v1_router("Guests")


class NewGuest(BaseModel, extra="forbid"):
    workspace: str


class GuestToken(BaseModel, extra="forbid"):
    token: str = Field(description="The guest's bearer token.")


class Merged(BaseModel):
    threads: list[str] = Field(description="The conversations that moved. Empty if the token had ended.")


@router.post("/guests")
async def admit_guest(request: Request, body: NewGuest) -> GuestToken:
    """A token for an anonymous visitor, if the workspace has `guests: true`. Needs no credential."""
    desk: Desk = request.app.state.desk
    require_direct_if_local(request)
    require_listed(desk, body.workspace, foreign_origin(request))
    return GuestToken(token=await desk.visitors.admit_guest(body.workspace, network_address(request)))


@router.post("/guests/merge")
async def merge_guest(caller: Caller, body: GuestToken) -> Merged:
    """Gives a guest's conversations to the signed-in visitor who calls, and ends the guest token."""
    people = [person for id, person in (caller.from_website or {}).items() if caller.person(id)]
    return Merged(threads=await caller.desk.visitors.merge(people, body.token))
