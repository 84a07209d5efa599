"""Identifies the visitor behind a request or a socket, for every route.

In local mode nobody signs in: the address says which of a workspace's `people` to be. The chat has
that person in its path, so two tabs can be two people; a page takes `?as=`, which a cookie remembers.
With accounts, a login's cookie or an API key says who they are, and the address is ignored.
In both modes, a website's visitor is known by a bearer token: a signed one, or a guest's.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import unquote

from fastapi import Depends
from starlette.requests import HTTPConnection

from chat_app.desk.access import CustomerView, Member
from chat_app.desk.accounts.callers import Caller
from chat_app.desk.accounts.names import GUEST
from chat_app.desk.accounts.settings import SignInSettings
from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.desk.visitors.signed_tokens import TokenReader
from chat_app.text.catalogue import nearest_language
from chat_app.web.origins import foreign_origin, lists_origin, require_listed
from chat_app.workspace.definitions import ROLES, Person, Role

log = logging.getLogger(__name__)

PERSON_COOKIE = "frontdesk_as"
VIEW_COOKIE = "frontdesk_shown_to"
LANGUAGE_COOKIE = "frontdesk_language"
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


@dataclass(frozen=True)
class Visitor:
    desk: Desk
    language: str
    acting_as: str | None = None
    caller: Caller | None = None
    """The owner of their login or API key. None in local mode, and if they are not signed in."""
    customer_view: tuple[Role, ...] = ()
    """In local mode, the roles that are shown only what a customer would see."""
    from_website: Mapping[str, Member] | None = None
    """For a visitor's token or a guest token: who they are, in each workspace that it is good for."""
    origin: str | None = None
    """The other site whose page is calling. Only the workspaces that list it are open."""
    address: str = field(default="", repr=False)

    @property
    def local(self) -> bool:
        return self.desk.mode.local and self.from_website is None

    def person(self, workspace_id: str) -> Person | None:
        """Who they are in that workspace, or None if it is closed to them."""
        workspace = self.desk.workspaces.get(workspace_id)
        if workspace is None or (self.origin and not lists_origin(workspace, self.origin)):
            return None
        if self.from_website is not None:
            return self._located(self.from_website.get(workspace_id))
        if not self.local:
            return self._located(self.desk.callers.member(self.caller, workspace_id) if self.caller else None)
        known = self.acting_as in workspace.settings.people
        person = self.desk.person(workspace_id, self.acting_as if known else None)
        return CustomerView.of(person) if person.role in self.customer_view else person

    def _located(self, member: Member | None) -> Member | None:
        """An anonymous guest's limits also count by network address, which a new browser does not change."""
        is_anonymous = member and member.id.startswith(GUEST)
        return member.model_copy(update={"address": self.address}) if member and is_anonymous else member

    def require(self, workspace_id: str) -> Person:
        person = self.person(workspace_id)
        if person:
            return person
        if self.from_website is not None and workspace_id not in self.from_website:
            raise Refused("unknown", "visitors.token_audience")
        require_listed(self.desk, workspace_id, self.origin)
        if self.local or (
            self.caller and (self.caller.token.kind == "key" or self._has_account_and_workspace)
        ):
            raise Refused("not_found", "web.no_workspace", workspace=workspace_id)
        raise Refused("unknown", "accounts.sign_in_first")

    @property
    def _has_account_and_workspace(self) -> bool:
        """False for a guest, or someone whom no workspace admits: they should get the sign-in page."""
        return bool(self.caller and self.caller.account and self.workspaces)

    def people(self, workspace_id: str) -> list[Person]:
        """Everyone they may switch to."""
        if not self.local or self.require(workspace_id).is_customer:
            return [self.require(workspace_id)]
        return list(self.desk.workspaces[workspace_id].settings.people.values())

    @property
    def workspaces(self) -> list[str]:
        """Those open to them: first where they are a member, then where they are a guest."""
        people = {id: person for id in self.desk.workspaces if (person := self.person(id))}
        return sorted(people, key=lambda id: (people[id].guest, self.desk.workspaces[id].settings.order))

    @property
    def memberships(self) -> list[str]:
        return [id for id in self.workspaces if not (self.from_website or self.require(id).guest)]


def locale_of(connection: HTTPConnection) -> str:
    """Their language tags, best first: the browser's, unless they chose another language here."""
    # An open page sends its own locale, since the headers and cookies may no longer match it.
    if from_query := connection.query_params.get("locale"):
        return from_query
    accepted = connection.headers.get("accept-language", "")
    chosen = connection.cookies.get(LANGUAGE_COOKIE)
    return chosen if chosen and chosen != nearest_language(accepted, default="") else accepted


