"""Who is at the other end of a request or a socket. All of the web's identity comes through here.

In local mode nobody signs in: the address says which of a workspace's `people` to be. The chat has
that person in its path, so two tabs can be two people; a page takes `?as=`, which a cookie remembers.
"""

from dataclasses import dataclass
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import unquote

from fastapi import Depends
from starlette.requests import HTTPConnection

from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.text.catalogue import nearest_language
from chat_app.workspace.definitions import Person

PERSON_COOKIE = "frontdesk_as"
LANGUAGE_COOKIE = "frontdesk_language"


@dataclass(frozen=True)
class Visitor:
    desk: Desk
    language: str
    acting_as: str | None = None
    local: bool = True

    def person(self, workspace_id: str) -> Person | None:
        """Who they are in that workspace, or None if it is closed to them."""
        workspace = self.desk.workspaces.get(workspace_id)
        if workspace is None:
            return None
        known = self.acting_as in workspace.settings.people
        return self.desk.person(workspace_id, self.acting_as if known else None)

    def require(self, workspace_id: str) -> Person:
        person = self.person(workspace_id)
        if person is None:
            raise Refused("not_found", "web.no_workspace", workspace=workspace_id)
        return person

    def people(self, workspace_id: str) -> list[Person]:
        """Everyone they may switch to."""
        return list(self.desk.workspaces[workspace_id].settings.people.values())

    @property
    def workspaces(self) -> list[str]:
        in_order = sorted(self.desk.workspaces.values(), key=lambda workspace: workspace.settings.order)
        return [workspace.id for workspace in in_order if self.person(workspace.id)]


def locale_of(connection: HTTPConnection) -> str:
    """The tags they prefer, best first: the browser's, unless they chose another language here."""
    accepted = connection.headers.get("accept-language", "")
    chosen = connection.cookies.get(LANGUAGE_COOKIE)
    return chosen if chosen and chosen != nearest_language(accepted, default="") else accepted


def language_of(connection: HTTPConnection) -> str:
    return nearest_language(locale_of(connection))


async def visitor_of(connection: HTTPConnection) -> Visitor:
    """Asked afresh for each request, message and action, so that a change of role applies at once."""
    acting_as = (
        connection.path_params.get("acting_as")
        or connection.query_params.get("as")
        or unquote(connection.cookies.get(PERSON_COOKIE, ""))
    )
    return Visitor(connection.app.state.desk, language_of(connection), acting_as)


CurrentVisitor = Annotated[Visitor, Depends(visitor_of)]


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


async def check_address(desk: Desk, host: str) -> None:
    """Refuse to listen where strangers could be anyone they like."""
    if not is_loopback(host):
        raise Refused("invalid", "web.loopback_only", host=host)
