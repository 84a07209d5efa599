"""The page that shows what would change, and publishes it."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response

from chat_app.desk.errors import Refused
from chat_app.desk.studio import releases
from chat_app.desk.studio.releases import Stopped
from chat_app.scenarios.loader import scenario_files
from chat_app.web.pages.studio.base import CurrentStudio, Studio
from chat_app.web.pages.studio.review import Review, review, reviewed_gate

router = APIRouter()


@router.get("/studio/publish")
async def choose(studio: CurrentStudio) -> HTMLResponse:
    asked = studio.page.request.query_params.getlist("agent")
    return _render(studio, releases.unpublished(studio.state, asked))


@router.post("/studio/publish")
async def publish(studio: CurrentStudio) -> Response:
    page = studio.page
    asked = [id for id in page.form.getlist("agent") if isinstance(id, str)]
    if not asked or not (chosen := releases.unpublished(studio.state, asked)):
        return _render(studio, [], problems=[studio.t("studio.choose_agents")])
    if page.typed("do") == "review":
        return _render(studio, chosen, await review(studio, chosen))
    override = page.typed("reason") if page.typed("do") == "override" else None
    try:
        numbers = await studio.desk.releases.publish(
             page.person, studio.id, chosen, reviewed_gate(studio, chosen),
            override=override, reviewed=page.typed("reviewed"),
        )  # fmt: skip
    except Stopped as stopped:
        problems = [studio.words.mistake(mistake) for mistake in stopped.mistakes]
        return _render(studio, chosen, problems=problems or [studio.t("studio.stopped")])
    except Refused as refusal:
        if refusal.reason == "forbidden":
            raise
        return _render(studio, chosen, problems=[refusal.sentence(page.reader.language)])
    names = [
        studio.t("studio.named_version", agent=studio.words.agent(id), number=n) for id, n in numbers.items()
    ]
    return page.redirect("/studio", studio.t("studio.published", agents=", ".join(names)))


def _render(
    studio: Studio, chosen: list[str], found: Review | None = None, problems: list[str] | None = None
) -> HTMLResponse:
    state = studio.state
    offered = chosen if found else list(dict.fromkeys([*chosen, *releases.unpublished(state)]))
    offered = sorted(offered, key=lambda id: (id not in chosen, id not in state.released))
    return studio.render(
        "publish",
        409 if problems else 200,
        changed={id: studio.words.changes(state.published.get(id), state.written[id]) for id in offered},
        chosen=chosen,
        review=found,
        scenario_count=len(scenario_files(state.files.folder)),
        problems=problems or [],
    )
