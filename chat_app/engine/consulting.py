"""A specialist is a tool: `ask_<id>(question)` runs the same loop, with the specialist's own everything."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext

from chat_app.engine.answering import withhold_answer
from chat_app.engine.guarding import guard
from chat_app.engine.run import Ending, Run
from chat_app.engine.steps import (
    AgentStep,
)
from chat_app.engine.transcript import Outcome, Transcript
from chat_app.engine.use import Use
from chat_app.models.protocol import Message
from chat_app.workspace.definitions import Collaborator
from chat_app.workspace.errors import ToolError

Work = Callable[[Run], Awaitable[Ending]]


async def consult(use: Use[AgentStep], link: Collaborator, work: Work) -> None:
    caller, step, scene = use.run, use.step, use.run.scene
    key = "/".join((*caller.path, link.agent)) if link.continues else step.id
    kept = link.continues or key in scene.checkpoint.transcripts
    transcript = scene.checkpoint.transcript(key) if kept else Transcript()
    run = Run(scene, scene.workspace.agents[link.agent], transcript, caller, step)
    # A specialist that continues has one transcript, so it takes one question at a time.
    async with scene.transcript_locks[key] if link.continues else nullcontext():
        if use.pending.arguments is None:
            await _put_question(use, run)
        scene.checkpoint.transcripts[key] = run.transcript
        ending = await work(run)
    scene.host.stream(step.id, None)
    if ending.status == "waiting":
        scene.end(step, "waiting")
        return
    if not link.continues:
        del scene.checkpoint.transcripts[key]
    if ending.status != "completed":
        code = ending.error.code if ending.error else ending.status
        raise ToolError(ending.error.message if ending.error else ending.answer, code)

    outcome = await use.checked_outcome(Outcome(ending.answer, kind="answer", sources=ending.sources))
    if outcome.error:
        withhold_answer(caller, step)
        await use.fail(**outcome.error)
        return
    step.output = await run.veil.off_loop(outcome.data)
    step.sources = caller.shown_sources(outcome.sources)
    use.succeed(outcome)


async def _put_question(use: Use[AgentStep], run: Run) -> None:
    arguments = await use.checked_arguments()
    try:
        question = use.only_text(arguments, "question")
    except ToolError:
        use.show_arguments(await run.veil.off_loop(arguments))
        raise
    if run.transcript.pending:
        raise ToolError(f"{run.agent.name} is waiting for an approval.", "busy", "Ask again afterwards.")
    verdict = await guard(run, "input", question)
    if verdict.refusal:
        raise ToolError(verdict.refusal, "blocked")
    use.pending.arguments = {"question": verdict.value}
    use.show_arguments(await run.veil.off_loop(use.pending.arguments))
    run.transcript.begin(Message("user", verdict.value))
