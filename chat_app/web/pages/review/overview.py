"""One page for a manager, and the buttons that load and remove an invented month."""

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from chat_app.desk.errors import Refused
from chat_app.desk.review.overview.overview import PERIODS
from chat_app.desk.review.queue.queue import ITEMS_A_PAGE
from chat_app.desk.review.summaries.resolution import RESOLUTIONS
from chat_app.scenarios.invented_month import load_invented_month
from chat_app.views import overview as views
from chat_app.views.costs import exchange_note
from chat_app.views.review_items import headline
from chat_app.views.subjects import subject_label
from chat_app.web.pages.layout import CurrentPage
from chat_app.workspace.mistakes import WorkspaceError

router = APIRouter()

_TOP_ITEMS = 5


@router.get("/review/overview")
async def show(page: CurrentPage) -> Response:
    desk, asking = page.visitor.desk, (page.person, page.workspace.id)
    weeks = {str(each): each for each in PERIODS}.get(page.typed("weeks", "8"), 0)
    agent, invented = page.typed("agent"), {"yes": True, "no": False}.get(page.typed("invented"))
    found = await desk.overviews.read(*asking, weeks, agent, invented)
    # The queue lists real and invented items together, so more are read when there are both.
    limit = ITEMS_A_PAGE if found.has_real and found.has_invented else _TOP_ITEMS
    queue = await desk.review_queue.items(*asking, limit=limit)
    return await run_in_threadpool(
        page.render,
        "review/overview.html",
        found=found,
        chosen={"weeks": weeks, "agent": agent or None, "invented": found.total.filter.invented},
        items=[item for item in queue.items if item.invented == found.invented][:_TOP_ITEMS],
        headline=headline,
        views=views,
        subject_label=subject_label,
        periods=PERIODS,
        resolutions=RESOLUTIONS,
        may_load=desk.invented.is_offered(page.workspace.id),
        exchange=exchange_note(page.reader),
    )


@router.post("/review/overview/invented")
async def load(page: CurrentPage) -> Response:
    try:
        await load_invented_month(page.visitor.desk, page.person, page.workspace.id)
    except WorkspaceError as error:
        raise Refused("invalid", "overview.bad_month", mistakes=str(error)) from None
    return page.redirect("/review/overview", invented="yes")


@router.post("/review/overview/invented/remove")
async def remove(page: CurrentPage) -> Response:
    await page.visitor.desk.invented.remove(page.person, page.workspace.id)
    return page.redirect("/review/overview", page.reader.t("overview.removed"))
