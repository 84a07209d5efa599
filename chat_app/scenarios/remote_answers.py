"""A remote specialist in a scenario: consulted within the run's budget, recorded, or replayed."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from chat_app.engine.recorder import Changes, as_texts
from chat_app.engine.redaction import Redactor
from chat_app.engine.secrets import Secrets
from chat_app.engine.specialist import Answer, NestedStep, Question, Specialist
from chat_app.engine.steps import Failure
from chat_app.scenarios.max_cost import CapReached
from chat_app.scenarios.recorded_outside import ScenarioRecorder
from chat_app.scenarios.reply_sources import ReplySources
from chat_app.workspace.definitions import Agent
from chat_app.workspace.tools.context import ToolError

Part = TypeVar("Part", Answer, NestedStep)


@dataclass(frozen=True)
class ScenarioSpecialist:
    sources: ReplySources
    agent: Agent
    real: Specialist

    async def ask(self, question: Question) -> Answer:
        recorder, state = ScenarioRecorder(self.sources), question.ctx.state
        try:
            recorded = recorder.recall_answer(self.agent.id, question.text)
        except ToolError as error:
            return Answer(error=Failure(error.code, error.message), delivery="not_sent")
        if recorded:
            copy.deepcopy(recorded.state).apply(state)
            return replace(_throughout(recorded.gave, _simulated), recorded=True)

        before = as_texts(state)
        answer = await self._live(question)
        if self.sources.new_recording:
            mask = Redactor(Secrets(self.sources.workspace, []))
            changes = Changes.between(before, as_texts(state), mask)
            kept = _throughout(answer, lambda part: _masked(part, mask))
            recorder.keep_answer(self.agent.id, question.text, kept, changes)
        return answer

    async def _live(self, question: Question) -> Answer:
        if not (budget := self.sources.run_budget):
            return await self.real.ask(question)
        try:
            return await budget.answer_within_limit(self.agent.id, self.real, question)
        except CapReached as reached:
            self.sources.capped = self.sources.capped or reached
            return Answer(error=Failure("budget_exhausted", reached.detail), delivery="not_sent")


def _throughout(part: Part, change: Callable[[Any], Any]) -> Part:
    changed: Part = change(replace(part, steps=tuple(_throughout(step, change) for step in part.steps)))
    return changed


def _simulated(part: Part) -> Part:
    """A replay costs nothing."""
    if part.charge is None or part.charge.usd is None:
        return part
    return replace(part, charge=replace(part.charge, basis="simulated"))


def _masked(part: Part, mask: Redactor) -> Part:
    error = part.error and Failure(part.error.code, mask(part.error.message))
    if isinstance(part, NestedStep):
        name, given, output, details = mask([part.name, part.input, part.output, part.details])
        return replace(part, name=name, input=given, output=output, details=details, error=error)
    sources = [source.with_texts(mask(source.texts())) for source in part.sources]
    # `detail` may name the specialist's host, and `state` holds ids that mean nothing later.
    return replace(part, text=mask(part.text), sources=sources, error=error, detail="", state={})
