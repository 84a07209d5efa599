"""An agent's Design view: one form, and what each of its buttons does."""

from collections.abc import Awaitable, Callable, Collection
from functools import partial

from fastapi import APIRouter
from fastapi.responses import Response
from starlette.datastructures import UploadFile

from chat_app.desk.errors import Refused
from chat_app.desk.studio import documents
from chat_app.desk.studio.documents import Uploads
from chat_app.desk.studio.drafts import EditConflict
from chat_app.desk.studio.names import BadName
from chat_app.desk.studio.releases import Stopped
from chat_app.scenarios.cited_documents import Need, needs_met_by
from chat_app.web.pages.studio import form
from chat_app.web.pages.studio.audience import AudienceView, confirmation_of
from chat_app.web.pages.studio.base import CurrentStudio, Studio
from chat_app.web.pages.studio.editor import Editor
from chat_app.web.pages.studio.review import run_gate
from chat_app.workspace.guardrail_kinds import KINDS
from chat_app.workspace.mistakes import WorkspaceError

router = APIRouter()


@router.get("/studio/agents/{agent_id}")
async def design(studio: CurrentStudio, agent_id: str) -> Response:
    if agent_id in studio.state.deleted:
        return studio.page.redirect(studio.path(agent_id, "/versions"))
    return await Editor.opened(studio, agent_id).render()


@router.post("/studio/agents/{agent_id}")
async def act(studio: CurrentStudio, agent_id: str) -> Response:
    page, editor = studio.page, Editor.posted(studio, agent_id)
    if collaborator := page.typed("add_collaborator"):
        editor.fields["collaborators"].append(form.new_collaborator(collaborator))
    if (kind := page.typed("add_guardrail")) in KINDS:
        editor.fields["guardrails"].append(form.new_guardrail(kind))
    await _add_group(editor)
    name, _, subject = page.typed("do").partition(":")
    action, error_field = _ACTIONS.get(name, (None, ""))
    try:
        if action and (response := await action(editor, subject)):
            return response
    except EditConflict as error:
        editor.merge_conflict(error)
        return await editor.render(409)
    except WorkspaceError:
        editor.problems.append(studio.t("studio.not_saved"))
    except Refused as refusal:
        if isinstance(refusal, BadName) and name != "discard":
            editor.problems.append(studio.t("studio.not_saved"))
            error_field = "name"
        told = editor.errors.setdefault(error_field, []) if error_field else editor.problems
        told.append(refusal.sentence(page.reader.language))
    return await editor.render(400 if editor.problems or editor.errors else 200)


async def _save(editor: Editor, _: str, *, publish_first: bool = False) -> Response | None:
    """The draft, the documents chosen with it and the first version are all stored, or none is."""
    studio, agent_id = editor.studio, editor.seen.id
    desk, person, uploads = studio.desk, studio.page.person, await _chosen_documents(editor)
    if uploads:
        editor.unsent = list(uploads.contents)
    if editor.errors:
        editor.problems.append(studio.t("studio.not_saved"))
        return None
    confirmed = studio.page.typed("lock_out") == confirmation_of(editor.fields["audience"])
    store = await desk.drafts.prepare_save(
        person,
        studio.id,
        editor.seen,
        editor.fields,
        uploads,
        callers=editor.caller_changes,
        may_lock_out=confirmed,
    )
    changed = (uploads.base, uploads.contents) if uploads else ("", {})
    needs = await _needs_met(studio, *changed)
    if publish_first and agent_id not in studio.state.released:
        try:
            await desk.releases.publish(person, studio.id, [agent_id], partial(run_gate, studio), then=store)
        except Stopped as stopped:
            reasons = [*map(studio.words.mistake, stopped.mistakes), *stopped.failures]
            editor.problems += [studio.t("studio.first_publish_stopped"), *reasons]
            return None
    else:
        await desk.definitions.change(studio.id, store)
    unpublished = "studio.saved_live" if studio.state.is_in_use(agent_id) else "studio.saved_unused"
    notice = studio.t("studio.saved_draft" if agent_id in studio.state.released else unpublished)
    notice = f"{notice} {await _no_longer_met(studio, needs, *changed)}".strip()
    return studio.page.redirect(studio.path(agent_id), notice, trial=editor.trial.thread or None)


async def _discard(editor: Editor, _: str) -> Response:
    studio = editor.studio
    await studio.desk.drafts.discard(studio.page.person, studio.id, editor.seen)
    return studio.page.redirect(studio.path(editor.seen.id), studio.t("studio.discarded"))


