"""Where a person exports and erases their own data."""

from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from chat_app.web.links import Link
from chat_app.web.pages.layout import CurrentPage, Page

router = APIRouter()
links = [Link("privacy.title", "/privacy")]

_CHUNK = 256 * 1024


@router.get("/privacy")
async def show(page: CurrentPage) -> Response:
    return await _render(page)


@router.get("/privacy/export")
async def export(page: CurrentPage) -> Response:
    with ExitStack() as stack:
        file = stack.enter_context(TemporaryFile())
        await page.visitor.desk.privacy.export(page.person, page.workspace.id, file)
        closing = stack.pop_all()

    def chunks() -> Iterator[bytes]:
        with closing:
            file.seek(0)
            while chunk := file.read(_CHUNK):
                yield chunk

    headers = {"content-disposition": 'attachment; filename="my-data.zip"'}
    return StreamingResponse(chunks(), media_type="application/zip", headers=headers)


@router.post("/privacy/erase")
async def erase(page: CurrentPage) -> Response:
    if not page.typed("sure"):
        return await _render(page, page.reader.t("privacy.not_sure"))
    await page.visitor.desk.privacy.erase(page.person, page.workspace.id)
    return page.redirect("/privacy", page.reader.t("privacy.erased"))


async def _render(page: Page, error: str = "") -> Response:
    held = await page.visitor.desk.privacy.personal_data(page.person, page.workspace.id)
    return page.render("privacy.html", 400 if error else 200, held=held, error=error)
