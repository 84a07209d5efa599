"""The scenarios: listing, reading, running and deleting them."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response

from chat_app.desk import access
from chat_app.desk.errors import Refused
from chat_app.scenarios import gate
from chat_app.scenarios.listing import Entry, entries
from chat_app.scenarios.reports.reasons import Reason, reason_for_mistake, reasons_for
from chat_app.scenarios.results import Result
from chat_app.scenarios.scenario import Expectation, Move
from chat_app.web.pages.studio.base import CurrentStudio, Studio
from chat_app.web.pages.studio.review import explain_mistakes
from chat_app.workspace.mistakes import WorkspaceError

router = APIRouter()

_ABOUT_TEXT = ("says", "never_says", "never_shows", "offers", "cites", "never_cites", "cites_text")


@dataclass(frozen=True)
class Row:
    entry: Entry
    result: Result | None = None
    """None unless it was run."""
    reasons: Sequence[Reason] = ()


@router.get("/studio/scenarios")
async def list_all(studio: CurrentStudio) -> HTMLResponse:
    return await _render(studio, "scenarios", await _entries(studio), run=False)


@router.post("/studio/scenarios")
async def run_all(studio: CurrentStudio) -> HTMLResponse:
    return await _render(studio, "scenarios", await _entries(studio), run=True)


@router.get("/studio/scenarios/show")
async def show(studio: CurrentStudio) -> HTMLResponse:
    return await _render_one(studio, run=False)


@router.post("/studio/scenarios/show")
async def run_one(studio: CurrentStudio) -> HTMLResponse:
    return await _render_one(studio, run=True)


@router.post("/studio/scenarios/delete")
async def delete(studio: CurrentStudio) -> Response:
    await studio.desk.stored_scenarios.delete(studio.page.person, studio.id, studio.page.typed("name"))
    return studio.page.redirect("/studio/scenarios", studio.t("scenarios.deleted"))


async def _entries(studio: Studio, only: str | None = None) -> list[Entry]:
    return await asyncio.to_thread(entries, studio.state.production, only)


async def _render_one(studio: Studio, *, run: bool) -> HTMLResponse:
    name, workspace = studio.page.typed("name"), studio.state.production
    if not (found := await _entries(studio, name)):
        raise Refused("not_found", "scenarios.not_found", name=name)
    scenario = found[0].scenario
    moves = [(move, list(_expected(studio, move))) for move in (scenario.turns if scenario else ())]
    text, may_delete = found[0].text(workspace), access.has_role(studio.page.person, studio.id, "admin")
    return await _render(
        studio, "scenario", found[:1], run=run, moves=moves, text=text, may_delete=may_delete
    )


async def _render(
    studio: Studio, template: str, listed: Sequence[Entry], *, run: bool, **values: object
) -> HTMLResponse:
    page, workspace = studio.page, studio.state.production
    results: dict[str, Result] = {}
    stopped: list[Reason] = []
    skipped_rubrics = 0
    if run:
        scenarios = [entry.scenario for entry in listed if entry.scenario]
        try:
            report = await gate.run(studio.desk, page.person, workspace, scenarios, page.reader)
        except WorkspaceError as error:
            stopped = explain_mistakes(studio, error)
        else:
            results = {result.scenario.id: result for result in report.results}
            skipped_rubrics = gate.skipped_rubrics(report)
    rows = [
        Row(entry, result, reasons_for(result, workspace, page.reader))
        if (result := results.get(entry.id))
        else Row(entry, None, [reason_for_mistake(mistake, page.reader) for mistake in entry.mistakes])
        for entry in listed
    ]
    rows.sort(key=lambda row: not row.reasons)
    return studio.render(
        template, rows=rows, has_run=bool(results), stopped=stopped, skipped_rubrics=skipped_rubrics, **values
    )


def _expected(studio: Studio, move: Move) -> Iterator[str]:
    """The checks that read as a sentence by themselves, and a count of the others."""
    sentences = [_sentence(studio, each) for each in move.expect]
    yield from filter(None, sentences)
    if others := sentences.count(None):
        yield studio.t("scenarios.more_checks", count=others)


def _sentence(studio: Studio, expected: Expectation) -> str | None:
    key, value = expected.key, expected.value
    if key in _ABOUT_TEXT:
        return studio.t(f"failure.{key}", text=studio.t("failure.quote", text=value))
    if key in ("consults", "never_consults"):
        return studio.t(f"failure.{key}", agent=studio.words.agent(value))
    if key == "status":
        return studio.t(f"failure.status_{value}")
    if key == "outcome" and "answered" in value:
        return studio.t("scenarios.expects_answer")
    if key in ("has_source", "new_source") and value:
        return studio.t(f"failure.{key}")
    return studio.t("failure.todo_note", text=value) if key == "todo" else None
