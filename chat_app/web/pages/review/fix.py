"""Where a builder fixes an item of the queue, or corrects a written answer: write it, try it, publish it."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

from fastapi import APIRouter, Response

from chat_app.desk.errors import Refused
from chat_app.desk.review.fixes.candidate import (
    Candidate,
    agents_in_use,
    read_answer,
    readers_by_base,
    specialists,
)
from chat_app.desk.review.fixes.fix import BadField
from chat_app.desk.review.fixes.fixes import Proof
from chat_app.desk.review.fixes.suggestions import Suggestions, examples_of, likeliest_bases, searched_bases
from chat_app.desk.review.queue.items import Item
from chat_app.desk.studio.releases import Stopped, check_override
from chat_app.scenarios import gate
from chat_app.scenarios.fix_trial import FixTrial, try_fix, with_proof
from chat_app.scenarios.reports.reasons import Reason, reasons_for
from chat_app.scenarios.results import Report, Result
from chat_app.store.database import StoreUnavailable
from chat_app.views.stand_in import stand_in_note
from chat_app.web.pages.review.fix_form import NEW_BASE, FixForm, Row
from chat_app.web.pages.review.fix_view import FixView
from chat_app.web.pages.studio.base import CurrentStudio, Studio
from chat_app.web.pages.studio.review import explain_mistakes
from chat_app.web.statuses import STATUS
from chat_app.workspace.mistakes import WorkspaceError

log = logging.getLogger("frontdesk")
router = APIRouter()


@router.get("/review/queue/{item}/fix")
async def start(studio: CurrentStudio, item: str) -> Response:
    found = await studio.desk.fixes.suggestions(studio.page.person, studio.id, item)
    if found.item.state != "open":
        return studio.page.redirect(_path_of(found.item))
    screen = _Screen(studio, FixForm(), found)
    screen.form = FixForm.suggested(found, next(iter(await screen.bases()), NEW_BASE))
    if studio.page.typed("name"):
        await screen.load_answer()
    return await screen.render()


@router.post("/review/queue/{item}/fix")
async def submit(studio: CurrentStudio, item: str) -> Response:
    return await _Screen(studio, FixForm.posted(studio.page)).submit(item)


@router.get("/studio/answer")
async def start_correction(studio: CurrentStudio) -> Response:
    screen = _Screen(studio, FixForm())
    await screen.load_answer()
    return await screen.render()


@router.post("/studio/answer")
async def submit_correction(studio: CurrentStudio) -> Response:
    return await _Screen(studio, FixForm.posted(studio.page)).submit()


@dataclass
class _Screen:
    studio: Studio
    form: FixForm
    found: Suggestions | None = None
    errors: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    candidate: Candidate | None = None
    trial: FixTrial | None = None
    report: Report | None = None
    failures: dict[str, Sequence[Reason]] = field(default_factory=dict)
    """Why each of the gate's scenarios does not pass, by its title."""
    failed_before: list[str] = field(default_factory=list)
    """Those of them that the fix did not break."""
    newer_answer: str = ""

    @property
    def item(self) -> Item | None:
        return self.found.item if self.found else None

    async def bases(self) -> list[str]:
        examples = examples_of(self.item) if self.item else []
        return await asyncio.to_thread(likeliest_bases, self.studio.state.production, examples)

    async def earlier_answer(self) -> tuple[str, str] | None:
        """The base and name of the answer after which the item came back, if it can still be added to."""
        item = self.item
        if not (item and item.returned and item.decision) or self.form.document:
            return None
        base, _, name = str(item.decision.fix.get("document", "")).partition("/")
        written = await asyncio.to_thread(read_answer, self.studio.state.production, base, name)
        return (base, name) if written else None

    async def load_answer(self) -> None:
        base, name = self.studio.page.typed("base"), self.studio.page.typed("name")
        if not (written := await asyncio.to_thread(read_answer, self.studio.state.production, base, name)):
            raise Refused("not_found", "fix.not_an_answer", name=name)
        self.form = self.form.correcting(base, name, *written)

    async def submit(self, item_id: str | None = None) -> Response:
        """Every refusal but a missing role comes back with the form as it was typed."""
        studio, language = self.studio, self.studio.page.reader.language
        try:
            if item_id:
                await self._find_item(item_id)
            return await self._try_or_publish()
        except BadField as bad:
            self.errors[bad.field], status = bad.sentence(language), 400
        except Refused as refusal:
            if refusal.reason == "forbidden":
                raise
            self.problems, status = [refusal.sentence(language)], STATUS[refusal.reason]
        except (Stopped, WorkspaceError) as error:
            self.problems, status = list(map(studio.words.mistake, error.mistakes)), 409
        except (StoreUnavailable, OSError) as error:
            log.error("A fix could not be tried or stored: %s", error)
            self.problems, status = [studio.t("fix.unavailable")], 503
        return await self.render(status)

    async def _find_item(self, item_id: str) -> None:
        studio = self.studio
        try:
            self.found = await studio.desk.fixes.suggestions(studio.page.person, studio.id, item_id)
        except Refused as refusal:
            if refusal.reason != "not_found":
                raise
            self.warnings.append(studio.t("fix.item_gone"))

    async def _try_or_publish(self) -> Response:
        desk, page = self.studio.desk, self.studio.page
        publishing = page.typed("do") in ("publish", "override")
        override = page.typed("reason") if page.typed("do") == "override" else None
        if self.item and self.item.state != "open":
            raise Refused("conflict", "fix.item_closed")
        threads = {row.thread for row in self.form.rows if row.thread}
        if deleted := await desk.fixes.deleted_among(page.person, self.studio.id, threads):
            self.form.leave_out(deleted)
            raise Refused("conflict", "fix.example_deleted")
        if self.form.document:
            await self._notice_changed_answer()
        check_override(page.person, override)
        fix = self.form.fix(self.found)
        async with desk.fixes.candidate(page.person, self.studio.id, fix) as self.candidate:
            asked = self.form.to_ask(fix, self.found)
            proving = [each for each in asked if each.question == page.typed("proves")]
            if publishing and not (proving and page.typed("tried") == self.candidate.digest):
                publishing = False
                self.warnings.append(self.studio.t("fix.changed_since_trial"))
            questions = proving if publishing else asked
            self.trial = await try_fix(desk, page.person, self.candidate, questions, page.reader.language)
            if publishing and self.trial.proof:
                return await self._publish(self.candidate, self.trial.proof, override)
        return await self.render(409 if publishing else 200)

    async def _publish(self, candidate: Candidate, proof: Proof, override: str | None) -> Response:
        studio, page = self.studio, self.studio.page
        whole = with_proof(candidate.after, proof)
        try:
            self.report = await gate.try_out(studio.desk, page.person, whole, page.reader)
            for result in self.report.results:
                if reasons := reasons_for(result, whole, page.reader):
                    self.failures[_name_of(result)] = reasons
            failed = [each for each in self.report.results if each.outcome == "failed"]
            before = await gate.baseline(
                studio.desk, page.person, candidate.before, Report(failed, whole), page.reader
            )
            self.failed_before = [_name_of(each) for each in before.results if each.outcome == "failed"]
        except WorkspaceError as error:
            self.failures[studio.t("studio.scenarios_broken")] = explain_mistakes(studio, error)
        published = await studio.desk.fixes.publish(
            page.person, candidate, proof, list(self.failures), item=self.item, override=override
        )
        notice = studio.t("fix.published" if published.scenario else "fix.published_correction")
        if self.item:
            return page.redirect(_path_of(self.item), notice)
        if candidate.upload:
            return page.redirect(
                "/studio/document", notice, base=candidate.upload.base, name=candidate.document
            )
        return page.redirect(studio.path(candidate.fix.specialist), notice)

    async def _notice_changed_answer(self) -> None:
        """If someone has changed the answer being corrected, theirs is shown, and may then be replaced."""
        form = self.form
        now = await asyncio.to_thread(read_answer, self.studio.state.production, form.base, form.document)
        if not now:
            form.document = form.digest = ""
            raise Refused("conflict", "fix.answer_gone")
        if now[1] != form.digest:
            self.newer_answer, form.digest = now[0].text, now[1]
            raise Refused("conflict", "fix.answer_changed")

    async def render(self, status: int = 200) -> Response:
        studio, page, production = self.studio, self.studio.page, self.studio.state.production
        readers = readers_by_base(production)
        return page.render(
            "review/fix.html",
            status,
            screen=self,
            studio=studio,
            words=studio.words,
            problems=[],
            broken=studio.desk.definitions.broken(studio.id),
            view=FixView(studio),
            earlier=await self.earlier_answer(),
            rows=[*self.form.rows, Row("")],
            bases={base: readers[base] for base in await self.bases() if base in readers},
            searched=searched_bases(production, examples_of(self.item)) if self.item else [],
            new_base=NEW_BASE,
            local_agents=[agent for agent in agents_in_use(production) if not agent.remote],
            specialists=specialists(production),
            stand_in=stand_in_note(production, studio.desk.config.model, page.reader, sees_costs=True),
        )


def _name_of(result: Result) -> str:
    return f"{result.scenario.title} ({result.scenario.id})"


def _path_of(item: Item) -> str:
    return f"/review/queue/{quote(item.id, safe='')}"
