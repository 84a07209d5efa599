"""Which conversations and agents a person may reach, and which fields of a turn they may see."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from chat_app.desk.access import OWNER, agents_in_service, belongs, has_role, owns
from chat_app.desk.config import Mode
from chat_app.desk.errors import Refused
from chat_app.desk.shared_reads import SharedReads
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.engine.outcome import outcome_of
from chat_app.engine.steps import (
    AgentStep,
    Failure,
    GuardrailStep,
    ModelStep,
    Step,
    ToolStep,
    cards_in,
    cost_basis,
    find_steps,
)
from chat_app.engine.turn import Turn
from chat_app.store import audit, handoffs, threads
from chat_app.store.base import storable
from chat_app.store.database import Database
from chat_app.store.threads import Thread
from chat_app.text.catalogue import messages, t
from chat_app.workspace.definitions import Person, Sight
from chat_app.workspace.workspace import Workspace

_SHOWN_OF_ANY_STEP = (
    "name",
    "agent",
    "version",
    "id",
    "parent_id",
    "position",
    "status",
    "started_at",
    "seconds",
)


@dataclass
class Visibility:
    _mode: Mode
    _db: Database
    _definitions: Definitions

    def reviews(self, person: Person, workspace_id: str) -> bool:
        return (
            belongs(person, workspace_id)
            and not person.is_customer
            and person.role == self._definitions.workspace(workspace_id).settings.reviewer
        )

    def require_reviewer(self, person: Person, workspace_id: str) -> None:
        if person is OWNER or self.reviews(person, workspace_id):
            return
        is_staff = belongs(person, workspace_id) and not person.is_customer and person.role != "user"
        if is_staff and not self._definitions.workspace(workspace_id).settings.reviewer:
            raise Refused("forbidden", "review.name_a_reviewer", role=person.role)
        raise Refused("forbidden", "desk.not_a_reviewer")

    @cached_property
    def _threads(self) -> SharedReads[str, Thread]:
        return SharedReads(
            self._db, lambda connection, ids: {each.id: each for each in threads.with_ids(connection, ids)}
        )

    async def own_thread(self, person: Person, thread_id: str, *, workspace_id: str | None = None) -> Thread:
        """Someone else's, or another workspace's, is reported as not found, so that ids cannot be probed."""
        thread = await self._threads.get(storable(thread_id))
        if thread is None or not owns(person, thread) or workspace_id not in (None, thread.workspace):
            raise Refused("not_found", "desk.no_thread", thread=thread_id)
        return thread

    async def readable_thread(self, person: Person, thread_id: str, *, logged: bool = True) -> Thread:
        """Their own, one handed off to them, or any for a reviewer, whose reading is audited if `logged`."""
        thread = await self._threads.get(storable(thread_id))
        if thread and owns(person, thread):
            return thread
        if thread and thread.workspace in self._definitions.workspaces:
            if thread.hand_off and has_role(person, thread.workspace, "operator"):
                hand_off = await self._db.read(handoffs.get, thread.hand_off)
                if hand_off and hand_off.operator in (None, person.id):
                    return thread
            if self.reviews(person, thread.workspace):
                if logged:
                    await self._db.write(audit.record, thread.workspace, person.id, "reviewed", thread.id)
                return thread
        raise Refused("not_found", "desk.no_thread", thread=thread_id)

    def require_agent(self, workspace: Workspace, thread: Thread, person: Person) -> None:
        """An agent that is not for this person is not found. Authors also reach unpublished agents."""
        if self._mode.run_by_author or thread.draft or thread.dry_run:
            offered = [id for id, agent in workspace.agents.items() if agent.admits(person)]
        else:
            offered = agents_in_service(workspace, person)
        if person.guest or person.visitor:
            # Asking a specialist directly would let the public skip the entry agent's guardrails.
            offered = [
                id for id in offered if id == workspace.settings.entry or workspace.agents[id].audience
            ]
        if thread.agent not in offered:
            if thread.agent == workspace.settings.entry:
                raise Refused("not_found", "desk.not_in_audience", workspace=workspace.settings.title)
            raise Refused("not_found", "desk.no_agent", agents=", ".join(offered) or "—")

    def sight_of(self, person: Person, workspace_id: str) -> Sight:
        if person is OWNER:
            return "details"
        return self._definitions.workspace(workspace_id).settings.sight_of(person)

    def builds(self, person: Person, workspace_id: str) -> bool:
        """Whether they get a builder's tools: tours, the cost projection, and saving scenarios."""
        return not person.is_customer and (self._mode.local or has_role(person, workspace_id, "builder"))

    def require_builder(self, person: Person, workspace_id: str) -> None:
        if not self.builds(person, workspace_id):
            key = "chat.not_in_customer_view" if self._mode.local else "chat.builders_only"
            raise Refused("forbidden", key)

    def visible(self, person: Person, turn: Turn) -> Turn:
        sight = self.sight_of(person, turn.workspace)
        if sight == "details" and self.builds(person, turn.workspace):
            return turn
        outcome = outcome_of(turn)
        if sight != "details":
            turn = with_plain_failures(turn)
        simulated = cost_basis(turn.steps) == "simulated"
        steps = _filter(turn.steps, sight)
        for step, asked in cards_in(steps) if sight != "details" else ():
            if asked.approver and not has_role(person, turn.workspace, asked.approver):
                step.approval = asked.without_values()
        points_to = [
            card if sight == "details" or not card.approver else replace(card, input={})
            for card in turn.points_to
        ]
        copy = replace(turn, sight=sight, simulated=simulated, steps=steps, points_to=points_to)
        copy.unfiltered_outcome = outcome
        return copy


