"""The frame's page, which is the same for everyone, and what it may offer the bearer of a token."""

from dataclasses import dataclass

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from chat_app.desk.conversations.files import takes_uploads
from chat_app.desk.errors import Refused
from chat_app.text.catalogue import t
from chat_app.views.brand import branding_of
from chat_app.views.reader import Reader
from chat_app.views.stand_in import stand_in_note
from chat_app.web.guard import MEGABYTE, UPLOAD_LIMIT
from chat_app.web.identity import CurrentVisitor, locale_of
from chat_app.web.origins import frame_ancestors
from chat_app.web.widget.customer import PREFIX, CurrentCustomer, panel_router
from chat_app.web.widget.html import render
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

# The brand's colour is a style attribute.
_POLICY = (
    "default-src 'self'; style-src-attr 'unsafe-inline'; img-src 'self' data:; "
    "object-src 'none'; base-uri 'none'; form-action 'none'"
)
_ANY_GUEST = Person(name="Guest", guest=True)

router = APIRouter()
_for_customers = panel_router()


@dataclass(frozen=True)
class Session:
    refusal: str
    """Why they may not chat, or empty."""
    uploads: bool
    greeting: str


@router.get(PREFIX)
async def frame(request: Request, visitor: CurrentVisitor, workspace: str) -> HTMLResponse:
    desk, found = visitor.desk, visitor.desk.workspaces.get(workspace)
    # A member may see the Studio's preview of a workspace that is on no website yet.
    if found is None or not (_is_public(found) or visitor.person(workspace)):
        raise Refused("not_found", "web.no_workspace", workspace=workspace)
    reader, settings = Reader.of(found, locale_of(request)), found.settings
    sees_costs = settings.sight_of(_ANY_GUEST) == "details"
    text = render(
        "widget.html",
        reader,
        workspace=found,
        look=branding_of(found),
        stand_in=stand_in_note(found, desk.config.model, reader, sees_costs=sees_costs),
        hands_off=found.agents[settings.entry].hand_off,
        anonymous=vars(_session(found, _ANY_GUEST if desk.visitors.admits_guests(found) else None, reader)),
        upload_megabytes=UPLOAD_LIMIT // MEGABYTE - 1,
    )
    return HTMLResponse(text, headers={"content-security-policy": f"{_POLICY}; {frame_ancestors(found)}"})


def _is_public(workspace: Workspace) -> bool:
    """The page shows a workspace's name and starters to anyone, so one for staff alone has none."""
    settings = workspace.settings
    return bool(settings.guests or settings.website.origins or settings.website.secret_env)


@_for_customers.get("/session")
async def session(customer: CurrentCustomer) -> Session:
    return _session(customer.workspace, customer.person, customer.reader)


def _session(workspace: Workspace, person: Person | None, reader: Reader) -> Session:
    greeting = reader.t("widget.hello")
    if person is None or not workspace.agents[workspace.settings.entry].admits(person):
        key = "desk.not_in_audience" if person and person.visitor else "widget.sign_in"
        return Session(reader.t(key, workspace=workspace.settings.title), False, greeting)
    # A token with no name gets a placeholder, which is nothing to be greeted by.
    if person.visitor and person.name != t("visitors.customer", workspace.settings.language):
        greeting = reader.t("widget.hello_name", name=person.name)
    return Session("", takes_uploads(workspace, person), greeting)


router.include_router(_for_customers)
