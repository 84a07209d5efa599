"""The administrator's page: who is in this workspace, with which role and groups."""

from fastapi import APIRouter
from fastapi.responses import Response

from chat_app.desk.accounts import members, names
from chat_app.desk.errors import Refused
from chat_app.store.accounts import Membership
from chat_app.text.normalize import fold
from chat_app.web.identity import public_address
from chat_app.web.links import Link
from chat_app.web.pages.layout import CurrentPage, Page
from chat_app.web.pages.sign_in import WITH_ACCOUNTS
from chat_app.web.statuses import STATUS
from chat_app.workspace.definitions import ROLE_AUDIENCES, ROLES

_MAX_SHOWN = 100

router = APIRouter(prefix="/people", dependencies=WITH_ACCOUNTS)
links = [Link("accounts.people", "/people", roles=("admin",), needs_accounts=True)]


@router.get("")
async def people(page: CurrentPage) -> Response:
    return await _show(page)


@router.post("/invite")
async def invite(page: CurrentPage) -> Response:
    typed = (page.typed("username"), page.typed("name"), page.typed("email"))
    try:
        secret = await page.visitor.desk.members.invite(
            page.person, page.workspace.id, *typed, _posted_membership(page)
        )
    except Refused as refusal:
        return await _show(page, refusal, "invite")
    return await _show(page, invitation=secret)


@router.post("/membership")
async def set_membership(page: CurrentPage) -> Response:
    desk, username = page.visitor.desk, page.typed("username")
    try:
        given = None if page.typed("do") == "remove" else _posted_membership(page)
        if given and page.typed("form") == "add":
            await desk.members.add(page.person, page.workspace.id, username, given)
        else:
            from_member_row = bool(page.typed("form"))  # The row may predate their removal.
            await desk.members.set_membership(
                page.person, page.workspace.id, username, given, add=not from_member_row
            )
    except Refused as refusal:
        return await _show(page, refusal, page.typed("form"))
    lost_admin_role = names.username(username) == page.person.id and (not given or given.role != "admin")
    return page.redirect("/account" if lost_admin_role else "/people", page.reader.t("accounts.saved"))


@router.post("/link")
async def invite_again(page: CurrentPage) -> Response:
    desk, username = page.visitor.desk, page.typed("username")
    return await _show(
        page, invitation=await desk.members.invite_again(page.person, page.workspace.id, username)
    )


@router.post("/shut-out")
async def revoke_access(page: CurrentPage) -> Response:
    await page.visitor.desk.members.revoke_access(page.person, page.workspace.id, page.typed("username"))
    return page.redirect("/people", page.reader.t("accounts.were_shut_out"))


def _posted_membership(page: Page) -> Membership:
    return members.membership(page.typed("role"), [page.typed("groups")])


async def _show(page: Page, refusal: Refused | None = None, form: str = "", invitation: str = "") -> Response:
    """`form` names the form that was refused, so that it keeps what was typed."""
    search = fold(page.typed("find").strip())
    found = [
        each
        for each in await page.visitor.desk.members.list_in(page.person, page.workspace.id)
        if search in fold(" ".join((each.id, each.name, each.email or "", *each.membership.groups)))
    ]
    audiences = {group for agent in page.workspace.agents.values() for group in agent.audience}
    return page.render(
        "people.html",
        STATUS[refusal.reason] if refusal else 200,
        error=refusal and refusal.sentence(page.reader.language),
        refused=form,
        members=sorted(found, key=lambda each: fold(each.name))[:_MAX_SHOWN],
        total=len(found),
        roles={role: page.reader.t(f"chat.role_{role}") for role in ROLES},
        audiences=names.distinct_groups(sorted(audiences - ROLE_AUDIENCES.keys())),
        join_groups=names.join_groups,
        link=invitation and f"{public_address(page.request)}/invitation?code={invitation}",
        link_for=names.username(page.typed("username")),
        days=members.INVITATION_DAYS,
    )
