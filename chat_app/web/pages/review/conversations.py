"""Where the workspace's reviewers read other people's conversations. Each reading is logged."""

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from chat_app.views.html import turn_html
from chat_app.views.people import name_of
from chat_app.web.pages.layout import CurrentFrame, CurrentPage, page_in

router = APIRouter()

_PAGE = 50


@router.get("/review")
async def show(page: CurrentPage, before: str = "") -> Response:
    desk, asking = page.visitor.desk, (page.person, page.workspace.id)
    found = await desk.threads.list_for_review(*asking, before=before, limit=_PAGE + 1)
    names = await desk.audit_log.names(*asking, (thread.owner for thread in found))
    rows = [(thread, name_of(thread.owner, names, page.reader)) for thread in found[:_PAGE]]
    return page.render("review/conversations.html", rows=rows, more=len(found) > _PAGE)


@router.get("/review/{thread}")
async def read(frame: CurrentFrame, thread: str) -> Response:
    desk = frame.request.app.state.desk
    page = await page_in(frame, await desk.threads.workspace_of(thread))
    found, turns = await desk.audit_log.review(page.person, thread)
    return await run_in_threadpool(
        page.render, "review/conversation.html", thread=found, turns=turns, turn_html=turn_html
    )
