"""A finished turn, as the checks look at it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeGuard

from chat_app.engine.steps import GuardrailStep, ModelStep, Step, find_steps, walk
from chat_app.engine.turn import Turn
from chat_app.models.protocol import Request
from chat_app.scenarios.fake_model import text_of
from chat_app.scenarios.matchers import differences, shown
from chat_app.scenarios.names import documents_of, is_document
from chat_app.scenarios.scenario import CallPattern, Move
from chat_app.workspace.tools.names import ASK_PREFIX, ask_tool
from chat_app.workspace.workspace import Workspace


@dataclass
class ObservedTurn:
    workspace: Workspace
    move: Move
    turn: Turn
    """Unfiltered, whatever the person's role may see."""
    as_shown: Turn
    requests: Sequence[Request]
    data: Mapping[str, Any]

    @cached_property
    def steps(self) -> list[Step]:
        return list(walk(self.turn.steps))

    def of_kind(self, *kinds: str) -> list[Step]:
        return [step for step in self.steps if step.kind in kinds and not step.is_embedding]

    def uses_of(self, name: str) -> list[Step]:
        """Calls of a tool, or consultations of an agent by its id or as `ask_<id>`."""
        return [step for step in self.of_kind("tool", "agent") if name in (step.name, called_as(step))]

    def told(self, agent: str) -> str:
        return text_of([request for request in self.requests if request.agent == agent])

    def deciding_step(self, agents: Sequence[str] = ()) -> str | None:
        """The model call to blame for a failed check: the first by one of `agents`, or else the last."""
        decisions = [step for step in find_steps(self.turn.steps, ModelStep) if step.purpose == "answer"]
        theirs = [step for step in decisions if step.agent in agents]
        return theirs[0].id if theirs else decisions[-1].id if decisions else None

    def root_cause(self) -> Step | None:
        """The root of the first failure, or else the last guardrail that changed the turn's course."""
        failed = next((step for step in self.steps if step.error), None)
        if failed is None:
            return next((step for step in reversed(self.steps) if _intervened(step)), None)
        return next(step for step in reversed(list(walk([failed]))) if step.error or _intervened(step))

    def explain_root_cause(self) -> str:
        step = self.root_cause()
        if step is None:
            return ""
        if step.kind == "guardrail":
            return f'The {step.name} guardrail of "{step.agent}" fired: {step.output}'
        return f'In "{step.agent}", {describe(step)}.'

    def why_not_consulted(self, agent: str) -> str:
        agents, person = self.workspace.agents, self.turn.person
        askers = self.askers_of(agent)
        if agent not in agents or agents[agent].archived:
            return f'"{agent}" is archived, or not published.'
        if not agents[agent].admits(person):
            audience = shown(agents[agent].audience)
            return f'The audience of "{agent}" is {audience}, and {person.name} is in {shown(person.groups)}.'
        if not set(askers) & self._agents_that_ran:
            files = ", ".join(f"{each}.yaml" for each in sorted(self._agents_that_ran))
            return f'"{agent}" is not among the `collaborators` in {files}.'
        return self.explain_root_cause() or (
            f'"{agent}" was on offer. It is chosen by its `description`, `examples` and `when`.'
        )

    def why_not_called(self, tool: str) -> str:
        if tool not in self.workspace.tools and tool.removeprefix(ASK_PREFIX) in self.workspace.agents:
            return self.why_not_consulted(tool.removeprefix(ASK_PREFIX))
        holders = self.holders_of(tool)
        if tool in self.workspace.tools and not holders:
            return f"No agent lists {tool} under `tools`."
        if holders and not set(holders) & self._agents_that_ran:
            return f'{tool} belongs to "{holders[0]}", which was not consulted. ' + self.why_not_consulted(
                holders[0]
            )
        silent = (step for step in self.of_kind("agent") if step.name in holders)
        answers = (
            f'"{step.name}" has it, but answered without it: {shown(step.output, 300)}' for step in silent
        )
        return self.explain_root_cause() or next(answers, "")

    def why_not_found(self, document: str) -> str:
        bases = [base for base, path in documents_of(self.workspace) if is_document(path, document)]
        holders = [agent.id for agent in self.workspace.agents.values() if set(agent.knowledge) & set(bases)]
        if not holders:
            return f"No agent lists its base, {' or '.join(bases)}, under `knowledge`."
        if not set(holders) & self._agents_that_ran:
            return (
                f'"{holders[0]}" can search it, but was not consulted. {self.why_not_consulted(holders[0])}'
            )
        searches = [step for step in self.uses_of("search_docs") if step.agent in holders]
        return f"{describe(searches[-1])}." if searches else f'"{holders[0]}" did not search.'

    def askers_of(self, agent: str) -> list[str]:
        agents = self.workspace.agents.values()
        return [each.id for each in agents if any(link.agent == agent for link in each.collaborators)]

    def holders_of(self, tool: str) -> list[str]:
        return [agent.id for agent in self.workspace.agents.values() if tool in agent.tools]

    @property
    def _agents_that_ran(self) -> set[str]:
        return {self.turn.agent, *self.turn.consulted}


def called_as(step: Step) -> str:
    return ask_tool(step.name) if step.kind == "agent" else step.name


def describe(step: Step) -> str:
    """A step in a line: what was called, with what, and how it ended."""
    arguments = f" with {shown(step.input, 200)}" if step.input else ""
    if step.error:
        return f"{called_as(step)}{arguments} failed with {step.error.code}: {step.error.message.rstrip('.')}"
    ending = f"returned {shown(step.output, 300)}" if step.status == "completed" else f"is {step.status}"
    return f"{called_as(step)}{arguments} {ending}"


def mismatches(pattern: CallPattern, step: Step) -> list[str]:
    """How a use of the right tool differs from the one that was meant."""
    found = []
    if pattern.by and pattern.by != step.agent:
        found.append(f'it was called by "{step.agent}"')
    if pattern.arguments:
        found += differences(pattern.arguments, step.input or {})
    if pattern.error and pattern.error != (step.error and step.error.code):
        found.append(f"its error is {step.error.code}" if step.error else "it did not fail")
    if pattern.returns is not None:
        returned = step.status == "completed"
        found += differences(pattern.returns, step.output) if returned else ["it returned nothing"]
    return found


def fired(step: Step) -> TypeGuard[GuardrailStep]:
    return isinstance(step, GuardrailStep) and step.name != "context" and step.action != "pass"


def _intervened(step: Step) -> bool:
    """Ignores warnings and masked input, which are routine and rarely explain a failure."""
    return fired(step) and step.action != "warn" and (step.at, step.action) != ("input", "mask")
