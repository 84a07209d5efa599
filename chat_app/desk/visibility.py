"""Hiding is done here, on the server: what a role may not see is in no Turn that it is given."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from chat_app.desk.access import OWNER, has_role
from chat_app.engine.steps import Failure, Step, walk
from chat_app.engine.turn import Turn
from chat_app.workspace.definitions import Person, Sight

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk

_NAMES = {"title", "icon", "batch", "approval", "outcome_unknown"}
_PLAIN = _NAMES | {"says", "writes", "stubbed", "at", "action", "relayed", "keyword"}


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
    for step in walk(steps) if sight != "details" else ():
        card = step.details.get("approval")
        if card and card["approver"] and not has_role(person, turn.workspace, card["approver"]):
            step.details["approval"] = card | {"arguments": {}}
    points_to = [
        card if sight == "details" or not card.approver else replace(card, input={})
        for card in turn.points_to
    ]
    return replace(turn, sight=sight, simulated=simulated, steps=steps, points_to=points_to)


def _filter(steps: Iterable[Step], sight: Sight) -> list[Step]:
    if sight == "details":
        return [replace(step, prompt=None, steps=_filter(step.steps, sight)) for step in steps]
    kinds, details = (("agent",), _NAMES) if sight == "agents" else (("agent", "tool", "guardrail"), _PLAIN)
    return [
        replace(
            step,
            input=None,
            output=step.output if step.kind == "guardrail" else None,
            error=step.error and Failure(step.error.code, ""),
            charge=None,
            prompt=None,
            details={name: value for name, value in step.details.items() if name in details},
            steps=_filter(step.steps, sight),
        )
        for step in steps
        # Whoever must approve a call has to see it.
        if step.kind in kinds or "approval" in step.details
    ]
