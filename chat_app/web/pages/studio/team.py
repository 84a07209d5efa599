"""The team at a glance, and creating, duplicating, archiving and restoring its agents."""

from collections.abc import Iterable

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response

from chat_app.desk import access
from chat_app.desk.errors import Refused
from chat_app.desk.spending.usage import RECENT_DAYS
from chat_app.desk.studio import links, releases
from chat_app.desk.studio.names import BadName
from chat_app.views.html import team_html
from chat_app.views.team import team
from chat_app.web.pages.layout import CurrentPage, Page
from chat_app.web.pages.studio.base import CurrentStudio, Studio, studio_of
from chat_app.web.pages.studio.form import field_name
from chat_app.web.pages.studio.reach import ReachView
from chat_app.workspace.definitions import Agent
from chat_app.workspace.mistakes import WorkspaceError
from chat_app.workspace.team_checks import same_names

router = APIRouter()


@router.get("/studio")
async def overview(page: CurrentPage) -> HTMLResponse:
    if page.visitor.local and not access.has_role(page.person, page.workspace.id, "builder"):
        return _offer_builders(page)
    return await _render(await studio_of(page))


@router.get("/studio/new")
async def new(studio: CurrentStudio) -> HTMLResponse:
    return _new_form(studio, 200, [studio.state.files.settings.entry], {})


@router.post("/studio/new")
async def create(studio: CurrentStudio) -> Response:
    page = studio.page
    fields = {key: page.typed(key) for key in ("name", "description")}
    callers = list(map(str, page.form.getlist("callers")))
    try:
        agent_id = await studio.desk.drafts.create(page.person, studio.id, fields, callers)
    except WorkspaceError as error:
        errors = {field_name(mistake): studio.words.mistake(mistake) for mistake in error.mistakes}
        return _new_form(studio, 400, callers, errors)
    except Refused as refusal:
        field = "name" if isinstance(refusal, BadName) else "callers"
        return _new_form(studio, 409, callers, {field: refusal.sentence(page.reader.language)})
    return page.redirect(studio.path(agent_id), studio.t("studio.created"))


def _new_form(studio: Studio, status: int, callers: list[str], errors: dict[str, str]) -> HTMLResponse:
    return studio.render(
        "new",
        status,
        callers=callers,
        possible_callers=links.possible_callers(studio.state, ""),
        errors=errors,
        problems=[sentence for name, sentence in errors.items() if name not in ("name", "description")],
    )


@router.post("/studio/agents/{agent_id}/duplicate")
async def duplicate(studio: CurrentStudio, agent_id: str) -> Response:
    try:
        copy_id = await studio.desk.drafts.duplicate(
            studio.page.person,
            studio.id,
            agent_id,
            lambda name: studio.t("studio.copy_of", name=name),
        )
    except WorkspaceError as error:
        return await _render(studio, list(map(studio.words.mistake, error.mistakes)))
    return studio.page.redirect(studio.path(copy_id), studio.t("studio.created"))


@router.post("/studio/agents/{agent_id}/archive")
async def archive(studio: CurrentStudio, agent_id: str) -> Response:
    page, archived = studio.page, studio.page.typed("do") != "restore"
    try:
        if not archived and agent_id in studio.state.deleted:
            await studio.desk.deletions.restore_file(page.person, studio.id, agent_id)
            key = "studio.was_restored_from_file"
        else:
            await studio.desk.drafts.set_archived(page.person, studio.id, agent_id, archived)
            key = "studio.was_archived" if archived else "studio.was_restored"
    except Refused as refusal:
        return await _render(studio, [refusal.sentence(page.reader.language)])
    return page.redirect("/studio", studio.t(key, agent=studio.words.agent(agent_id)))


async def _render(studio: Studio, problems: list[str] | None = None) -> HTMLResponse:
    state, words = studio.state, studio.words
    active = {id: agent for id, agent in state.drafts.agents.items() if not agent.archived}
    drawn = team(state.with_agents(active), None)
    urls = {id: studio.url(id) for id in active}
    captions = {id: words.status(id) for id in active}
    return studio.render(
        "team",
        409 if problems else 200,
        agents=list(drawn.agents.values()),
        archived=[agent for agent in state.written.values() if agent.archived],
        diagrams=[
            team_html(drawn, studio.page.reader, wide=wide, links=urls, captions=captions)
            for wide in (True, False)
        ],
        reach=ReachView(studio),
        links_moved=_links(state.written.values()) != _links(state.live().values()),
        same_names={agent.id: other.name for agent, other in same_names(state.drafts)},
        waiting=releases.unpublished(state),
        moved_on=[words.agent(id) for id in state.written if state.status(id) == "moved_on"],
        gone=list(
            dict.fromkeys(f"{agent.name}: {words.mistake(each)}" for agent, each in state.stored_mistakes())
        ),
        costs=await studio.desk.usage.recent_costs(studio.page.person, studio.id),
        days=RECENT_DAYS,
        problems=problems or [],
    )


def _links(agents: Iterable[Agent]) -> set[tuple[str, str]]:
    return {(agent.id, link.agent) for agent in agents if not agent.archived for link in agent.collaborators}


def _offer_builders(page: Page) -> HTMLResponse:
    """In local mode a visitor can switch person, so this lists the builders."""
    people = page.visitor.people(page.workspace.id)
    builders = [person for person in people if access.has_role(person, page.workspace.id, "builder")]
    return page.render("studio/closed.html", 403, builders=builders)
