"""Removes from a Turn the fields that the viewer's role may not see."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from chat_app.desk.access import OWNER, has_role
from chat_app.engine.steps import (
    AgentStep,
    Failure,
    GuardrailStep,
    ModelStep,
    Step,
    ToolStep,
    cards_in,
)
from chat_app.engine.turn import Turn
from chat_app.workspace.definitions import Person, Sight

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk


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


def sight_of(desk: Desk, person: Person, workspace_id: str) -> Sight:
    if person is OWNER:
        return "details"
    return desk.workspace(workspace_id).settings.sees.get(person.role, "details")


def visible(desk: Desk, person: Person, turn: Turn) -> Turn:
    sight = sight_of(desk, person, turn.workspace)
    prompts = desk.local or person.role in ("builder", "admin")
    if sight == "details" and prompts:
        return turn
    simulated = turn.totals.cost_basis == "simulated"
    steps = _filter(turn.steps, sight)
    for step, asked in cards_in(steps) if sight != "details" else ():
        if asked.approver and not has_role(person, turn.workspace, asked.approver):
            step.approval = replace(asked, arguments={})
    points_to = [
        card if sight == "details" or not card.approver else replace(card, input={})
        for card in turn.points_to
    ]
    return replace(turn, sight=sight, simulated=simulated, steps=steps, points_to=points_to)


def _filter(steps: Iterable[Step], sight: Sight) -> list[Step]:
    shown = []
    for step in steps:
        if copy := _without_prompt(step) if sight == "details" else _outline(step, sight == "steps"):
            copy.steps = _filter(step.steps, sight)
            shown.append(copy)
    return shown


def _without_prompt(step: Step) -> Step:
    return replace(step, prompt=None) if isinstance(step, ModelStep) else step.alone()


def _outline(step: Step, sees_steps: bool) -> Step | None:
    """Built from the fields that may be seen, so that a new field is hidden until it is named here."""
    kept: dict[str, Any] = {name: getattr(step, name) for name in _SHOWN_OF_ANY_STEP}
    kept["error"] = step.error and Failure(step.error.code, "")
    if isinstance(step, AgentStep):
        agent = AgentStep(**kept, batch=step.batch, title=step.title, icon=step.icon)
        return replace(agent, relayed=step.relayed, keyword=step.keyword) if sees_steps else agent
    # Whoever must approve a call has to see it.
    if isinstance(step, ToolStep) and (sees_steps or step.approval):
        tool = ToolStep(**kept, batch=step.batch, title=step.title, approval=step.approval, write=step.write)
        return replace(tool, says=step.says, stubbed=step.stubbed) if sees_steps else tool
    if isinstance(step, GuardrailStep) and sees_steps:
        return GuardrailStep(**kept, output=step.output, at=step.at, action=step.action)
    return None
