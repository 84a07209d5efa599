"""The state of the Design form. Whichever button is pressed, what was typed is kept."""

import asyncio
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, get_args

from fastapi.responses import HTMLResponse
from pydantic import ValidationError

from chat_app.abilities.knowledge.ranking import best_of
from chat_app.abilities.knowledge.readers import FORMATS, MAX_MEGABYTES
from chat_app.desk.errors import Refused
from chat_app.desk.studio import links
from chat_app.desk.studio.documents import readers_of
from chat_app.desk.studio.drafts import EditConflict, Proposal, draft_of
from chat_app.desk.studio.overlap import overlaps
from chat_app.desk.workspaces.state import encode_agent
from chat_app.engine.steps import Source
from chat_app.models.prices import COMPARED_MODELS
from chat_app.views.citations import source_label
from chat_app.web.pages.studio.audience import AudienceView, confirmation_of
from chat_app.web.pages.studio.base import Studio
from chat_app.web.pages.studio.form import Fields, field_name, fields_of, merged, read_fields
from chat_app.web.pages.studio.operations import Operations
from chat_app.web.pages.studio.reach import ReachView
from chat_app.web.pages.studio.trial_panel import TrialPanel
from chat_app.workspace.changes import Change
from chat_app.workspace.definitions import Agent, Effort
from chat_app.workspace.workspace import Workspace


