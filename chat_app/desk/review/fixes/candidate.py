"""The team as it would be with a fix, which customers do not meet."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from chat_app.abilities.knowledge.documents import DocumentSet
from chat_app.desk.access import reachable_agents
from chat_app.desk.errors import Refused
from chat_app.desk.review.fixes.fix import MAX_QUESTIONS, BadField, Fix, question_key
from chat_app.desk.review.fixes.written_answer import WrittenAnswer
from chat_app.desk.studio.documents import Uploads
from chat_app.desk.studio.links import callers_of
from chat_app.desk.studio.releases import candidate_digest
from chat_app.desk.workspaces.state import WorkspaceState
from chat_app.desk.workspaces.upload_mirror import digest_of, write_atomically
from chat_app.text.normalize import fold, numbered
from chat_app.workspace.definitions import Agent
from chat_app.workspace.stored_scenarios import name_from
from chat_app.workspace.workspace import Workspace

_LARGEST_ANSWER_BYTES = 20_000 * (MAX_QUESTIONS + 1)


@dataclass(frozen=True)
class Candidate:
    fix: Fix
    before: Workspace
    staged: WorkspaceState
    """The state in which the fix's document, and any new base, exists."""
    agents: Mapping[str, Agent]
    """Those that the fix changes: as they are in production, with nothing but the fix added."""
    upload: Uploads | None
    corrects: WrittenAnswer | None
    team_digest: str

    @property
    def after(self) -> Workspace:
        return self.staged.serving({**self.staged.live(), **self.agents})

    @property
    def document(self) -> str:
        """Its name within its base, or nothing."""
        return next(iter(self.upload.contents)) if self.upload else ""

    @property
    def digest(self) -> str:
        """Changes with the fix and with the team, so that what is published is what was tried."""
        return hashlib.sha256(f"{self.fix!r}{self.team_digest}".encode()).hexdigest()


def team_digest(state: WorkspaceState) -> str:
    """Of the agents in production and the Studio's documents."""
    return hashlib.sha256(f"{candidate_digest(state, ())}{state.documents!r}".encode()).hexdigest()


def agents_in_use(workspace: Workspace) -> list[Agent]:
    """The entry agent, the published ones, which members can ask directly, and all that these consult."""
    return [workspace.agents[id] for id in reachable_agents(workspace, lambda agent: not agent.archived)]


def specialists(workspace: Workspace) -> list[Agent]:
    agents = agents_in_use(workspace)
    return [agent for agent in agents if callers_of(agents, agent.id)]


def readers_by_base(workspace: Workspace) -> dict[str, list[Agent]]:
    """The bases that a question can get to."""
    found: dict[str, list[Agent]] = {}
    for agent in agents_in_use(workspace):
        for base in agent.knowledge:
            found.setdefault(base, []).append(agent)
    return found


def read_answer(workspace: Workspace, base: str, name: str) -> tuple[WrittenAnswer, str] | None:
    """With its digest. None unless that document is a written answer. It blocks."""
    is_known = base in workspace.folders_in("knowledge") and name.endswith(".md")
    file = DocumentSet.of(workspace, base).documents().get(name) if is_known else None
    if not file or not 0 < file.stamp[0] <= _LARGEST_ANSWER_BYTES:
        return None
    content = Path(file.path).read_bytes()
    answer = WrittenAnswer.read(content)
    return (answer, digest_of(content)) if answer else None


def with_fix(agent: Agent, fix: Fix, new_base: str) -> Agent:
    changes: dict[str, object] = {}
    if agent.id == fix.specialist:
        # A real model is shown the new ones as well as, never in place of, those that it was shown before.
        shown = agent.shown_examples()
        added = [each for each in fix.questions if _is_new(each, shown)]
        changes["examples"] = [*(each for each in agent.examples if _is_new(each, added)), *added]
        changes["examples_shown"] = max(agent.examples_shown, len(shown) + len(added))
    if agent.id == fix.place.new_base_for:
        changes["knowledge"] = [*dict.fromkeys([*agent.knowledge, new_base])]
    return agent.model_copy(update=changes)


def _is_new(question: str, others: Sequence[str]) -> bool:
    return question_key(question) not in map(question_key, others)


def stage(state: WorkspaceState, fix: Fix, new_base: str, folder: Path) -> Candidate:
    """Writes the fix's document under `folder`. It blocks. Raises Refused."""
    before, place = state.production, fix.place
    if fix.specialist and fix.specialist not in [agent.id for agent in specialists(before)]:
        raise BadField("specialist", "fix.needs_specialist")
    upload, corrects, staged = None, None, state
    if fix.answer:
        local = [agent.id for agent in agents_in_use(before) if not agent.remote]
        if not (place.new_base_for in local if new_base else place.base in readers_by_base(before)):
            raise BadField("base", "fix.needs_base")
        corrects = _corrected(before, fix) if place.document else None
        base, content = new_base or place.base, fix.answer.document()
        name = place.document or _free_name(state, base, fix.answer.heading)
        upload = Uploads(base, bool(new_base), {name: content}, seen=[place.digest])
        write_atomically(folder / base / name, content)
        staged = replace(state, files=replace(state.files, staged=folder))
    fixed = ((agent, with_fix(agent, fix, new_base)) for agent in state.live().values())
    agents = {agent.id: changed for agent, changed in fixed if changed != agent}
    return Candidate(fix, before, staged, agents, upload, corrects, team_digest(state))


def _corrected(workspace: Workspace, fix: Fix) -> WrittenAnswer:
    found = read_answer(workspace, fix.place.base, fix.place.document)
    if not found or found[1] != fix.place.digest:
        raise Refused("conflict", "fix.team_changed")
    return found[0]


def _free_name(state: WorkspaceState, base: str, heading: str) -> str:
    """Unlike a removed file's too, which may yet be restored."""
    names = [*DocumentSet.of(state.files, base).documents()]
    taken = set(map(fold, names + [edit.name for edit in state.documents if edit.base == base]))
    return next(name for stem in numbered(name_from(heading)) if (name := f"{stem}.md") not in taken)
