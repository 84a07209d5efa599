"""One call of `ask_<id>(question)`: the checks and the transcript around any specialist."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext

from chat_app.engine.answer import withhold_answer
from chat_app.engine.builtin_tools import only_text_argument
from chat_app.engine.guardrail_checks import guard
from chat_app.engine.invocation import ToolInvocation
from chat_app.engine.remote_consultation import ask_remote
from chat_app.engine.run import AgentRun, RunResult
from chat_app.engine.steps import AgentStep, Failure
from chat_app.engine.transcript import NO_RETRY, CallResult, Transcript
from chat_app.models.protocol import Message
from chat_app.workspace.definitions import Collaborator
from chat_app.workspace.tools.context import ToolError

RunAgent = Callable[[AgentRun], Awaitable[RunResult]]
"""`loop.run_agent`, which is passed in because the loop imports this module."""


async def consult(invocation: ToolInvocation[AgentStep], link: Collaborator, run_agent: RunAgent) -> None:
    """Leaves the call with a result, or its step waiting for a person."""
    caller, step, context = invocation.run, invocation.step, invocation.run.context
    transcripts, remote = context.checkpoint.transcripts, context.config.specialists.get(link.agent)
    path = "/".join((*caller.path, link.agent))
    # Without `continues`, a remote specialist has a transcript at its path only while it needs more input.
    continues = link.continues or bool(remote and path in transcripts)
    key = path if continues else step.id
    transcript = context.checkpoint.transcript(key) if continues or key in transcripts else Transcript()
    run = AgentRun(context, context.workspace.agents[link.agent], transcript, caller, step)
    # A specialist that continues has one transcript, so it takes one question at a time.
    async with context.locks[key] if continues else nullcontext():
        if invocation.pending.arguments is None:
            await _accept_question(invocation, run)
        if remote:
            ended = await ask_remote(run, step, remote, key)
        else:
            transcripts[key] = transcript
            ended = await run_agent(run)
    context.host.stream(step.id, None)
    if ended.status == "waiting":
        context.end(step, "waiting")
        return
    if step.needs_input:
        transcripts[path] = transcript
    elif not link.continues:
        transcripts.pop(key, None)
    if ended.status != "completed":
        failure = ended.error or Failure(ended.status, ended.answer)
        may_have_acted = step.outcome_unknown or failure.code == "outcome_unknown"
        raise ToolError(failure.message, failure.code, NO_RETRY if may_have_acted else None)

    result = await invocation.checked_result(CallResult(ended.answer, kind="answer", sources=ended.sources))
    if result.error:
        withhold_answer(caller, step)
        await invocation.fail(**result.error)
        return
    step.output = await run.redactor.off_loop(result.data)
    step.sources = caller.shown_sources(result.sources)
    step.outcome_unknown = False
    invocation.succeed(result)


async def _accept_question(invocation: ToolInvocation[AgentStep], run: AgentRun) -> None:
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
