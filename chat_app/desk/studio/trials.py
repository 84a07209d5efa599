"""Trying a draft as any of the workspace's people, on a scratch copy of the data."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from chat_app.desk import access
from chat_app.desk.conversations import threads
from chat_app.desk.conversations.dry_run import DryRun
from chat_app.desk.errors import Refused
from chat_app.engine.turn import Turn
from chat_app.store import turns
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk

KEPT_PER_BUILDER = 5


@dataclass(kw_only=True)
class Trial(DryRun):
    user: Person
    speaker: Person
    """The person tried, under the builder's id: the thread and its cost are the builder's."""
    agent: str
    listed: bool = False


def find(desk: "Desk", builder: Person, thread_id: str) -> Trial | None:
    """Only a trial that this builder started, so that no id opens a real conversation."""
    trial = desk.dry_runs.get(thread_id)
    if isinstance(trial, Trial) and trial.speaker.id == builder.id and trial.workspace:
        return trial if access.has_role(builder, trial.workspace.id, "builder") else None
    return None


async def begin_or_continue(
    desk: "Desk", builder: Person, thread_id: str, workspace: Workspace, agent_id: str, person_id: str | None
) -> str:
    """The thread to speak in: a new one if the team, the person or the agent is not the same as before."""
    access.require_role(builder, workspace.id, "builder")
    person = desk.person(workspace.id, person_id)
    agent = workspace.agents.get(agent_id)
    if agent and not agent.admits(person):
        raise Refused("invalid", "studio.not_for_person", agent=agent.name, person=person.name)
    earlier = find(desk, builder, thread_id)
    if earlier and earlier.workspace and (earlier.user, earlier.agent) == (person, agent_id):
        before = earlier.workspace
        if before.agents == workspace.agents and before.tools is workspace.tools:
            return thread_id
    theirs = [id for id in desk.dry_runs if find(desk, builder, id)]
    for id in theirs[: 1 - KEPT_PER_BUILDER]:
        await threads.delete(desk, builder, id)
    speaker = person.model_copy(update={"id": builder.id})
    trial = Trial(workspace=workspace, user=person, speaker=speaker, agent=agent_id)
    return (await desk.start_thread(speaker, workspace.id, agent=agent_id, dry_run=trial)).id


async def say(desk: "Desk", builder: Person, thread_id: str, message: str, language: str) -> None:
    await desk.ask(_require(desk, builder, thread_id).speaker, thread_id, message, language=language)


async def decide(desk: "Desk", builder: Person, thread_id: str, approval_id: str, approve: bool) -> None:
    """The builder stands in for whoever would approve."""
    _require(desk, builder, thread_id)
    cards = {card.id: card for turn in await read(desk, builder, thread_id) for card in turn.approvals}
    if approval_id not in cards:
        raise Refused("not_found", "desk.no_approval", approval=approval_id)
    role = cards[approval_id].approver
    # Under another id, since nobody may decide a staff card for their own request.
    approver = builder.model_copy(update={"role": role, "id": "(trial)"}) if role else builder
    await desk.decide(approver, approval_id, approve)


async def read(desk: "Desk", builder: Person, thread_id: str) -> list[Turn]:
    """With all their steps, whatever the person tried may see."""
    return await desk.db.read(turns.of_thread, thread_id) if find(desk, builder, thread_id) else []


def _require(desk: "Desk", builder: Person, thread_id: str) -> Trial:
    if (trial := find(desk, builder, thread_id)) is None:
        raise Refused("not_found", "desk.no_thread", thread=thread_id)
    return trial
