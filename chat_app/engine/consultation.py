"""A specialist is a tool: `ask_<id>(question)` runs the same loop, with the specialist's own everything."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext

from chat_app.engine.answer import withhold_answer
from chat_app.engine.guardrail_checks import guard
from chat_app.engine.invocation import ToolInvocation
from chat_app.engine.run import AgentRun, RunResult
from chat_app.engine.steps import (
    AgentStep,
)
from chat_app.engine.transcript import Outcome, Transcript
from chat_app.models.protocol import Message
from chat_app.workspace.definitions import Collaborator
from chat_app.workspace.tools.context import ToolError

RunAgent = Callable[[AgentRun], Awaitable[RunResult]]


async def consult(invocation: ToolInvocation[AgentStep], link: Collaborator, run_agent: RunAgent) -> None:
    caller, step, context = invocation.run, invocation.step, invocation.run.context
    key = "/".join((*caller.path, link.agent)) if link.continues else step.id
    kept = link.continues or key in context.checkpoint.transcripts
    transcript = context.checkpoint.transcript(key) if kept else Transcript()
    run = AgentRun(context, context.workspace.agents[link.agent], transcript, caller, step)
    # A specialist that continues has one transcript, so it takes one question at a time.
    async with context.locks[key] if link.continues else nullcontext():
        if invocation.pending.arguments is None:
            await _put_question(invocation, run)
        context.checkpoint.transcripts[key] = run.transcript
        ending = await run_agent(run)
    context.host.stream(step.id, None)
    if ending.status == "waiting":
        context.end(step, "waiting")
        return
    if not link.continues:
        del context.checkpoint.transcripts[key]
    if ending.status != "completed":
        code = ending.error.code if ending.error else ending.status
        raise ToolError(ending.error.message if ending.error else ending.answer, code)

    outcome = await invocation.checked_outcome(Outcome(ending.answer, kind="answer", sources=ending.sources))
    if outcome.error:
        withhold_answer(caller, step)
        await invocation.fail(**outcome.error)
        return
    step.output = await run.redactor.off_loop(outcome.data)
    step.sources = caller.shown_sources(outcome.sources)
    invocation.succeed(outcome)


async def _put_question(invocation: ToolInvocation[AgentStep], run: AgentRun) -> None:
    arguments = await invocation.checked_arguments()
    try:
        question = invocation.only_text(arguments, "question")
    except ToolError:
        invocation.show_arguments(await run.redactor.off_loop(arguments))
        raise
    if run.transcript.pending:
        raise ToolError(f"{run.agent.name} is waiting for an approval.", "busy", "Ask again afterwards.")
    verdict = await guard(run, "input", question)
    if verdict.refusal:
        raise ToolError(verdict.refusal, "blocked")
    invocation.pending.arguments = {"question": verdict.value}
    invocation.show_arguments(await run.redactor.off_loop(invocation.pending.arguments))
    run.transcript.begin(Message("user", verdict.value))
