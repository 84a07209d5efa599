"""The state of a running turn: what all its agents share, and one agent's work on one question."""

import asyncio
import logging
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from chat_app.engine.data import Data
from chat_app.engine.guardrail import Guardrail, Matcher
from chat_app.engine.host import Host
from chat_app.engine.recorder import Recorder
from chat_app.engine.redaction import Redactor
from chat_app.engine.secrets import Secrets
from chat_app.engine.specialist import Specialist
from chat_app.engine.spending import TurnBudget
from chat_app.engine.steps import AgentStep, Failure, GuardrailStep, S, Source, Status, Step, walk
from chat_app.engine.tool_source import ToolListing
from chat_app.engine.transcript import Checkpoint, Transcript
from chat_app.engine.turn import Turn
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import Agent, Collaborator, Person, Point
from chat_app.workspace.tools.context import Context
from chat_app.workspace.tools.names import ask_tool
from chat_app.workspace.tools.tool import Tool
from chat_app.workspace.workspace import Workspace

LEVELS = 2
"""How deep consultations go: a specialist may consult another, which may not consult further."""


log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunConfig:
    retries: int = 2
    now: datetime | None = None
    stubs: Mapping[str, Any] = field(default_factory=dict)
    live_writes: bool = True
    """False in a dry run, where a writing tool must be stubbed or `local`."""
    user: Person | None = None
    """Overrides `ctx.user`, which is otherwise the turn's person."""
    recorder: Recorder | None = None
    specialists: Mapping[str, Specialist] = field(default_factory=dict)
    """By agent id, those that answer in place of the local loop."""


class TurnContext:
    """What all the agents of one turn share."""

    def __init__(
        self, turn: Turn, workspace: Workspace, checkpoint: Checkpoint, host: Host, config: RunConfig
    ) -> None:
        self.turn = turn
        self.workspace = workspace
        self.checkpoint = checkpoint
        self.host = host
        self.config = config
        self.budget = TurnBudget(workspace.settings.limits, turn.steps, turn.language)
        self.deadline = time.monotonic() + workspace.settings.limits.seconds - turn.seconds
        """When the turn runs out of time, by `time.monotonic`."""
        self.secrets = Secrets(workspace, checkpoint.secret_names)
        self.steps = {step.id: step for step in walk(turn.steps)}
        self.locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.answer_so_far: Callable[[], tuple[str, list[Source]]] | None = None
        """While the entry agent's answer streams: what may be shown of it, and its sources."""
        self.withdrawn: dict[str, str] = {}
        """Waiting calls that this turn's agents have withdrawn: the parked turn's id, by step id."""
        self._started_at: dict[str, float] = {}

    def say(self, key: str, /, **values: object) -> str:
        return t(key, self.turn.language, **values)

    def now(self) -> datetime:
        zone = self.workspace.settings.zone
        moment = self.config.now or datetime.now(zone)
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(zone)

    def tool_context(self, step_id: str, data: Data) -> Context:
        turn, state = self.turn, self.checkpoint.state
        person = self.config.user or turn.person
        person = person.model_copy(deep=True)
        reveal, dry_run = self.secrets.reveal, not self.config.live_writes
        return Context(
            person, turn.thread, step_id, self.now(), state, data, reveal, turn.language, dry_run=dry_run
        )

    def add(self, step: Step, parent: Step | None) -> Step:
        step.position = len(self.steps)
        step.parent_id = parent.id if parent else None
        (parent.steps if parent else self.turn.steps).append(step)
        self.steps[step.id] = step
        self.start(step)
        return step

    def start(self, step: Step) -> None:
        """Starts a step's clock, or starts it again after a wait."""
        step.status = "running"
        self._started_at[step.id] = time.perf_counter()

    def end(
        self, step: Step, status: Status, error: Failure | None = None, changed: Data | None = None
    ) -> None:
        if (began := self._started_at.pop(step.id, None)) is not None:
            step.seconds += time.perf_counter() - began
        step.status, step.error = status, error
        self.host.report(step, changed)

    def log_crash(self, what: str) -> None:
        """Logs the current exception with secrets masked. Its text is never shown to a person or model."""
        trace = self.secrets.mask(traceback.format_exc())
        log.error("%s failed\n%s", what, trace, extra={"turn": self.turn.id})


