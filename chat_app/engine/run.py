"""One agent at work on one question."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from chat_app.engine.checks import Guardrail, Matcher
from chat_app.engine.masking import Veil
from chat_app.engine.scene import Scene
from chat_app.engine.steps import (
    AgentStep,
    Failure,
    GuardrailStep,
    S,
    Source,
    Status,
    Step,
)
from chat_app.engine.team import Ability
from chat_app.engine.transcript import Transcript
from chat_app.workspace.definitions import Agent, Collaborator, Point
from chat_app.workspace.tools import Tool

LEVELS = 2
"""A specialist may consult another, and that one nobody."""


@dataclass(frozen=True)
class Ending:
    status: Status
    answer: str = ""
    error: Failure | None = None
    sources: list[Source] = field(default_factory=list)


@dataclass
class Run:
    scene: Scene
    agent: Agent
    transcript: Transcript
    caller: "Run | None" = None
    step: Step | None = None
    """The consultation that holds its steps; None for the entry agent."""
    abilities: Sequence[Ability] = ()

    @cached_property
    def path(self) -> tuple[str, ...]:
        return (*(self.caller.path if self.caller else ()), self.agent.id)

    @property
    def steps(self) -> list[Step]:
        return self.step.steps if self.step else self.scene.turn.steps

    @cached_property
    def tools(self) -> dict[str, Tool]:
        known = self.scene.workspace.tools
        given = {tool.name: tool for ability in self.abilities for tool in ability.tools}
        return given | {name: known[name] for name in self.agent.tools if name in known}

    @cached_property
    def links(self) -> dict[str, Collaborator]:
        """The specialists that it may consult for this person, by tool name."""
        if len(self.path) > LEVELS:
            return {}
        agents, person = self.scene.workspace.agents, self.scene.turn.person
        return {
            f"ask_{link.agent}": link
            for link in self.agent.collaborators
            if link.agent not in self.path and link.agent in agents and agents[link.agent].admits(person)
        }

    @property
    def may_hand_off(self) -> bool:
        return (
            self.agent.hand_off and self.agent.id == self.scene.workspace.settings.entry and not self.caller
        )

    @cached_property
    def may_cite(self) -> bool:
        """Where no document is within reach, [1] is just text."""
        anyone_knows = any(agent.knowledge for agent in self.scene.workspace.agents.values())
        return bool(self.agent.knowledge or (self.links and anyone_knows))

    @cached_property
    def guardrails(self) -> list[Guardrail]:
        # Matchers go first, so that a check that calls a model never reads what they mask.
        return sorted(self.scene.host.guardrails(self.agent), key=lambda each: not isinstance(each, Matcher))

    def checks(self, at: Point) -> list[Guardrail]:
        return [guardrail for guardrail in self.guardrails if at in guardrail.spec.at]

    @cached_property
    def veil(self) -> Veil:
        """Masks what its steps show, by its own matchers and those of every agent above it."""
        above = self.caller.veil.matchers if self.caller else ()
        own = [each for each in self.guardrails if isinstance(each, Matcher) and each.spec.action != "warn"]
        return Veil(self.scene.secrets, [*above, *own])

    @cached_property
    def answer_veil(self) -> Veil:
        """Masks what rides along with the answer: quotes, tables and buttons."""
        return self.veil.only(lambda matcher: {"output", "tool_output"} & set(matcher.spec.at))

    def shown_sources(self, sources: Sequence[Source]) -> list[Source]:
        texts = self.answer_veil([[source.document, source.section, source.quote] for source in sources])
        return [
            replace(source, document=document, section=section, quote=quote)
            for source, (document, section, quote) in zip(sources, texts, strict=True)
        ]

    def add_step(self, step: S, parent: Step | None = None) -> S:
        if not isinstance(step, AgentStep):
            step.version = self.agent.version
        self.scene.add(step, parent or self.step)
        return step

    def flag(
        self, name: str, sentence: str, *, action: str = "warn", at: str | None = None, **findings: Any
    ) -> None:
        """A step for something that the engine itself noticed."""
        step = GuardrailStep(name, self.agent.id, output=sentence, at=at, action=action, findings=findings)
        self.scene.end(self.add_step(step), "completed")
