"""Puts the steps that a remote specialist reports below its consultation, masked like our own."""

from collections.abc import Sequence
from dataclasses import dataclass

from chat_app.engine.guardrail import Matcher
from chat_app.engine.run import AgentRun
from chat_app.engine.specialist import Answer, NestedStep
from chat_app.engine.steps import STEP_TYPES, AgentStep, CallStep, Failure, ModelStep, Step, ToolStep


@dataclass
class NestedSteps:
    """Steps that already hold their names and costs. Their texts follow, since masking those takes time."""

    run: AgentRun
    pairs: list[tuple[Step, NestedStep]]

    @property
    def are_costed(self) -> bool:
        return any(step.charge for step, _ in self.pairs)

    async def fill_in(self) -> None:
        if not self.pairs or not _can_check_texts(self.run):
            return
        texts = await self.run.redactor.off_loop(
            [
                [told.input, told.output, told.error and told.error.message, told.details.get("says")]
                for _, told in self.pairs
            ]
        )
        for (step, _), (given, output, problem, says) in zip(self.pairs, texts, strict=True):
            step.input, step.error = given, step.error and Failure(step.error.code, problem)
            if isinstance(step, ToolStep):
                step.says = says
            if not isinstance(step, ModelStep):
                step.output = output
            self.run.context.host.report(step)


def add_nested_steps(run: AgentRun, consultation: AgentStep, answer: Answer) -> NestedSteps:
    nested = NestedSteps(run, [])

    def add(steps: Sequence[NestedStep], parent: Step) -> None:
        started_at = parent.started_at
        for told in steps:
            details = {name: value for name, value in told.details.items() if name != "says"}
            # They are all the specialist's: its own agents' ids could be those of ours.
            step = STEP_TYPES[told.kind].from_details(
                details, name=run.redactor(told.name), agent=run.agent.id
            )
            step.charge, step.started_at = told.charge, started_at
            if isinstance(step, CallStep):
                step.title = run.redactor(step.title)
            if isinstance(step, ModelStep | AgentStep):
                step.remote = True
            if isinstance(step, ModelStep) and answer.recorded:
                step.source = "recorded"
            run.context.add(step, parent)
            run.context.end(step, told.status, told.error and Failure(told.error.code, ""))
            step.seconds = told.seconds
            run.context.host.report(step)
            started_at += told.seconds if told.kind == "model" else 0
            nested.pairs.append((step, told))
            add(told.steps, step)

    add(answer.steps, consultation)
    return nested


def _can_check_texts(run: AgentRun) -> bool:
    """A guardrail that judges a whole answer cannot mask a step, which may hold what it takes out."""
    assert run.caller
    checks = [*run.checks("output"), *run.caller.checks("tool_output")]
    return all(isinstance(check, Matcher) or not check.enforced() for check in checks)