@dataclass(frozen=True)
class RunResult:
    status: Status
    answer: str = ""
    error: Failure | None = None
    sources: list[Source] = field(default_factory=list)


@dataclass
class AgentRun:
    """One agent's work on one question."""

    context: TurnContext
    agent: Agent
    transcript: Transcript
    caller: "AgentRun | None" = None
    step: Step | None = None
    """The consultation that holds its steps; None for the entry agent."""
    listings: Sequence[ToolListing] = ()

    @cached_property
    def path(self) -> tuple[str, ...]:
        """Agent ids, from the entry agent down to this one."""
        return (*(self.caller.path if self.caller else ()), self.agent.id)

    @property
    def steps(self) -> list[Step]:
        return self.step.steps if self.step else self.context.turn.steps

    @property
    def tools(self) -> dict[str, Tool]:
        """Those of its tool sources, by name: none until they are listed. `builtin_tools` gives the rest."""
        return {tool.name: tool for listing in self.listings for tool in listing.tools}

    @cached_property
    def links(self) -> dict[str, Collaborator]:
        """The specialists that it may consult for this person, by tool name."""
        if len(self.path) > LEVELS:
            return {}
        agents, person = self.context.workspace.agents, self.context.turn.person
        return {
            ask_tool(link.agent): link
            for link in self.agent.collaborators
            if link.agent not in self.path and link.agent in agents and agents[link.agent].admits(person)
        }

    @property
    def may_hand_off(self) -> bool:
        return (
            self.agent.hand_off and self.agent.id == self.context.workspace.settings.entry and not self.caller
        )

    @cached_property
    def window(self) -> int | None:
        """Its context window in tokens, where that is known."""
        return self.agent.limits.context_tokens or self.context.host.model(self.agent).window

    @cached_property
    def may_cite(self) -> bool:
        """False if no document is within its reach: [1] in its answer is then ordinary text."""
        anyone_knows = any(agent.knowledge for agent in self.context.workspace.agents.values())
        return bool(self.agent.knowledge or (self.links and anyone_knows))

    @cached_property
    def guardrails(self) -> list[Guardrail]:
        # Matchers go first, so that a check that calls a model never reads what they mask.
        return sorted(
            self.context.host.guardrails(self.agent), key=lambda each: not isinstance(each, Matcher)
        )

    def checks(self, at: Point) -> list[Guardrail]:
        return [guardrail for guardrail in self.guardrails if at in guardrail.spec.at]

    @cached_property
    def redactor(self) -> Redactor:
        """Masks what its steps show, by its own matchers and those of every agent above it."""
        above = self.caller.redactor.matchers if self.caller else ()
        own = [each for each in self.guardrails if isinstance(each, Matcher) and each.enforced()]
        return Redactor(self.context.secrets, [*above, *own])

    @cached_property
    def answer_redactor(self) -> Redactor:
        """Masks what is shown with the answer: quotes, tables and buttons."""
        return self.redactor.only(lambda matcher: {"output", "tool_output"} & set(matcher.spec.at))

    def shown_sources(self, sources: Sequence[Source]) -> list[Source]:
        texts = self.answer_redactor([source.texts() for source in sources])
        return list(map(Source.with_texts, sources, texts))

    def add_step(self, step: S, parent: Step | None = None) -> S:
        if not isinstance(step, AgentStep):
            step.version = self.agent.version
        self.context.add(step, parent or self.step)
        return step

    def flag(
        self, name: str, sentence: str, *, action: str = "warn", at: str | None = None, **findings: Any
    ) -> None:
        """Records a guardrail step for a problem that the engine found, such as an unknown citation."""
        step = GuardrailStep(name, self.agent.id, output=sentence, at=at, action=action, findings=findings)
        self.context.end(self.add_step(step), "completed")