def with_plain_failures(turn: Turn) -> Turn:
    """Rewords the failures that name a model or a budget, including a specialist's that the answer quotes."""
    answer, error = turn.answer, turn.error
    consultations = find_steps(turn.steps, AgentStep)
    for failure in filter(None, (turn.error, *(step.error for step in consultations))):
        if failure.code in ("budget_exhausted", "context_overflow"):
            plain = t("turn.too_much_at_once", turn.language)
        elif f"model_{failure.code}" in messages("turn"):
            plain = t("turn.assistant_unavailable", turn.language)
        else:
            continue
        answer = answer.replace(failure.message, plain) if failure.message else answer
        error = Failure(failure.code, plain) if failure is turn.error else error
    return replace(turn, answer=answer, error=error)


def _filter(steps: Iterable[Step], sight: Sight) -> list[Step]:
    shown = []
    for step in steps:
        if copy := _without_prompt(step) if sight == "details" else _outline(step, sight == "steps"):
            copy.steps = _filter(step.steps, sight)
            shown.append(copy)
    return shown


def _without_prompt(step: Step) -> Step:
    copy = step.alone()
    if isinstance(copy, ModelStep):
        copy.prompt = None
    return copy


def _outline(step: Step, sees_steps: bool) -> Step | None:
    """Built from the fields that may be seen, so that a new field is hidden until it is named here."""
    kept: dict[str, Any] = {name: getattr(step, name) for name in _SHOWN_OF_ANY_STEP}
    kept["error"] = step.error and Failure(step.error.code, "")
    if isinstance(step, AgentStep):
        agent = AgentStep(**kept, batch=step.batch, title=step.title, icon=step.icon)
        agent = replace(agent, recorded=step.recorded, remote=step.remote)
        if not sees_steps:
            return agent
        agent = replace(agent, relayed=step.relayed, keyword=step.keyword, stubbed=step.stubbed)
        return replace(agent, needs_input=step.needs_input, outcome_unknown=step.outcome_unknown)
    # Whoever must approve a call has to see it.
    if isinstance(step, ToolStep) and (sees_steps or step.approval):
        tool = ToolStep(**kept, batch=step.batch, title=step.title, approval=step.approval, write=step.write)
        return (
            replace(tool, says=step.says, stubbed=step.stubbed, recorded=step.recorded)
            if sees_steps
            else tool
        )
    if isinstance(step, GuardrailStep) and sees_steps:
        return GuardrailStep(**kept, output=step.output, at=step.at, action=step.action)
    return None
