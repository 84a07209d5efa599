"""Trying a draft as any of the workspace's people, on a scratch copy of the data."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass
from typing import Any

from chat_app.desk import access
from chat_app.desk.approvals.decisions import Approvals
from chat_app.desk.approvals.edits import CardEdits, CardForm
from chat_app.desk.conversations import transactions
from chat_app.desk.conversations.dry_run import DryRun, DryRuns
from chat_app.desk.conversations.messages import Messages
from chat_app.desk.conversations.threads import Threads
from chat_app.desk.errors import Refused
from chat_app.desk.handoffs.handoffs import HandOffs
from chat_app.desk.hub import Hub
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.engine.forms import OpenForm, open_forms
from chat_app.engine.runner import Incoming
from chat_app.engine.turn import Approval, Turn
from chat_app.store.handoffs import HandOff
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

KEPT_PER_BUILDER = 5
_REDRAW_SECONDS = 0.1
_SILENCE_SECONDS = 10


@dataclass(kw_only=True)
class Trial(DryRun):
    user: Person
    speaker: Person
    """The person being simulated, with the builder's id, so that the builder owns the thread and its cost."""
    agent: str
    listed: bool = False


@dataclass
class Trials:
    _hub: Hub
    _dry_runs: DryRuns
    _definitions: Definitions
    _approvals: Approvals
    _messages: Messages
    _threads: Threads
    _hand_offs: HandOffs
    _card_edits: CardEdits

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
            if before.agents == workspace.agents and before.tools == workspace.tools:
                return thread_id
        theirs = [id for id in self._dry_runs if self.find(builder, id)]
        for id in theirs[: 1 - KEPT_PER_BUILDER]:
            await self._threads.delete(builder, id)
        speaker = person.model_copy(update={"id": builder.id})
        trial = Trial(workspace=workspace, user=person, speaker=speaker, agent=agent_id)
        return (await self._threads.start(speaker, workspace.id, agent=agent_id, dry_run=trial)).id

    async def say(self, builder: Person, thread_id: str, message: str, language: str) -> None:
        """No operator sees a trial, so a message after a hand-off goes back to the assistant."""
        speaker = self._require(builder, thread_id).speaker
        if message.strip():
            await self.take_back(builder, thread_id)
        await self._messages.ask(speaker, thread_id, Incoming(message, shows_forms=True), language=language)

    async def stop(self, builder: Person, thread_id: str) -> None:
        if any(turn.status == "running" for turn in await self.read(builder, thread_id)):
            await self._threads.stop(builder, thread_id)

    async def hand_off(self, builder: Person, thread_id: str) -> HandOff | None:
        return await self._hand_offs.current(builder, thread_id) if self.find(builder, thread_id) else None

    async def take_back(self, builder: Person, thread_id: str) -> None:
        if await self.hand_off(builder, thread_id):
            await self._hand_offs.take_back(builder, thread_id)

    async def decide(self, builder: Person, thread_id: str, approval_id: str, approve: bool) -> None:
        """The builder decides in place of whoever would approve."""
        role = (await self._open_card(builder, thread_id, approval_id)).approver
        # Under another id, since nobody may decide a staff card for their own request.
        approver = builder.model_copy(update={"role": role, "id": "(trial)"}) if role else builder
        await self._approvals.decide(approver, approval_id, approve)

    async def open_forms(self, builder: Person, thread_id: str) -> list[OpenForm]:
        """Those under the last answer."""
        workspace, turns = self._require(builder, thread_id).workspace, await self.read(builder, thread_id)
        return open_forms(turns[-1], workspace) if turns and workspace else []

    async def card_form(self, builder: Person, thread_id: str, approval_id: str) -> CardForm:
        await self._open_card(builder, thread_id, approval_id)
        return await self._card_edits.form(self._require(builder, thread_id).speaker, approval_id)

    async def edit(
        self, builder: Person, thread_id: str, approval_id: str, changes: Mapping[str, Any]
    ) -> None:
        await self._open_card(builder, thread_id, approval_id)
        await self._card_edits.edit(self._require(builder, thread_id).speaker, approval_id, changes)

    async def read(self, builder: Person, thread_id: str) -> list[Turn]:
        """The turns with all their steps, whatever the simulated person's role may see."""
        return (
            await self._threads.read_turns(access.OWNER, thread_id) if self.find(builder, thread_id) else []
        )

    async def watch(
        self, builder: Person, thread_id: str, work: asyncio.Future[None]
    ) -> AsyncGenerator[Turn]:
        """Yields the running turn as it changes, until `work` is done and no turn is running."""
        with self._hub.subscribe(transactions.thread_topic(thread_id)) as changes:
            work.add_done_callback(lambda _: changes.put("", None))
            while True:
                is_done = work.done()
                running = [turn for turn in await self.read(builder, thread_id) if turn.status == "running"]
                if is_done and not running:
                    return
                for turn in running:
                    yield turn
                await asyncio.sleep(_REDRAW_SECONDS)
                await changes.next(_SILENCE_SECONDS)

    async def _open_card(self, builder: Person, thread_id: str, approval_id: str) -> Approval:
        """Only one of this trial's, so that no id reaches a real card."""
        self._require(builder, thread_id)
        for turn in await self.read(builder, thread_id):
            if card := next((card for card in turn.approvals if card.id == approval_id), None):
                return card
        raise Refused("not_found", "trial.card_closed")

    def _require(self, builder: Person, thread_id: str) -> Trial:
        if (trial := self.find(builder, thread_id)) is None:
            raise Refused("not_found", "trial.ended")
        return trial
