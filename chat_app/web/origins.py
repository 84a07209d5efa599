"""What other sites' pages may do: those in a workspace's `website.origins` may frame it and call `/v1`."""

from starlette.middleware.cors import CORSMiddleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.workspace.workspace import Workspace


def foreign_origin(connection: HTTPConnection) -> str | None:
    """The origin of the page that sent the request, unless the page is ours or there is none."""
    origin = connection.headers.get("origin")
    if origin is None or origin.lower().partition("://")[2] == connection.headers.get("host", "").lower():
        return None
    return origin.lower() or "null"


def is_api(scope: Scope) -> bool:
    """Only these routes take no cookie, so only they are opened to other sites."""
    return scope["type"] == "http" and str(scope["path"]).startswith("/v1/")


def lists_origin(workspace: Workspace, origin: str) -> bool:
    return origin in workspace.settings.website.origins


def any_lists_origin(desk: Desk, origin: str) -> bool:
    return any(lists_origin(workspace, origin) for workspace in desk.workspaces.values())


def require_listed(desk: Desk, workspace_id: str, origin: str | None) -> None:
    workspace = desk.workspaces.get(workspace_id)
    if origin and not (workspace and lists_origin(workspace, origin)):
        raise Refused("forbidden", "visitors.origin_not_listed", origin=origin)


def frame_ancestors(workspace: Workspace) -> str:
    """The directive of a content security policy that lets our own pages and the listed ones frame it."""
    return " ".join(["frame-ancestors 'self'", *workspace.settings.website.origins])


class Cors(CORSMiddleware):
    """A preflight names no workspace, so any listed origin passes it. The request itself is checked again."""

    def __init__(self, app: ASGIApp, desk: Desk) -> None:
        super().__init__(
            app,
            allow_methods=["*"],
            allow_headers=["*"],
            allow_private_network=True,
            expose_headers=["retry-after", "content-disposition", "x-should-retry"],
        )
        self._desk = desk

    def is_allowed_origin(self, origin: str) -> bool:
        return any_lists_origin(self._desk, origin.lower())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (super().__call__ if is_api(scope) else self.app)(scope, receive, send)
