"""A person's own account: their workspaces, password, logins and API keys."""

from typing import Annotated

from fastapi import APIRouter, Depends
from fastapi.responses import Response

from chat_app.desk.accounts import passwords
from chat_app.desk.accounts.callers import Caller
from chat_app.desk.errors import Refused
from chat_app.web.identity import CurrentVisitor, Visitor
from chat_app.web.links import Link, chat_path
from chat_app.web.pages.layout import CurrentFrame, Frame, page_in
from chat_app.web.pages.sign_in import WITH_ACCOUNTS, Address, new_password, posted
from chat_app.web.statuses import STATUS

router = APIRouter(prefix="/account", dependencies=WITH_ACCOUNTS)
links = [Link("accounts.account", "/account", needs_accounts=True)]


def _caller(visitor: CurrentVisitor) -> Caller:
    if visitor.caller is None:
        raise Refused("unknown", "accounts.sign_in_first")
    return visitor.caller


async def _frame(frame: CurrentFrame, visitor: CurrentVisitor) -> Frame:
    """With a workspace's header if they have one. An account may have none."""
    wanted = frame.request.query_params.get("workspace", "")
    return await page_in(frame, wanted if visitor.person(wanted) else None) if visitor.workspaces else frame


SignedIn = Annotated[Caller, Depends(_caller)]
AnyFrame = Annotated[Frame, Depends(_frame)]


@router.get("")
async def account(page: AnyFrame, visitor: CurrentVisitor, caller: SignedIn) -> Response:
    return await _show(page, visitor, caller)


@router.post("/password")
async def change_password(
    page: AnyFrame, visitor: CurrentVisitor, caller: SignedIn, address: Address
) -> Response:
    try:
        await visitor.desk.own_account.change_password(
            caller, posted(page, "current"), new_password(page), address
        )
    except Refused as refusal:
        return await _show(page, visitor, caller, refusal)
    return page.redirect("/account", page.reader.t("accounts.password_changed"))


@router.post("/keys")
async def make_key(page: AnyFrame, visitor: CurrentVisitor, caller: SignedIn) -> Response:
    try:
        key = await visitor.desk.own_account.make_key(caller, page.typed("label"))
    except Refused as refusal:
        return await _show(page, visitor, caller, refusal)
    return await _show(page, visitor, caller, new_key=key)


@router.post("/revoke")
async def revoke(page: AnyFrame, visitor: CurrentVisitor, caller: SignedIn) -> Response:
    await visitor.desk.own_account.revoke(caller, page.typed("token"))
    return page.redirect("/account", page.reader.t("accounts.revoked"))


async def _show(
    page: Frame, visitor: Visitor, caller: Caller, refusal: Refused | None = None, new_key: str = ""
) -> Response:
    desk, account = visitor.desk, caller.account
    people = {id: visitor.require(id) for id in visitor.workspaces}
    return page.render(
        "people_account.html",
        STATUS[refusal.reason] if refusal else 200,
        error=refusal and refusal.sentence(visitor.language),
        account=account,
        places=[(desk.workspaces[id], person, chat_path(id, person)) for id, person in people.items()],
        logins=account and await desk.own_account.tokens_of(caller, "login"),
        keys=account and await desk.own_account.tokens_of(caller, "key"),
        this_login=caller.token.id,
        new_key=new_key,
        shortest=passwords.SHORTEST,
    )
