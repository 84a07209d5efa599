"""A conversation's receipt, and what many conversations like it would cost."""

from fastapi import APIRouter
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from chat_app.desk.errors import Refused
from chat_app.engine.turn import Turn
from chat_app.views.cost_projection import CONVERSATIONS, projection
from chat_app.views.html import cost_chart_html
from chat_app.views.receipt import receipt
from chat_app.views.typed_numbers import parse_count
from chat_app.web.pages.layout import CurrentFrame, Frame, Page, page_in

router = APIRouter()


@router.get("/receipt/{thread}")
async def download_receipt(frame: CurrentFrame, thread: str, turn: str | None = None) -> HTMLResponse:
    page, turns = await _conversation(frame, thread)
    chosen = [each for each in turns if turn in (None, each.id)]
    if turn and not chosen:
        raise Refused("not_found", "receipt.no_answer")
    projects = len(chosen) == len(turns) and page.visitor.desk.visibility.builds(
        page.person, page.workspace.id
    )
    html = await run_in_threadpool(receipt, chosen, page.workspace, page.reader, with_projection=projects)
    name = "".join(filter(str.isalnum, thread.encode("ascii", "ignore").decode()))[:8]
    name += f"-{chosen[0].number}" if turn else ""
    return HTMLResponse(html, headers={"content-disposition": f'attachment; filename="receipt-{name}.html"'})


@router.get("/projection/{thread}")
async def monthly_cost(frame: CurrentFrame, thread: str) -> HTMLResponse:
    page, turns = await _conversation(frame, thread)
    page.visitor.desk.visibility.require_builder(page.person, page.workspace.id)
    typed, count, error = page.typed("conversations", str(CONVERSATIONS)), CONVERSATIONS, ""
    try:
        count = parse_count(typed, page.reader.locale, least=1)
    except Refused as refusal:
        error = refusal.sentence(page.reader.language)
    found = await run_in_threadpool(projection, turns, page.workspace, page.reader, count)
    if found is None:
        raise Refused("not_found", "cost.nothing_to_project")
    chart = cost_chart_html(turns, page.reader) if len(turns) > 1 else ""
    return page.render(
        "projection.html", 400 if error else 200, found=found, typed=typed, error=error, chart=chart
    )


async def _conversation(frame: Frame, thread: str) -> tuple[Page, list[Turn]]:
    desk = frame.request.app.state.desk
    page = await page_in(frame, await desk.threads.workspace_of(thread))
    return page, await desk.threads.read_turns(page.person, thread)
