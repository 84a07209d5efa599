"""One call of `ask_<id>(question)`: the checks and the transcript around any specialist."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from chat_app.engine.answer import Draft, check_answer, withhold_answer
from chat_app.engine.builtin_tools import only_text_argument
from chat_app.engine.guardrail_checks import guard
from chat_app.engine.invocation import ToolInvocation
from chat_app.engine.run import AgentRun, RunResult
from chat_app.engine.specialist import Answer, Question, Specialist
from chat_app.engine.steps import AgentStep, ModelStep
from chat_app.engine.transcript import CallResult, Transcript
from chat_app.models.protocol import Message
from chat_app.workspace.definitions import Collaborator
from chat_app.workspace.tools.context import ToolError

RunAgent = Callable[[AgentRun], Awaitable[RunResult]]
"""`loop.run_agent`, which is passed in because the loop imports this module."""


@dataclass(frozen=True)
class LocalSpecialist:
    """An agent of this workspace: the same loop, with its own prompt, tools and transcript."""

    run: AgentRun
    run_agent: RunAgent

    async def ask(self, question: Question) -> Answer | None:
        result = await self.run_agent(self.run)  # Its transcript already holds the question.
        return None if result.status == "waiting" else _answer_of(result)


async def consult(invocation: ToolInvocation[AgentStep], link: Collaborator, run_agent: RunAgent) -> None:
    """Leaves the call with a result, or its step waiting for a person."""
    caller, step, context = invocation.run, invocation.step, invocation.run.context
    transcripts = context.checkpoint.transcripts
    key = "/".join((*caller.path, link.agent)) if link.continues else step.id
    transcript = context.checkpoint.transcript(key) if link.continues or key in transcripts else Transcript()
    run = AgentRun(context, context.workspace.agents[link.agent], transcript, caller, step)
    specialist: Specialist = context.config.specialists.get(link.agent) or LocalSpecialist(run, run_agent)
    # A specialist that continues has one transcript, so it takes one question at a time.
    async with context.locks[key] if link.continues else nullcontext():
        if (arguments := invocation.pending.arguments) is None:
            arguments = await _accept_question(invocation, run)
        transcripts[key] = transcript
        question = Question(arguments["question"], f"{context.turn.thread}/{key}", transcript.messages[:-1])
        answer: Answer | ToolError | None
        try:
            answer = await _ask(specialist, question, run, step)
        except ToolError as error:
            answer = error
    context.host.stream(step.id, None)
    if answer is None:
        context.end(step, "waiting")
        return
    if not link.continues:
        del transcripts[key]
    if isinstance(answer, ToolError):
        raise answer

    result = await invocation.checked_result(_result_of(answer))
    if result.error:
        withhold_answer(caller, step)
        await invocation.fail(**result.error)
        return
    step.output = await run.redactor.off_loop(result.data)
    step.sources = caller.shown_sources(result.sources)
    invocation.succeed(result)


async def _accept_question(invocation: ToolInvocation[AgentStep], run: AgentRun) -> dict[str, Any]:
    """Applies the caller's and the specialist's guardrails, and adds it to the specialist's transcript."""
    arguments = await invocation.checked_arguments()
    try:
        question = only_text_argument(invocation.name, arguments, "question")
    except ToolError:
        invocation.show_arguments(await run.redactor.off_loop(arguments))
        raise
    if run.transcript.pending:
        raise ToolError(f"{run.agent.name} is waiting for an approval.", "busy", "Ask again afterwards.")
    verdict = await guard(run, "input", question)
    if verdict.refusal:
        raise ToolError(verdict.refusal, "blocked")
    invocation.pending.arguments = arguments = {"question": verdict.value}
    invocation.show_arguments(await run.redactor.off_loop(arguments))
    run.transcript.begin(Message("user", verdict.value))
    return arguments


async def _ask(specialist: Specialist, question: Question, run: AgentRun, step: AgentStep) -> Answer | None:
    """Records the answer's cost, and applies the specialist's output guardrails."""
    answer = await specialist.ask(question)
    if answer and answer.charge:
        # As a model step, since the receipt and the ledger read those.
        cost = ModelStep(run.agent.id, run.agent.id, charge=answer.charge)
        run.context.end(run.add_step(cost), "completed")
    if answer is None or answer.checked:
        return answer
    result = await check_answer(run, Draft.relaying(run, _result_of(answer), step), may_retry=False)
    assert isinstance(result, RunResult)
    return _answer_of(result)


def _answer_of(result: RunResult) -> Answer:
    if result.error:
        raise ToolError(result.error.message, result.error.code)
    if result.status != "completed":
        raise ToolError(result.answer, result.status)
    return Answer(result.answer, result.sources, checked=True)


def _result_of(answer: Answer) -> CallResult:
    return CallResult(answer.text, kind="answer", sources=list(answer.sources))
