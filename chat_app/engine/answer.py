"""From a draft to an answer: the output checks, then the citations."""

from dataclasses import dataclass

from chat_app.engine.citations import Numbering
from chat_app.engine.forms import show_with_answer
from chat_app.engine.guardrail_checks import guard
from chat_app.engine.run import AgentRun, RunResult
from chat_app.engine.steps import AgentStep, Failure, Source, Status, Step, walk
from chat_app.engine.transcript import CallResult, note
from chat_app.engine.worker_threads import off_loop
from chat_app.models.protocol import Message, Reply


@dataclass(frozen=True)
class Draft:
    reply: Reply
    step: Step
    """The model call that wrote it, or the consultation that it is relayed from."""
    relayed: CallResult | None = None
    """The specialist's answer, with its own citation numbers."""

    @staticmethod
    def relaying(run: AgentRun, answer: CallResult, step: AgentStep) -> "Draft":
        return Draft(Reply(run.transcript.read(answer)["data"]["answer"]), step, answer)


async def check_answer(run: AgentRun, draft: Draft, *, may_retry: bool) -> RunResult | list[Message]:
    """The run's result, or the correction with which its model should try again."""
    context, reply, step = run.context, draft.reply, draft.step
    if not reply.text.strip():
        return _fail_incomplete(run, draft, "")
    verdict = await guard(run, "output", reply.text, may_retry=may_retry)
    if verdict.refusal:
        context.host.stream(run.step.id if run.step else None, None)
        if not run.caller:
            context.answer_so_far = None
        withhold_answer(run, step)
        if verdict.advice:
            advice = f"That answer was withheld. {verdict.advice} Answer again."
            return [Message("assistant", reply.text), note(advice)]
        return RunResult("blocked", verdict.refusal)

    text = verdict.value
    answer, cited = await _numbered(run, draft, text)
    if step.kind == "model":
        step.output = {"text": await run.redactor.off_loop(answer), "tool_calls": []}
        context.host.report(step)
    if reply.cut_off:
        return _fail_incomplete(run, draft, answer)
    run.transcript.messages.append(
        Message("assistant", text, echo=reply.echo if text == reply.text else None)
    )
    if reply.choices:
        context.turn.shown.append({"choices": run.answer_redactor(reply.choices)})
    await show_with_answer(run, reply, step)
    # A model that rewords a specialist's answer may lose its marks, but the answer still rests on them.
    sources = cited or list(dict.fromkeys(run.transcript.cited_below))
    return RunResult("completed", answer.strip(), sources=run.shown_sources(sources))


async def _numbered(run: AgentRun, draft: Draft, text: str) -> tuple[str, list[Source]]:
    """The answer with its sources numbered from 1, and those sources."""
    known, relayed = run.transcript.sources, draft.relayed
    if relayed and (text == draft.reply.text or not relayed.sources):
        # Its brackets mean what they meant to the specialist, whatever this agent has read.
        return (relayed.data if relayed.sources else text), relayed.sources
    if not run.may_cite and not known:
        return text, []
    numbering = Numbering(known, run.transcript.latest)
    answer = await off_loop(text, numbering.apply, text)
    if numbering.unknown and not relayed:
        run.flag("citations", run.context.say("citations.unknown"), at="output", unknown=numbering.unknown)
    return answer, numbering.cited


def withhold_answer(run: AgentRun, step: Step) -> None:
    """Takes a refused answer out of the consultation that gave it, and those it was relayed through."""
    if step.kind != "agent":
        return
    for each in walk([step]):
        if isinstance(each, AgentStep) and (each is step or each.relayed):
            each.output, each.sources = None, []
        elif each.kind == "model" and each.output:
            each.output = each.output | {"text": ""}
        else:
            continue
        run.context.host.report(each)


def _fail_incomplete(run: AgentRun, draft: Draft, text: str) -> RunResult:
    code = "cut_off" if draft.reply.cut_off else "empty_reply"
    failure = Failure(code, run.context.say(f"turn.{code}"))
    status: Status = "failed"
    if draft.reply.cut_off and (over := run.context.budget.exhausted):
        status, failure = "budget_exhausted", over.failure
    run.context.end(draft.step, status, failure)
    return RunResult(status, f"{text.strip()}\n\n{failure.message}".strip(), failure)
