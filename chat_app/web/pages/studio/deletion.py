"""The page that says what deleting an agent would do, and does it."""

import asyncio
from dataclasses import replace

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response

from chat_app.desk.errors import Refused
from chat_app.desk.studio import deletion, links
from chat_app.desk.studio.drafts import draft_of
from chat_app.scenarios.deleted_agents import about_deleted_agents
from chat_app.web.pages.studio.base import CurrentStudio, Studio

router = APIRouter()


@router.get("/studio/agents/{agent_id}/delete")
async def confirm(studio: CurrentStudio, agent_id: str) -> HTMLResponse:
    return await _render(studio, agent_id, 200)


@router.post("/studio/agents/{agent_id}/delete")
async def delete(studio: CurrentStudio, agent_id: str) -> Response:
    page, name = studio.page, draft_of(studio.state, agent_id).name
    if page.typed("do") == "unlink":
        callers = [caller.id for caller in links.published_callers(studio.state, agent_id)]
        drafts = dict.fromkeys((id for id in callers if id in studio.state.written), False)
        await studio.desk.drafts.set_callers(page.person, studio.id, agent_id, drafts)
        notice = studio.t("studio.callers_changed")
        return page.redirect("/studio/publish", notice, agent=list(drafts), then_delete=agent_id)
    if page.typed("do") != "delete":
        return await _render(studio, agent_id, 400)
    try:
        with_uploads = bool(page.typed("uploads"))
        await studio.desk.deletions.delete(page.person, studio.id, agent_id, with_uploads=with_uploads)
    except Refused:
        await studio.desk.definitions.refresh(studio.id)
        return await _render(studio, agent_id, 409)
    return page.redirect("/studio", studio.t("studio.was_deleted", agent=name))


async def _render(studio: Studio, agent_id: str, status: int) -> HTMLResponse:
    state, agent = studio.state, draft_of(studio.state, agent_id)
    try:
        deletion.check_deletable(state, agent_id)
    except Refused as refusal:
        return studio.render(
            "delete", status, agent=agent, refusal=refusal.sentence(studio.page.reader.language)
        )
    others = {id: each for id, each in state.written.items() if id != agent_id}
    without = replace(state.with_agents(others), deleted={agent_id: agent.name})
    stranded = links.reached(state.drafts) - links.reached(without)
    return studio.render(
        "delete",
        status,
        agent=agent,
        refusal="",
        callers=[each.name for each in links.callers_of(others.values(), agent_id)],
        stranded=[each.name for id, each in others.items() if id in stranded],
        uploads=[edit.name for edit in deletion.own_uploads(state, agent_id) if edit.digest],
        scenarios=[path.stem for path in await asyncio.to_thread(about_deleted_agents, without)],
    )
