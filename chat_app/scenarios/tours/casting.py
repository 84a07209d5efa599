"""Who speaks in a tour, and which of a conversation's turns are the tour's own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from chat_app.desk.rehearsal import Rehearsal
from chat_app.engine.turn import Turn
from chat_app.models.checks import OFFLINE
from chat_app.models.protocol import Model
from chat_app.scenarios.players import Casting
from chat_app.scenarios.tours.offers import is_author
from chat_app.workspace.definitions import Agent, Person

if TYPE_CHECKING:
    from chat_app.scenarios.tours.tour import Tour


class TourCasting(Casting):
    """Where people sign in, the conversation and its cost are the presenter's. Only the scenario's own
    messages are said with the name, role and groups of its people."""

    def __init__(self, tour: Tour) -> None:
        self._tour = tour
        self.lends_roles = is_author(tour.desk, tour.presenter, tour.workspace)

    def speaker(self, person: Person, rehearsal: Rehearsal) -> tuple[Person, Rehearsal]:
        tour = self._tour
        actor = person if tour.desk.local else person.model_copy(update={"id": tour.presenter.id})
        scripted = replace(rehearsal, user=person, draft=False)
        return actor, Part(draft=False, workspace=tour.workspace, tour=tour, actor=actor, scripted=scripted)


@dataclass(kw_only=True)
class Part(Rehearsal):
    """One person's conversation in a tour."""

    tour: Tour
    actor: Person
    scripted: Rehearsal
    own_turns: set[str] = field(default_factory=set)

    def for_turn(self, turn: Turn) -> Rehearsal:
        """No script or recording foresees the audience's questions, or a decision against the scenario."""
        if turn.person is self.actor:
            self.own_turns.add(turn.id)
        rehearsal = replace(self.scripted, now=self.tour.play.voices.now)
        if turn.id not in self.own_turns:
            return replace(rehearsal, models=self._improvising, user=None)
        if turn.steps and not self.tour.foresees(turn):
            return replace(rehearsal, models=self._improvising)
        return rehearsal

    def _improvising(self, agent: Agent, name: str, build: Callable[[], Model]) -> Model:
        tour = self.tour
        return build() if tour.is_live else tour.desk.cast(tour.workspace).model(agent, OFFLINE)
