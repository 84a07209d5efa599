"""Where a person reads, corrects and deletes what is remembered about them."""

from fastapi import APIRouter, Response

from chat_app.abilities.memory import MOST_CHARACTERS, MOST_NOTES
from chat_app.desk.errors import Refused
from chat_app.store.notes import Note
from chat_app.web.links import Link
from chat_app.web.pages.layout import CurrentPage, Page
from chat_app.workspace.definitions import Role
from chat_app.workspace.workspace import Workspace


class _NotesLink(Link):
    def roles_in(self, workspace: Workspace) -> tuple[Role, ...]:
        remembers = any(agent.memory and not agent.archived for agent in workspace.agents.values())
        return super().roles_in(workspace) if remembers else ()


router = APIRouter()
links = [_NotesLink("notes.title", "/notes")]


@router.get("/notes")
async def show(page: CurrentPage) -> Response:
    return await _render(page)


@router.post("/notes")
async def delete_all(page: CurrentPage) -> Response:
    await page.visitor.desk.notes.delete_all(page.person, page.workspace.id)
    return page.redirect("/notes", page.reader.t("notes.all_deleted"))


@router.post("/notes/{note_id}")
async def change(page: CurrentPage, note_id: str) -> Response:
    notes, theirs = page.visitor.desk.notes, (page.person, page.workspace.id)
    if page.typed("do") == "delete":
        await notes.delete(*theirs, note_id)
        return page.redirect("/notes", page.reader.t("notes.deleted"))
    try:
        await notes.correct(*theirs, note_id, page.typed("text"))
    except Refused as refusal:
        if refusal.reason != "invalid":
            raise
        return await _render(page, note_id, refusal.sentence(page.reader.language))
    return page.redirect("/notes", page.reader.t("notes.saved"))


async def _render(page: Page, refused: str = "", error: str = "") -> Response:
    desk, agents = page.visitor.desk, page.workspace.agents
    names = {agent.id: agent.name for agent in agents.values() if agent.admits(page.person)}
    by_agent: dict[str, list[Note]] = {}
    for note in await desk.notes.list_own(page.person, page.workspace.id):
        by_agent.setdefault(note.agent, []).append(note)
    return page.render(
        "notes.html",
        400 if error else 200,
        groups=[(names.get(agent, page.workspace.settings.title), kept) for agent, kept in by_agent.items()],
        remembers=any(agents[agent].memory for agent in names),
        refused=refused,
        error=error,
        most_notes=MOST_NOTES,
        most_characters=MOST_CHARACTERS,
    )
