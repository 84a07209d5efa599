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
from chat_app.scenarios.phrases import Phrase, joined, phrase
from chat_app.scenarios.scenario import CallPattern, GuardrailPattern, Move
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
    is_handed_off: bool
    """Whether a person has the conversation now. A turn keeps its status after a hand-back."""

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

    @property
    def answer(self) -> Phrase:
        return answered(shown(self.turn.answer), self.turn)

    def ending(self, text: str) -> Phrase:
        """How the turn ended, with `text` for developers."""
        status = self.turn.status
        ended = phrase(text, f"ended_{status}")
        return joined("", [ended, answered("", self.turn)]) if status in ("completed", "blocked") else ended

    def explain_root_cause(self) -> Phrase:
        step = self.root_cause()
        if step is None:
            return Phrase()
        if isinstance(step, GuardrailStep):
            text = f'The {step.name} guardrail of "{step.agent}" fired: {step.output}'
            return phrase(text, "intervened", guardrail=as_pattern(step))
        text = f'In "{step.agent}", {describe(step)}.'
        if step.kind == "model":
            return phrase(text, "model_failed", agent=step.agent, error=step)
        if step.error and step.error.code == "write_refused":
            return phrase(text, "write_refused", tool=step.name)
        return phrase(text, "step", step=step)

    def why_not_consulted(self, agent: str) -> Phrase:
        agents, person = self.workspace.agents, self.turn.person
        if agent not in agents or agents[agent].archived:
            return phrase(f'"{agent}" is archived, or not published.', "not_in_service", agent=agent)
        if not agents[agent].admits(person):
            audience = shown(agents[agent].audience)
            text = f'The audience of "{agent}" is {audience}, and {person.name} is in {shown(person.groups)}.'
            return phrase(text, "outside_audience", agent=agent, name=person.name)
        if not set(self.askers_of(agent)) & self._agents_that_ran:
            ran = sorted(self._agents_that_ran)
            text = f'"{agent}" is not among the `collaborators` in {", ".join(f"{id}.yaml" for id in ran)}.'
            return phrase(text, "not_linked", agent=agent, agents=ran)
        text = f'"{agent}" was on offer. It is chosen by its `description`, `examples` and `when`.'
        return self.explain_root_cause() or phrase(text, "not_chosen", agent=agent)

    def why_not_called(self, tool: str) -> Phrase:
        if (
            tool not in self.workspace.tools_by_name
            and tool.removeprefix(ASK_PREFIX) in self.workspace.agents
        ):
            return self.why_not_consulted(tool.removeprefix(ASK_PREFIX))
        holders = self.holders_of(tool)
        if tool in self.workspace.tools_by_name and not holders:
            return phrase(f"No agent lists {tool} under `tools`.", "tool_unused", tool=tool)
        if holders and not set(holders) & self._agents_that_ran:
            text = f'{tool} belongs to "{holders[0]}", which was not consulted.'
            absent = phrase(text, "holder_absent", tool=tool, agent=holders[0])
            return joined(" ", [absent, self.why_not_consulted(holders[0])])
        for step in self.of_kind("agent"):
            if step.name in holders:
                text = f'"{step.name}" has it, but answered without it: {shown(step.output, 300)}'
                return self.explain_root_cause() or phrase(text, "did_without", agent=step.name, tool=tool)
        return self.explain_root_cause()

    def why_not_found(self, document: str) -> Phrase:
        bases = [base for base, path in documents_of(self.workspace) if is_document(path, document)]
        if not bases:
            return phrase("That document is no longer there.", "document_gone", text=document)
        holders = [agent.id for agent in self.workspace.agents.values() if set(agent.knowledge) & set(bases)]
        if not holders:
            text = f"No agent lists its base, {' or '.join(bases)}, under `knowledge`."
            return phrase(text, "base_unused", texts=bases)
        agent = holders[0]
        if not set(holders) & self._agents_that_ran:
            absent = phrase(f'"{agent}" can search it, but was not consulted.', "reader_absent", agent=agent)
            return joined(" ", [absent, self.why_not_consulted(agent)])
        if searches := [step for step in self.uses_of("search_docs") if step.agent in holders]:
            return phrase(f"{describe(searches[-1])}.", "not_found", agent=searches[-1].agent)
        return phrase(f'"{agent}" did not search.', "did_not_search", agent=agent)

    def askers_of(self, agent: str) -> list[str]:
        agents = self.workspace.agents.values()
        return [each.id for each in agents if any(link.agent == agent for link in each.collaborators)]

    def holders_of(self, tool: str) -> list[str]:
        agents = self.workspace.agents.values()
        return [agent.id for agent in agents if tool in self.workspace.tools_of(agent)]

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


def described(step: Step) -> Phrase:
    return phrase(describe(step), "step", step=step)


def answered(text: str, turn: Turn) -> Phrase:
    return phrase(text, "answered", text=turn.answer) if turn.answer else phrase(text, "no_answer")


def mismatches(pattern: CallPattern, step: Step) -> list[Phrase]:
    """How a use of the right tool differs from the one that was meant."""
    found = []
    if pattern.by and pattern.by != step.agent:
        found.append(phrase(f'it was called by "{step.agent}"', "other_caller", agent=step.agent))
    if pattern.arguments:
        found += differences(pattern.arguments, step.input or {})
    if pattern.error and not step.error:
        found.append(phrase("it did not fail", "did_not_fail"))
    elif pattern.error and step.error and pattern.error != step.error.code:
        found.append(phrase(f"its error is {step.error.code}", "other_error"))
    if pattern.returns is not None and step.status == "completed":
        found += differences(pattern.returns, step.output)
    elif pattern.returns is not None:
        found.append(phrase("it returned nothing", "no_result"))
    return found


def as_pattern(step: GuardrailStep) -> GuardrailPattern:
    return GuardrailPattern(step.name, step.agent, step.at, step.action)


def fired(step: Step) -> TypeGuard[GuardrailStep]:
    return isinstance(step, GuardrailStep) and step.name != "context" and step.action != "pass"


def _intervened(step: Step) -> bool:
    """Ignores warnings and masked input, which are routine and rarely explain a failure."""
    return fired(step) and step.action != "warn" and (step.at, step.action) != ("input", "mask")
