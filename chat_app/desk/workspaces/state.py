"""A workspace's state: its files, the Studio's edits to them, and its published versions."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Literal

from chat_app.store.edits import AgentDeletion, AgentEdit, DocumentEdit
from chat_app.store.versions import Version
from chat_app.workspace.changes import changes, content
from chat_app.workspace.definitions import Agent
from chat_app.workspace.merge import merge_agents, prefer_original
from chat_app.workspace.mistakes import Mistake
from chat_app.workspace.team_checks import agent_mistakes
from chat_app.workspace.workspace import Workspace

State = Literal["unpublished", "published", "moved_on"]

_MISSING = (
    *("unknown_agent", "archived_agent", "unknown_tool"),
    *("unknown_knowledge", "unknown_skills", "unknown_mcp"),
)


def encode_agent(agent: Agent) -> str:
    """With its defaults spelt out, so that a later release's defaults do not change it."""
    return agent.model_dump_json(exclude={"version"})


@lru_cache(maxsize=4096)
def decode_agent(definition: str, version: int | None = None) -> Agent:
    return Agent.model_validate_json(definition).model_copy(update={"version": version})


@dataclass(frozen=True, eq=False)
class WorkspaceState:
    files: Workspace
    edits: Mapping[str, AgentEdit] = field(default_factory=dict)
    released: Mapping[str, Version] = field(default_factory=dict)
    documents: Sequence[DocumentEdit] = ()
    deletions: Mapping[str, AgentDeletion] = field(default_factory=dict)

    @cached_property
    def written(self) -> dict[str, Agent]:
        """The drafts: each file with the Studio's changes applied. In a conflict, the Studio wins."""
        in_files = {id: agent for id, agent in self.files.agents.items() if id not in self.hidden_files}
        return in_files | {id: agent for id, (agent, _) in self._merged.items()}

    @cached_property
    def hidden_files(self) -> list[str]:
        """The deleted agents that still have a file. One that has since become the entry agent is back."""
        pending = (id for id, deletion in self.deletions.items() if deletion.original)
        return [id for id in pending if id in self.files.agents and id != self.files.settings.entry]

    @cached_property
    def deleted(self) -> dict[str, str]:
        """Their names, by id."""
        return {id: deletion.name for id, deletion in self.deletions.items() if id not in self.written}

    @cached_property
    def _merged(self) -> dict[str, tuple[Agent, list[str]]]:
        return {id: _over_file(edit, self.files.agents.get(id)) for id, edit in self.edits.items()}

    @cached_property
    def published(self) -> dict[str, Agent]:
        return {id: decode_agent(version.definition, version.number) for id, version in self.released.items()}

    @cached_property
    def drafts(self) -> Workspace:
        return self.serving(self.written)

    @cached_property
    def production(self) -> Workspace:
        return self.serving(self.live()) if self.released else self.drafts

    def live(self, drafts_of: Collection[str] = ()) -> dict[str, Agent]:
        """The agents in production; with `drafts_of`, as they would be once those drafts are published."""
        agents = {
            id: draft if id in drafts_of else self.published.get(id, draft)
            for id, draft in self.written.items()
        }
        # A published agent outlives its file for as long as another consults it.
        queue = list(agents.values())
        for agent in queue:
            for link in agent.collaborators:
                if link.agent not in agents and link.agent in self.published:
                    agents[link.agent] = self.published[link.agent]
                    queue.append(agents[link.agent])
        return agents

    def with_agents(self, agents: Mapping[str, Agent]) -> Workspace:
        """The workspace with these agents, whether or not all that they name exists."""
        sources = {
            id: file
            for id, file in self.files.sources.items()
            if id is None or agents.get(id) is self.files.agents[id]
        }
        return replace(self.files.with_agents(agents), sources=sources, deleted=self.deleted)

    def serving(self, agents: Mapping[str, Agent]) -> Workspace:
        """The workspace with these agents, less their references to tools or agents that no longer exist."""
        untouched = not (self.edits or self.deleted)
        if untouched and all(agent is self.files.agents.get(id) for id, agent in agents.items()):
            return self.files
        whole = self.with_agents(agents)
        return replace(whole, agents={id: _without_missing(whole, agent) for id, agent in agents.items()})

    def is_in_use(self, agent_id: str) -> bool:
        """Whether people can meet it: it is the entry agent, is published, or is consulted in production."""
        links = (link.agent for agent in self.production.agents.values() for link in agent.collaborators)
        return agent_id in (self.files.settings.entry, *self.released, *links)

    def status(self, agent_id: str) -> State:
        if agent_id not in self.published:
            return "unpublished"
        same = content(self.published[agent_id]) == content(self.written.get(agent_id))
        return "published" if same else "moved_on"

    def users_of(self, agent_id: str) -> list[Agent]:
        """The agents that consult it, in their draft or in production."""
        users = {
            agent.id: agent
            for agent in (*self.live().values(), *self.written.values())
            if not agent.archived and any(link.agent == agent_id for link in agent.collaborators)
        }
        return list(users.values())

    def clashes(self, agent_id: str) -> list[str]:
        """The keys in which its file and the Studio have changed the same thing differently."""
        return self._merged[agent_id][1] if agent_id in self.edits else []

    def original(self, agent_id: str) -> Agent | None:
        """The merge base for a new edit: the file less its conflicting changes, so that they still show."""
        in_file, edit = self.files.agents.get(agent_id), self.edits.get(agent_id)
        if edit is None or not self.clashes(agent_id):
            return in_file
        if edit.original is None or in_file is None:
            return decode_agent(edit.original) if edit.original else None
        unsettled, _ = merge_agents(
            decode_agent(edit.original), decode_agent(edit.definition), in_file, prefer_original
        )
        return merge_agents(self.written[agent_id], unsettled, in_file)[0]

    def stored_mistakes(self) -> Iterator[tuple[Agent, Mistake]]:
        """What has gone wrong in Studio edits and published versions since they were stored."""
        for agents in (self.written, self.live()) if self.edits or self.released or self.deleted else ():
            whole = self.with_agents(agents)
            for id, agent in agents.items():
                for mistake in agent_mistakes(whole, agent):
                    where = f"version {agent.version}" if agent.version else "draft"
                    file = mistake.file if id in whole.sources else f"{id} ({where})"
                    yield agent, replace(mistake, file=file)

    def notes(self) -> list[Mistake]:
        """Warnings for an author who looks only at the files."""
        notes, name = list(dict.fromkeys(each for _, each in self.stored_mistakes())), self.files.id
        for id in self.edits:
            problem = f'"{id}" has changes from the Studio that are in force, and not yet in its file.'
            if id not in self.files.agents:
                problem = f'"{id}" was made in the Studio, and has no file yet.'
            elif keys := ", ".join(self.clashes(id)):
                problem = f'the file of "{id}" and the Studio both changed {keys}. The Studio\'s is in force.'
            notes.append(self._note(id, problem, f"To write it to the file, run: frontdesk pull {name}"))
        for id in self.hidden_files:
            problem = f'"{id}" was deleted in the Studio, so this file is not in force.'
            fix = f"Restore the agent in the Studio or, to delete the file, run: frontdesk pull {name}"
            notes.append(self._note(id, problem, fix))
        if self.documents:
            problem = f"the Studio has added or removed documents here ({len(self.documents)})."
            notes.append(
                Mistake(
                    "knowledge", None, problem, f"To do the same to the files, run: frontdesk pull {name}"
                )
            )
        if stored := self.files.stored_scenarios:
            problem = f"the Studio has scenarios that have no file yet ({len(stored)})."
            notes.append(Mistake("scenarios", None, problem, f"To write them, run: frontdesk pull {name}"))
        for id, version in self.released.items():
            if id in self.written and self.status(id) == "moved_on":
                problem = f'the draft of "{id}" has moved on, and people still get version {version.number}.'
                notes.append(self._note(id, problem, f"To publish it, run: frontdesk publish {name} {id}"))
        return notes

    def file_name(self, agent_id: str) -> str:
        file = self.files.sources.get(agent_id)
        return file.name if file else f"{agent_id}.yaml"

    def _note(self, agent_id: str, problem: str, fix: str) -> Mistake:
        return Mistake(self.file_name(agent_id), None, problem, fix)


def _over_file(edit: AgentEdit, in_file: Agent | None) -> tuple[Agent, list[str]]:
    edited, original = decode_agent(edit.definition), decode_agent(edit.original) if edit.original else None
    if original and in_file:
        return merge_agents(original, edited, in_file)
    # A file that has been made or deleted since leaves nothing to merge from.
    return edited, [change.key for change in changes(in_file, edited)] if original or in_file else []


def _without_missing(workspace: Workspace, agent: Agent) -> Agent:
    gone = {mistake.path[:2] for mistake in agent_mistakes(workspace, agent) if mistake.code in _MISSING}
    kept = {
        str(key): [item for index, item in enumerate(getattr(agent, str(key))) if (key, index) not in gone]
        for key, _ in gone
    }
    return agent.model_copy(update=kept) if kept else agent
