"""Signing in and out: by password, by invitation, by single sign-on, or as a guest."""

import re
from dataclasses import replace
from typing import Annotated
from urllib.parse import quote, unquote

from fastapi import APIRouter, Depends, Request
from fastapi.responses import RedirectResponse, Response

from chat_app.desk.accounts import names, passwords
from chat_app.desk.errors import Refused
from chat_app.web.identity import CurrentVisitor, Visitor, is_secure, login_cookie, public_address
from chat_app.web.pages.layout import CurrentFrame, Frame
from chat_app.web.statuses import STATUS

_RETURN_PATH = "/sign-in/provider/back"
_PROVIDER_SECONDS = 600
_CHAT = re.compile(r"/chat/(?P<workspace>[^/?]+)(?:/(?P<person>[^/?]+)(?P<thread>/thread/)?)?")


def with_accounts(request: Request) -> None:
    if request.app.state.desk.mode.local:
        raise Refused("not_found", "accounts.local_mode")


WITH_ACCOUNTS = [Depends(with_accounts)]
router = APIRouter(dependencies=WITH_ACCOUNTS)


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


Address = Annotated[str, Depends(address_of)]


@router.get("/sign-in")
async def sign_in_form(page: CurrentFrame, visitor: CurrentVisitor) -> Response:
    if visitor.caller and visitor.caller.account and not visitor.workspaces:
        return page.redirect("/account")
    return _form(page, visitor)


@router.post("/sign-in")
async def sign_in(page: CurrentFrame, visitor: CurrentVisitor, address: Address) -> Response:
    username, password = posted(page, "username"), posted(page, "password")
    try:
        secret = await visitor.desk.logins.with_password(username, password, address)
    except Refused as refusal:
        return _form(page, visitor, refusal)
    return await _start_login(page, visitor, secret, page.typed("next"))


@router.post("/sign-in/guest")
async def enter_as_guest(page: CurrentFrame, visitor: CurrentVisitor, address: Address) -> Response:
    if visitor.workspaces:
        return page.redirect("/")
    return await _start_login(page, visitor, await visitor.desk.logins.as_guest(address), page.typed("next"))


@router.get("/sign-in/provider")
async def go_to_provider(page: CurrentFrame, visitor: CurrentVisitor) -> Response:
    try:
        address, secret = await visitor.desk.single_sign_on.begin(public_address(page.request) + _RETURN_PATH)
    except Refused as refusal:
        return _form(page, visitor, refusal)
    response = RedirectResponse(address, 303)
    kept = f"{secret}.{quote(_safe_redirect_path(page.typed('next')), safe='')}"
    _set_cookie(response, page, _provider_cookie(page), kept, _PROVIDER_SECONDS)
    return response


@router.get(_RETURN_PATH)
async def back_from_provider(page: CurrentFrame, visitor: CurrentVisitor, address: Address) -> Response:
    request = page.request
    kept, _, wanted = request.cookies.get(_provider_cookie(page), "").partition(".")
    redirect_uri = public_address(request) + _RETURN_PATH
    try:
        secret = await visitor.desk.single_sign_on.finish(redirect_uri, kept, request.query_params, address)
    except Refused as refusal:
        return _form(page, visitor, refusal)
    response = await _start_login(page, visitor, secret, unquote(wanted))
    _set_cookie(response, page, _provider_cookie(page), "", 0)
    return response


@router.get("/invitation")
async def invitation_form(page: CurrentFrame, visitor: CurrentVisitor) -> Response:
    return await _invitation(page, visitor)


@router.post("/invitation")
async def accept_invitation(page: CurrentFrame, visitor: CurrentVisitor, address: Address) -> Response:
    try:
        secret = await visitor.desk.logins.with_invitation(page.typed("code"), new_password(page), address)
    except Refused as refusal:
        return await _invitation(page, visitor, refusal.sentence(visitor.language))
    return await _start_login(page, visitor, secret, "/")


@router.post("/sign-out")
async def sign_out(page: CurrentFrame, visitor: CurrentVisitor) -> Response:
    if visitor.caller:
        await visitor.desk.logins.sign_out(visitor.caller)
    response = page.redirect("/sign-in", page.reader.t("accounts.signed_out"))
    _set_cookie(response, page, login_cookie(page.request), "", 0)
    return response


def posted(page: Frame, name: str) -> str:
    """A field of the form body. The query string is ignored, since a password there would be logged."""
    return page.typed(name) if name in page.form else ""


def new_password(page: Frame) -> str:
    if posted(page, "password") != posted(page, "again"):
        raise Refused("invalid", "accounts.passwords_differ")
    return posted(page, "password")


def _form(page: Frame, visitor: Visitor, refusal: Refused | None = None) -> Response:
    return page.render(
        "sign_in.html",
        STATUS[refusal.reason] if refusal else 200,
        error=refusal and refusal.sentence(visitor.language),
        next=_safe_redirect_path(page.typed("next")),
        provider=visitor.desk.callers.settings.oidc_issuer is not None,
        guests=any(workspace.settings.guests for workspace in visitor.desk.workspaces.values()),
    )


async def _invitation(page: Frame, visitor: Visitor, error: str | None = None) -> Response:
    invited = await visitor.desk.logins.invited(page.typed("code"))
    values = {"username": invited.token.account, "error": error, "shortest": passwords.SHORTEST}
    return page.render("sign_in_invitation.html", 400 if error else 200, **values)


async def _start_login(page: Frame, visitor: Visitor, secret: str, wanted: str) -> Response:
    if visitor.caller:
        await visitor.desk.logins.sign_out(visitor.caller)
    signed_in = replace(visitor, caller=await visitor.desk.callers.authenticate("login", secret))
    response = RedirectResponse(_landing(signed_in, _safe_redirect_path(wanted)), 303)
    seconds = int(visitor.desk.callers.settings.login_hours * 3600)
    _set_cookie(response, page, login_cookie(page.request), secret, seconds)
    return response


def _landing(visitor: Visitor, wanted: str) -> str:
    """The page that they wanted, unless it is a former guest's chat or would make a member a guest."""
    if not (chat := _CHAT.match(wanted)):
        return wanted
    workspace, person, own = unquote(chat["workspace"]), unquote(chat["person"] or ""), visitor.memberships
    if chat["thread"] and not person.startswith(names.GUEST):
        return wanted
    if own and workspace not in own:
        return "/"
    return f"/chat/{chat['workspace']}" if chat["thread"] else wanted


def _safe_redirect_path(path: str) -> str:
    """Browsers read `//host` and `/\\host` as another site, and skip tabs and line breaks."""
    return path if re.fullmatch(r"/(?![/\\])[!-~]{0,1000}", path) else "/"


def _provider_cookie(page: Frame) -> str:
    return f"{login_cookie(page.request)}_begun"


def _set_cookie(response: Response, page: Frame, name: str, value: str, seconds: int) -> None:
    response.set_cookie(name, value, seconds, secure=is_secure(page.request), httponly=True, samesite="lax")
