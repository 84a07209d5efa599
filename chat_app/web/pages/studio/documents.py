"""One document, as it was read and split."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from chat_app.desk.errors import Refused
from chat_app.web.pages.studio.base import CurrentStudio

router = APIRouter()

SHOWN_PASSAGES = 500


@router.get("/studio/document")
async def document(studio: CurrentStudio) -> HTMLResponse:
    base, name = studio.page.typed("base"), studio.page.typed("name")
    drafts, library = studio.state.drafts, studio.desk.toolset.library
    reports = await library.documents(drafts, base) if base in drafts.folders_in("knowledge") else []
    if not (report := next((each for each in reports if each.document == name), None)):
        raise Refused("not_found", "studio.no_document", name=name)
    passages = await library.passages(drafts, base, name)
    return studio.render("document", base=base, report=report, passages=passages[:SHOWN_PASSAGES])
