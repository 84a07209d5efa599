"""What every page is built on: who is reading, in which workspace, and the frame around the content."""

import secrets
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import quote, unquote, urlencode

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from jinja2 import PackageLoader, Template
from starlette.datastructures import FormData

from chat_app.desk.errors import Refused
from chat_app.text.catalogue import language_names
from chat_app.views.brand import branding_of
from chat_app.views.guests import display_name, vouched_for, with_guest_labels
from chat_app.views.html import new_environment
from chat_app.views.reader import Reader
from chat_app.views.tables import raw
from chat_app.web.identity import Visitor, is_secure, locale_of, visitor_of
from chat_app.web.links import chat_path, file_path
from chat_app.web.submissions import Repeated, run_once
from chat_app.workspace.definitions import Person, Role
from chat_app.workspace.workspace import Workspace

CSRF_COOKIE = "frontdesk_csrf"
NOTICE_COOKIE = "frontdesk_notice"
REPEATABLE_PATHS = ("/inbox/", "/tokens")
"""These post many times from one page. The desk makes the inbox's actions idempotent; /tokens only reads."""

templates = new_environment(PackageLoader("chat_app.web.pages"))
templates.globals.update(
    language_names=language_names,
    display_name=display_name,
    with_guest_labels=with_guest_labels,
    vouched_for=vouched_for,
    raw_json=raw,
)


@dataclass
class Frame:
    """A page that needs no workspace, such as a sign-in form or a refusal."""

    request: Request
    form: FormData = field(default_factory=FormData)
    """What was posted. It has passed the CSRF check."""

    @cached_property
    def reader(self) -> Reader:
        return Reader(locale_of(self.request))

    @cached_property
    def csrf_token(self) -> str:
        return self.request.cookies.get(CSRF_COOKIE) or secrets.token_urlsafe(24)

    @cached_property
    def _render_id(self) -> str:
        return secrets.token_urlsafe(24)

    def form_id(self, action: str) -> str | None:
        """New each time a page is rendered, which tells a second submission from a repeat of the first."""
        return None if action.startswith(REPEATABLE_PATHS) else self._render_id

    def typed(self, name: str, default: str = "") -> str:
        """A text field, from the form or else the address."""
        value = self.form.get(name, self.request.query_params.get(name, default))
        return value.replace("\r\n", "\n") if isinstance(value, str) else default

    def url(self, path: str, **query: object) -> str:
        given = {name: value for name, value in query.items() if value is not None}
        return f"{path}?{urlencode(given, doseq=True)}" if given else path

    def render(self, template: str | Template, status: int = 200, /, **values: Any) -> HTMLResponse:
        notice = unquote(self.request.cookies.get(NOTICE_COOKIE, ""))
        frame = {"page": self, "reader": self.reader, "t": self.reader.t, "notice": notice}
        response = HTMLResponse(
            templates.get_template(template).render(frame | self._header() | values), status
        )
        if CSRF_COOKIE not in self.request.cookies:
            response.set_cookie(CSRF_COOKIE, self.csrf_token, httponly=True, secure=is_secure(self.request))
        if notice:
            response.delete_cookie(NOTICE_COOKIE)
        return response

    def redirect(self, path: str, notice: str = "", **query: object) -> RedirectResponse:
        """Where to go after a form has done its work. The next page shows `notice` once."""
        response = RedirectResponse(self.url(path, **query), 303)
        if notice:
            _set_notice(response, notice)
        return response

    def _header(self) -> dict[str, Any]:
        return {"look": branding_of(None), "home": "/", "navigation": [], "person": None}


