"""An agent's published versions, and going back to one."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response

from chat_app.desk.errors import Refused
from chat_app.desk.studio import drafts
from chat_app.desk.studio.releases import Stopped
from chat_app.desk.workspaces.state import decode_agent
from chat_app.web.pages.studio.audience import AudienceView
from chat_app.web.pages.studio.base import CurrentStudio, Studio

router = APIRouter()


@router.get("/studio/agents/{agent_id}/versions")
async def versions(studio: CurrentStudio, agent_id: str) -> HTMLResponse:
    return await _render(studio, agent_id, [])


@router.post("/studio/agents/{agent_id}/rollback")
async def roll_back(studio: CurrentStudio, agent_id: str) -> Response:
    page, wanted = studio.page, studio.page.typed("number")
    number = int(wanted[:9]) if wanted.isdecimal() else None
    try:
        number = await studio.desk.releases.roll_back(page.person, studio.id, agent_id, number)
    except Stopped as stopped:
        reasons = map(studio.words.mistake, stopped.mistakes)
        return await _render(studio, agent_id, [studio.t("studio.cannot_roll_back"), *reasons])
    except Refused as refusal:
        return await _render(studio, agent_id, [refusal.sentence(page.reader.language)])
    return page.redirect(studio.path(agent_id, "/versions"), studio.t("studio.rolled_back", number=number))


async def _render(studio: Studio, agent_id: str, problems: list[str]) -> HTMLResponse:
    agent = None if agent_id in studio.state.deleted else drafts.draft_of(studio.state, agent_id)
    history = await studio.desk.releases.history(studio.page.person, studio.id, agent_id)
    frozen = {version.number: decode_agent(version.definition) for version in history}
    rows = [
        (each, studio.words.changes(frozen.get(each.replaced or 0), frozen[each.number])) for each in history
    ]
    audience, live = await AudienceView.of(studio), studio.state.published.get(agent_id)
    return studio.render(
        "versions",
        409 if problems else 200,
        agent=agent,
        name=studio.words.agent(agent_id),
        rows=rows,
        lock_outs={number: audience.lock_out(live, each) for number, each in frozen.items() if live},
        problems=problems,
    )
