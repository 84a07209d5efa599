"""Addresses that the chat and the pages share, and the pages' places in the chat's menu."""

from dataclasses import dataclass
from urllib.parse import quote, urlencode

from starlette.requests import Request

from chat_app.workspace.definitions import ROLES, Person, Role
from chat_app.workspace.workspace import Workspace


@dataclass(frozen=True)
class Link:
    """A page's module lists these as `links`. The chat adds `workspace` and `as` to the address."""

    label: str
    """A catalogue key."""
    path: str
    """It may hold `{workspace}`."""
    roles: tuple[Role, ...] = ()
    """Who is shown it; everyone by default. The page itself still checks."""
    needs_accounts: bool = False
    """It is left out in local mode."""
    local_only: bool = False
    for_reviewers: bool = False
    for_customers: bool = True

    @property
    def is_for_everyone(self) -> bool:
        return not (self.roles or self.for_reviewers)

    def is_offered(self, *, local: bool) -> bool:
        return not (self.needs_accounts if local else self.local_only)

    def is_for(self, person: Person, workspace: Workspace) -> bool:
        return person.role in self.roles_in(workspace) and (self.for_customers or not person.is_customer)

    def roles_in(self, workspace: Workspace) -> tuple[Role, ...]:
        if not self.for_reviewers:
            return self.roles or ROLES
        # With no reviewer, the page tells those who could name one how to.
        return (workspace.settings.reviewer,) if workspace.settings.reviewer else ("builder", "admin")


def chat_path(workspace_id: str, person: Person, thread_id: str | None = None) -> str:
    base = f"/chat/{quote(workspace_id, safe='')}/{quote(person.id, safe='@+')}"
    return f"{base}/thread/{quote(thread_id, safe='')}" if thread_id else base


def file_path(thread_id: str, name: str) -> str:
    return f"/files/{thread_id}/{quote(name, safe='')}"


def sign_in_path(request: Request) -> str:
    """It leads back to the page that was asked for."""
    if request.method != "GET":
        return "/sign-in"
    wanted = quote(request.scope["path"]) + (f"?{request.url.query}" if request.url.query else "")
    return f"/sign-in?{urlencode({'next': wanted})}"