@dataclass(kw_only=True)
class Page(Frame):
    """A page of one workspace: the one in the path or in `?workspace=`, or else the visitor's first."""

    visitor: Visitor
    workspace: Workspace
    person: Person

    @cached_property
    def reader(self) -> Reader:
        depth = self.request.query_params.get("depth")
        return Reader.of(
            self.workspace, locale_of(self.request), "detailed" if depth == "detailed" else "simple"
        )

    def url(self, path: str, **query: object) -> str:
        """An address that stays in this workspace, as this person. The path may hold `{workspace}`."""
        kept = {
            "workspace": None if "{workspace}" in path else self.workspace.id,
            "as": self.person.id if self.visitor.local else None,
        }
        return super().url(path.replace("{workspace}", quote(self.workspace.id, safe="")), **kept | query)

    def file_url(self, thread_id: str, name: str) -> str:
        return self.url(file_path(thread_id, name))

    def require(self, *roles: Role) -> None:
        if self.person.role not in roles:
            raise Refused("forbidden", "page.not_for_you")

    def _header(self) -> dict[str, Any]:
        here = self.request.url.path + "/"
        home = chat_path(self.workspace.id, self.person)
        navigation = [(self.reader.t("page.chat"), home, False)]
        more: list[tuple[str, str, bool]] = []
        allowed = [link for link in self.request.app.state.links if link.is_for(self.person, self.workspace)]
        # The pages of their role come first, the most widely used leading. Staff find the rest in a menu.
        allowed.sort(key=lambda link: (link.is_for_everyone, -len(link.roles)))
        for link in allowed:
            current = here.startswith(link.path.format(workspace=self.workspace.id) + "/")
            in_menu = link.is_for_everyone and not allowed[0].is_for_everyone and not current
            (more if in_menu else navigation).append(
                (self.reader.t(link.label), self.url(link.path), current)
            )
        return {
            "look": branding_of(self.workspace),
            "home": home,
            "navigation": navigation,
            "more_pages": more,
            "person": self.person,
        }


async def frame_of(request: Request) -> AsyncIterator[Frame]:
    """Checks CSRF and repeats. Every route that takes a form comes through here."""
    if request.method in ("GET", "HEAD"):
        yield Frame(request)
        return
    frame = Frame(request, await request.form())
    _check_csrf(frame)
    if not frame.form.get("form_id"):
        yield frame
        return
    try:
        async with run_once(request, frame.form, frame.csrf_token):
            yield frame
    except Repeated as repeated:
        # Later forms may have undone it, so its stored reply would mislead.
        if not repeated.is_latest:
            if "location" not in repeated.response.headers:
                raise Refused("conflict", "forms.already_sent") from None
            _set_notice(repeated.response, frame.reader.t("forms.already_sent"))
        raise


def _check_csrf(frame: Frame) -> None:
    """A request that changes something must repeat the cookie's token, which no other site can read."""
    sent = str(frame.form.get("csrf") or frame.request.headers.get("x-csrf-token", ""))
    expected = frame.request.cookies.get(CSRF_COOKIE)
    if not expected or not secrets.compare_digest(sent.encode(errors="replace"), expected.encode()):
        raise Refused("forbidden", "page.stale_form")


def _set_notice(response: Response, notice: str) -> None:
    response.set_cookie(NOTICE_COOKIE, quote(notice[:300]), max_age=60, httponly=True)


CurrentFrame = Annotated[Frame, Depends(frame_of)]


async def page_in(frame: Frame, workspace_id: str | None) -> Page:
    """For a route that learns its workspace from something else, such as a thread."""
    visitor = await visitor_of(frame.request)
    workspace_id = workspace_id or next(iter(visitor.workspaces), "")
    person = visitor.require(workspace_id)
    workspace = visitor.desk.workspaces[workspace_id]
    return Page(frame.request, frame.form, visitor=visitor, workspace=workspace, person=person)


async def page_of(frame: CurrentFrame) -> Page:
    request = frame.request
    return await page_in(frame, request.path_params.get("workspace") or request.query_params.get("workspace"))


CurrentPage = Annotated[Page, Depends(page_of)]


def refusal_page(request: Request, sentence: str, status: int) -> HTMLResponse:
    return Frame(request).render("refusal.html", status, sentence=sentence)