@dataclass
class Editor:
    studio: Studio
    seen: Agent
    """The draft as it was when this person opened it."""
    fields: Fields
    seen_callers: list[str]
    callers: list[str]
    """The agents that are to consult it. Only those ticked or unticked since it was opened are changed."""
    errors: dict[str, list[str]] = field(default_factory=dict)
    """By field, besides the mistakes in the definition."""
    done: dict[str, list[str]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    overtaken: dict[str, Any] | None = None
    """After an edit conflict: who saved first, what they changed, and which keys clash."""
    searched: bool = False
    upload_to: str | None = None
    """The base chosen for new documents. Empty is a new one."""
    unsent: list[str] = field(default_factory=list)
    """Documents that came with a save. If the form is shown again, they were not stored."""
    scenario_warning: str = ""
    """Which scenarios rely on a document that was changed, or that is about to be removed."""
    unremoved: str = ""
    """That document, as `base/name`, until its removal is confirmed."""

    @classmethod
    def opened(cls, studio: Studio, agent_id: str) -> "Editor":
        draft = draft_of(studio.state, agent_id)
        callers = [each.id for each in links.callers_of(studio.state.written.values(), agent_id)]
        return cls(studio, draft, fields_of(draft), callers, callers)

    @classmethod
    def posted(cls, studio: Studio, agent_id: str) -> "Editor":
        page, draft = studio.page, draft_of(studio.state, agent_id)
        try:
            seen = Agent.model_validate_json(page.typed("seen")).model_copy(update={"id": agent_id})
        except ValidationError:
            raise Refused("invalid", "page.stale_form") from None
        upload_to = page.typed("upload_to") if "upload_to" in page.form else None
        fields, callers = read_fields(page.form, seen, draft), list(map(str, page.form.getlist("callers")))
        return cls(studio, seen, fields, page.typed("seen_callers").split(), callers, upload_to=upload_to)

    @property
    def caller_changes(self) -> dict[str, bool]:
        changed = set(self.seen_callers) ^ set(self.callers)
        return {id: id in self.callers for id in self.studio.state.written if id in changed}

    @cached_property
    def trial(self) -> TrialPanel:
        return TrialPanel.typed(self.studio)

    def fail(self, name: str, sentence: str) -> None:
        self.errors.setdefault(name, []).append(sentence)

    def merge_conflict(self, error: EditConflict) -> None:
        words = self.studio.words
        self.fields, clashes = merged(self.seen, self.fields, error.current)
        self.overtaken = {
            "author": error.author,
            "changes": words.changes(self.seen, error.current),
            "clashes": ", ".join(map(words.key, clashes)),
        }
        self.seen = error.current

    def upload_target(self) -> str:
        """The knowledge base to upload to, or empty for a new one. A shared base must be chosen by hand."""
        bases = self._bases()
        if self.upload_to is not None:
            return self.upload_to if self.upload_to in bases else ""
        return next((base for base in bases if not self._other_readers(base)), "")

    def _bases(self) -> list[str]:
        known = self.studio.state.files.folders_in("knowledge")
        return [base for base in self.fields["knowledge"] if base in known]

    def _other_readers(self, base: str) -> str:
        readers = readers_of(self.studio.state, base)
        return ", ".join(agent.name for agent in readers if agent.id != self.seen.id)

    async def proposal(self) -> Proposal:
        return await self.studio.desk.drafts.propose(
            self.studio.state, self.seen.id, self.fields, self.caller_changes
        )

    async def render(self, status: int = 200) -> HTMLResponse:
        studio, proposal = self.studio, await self.proposal()
        warnings: dict[str, list[str]] = {}
        for found, mistakes in ((self.errors, proposal.mistakes), (warnings, proposal.warnings)):
            for mistake in mistakes:
                found.setdefault(field_name(mistake), []).append(studio.words.mistake(mistake))
        for one, other in overlaps(proposal.workspace, proposal.agent):
            name = "description" if self.seen.id in (one.id, other.id) else "collaborators"
            warnings.setdefault(name, []).append(studio.t("studio.overlap", one=one.name, other=other.name))
        return studio.render(
            "design",
            status,
            editor=self,
            agent=self.seen,
            seen=encode_agent(self.seen),
            fields=self.fields,
            unsaved=self.fields != fields_of(self.seen) or bool(self.caller_changes),
            errors={name: "\n".join(dict.fromkeys(told)) for name, told in self.errors.items()},
            warnings=warnings,
            problems=self.problems,
            file_changes=self._file_changes(),
            operations=await asyncio.to_thread(
                Operations.of, studio.state.drafts, self.fields["tools"], studio.page.typed("operation_query")
            ),
            **self._choices(proposal),
            **await self._access(proposal),
            **await self._knowledge(proposal),
            **await self.trial.values(proposal),
        )

    def _file_changes(self) -> list[Change]:
        """The file's changes that conflict with the Studio's, and so do not apply."""
        state, id = self.studio.state, self.seen.id
        if not state.clashes(id):
            return []
        return self.studio.words.changes(state.original(id), state.files.agents.get(id))

    def _choices(self, proposal: Proposal) -> dict[str, Any]:
        workspace, fields = proposal.workspace, self.fields
        taken = {self.seen.id, *(row["agent"] for row in fields["collaborators"])}
        models = [
            workspace.default_model,
            *filter(None, (agent.model for agent in workspace.agents.values())),
        ]
        return {
            "addable": {
                id: agent.name
                for id, agent in workspace.agents.items()
                if id not in taken and not agent.archived
            },
            "models": dict.fromkeys([*models, *workspace.settings.prices, *COMPARED_MODELS, "offline"]),
            "efforts": {"": self.studio.t("studio.effort_default")}
            | {each: self.studio.words.choice("reasoning_effort", each) for each in get_args(Effort)},
            "functions": [name for name in workspace.functions if name[0] != "_" and name != "tool"],
        }

    async def _access(self, proposal: Proposal) -> dict[str, Any]:
        audience, proposed = await AudienceView.of(self.studio), proposal.agent
        return {
            "reach": ReachView(self.studio),
            "possible_callers": []
            if self.seen.archived
            else links.possible_callers(self.studio.state, proposed.id),
            "audience": audience,
            "proposed": proposed,
            "is_for_somebody": audience.population.could_use(proposed),
            "stopped_above": audience.stopped_above(proposal.workspace, proposed),
            "lock_out": audience.lock_out(self.seen, proposed),
            "confirmation": confirmation_of(self.fields["audience"]),
        }

    async def _knowledge(self, proposal: Proposal) -> dict[str, Any]:
        workspace, library = proposal.workspace, self.studio.desk.toolset.library
        bases, query = self._bases(), self.studio.page.typed("query").strip()
        documents = {base: await library.documents(workspace, base) for base in bases}
        found = await self._found(workspace, bases, query) if self.searched and query else None
        return {
            "other_readers": {base: self._other_readers(base) for base in bases},
            "seen_uploads": [edit.digest for edit in self.studio.state.documents if edit.digest],
            "documents": documents,
            "indexes": {base: library.state(workspace, base) for base in bases},
            "found": found,
            "upload_types": {"endings": ", ".join(sorted(FORMATS)), "limit": MAX_MEGABYTES},
        }

    async def _found(
        self, workspace: Workspace, bases: list[str], query: str
    ) -> list[tuple[str, str, Source]]:
        """What the agent's search would find, best first: each passage with its base and its label."""
        library, reader = self.studio.desk.toolset.library, self.studio.page.reader
        base_of = {hit: base for base in bases for hit in await library.search(workspace, [base], query)}
        return [(base_of[hit], source_label(hit.source(), reader), hit.source()) for hit in best_of(base_of)]
