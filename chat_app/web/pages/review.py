"""Where the workspace's reviewers read other people's conversations. Each reading is logged."""

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from chat_app.desk.conversations import threads
from chat_app.desk.review import audit_log
from chat_app.views.html import turn_html
from chat_app.views.people import name_of
from chat_app.web.links import Link
from chat_app.web.pages.layout import CurrentFrame, CurrentPage, page_in

router = APIRouter()
links = [Link("review.title", "/review", for_reviewers=True)]

_PAGE = 50


@router.get("/review")
async def show(page: CurrentPage, before: str = "") -> Response:
    asking = (page.visitor.desk, page.person, page.workspace.id)
    found = await threads.list_for_review(*asking, before=before, limit=_PAGE + 1)
    names = await audit_log.names(*asking)
    rows = [(thread, name_of(thread.owner, names, page.reader)) for thread in found[:_PAGE]]
    return page.render("review.html", rows=rows, more=len(found) > _PAGE)


@router.get("/review/{thread}")
async def read(frame: CurrentFrame, thread: str) -> Response:
    desk = frame.request.app.state.desk
    page = await page_in(frame, await threads.workspace_of(desk, thread))
    found, turns = await audit_log.review(desk, page.person, thread)
    return await run_in_threadpool(
        page.render, "review_conversation.html", thread=found, turns=turns, turn_html=turn_html
    )
