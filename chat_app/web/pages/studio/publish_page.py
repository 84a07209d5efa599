"""The page that shows what would change, and publishes it."""

import asyncio
from collections.abc import Collection

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response

from chat_app.desk.errors import Refused
from chat_app.desk.studio import links, releases
from chat_app.desk.studio.releases import Stopped
from chat_app.scenarios.deleted_agents import about_deleted_agents
from chat_app.scenarios.loader import count_other_kind, scenario_paths
from chat_app.web.pages.studio.audience import AudienceView
from chat_app.web.pages.studio.base import CurrentStudio, Studio
from chat_app.web.pages.studio.reach import ReachView
from chat_app.web.pages.studio.review import Review, review, reviewed_gate

router = APIRouter()


@router.get("/studio/publish")
async def choose(studio: CurrentStudio) -> HTMLResponse:
    asked = studio.page.request.query_params.getlist("agent")
    named = releases.unpublished(studio.state, asked)
    chosen = links.belong_together(studio.state, asked or named)
    return await _render(studio, chosen, added=[id for id in chosen if id not in named])


@router.post("/studio/publish")
async def publish(studio: CurrentStudio) -> Response:
    page = studio.page
    asked = [id for id in page.form.getlist("agent") if isinstance(id, str)]
    if not asked or not (chosen := releases.unpublished(studio.state, asked)):
        return await _render(studio, [], problems=[studio.t("studio.choose_agents")])
    if page.typed("do") == "review":
        return await _render(studio, chosen, await review(studio, chosen))
    override = page.typed("reason") if page.typed("do") == "override" else None
    try:
        numbers = await studio.desk.releases.publish(
             page.person, studio.id, chosen, reviewed_gate(studio, chosen),
            override=override, reviewed=page.typed("reviewed"),
        )  # fmt: skip
    except Stopped as stopped:
        problems = [studio.words.mistake(mistake) for mistake in stopped.mistakes]
        return await _render(studio, chosen, problems=problems or [studio.t("studio.stopped")])
    except Refused as refusal:
        if refusal.reason == "forbidden":
            raise
        return await _render(studio, chosen, problems=[refusal.sentence(page.reader.language)])
    names = [
        studio.t("studio.named_version", agent=studio.words.agent(id), number=n) for id, n in numbers.items()
    ]
    to_delete = page.typed("then_delete")
    path = studio.path(to_delete, "/delete") if to_delete in studio.state.written else "/studio"
    return page.redirect(path, studio.t("studio.published", agents=", ".join(names)))


async def _render(
    studio: Studio,
    chosen: list[str],
    found: Review | None = None,
    problems: list[str] | None = None,
    added: Collection[str] = (),
) -> HTMLResponse:
    state = studio.state
    others = [] if found else [id for id in releases.unpublished(state) if id not in chosen]
    offered = sorted(
        [*chosen, *others], key=lambda id: (id not in chosen, id in added, id not in state.released)
    )
    candidate, entry = state.serving(state.live(chosen)), state.files.settings.entry
    expected = {*chosen, *links.reached(state.production)} - links.reached(candidate)
    obsolete = await asyncio.to_thread(about_deleted_agents, candidate)
    simulated = await asyncio.to_thread(count_other_kind, state.files, (), "fixed")
    audience = await AudienceView.of(studio)
    return studio.render(
        "publish",
        409 if problems else 200,
        changed={id: studio.words.changes(state.published.get(id), state.written[id]) for id in offered},
        chosen=chosen,
        added=added,
        left_behind=[id for id in links.belong_together(state, chosen) if id not in chosen],
        reach=ReachView(studio),
        unreached=[id for id, agent in state.written.items() if id in expected and not agent.archived],
        lock_out=audience.lock_out(state.production.agents[entry], candidate.agents[entry]),
        stopped_above={id: audience.stopped_above(candidate, candidate.agents[id]) for id in chosen},
        review=found,
        obsolete=[path.stem for path in obsolete],
        scenario_count=len(scenario_paths(state.files)) - len(obsolete) - simulated,
        simulated_count=simulated,
        problems=problems or [],
    )
