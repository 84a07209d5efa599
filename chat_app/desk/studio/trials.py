"""Trying a draft as any of the workspace's people, on a scratch copy of the data."""

from dataclasses import dataclass

from chat_app.desk import access
from chat_app.desk.approvals.decisions import Approvals
from chat_app.desk.conversations.dry_run import DryRun, DryRuns
from chat_app.desk.conversations.messages import Messages
from chat_app.desk.conversations.threads import Threads
from chat_app.desk.errors import Refused
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.engine.turn import Turn
from chat_app.store import turns
from chat_app.store.database import Database
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

KEPT_PER_BUILDER = 5


@dataclass(kw_only=True)
class Trial(DryRun):
    user: Person
    speaker: Person
    """The person being simulated, with the builder's id, so that the builder owns the thread and its cost."""
    agent: str
    listed: bool = False


@dataclass
class Trials:
    _db: Database
    _dry_runs: DryRuns
    _definitions: Definitions
    _approvals: Approvals
    _messages: Messages
    _threads: Threads

    def find(self, builder: Person, thread_id: str) -> Trial | None:
        """Only a trial that this builder started, so that no id opens a real conversation."""
        trial = self._dry_runs.get(thread_id)
        if isinstance(trial, Trial) and trial.speaker.id == builder.id and trial.workspace:
            return trial if access.has_role(builder, trial.workspace.id, "builder") else None
        return None

    async def begin_or_continue(
        self, builder: Person, thread_id: str, workspace: Workspace, agent_id: str, person_id: str | None
    ) -> str:
        """The id of the thread to use: a new one if the team, the person or the agent has changed."""
        access.require_role(builder, workspace.id, "builder")
        person = self._definitions.person(workspace.id, person_id)
        agent = workspace.agents.get(agent_id)
        if agent and not agent.admits(person):
            raise Refused("invalid", "studio.not_for_person", agent=agent.name, person=person.name)
        earlier = self.find(builder, thread_id)
        if earlier and earlier.workspace and (earlier.user, earlier.agent) == (person, agent_id):
            before = earlier.workspace
            if before.agents == workspace.agents and before.tools is workspace.tools:
                return thread_id
        theirs = [id for id in self._dry_runs if self.find(builder, id)]
        for id in theirs[: 1 - KEPT_PER_BUILDER]:
            await self._threads.delete(builder, id)
        speaker = person.model_copy(update={"id": builder.id})
        trial = Trial(workspace=workspace, user=person, speaker=speaker, agent=agent_id)
        return (await self._threads.start(speaker, workspace.id, agent=agent_id, dry_run=trial)).id

    async def say(self, builder: Person, thread_id: str, message: str, language: str) -> None:
        await self._messages.ask(
            self._require(builder, thread_id).speaker, thread_id, message, language=language
        )

    async def decide(self, builder: Person, thread_id: str, approval_id: str, approve: bool) -> None:
        """The builder decides in place of whoever would approve."""
        self._require(builder, thread_id)
        cards = {card.id: card for turn in await self.read(builder, thread_id) for card in turn.approvals}
        if approval_id not in cards:
            raise Refused("not_found", "desk.no_approval", approval=approval_id)
        role = cards[approval_id].approver
        # Under another id, since nobody may decide a staff card for their own request.
        approver = builder.model_copy(update={"role": role, "id": "(trial)"}) if role else builder
        await self._approvals.decide(approver, approval_id, approve)

    async def read(self, builder: Person, thread_id: str) -> list[Turn]:
        """The turns with all their steps, whatever the simulated person's role may see."""
        return await self._db.read(turns.of_thread, thread_id) if self.find(builder, thread_id) else []

    def _require(self, builder: Person, thread_id: str) -> Trial:
        if (trial := self.find(builder, thread_id)) is None:
            raise Refused("not_found", "desk.no_thread", thread=thread_id)
        return trial
