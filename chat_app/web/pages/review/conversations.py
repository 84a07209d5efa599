"""Where the workspace's reviewers find and read other people's conversations. Each reading is logged."""

from dataclasses import replace

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from chat_app.desk.errors import Refused
from chat_app.desk.review.search.filters import Filter
from chat_app.store.invented import INVENTED
from chat_app.views import search_form
from chat_app.views.html import turn_html
from chat_app.views.outcomes import outcome_sentence
from chat_app.views.people import customer_label
from chat_app.web.pages.layout import CurrentFrame, CurrentPage, page_in

router = APIRouter()


@router.get("/review")
async def show(page: CurrentPage, before: str = "") -> Response:
    desk, asking, reader = page.visitor.desk, (page.person, page.workspace.id), page.reader
    desk.visibility.require_reviewer(*asking)
    filter, results, problem = Filter(), None, None
    try:
        filter = Filter.read(page.request.query_params, page.workspace)
        results = await desk.search.find(*asking, filter, before=before)
    except Refused as refused:
        if refused.reason != "invalid":
            raise
        problem = refused.sentence(reader.language)
    return await run_in_threadpool(
        page.render,
        "review/conversations.html",
        400 if problem else 200,
        problem=problem,
        results=results,
        query=filter.query(),
        # A refused search is shown again as it was typed.
        typed=page.request.query_params if problem else filter.query(),
        choices=search_form.choices(page.workspace, filter, reader, desk.search.sees_tools(*asking)),
        chips=[
            (label, page.url("/review", **replace(filter, **without).query()))
            for label, without in search_form.chips(filter, reader)
        ],
        customer_label=customer_label,
    )


@router.get("/review/{thread}")
async def read(frame: CurrentFrame, thread: str) -> Response:
    desk = frame.request.app.state.desk
    page = await page_in(frame, await desk.threads.workspace_of(thread))
    found, turns, comments = await desk.audit_log.review(page.person, thread)
    return await run_in_threadpool(
        page.render,
        "review/conversation.html",
        thread=found,
        turns=turns,
        comments=comments,
        invented=found.owner.startswith(INVENTED),
        turn_html=turn_html,
        why=lambda turn: outcome_sentence(turn, page.reader),
    )
