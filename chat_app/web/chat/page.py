"""The chat's page: Chainlit's script and styles in our own HTML, which loads nothing from other hosts."""

from dataclasses import dataclass
from urllib.parse import quote

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse, Response

from chat_app.scenarios.suite import models_used
from chat_app.views.brand import branding_of
from chat_app.views.stand_in import stand_in_note
from chat_app.views.team import team
from chat_app.web.chat import script
from chat_app.web.chat.chat_user import ChatUser, CurrentUser
from chat_app.web.chat.html import render
from chat_app.web.identity import CurrentVisitor
from chat_app.web.links import Link, chat_path
from chat_app.workspace.folders import bundled

_STYLES = "/assets/index-BtjwbfYI.css"
CACHE_FOREVER = "max-age=31536000, immutable"

root_router = APIRouter()
router = APIRouter()


@dataclass(frozen=True)
class MenuItem:
    label: str
    address: str
    acting_as: str | None
    """The name of the person to switch to, if the page needs a role that this user lacks."""


@root_router.get("/")
@root_router.get("/chat/{workspace}")
async def enter(visitor: CurrentVisitor, workspace: str | None = None) -> RedirectResponse:
    workspace = workspace or next(iter(visitor.workspaces or visitor.desk.workspaces))
    return RedirectResponse(chat_path(workspace, visitor.require(workspace)))


@root_router.get("/favicon.ico")
async def favicon() -> FileResponse:
    return FileResponse(bundled("public") / "mark.svg")


@root_router.get("/chainlit.js")
def chainlit_script() -> Response:
    return Response(script.edited(), media_type="text/javascript", headers={"cache-control": CACHE_FOREVER})


@router.get("")
@router.get("/thread/{thread_id}")
async def page(request: Request, chat_user: CurrentUser) -> Response:
    workspace, visitor = chat_user.workspace, chat_user.visitor
    thread_id = request.path_params.get("thread_id")
    if request.path_params["acting_as"] != chat_user.person.id:
        return RedirectResponse(chat_path(workspace.id, chat_user.person, thread_id))
    if thread_id:
        await chat_user.own_thread(thread_id)
    listed = [workspace.id] if visitor.local and not chat_user.is_presenter else visitor.workspaces
    text = render(
        "page.html",
        chat_user.reader,
        chat_user=chat_user,
        script=script.ADDRESS,
        styles=_STYLES,
        look=branding_of(workspace),
        workspaces=[(visitor.desk.workspaces[id], chat_path(id, visitor.require(id))) for id in listed],
        people=[(person, chat_path(workspace.id, person)) for person in visitor.people(workspace.id)],
        menu=[item for link in request.app.state.links if (item := menu_item(link, chat_user))],
        offline=offline_note(chat_user),
        connected=connected_model(chat_user) if chat_user.is_presenter else "",
        team=team(workspace, chat_user.person),
    )
    return HTMLResponse(text)


def offline_note(chat_user: ChatUser) -> str:
    workspace, override = chat_user.workspace, chat_user.desk.config.model
    return stand_in_note(workspace, override, chat_user.reader, sees_costs=chat_user.sees_details)


def connected_model(chat_user: ChatUser) -> str:
    """The name of the model that was connected here, if it is answering."""
    connected = chat_user.workspace.connected
    in_use = connected and connected.name in models_used(chat_user.workspace, chat_user.desk.config.model)
    return connected.name if connected and in_use else ""


def menu_item(link: Link, chat_user: ChatUser) -> MenuItem | None:
    roles = link.roles_in(chat_user.workspace)
    allowed = chat_user.someone_with(roles) if roles else None
    if allowed is None or not link.is_for(allowed.person, chat_user.workspace):
        return None
    address = allowed.address(link.path.format(workspace=quote(chat_user.workspace.id)))
    return MenuItem(
        chat_user.reader.t(link.label), address, None if allowed is chat_user else allowed.person.name
    )
