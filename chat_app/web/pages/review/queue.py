"""The review queue, and the page of one of its items."""

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from chat_app.desk import access
from chat_app.desk.errors import Refused
from chat_app.desk.review.queue.items import Decision
from chat_app.desk.review.queue.queue import EXAMPLES_A_PAGE, MOST_COUNTED
from chat_app.store.review_items import KINDS
from chat_app.views import review_items
from chat_app.views.html import turn_html
from chat_app.views.outcomes import outcome_sentence
from chat_app.views.people import name_of
from chat_app.web.pages.layout import CurrentPage, Page

router = APIRouter()


@router.get("/review/queue")
async def show(page: CurrentPage, state: str = "open", kind: str = "") -> Response:
    number = _page_number(page)
    listing = await page.visitor.desk.review_queue.items(
        page.person, page.workspace.id, state=state, kind=kind, page=number
    )
    return await run_in_threadpool(
        page.render,
        "review/queue.html",
        listing=listing,
        state=state,
        kind=kind,
        kinds=KINDS,
        number=number,
        most_counted=MOST_COUNTED,
        words=review_items,
    )


@router.get("/review/queue/{item}")
async def read(page: CurrentPage, item: str) -> Response:
    desk, asking, number = page.visitor.desk, (page.person, page.workspace.id), _page_number(page)
    found = await desk.review_queue.item(*asking, item, page=number)
    decider = found.decision and _decider(page, found.decision)
    return await run_in_threadpool(
        page.render,
        "review/item.html",
        item=found,
        decider=decider,
        number=number,
        skipped=(number - 1) * EXAMPLES_A_PAGE,
        more=number * EXAMPLES_A_PAGE < found.count,
        may_fix=access.has_role(*asking, "builder"),
        words=review_items,
        turn_html=turn_html,
        outcome_sentence=outcome_sentence,
    )


@router.post("/review/queue/{item}")
async def decide(page: CurrentPage, item: str) -> Response:
    queue, about = page.visitor.desk.review_queue, (page.person, page.workspace.id, item)
    action, t = page.typed("do"), page.reader.t
    if action == "reopen":
        await queue.reopen(*about)
        return page.redirect(f"/review/queue/{item}", t("queue.done_reopen"))
    if action not in ("resolve", "dismiss"):
        raise Refused("invalid", "queue.bad_choice", given=action, known="resolve, dismiss, reopen")
    try:
        seen = float(page.typed("seen"))
    except ValueError:
        raise Refused("invalid", "page.stale_form") from None
    if await (queue.resolve if action == "resolve" else queue.dismiss)(*about, seen=seen):
        return page.redirect("/review/queue", t(f"queue.done_{action}"))
    return page.redirect(f"/review/queue/{item}", t("queue.happened_meanwhile"))


def _decider(page: Page, decision: Decision) -> str:
    known = page.workspace.settings.people.get(decision.by) if page.visitor.local else None
    return known.name if known else decision.account_name or name_of(decision.by, {}, page.reader)


def _page_number(page: Page) -> int:
    try:
        return int(page.typed("page", "1"))
    except ValueError:
        raise Refused("invalid", "queue.bad_page") from None