def language_of(connection: HTTPConnection) -> str:
    return nearest_language(locale_of(connection))


async def visitor_of(connection: HTTPConnection) -> Visitor:
    """Called again for each request, message and action, so that a change of role applies at once."""
    desk: Desk = connection.app.state.desk
    if not desk.mode.local:
        caller = await desk.callers.authenticate(
            "login", connection.cookies.get(login_cookie(connection), "")
        )
        return Visitor(desk, language_of(connection), caller=caller, address=network_address(connection))
    require_direct_if_local(connection)
    acting_as = (
        connection.path_params.get("acting_as")
        or connection.query_params.get("as")
        or unquote(connection.cookies.get(PERSON_COOKIE, ""))
    )
    return Visitor(desk, language_of(connection), acting_as, customer_view=_customer_view(connection))


def _customer_view(connection: HTTPConnection) -> tuple[Role, ...]:
    """An open chat names its view, so that a switch in another tab does not half change it. The cookie
    leaves staff pages alone, so that the inbox can stay open beside a customer's chat."""
    named = connection.query_params.get("shown_to")
    if (named or connection.cookies.get(VIEW_COOKIE)) != "customer":
        return ()
    return ROLES if named or "acting_as" in connection.path_params else ("user",)


async def api_visitor_of(connection: HTTPConnection) -> Visitor:
    """By `Authorization: Bearer` alone: an API key, a visitor's token or a guest token.

    In local mode any key or none will do, except from another site's page.
    """
    desk: Desk = connection.app.state.desk
    require_direct_if_local(connection)
    scheme, _, bearer = connection.headers.get("authorization", "").partition(" ")
    bearer = bearer.strip() if scheme.lower() == "bearer" else ""
    language, origin = language_of(connection), foreign_origin(connection)
    reader = connection.scope.setdefault("frontdesk.token_reader", TokenReader())
    if people := await desk.visitors.authenticate(bearer, reader):
        if origin and not any(lists_origin(desk.workspace(id), origin) for id in people):
            raise Refused("forbidden", "visitors.origin_not_listed", origin=origin)
        return Visitor(
            desk, language, from_website=people, origin=origin, address=network_address(connection)
        )
    if desk.mode.local and not origin:
        return await visitor_of(connection)
    if desk.mode.local or not (caller := await desk.callers.authenticate("key", bearer)):
        raise Refused("unknown", "visitors.needs_token" if origin else "accounts.bad_key")
    return Visitor(desk, language, caller=caller, origin=origin)


def require_direct_if_local(connection: HTTPConnection) -> None:
    """A proxy would open local mode, where nobody signs in, to strangers."""
    if connection.app.state.desk.mode.local and any(name in connection.headers for name in _PROXY_HEADERS):
        raise Refused("forbidden", "accounts.behind_a_proxy")


def network_address(connection: HTTPConnection) -> str:
    """Uvicorn reads it from `X-Forwarded-For`, if the proxy is in FORWARDED_ALLOW_IPS."""
    address = connection.client.host if connection.client else ""
    if address and address not in (",".join(connection.headers.getlist("x-forwarded-for")) or address):
        _warn_of_untrusted_proxy()
    return address


@cache
def _warn_of_untrusted_proxy() -> None:
    log.warning(
        "X-Forwarded-For was ignored, since its sender is not in FORWARDED_ALLOW_IPS. If that is your proxy, "
        "add it, or all guests share one address's rate limit and spending cap."
    )


CurrentVisitor = Annotated[Visitor, Depends(visitor_of)]


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def public_address(connection: HTTPConnection) -> str:
    """Where people reach this server, with no slash at the end."""
    return str(connection.app.state.desk.callers.settings.public_url or connection.base_url).rstrip("/")


def is_secure(connection: HTTPConnection) -> bool:
    return public_address(connection).startswith(("https:", "wss:"))


def login_cookie(connection: HTTPConnection) -> str:
    """The cookie's name. The `__Host-` prefix stops other subdomains from setting it."""
    return "__Host-frontdesk_login" if is_secure(connection) else "frontdesk_login"


def choose_mode(address: str, hosts: Sequence[str] = (), asked: bool = False) -> tuple[Mode, list[str]]:
    """Local unless strangers could reach the server. Also returns the host names that it answers to."""
    settings = SignInSettings()
    public = [settings.public_url.host or ""] if settings.public_url else []
    names = [name.strip("[]") for name in (*hosts, *public)]
    is_reachable = not all(map(is_loopback, (address, *names)))
    signs_in = is_reachable or asked or settings.accounts or public or settings.oidc_issuer
    return Mode(local=not signs_in), names
