"""Where a person exports and erases their own data."""

from fastapi import APIRouter, Response

from chat_app.web.downloads import export_reply
from chat_app.web.links import Link
from chat_app.web.pages.layout import CurrentPage, Page

router = APIRouter()
links = [Link("privacy.title", "/privacy")]


@router.get("/privacy")
async def show(page: CurrentPage) -> Response:
    return await render_privacy(page)


@router.get("/privacy/export")
async def export(page: CurrentPage) -> Response:
    return await export_reply(page.visitor.desk.privacy, page.person, page.workspace.id)


@router.post("/privacy/erase")
async def erase(page: CurrentPage) -> Response:
    if not page.typed("sure"):
        return await render_privacy(page, page.reader.t("privacy.not_sure"))
    await page.visitor.desk.privacy.erase(page.person, page.workspace.id)
    return page.redirect("/privacy", page.reader.t("privacy.erased"))


async def render_privacy(page: Page, error: str = "", not_found: str = "") -> Response:
    held = await page.visitor.desk.privacy.personal_data(page.person, page.workspace.id)
    return page.render(
        "privacy.html", 400 if error or not_found else 200, held=held, error=error, not_found=not_found
    )
