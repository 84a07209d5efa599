"""Who speaks in a tour, and which of a conversation's turns are the tour's own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from chat_app.desk.conversations.dry_run import DryRun
from chat_app.engine.turn import Turn
from chat_app.models.checks import OFFLINE
from chat_app.models.protocol import Model
from chat_app.scenarios.players import RoleAssignment
from chat_app.scenarios.tours.offers import is_author
from chat_app.workspace.definitions import Agent, Person

if TYPE_CHECKING:
    from chat_app.scenarios.tours.tour import Tour


class TourRoles(RoleAssignment):
    """Where people sign in, the conversation and its cost are the presenter's. Only the scenario's own
    messages are said with the name, role and groups of its people."""

    def __init__(self, tour: Tour) -> None:
        self._tour = tour
        self.lends_roles = is_author(tour.desk, tour.presenter, tour.workspace)

    def speaker(self, person: Person, dry_run: DryRun) -> tuple[Person, DryRun]:
        tour = self._tour
        actor = person if tour.desk.local else person.model_copy(update={"id": tour.presenter.id})
        scripted = replace(dry_run, user=person, draft=False)
        return actor, TourDryRun(
            draft=False, workspace=tour.workspace, tour=tour, actor=actor, scripted=scripted
        )


@dataclass(kw_only=True)
class TourDryRun(DryRun):
    """One person's conversation in a tour."""

    tour: Tour
    actor: Person
    scripted: DryRun
    own_turns: set[str] = field(default_factory=set)

    def for_turn(self, turn: Turn) -> DryRun:
        """No script or recording foresees the audience's questions, or a decision against the scenario."""
        if turn.person is self.actor:
            self.own_turns.add(turn.id)
        dry_run = replace(self.scripted, now=self.tour.play.reply_sources.now)
        if turn.id not in self.own_turns:
            return replace(dry_run, models=self._improvising, user=None)
        if turn.steps and not self.tour.foresees(turn):
            return replace(dry_run, models=self._improvising)
        return dry_run

    def _improvising(self, agent: Agent, name: str, build: Callable[[], Model]) -> Model:
        tour = self.tour
        return build() if tour.is_live else tour.desk.agent_factory(tour.workspace).model(agent, OFFLINE)
