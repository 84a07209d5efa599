"""A conversation as a scenario, which a person reads before it is stored or downloaded."""

import asyncio
from collections.abc import Sequence
from urllib.parse import quote

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response

from chat_app.desk import access
from chat_app.desk.errors import Refused
from chat_app.scenarios.drafts import Draft, draft_of_thread
from chat_app.scenarios.listing import read_text
from chat_app.web.pages.layout import CurrentPage, Page
from chat_app.workspace.mistakes import Mistake, WorkspaceError
from chat_app.workspace.stored_scenarios import name_from

router = APIRouter()


@router.get("/studio/scenarios/new")
async def preview(page: CurrentPage) -> HTMLResponse:
    desk, thread_id = page.visitor.desk, page.typed("thread")
    desk.visibility.require_builder(page.person, page.workspace.id)
    if (await desk.threads.get(page.person, thread_id)).workspace != page.workspace.id:
        raise Refused("not_found", "desk.no_thread", thread=thread_id)
    draft = await draft_of_thread(desk, page.person, thread_id, page.reader.language)
    return _render(page, draft.text, draft)


@router.post("/studio/scenarios/new")
async def save(page: CurrentPage) -> Response:
    desk, text = page.visitor.desk, page.typed("text")
    desk.visibility.require_builder(page.person, page.workspace.id)
    state = await desk.definitions.refresh(page.workspace.id)
    try:
        scenario = await asyncio.to_thread(read_text, state.drafts, text)
    except WorkspaceError as error:
        return _render(page, text, mistakes=error.mistakes)
    if page.typed("do") == "download":
        saved_as = f"attachment; filename*=UTF-8''{quote(name_from(scenario.title))}.yaml"
        return Response(text, media_type="application/yaml", headers={"content-disposition": saved_as})
    name = await desk.stored_scenarios.save(page.person, page.workspace.id, scenario.title, text)
    return page.redirect("/studio/scenarios/show", page.reader.t("scenarios.saved"), name=name)


def _render(
    page: Page, text: str, draft: Draft | None = None, mistakes: Sequence[Mistake] = ()
) -> HTMLResponse:
    return page.render(
        "studio/new_scenario.html",
        400 if mistakes else 200,
        text=text,
        draft=draft,
        mistakes=mistakes,
        may_store=access.has_role(page.person, page.workspace.id, "builder"),
    )