async def _add_group(editor: Editor) -> None:
    """Whichever button was pressed, so that a name which was typed is not lost."""
    studio = editor.studio
    if typed := studio.page.typed("new_group").strip():
        try:
            audience = await AudienceView.of(studio)
            editor.fields["audience"] = audience.with_typed(editor.fields["audience"], typed)
        except Refused as refusal:
            editor.fail("new_group", refusal.sentence(studio.page.reader.language))


async def _remove_row(editor: Editor, row: str) -> None:
    key, _, index = row.partition(".")
    if key in ("collaborators", "guardrails"):
        editor.fields[key] = [each for at, each in enumerate(editor.fields[key]) if str(at) != index]


async def _chosen_documents(editor: Editor) -> Uploads | None:
    """The uploaded files that can be read. Errors for the others are shown beside the field."""
    studio, page, contents = editor.studio, editor.studio.page, {}
    for file in page.form.getlist("upload"):
        if isinstance(file, UploadFile) and file.filename:
            content = await file.read()
            try:
                contents[await documents.checked_name(file.filename, content)] = content
            except Refused as refusal:
                editor.fail("upload", f"{file.filename}: {refusal.sentence(page.reader.language)}")
    if not contents:
        return None
    chosen = editor.upload_target()
    base = chosen or await studio.desk.documents.new_base_name(studio.id, editor.seen.id)
    return Uploads(base, not chosen, contents, page.typed("seen_uploads").split())


async def _upload(editor: Editor, _: str) -> None:
    studio = editor.studio
    if (uploads := await _chosen_documents(editor)) is None:
        return
    needs = await _needs_met(studio, uploads.base, uploads.contents)
    await studio.desk.documents.upload(studio.page.person, studio.id, uploads)
    editor.scenario_warning = await _no_longer_met(studio, needs, uploads.base, uploads.contents)
    told = "studio.uploaded" if uploads.base in editor.seen.knowledge else "studio.uploaded_unused"
    editor.done["upload"] = [studio.t(told, name=name) for name in uploads.contents]
    editor.upload_to = uploads.base
    if uploads.is_new:
        editor.fields["knowledge"].append(uploads.base)


async def _remove_document(editor: Editor, document: str, *, confirmed: bool = False) -> None:
    studio, (base, _, name) = editor.studio, document.partition("/")
    needs = await _needs_met(studio, base, [name])
    if needs and not confirmed:
        editor.scenario_warning = _naming(studio, "scenarios.would_fail", needs, document=name)
        editor.unremoved = document
        return
    await studio.desk.documents.remove(studio.page.person, studio.id, base, name)
    editor.done["upload"] = [studio.t("studio.removed", name=name)]
    editor.scenario_warning = _naming(studio, "scenarios.now_fail", needs)


async def _restore_document(editor: Editor, document: str) -> None:
    studio, (base, _, name) = editor.studio, document.partition("/")
    needs = await _needs_met(studio, base, [name])
    await studio.desk.documents.restore(studio.page.person, studio.id, base, name)
    editor.scenario_warning = await _no_longer_met(studio, needs, base, [name])


async def _needs_met(studio: Studio, base: str, names: Collection[str]) -> set[Need]:
    return await needs_met_by(studio.desk.toolset.library, studio.state.drafts, base, names)


async def _no_longer_met(studio: Studio, before: set[Need], base: str, names: Collection[str]) -> str:
    lost = before and before - await _needs_met(studio, base, names)
    return _naming(studio, "scenarios.now_fail", lost)


def _naming(studio: Studio, key: str, needs: set[Need], **values: str) -> str:
    """The message with the scenarios' titles, or nothing if there are none."""
    titles = sorted({studio.t("failure.quote", text=need.scenario_title) for need in needs})
    names = studio.page.reader.listed(titles)
    return studio.t(key, count=len(titles), names=names, **values) if titles else ""


async def _search(editor: Editor, _: str) -> None:
    editor.searched = True


# By button: its handler, and the field beside which a refusal is shown.
_ACTIONS: dict[str, tuple[Callable[[Editor, str], Awaitable[Response | None]], str]] = {
    "save": (_save, ""),
    "publish_then_save": (partial(_save, publish_first=True), ""),
    "discard": (_discard, ""),
    "remove": (_remove_row, ""),
    "upload": (_upload, "upload"),
    "remove_document": (_remove_document, "upload"),
    "remove_cited": (partial(_remove_document, confirmed=True), "upload"),
    "restore_document": (_restore_document, "upload"),
    "search": (_search, "query"),
}
