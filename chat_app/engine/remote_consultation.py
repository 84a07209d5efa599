"""Consulting a specialist that runs elsewhere: at most once, paid for, and with its answer as data."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from chat_app.engine.answer import Draft, check_answer
from chat_app.engine.citations import find_marks
from chat_app.engine.data import Data
from chat_app.engine.long_results import as_text
from chat_app.engine.nested_steps import add_nested_steps
from chat_app.engine.redaction import Redactor
from chat_app.engine.run import AgentRun, RunResult
from chat_app.engine.specialist import Answer, Question, Specialist
from chat_app.engine.spending import Claim, Grant, OverBudget, SpendLimit, reservation
from chat_app.engine.steps import (
    AgentStep,
    Failure,
    ModelStep,
    Source,
    Step,
    ToolStep,
    find_steps,
    in_one_reply,
    walk,
)
from chat_app.engine.stream_filter import StreamFilter
from chat_app.engine.transcript import CallResult, not_a_note
from chat_app.engine.worker_threads import off_loop
from chat_app.models.money import SHORTEST_REPLY, Charge, Usage, charge_for, cost_of
from chat_app.models.prices import ASSUMED
from chat_app.text.tokens import estimate_tokens
from chat_app.workspace.tools.context import ToolError
from chat_app.workspace.tools.names import ask_tool

HISTORY_LIMIT = 40
"""Earlier messages sent with a question. We cannot summarise for a model whose window we do not know."""
_NO_SOURCE = Source("", "", "")
_HIGHEST_MARK = 99


async def ask_remote(run: AgentRun, step: AgentStep, specialist: Specialist, key: str) -> RunResult:
    """`run` is the specialist's, and its transcript, stored under `key`, ends with the question."""
    transcript, conversation_id = run.transcript, f"{run.context.turn.thread}/{key}"
    del transcript.messages[: -HISTORY_LIMIT - 1]
    with_question = len(transcript.messages)
    try:
        _refuse_a_repeat(run, step)
        answer = _stub(run, step) or await _paid_answer(run, step, specialist, conversation_id)
        transcript.remote_state = dict(answer.state)
        if answer.error:
            raise ToolError(not_a_note(answer.error.message), answer.error.code)
        step.needs_input = answer.needs_input
        draft = Draft.relaying(run, await _as_data(run, answer), step)
        result = await check_answer(run, draft, may_retry=False)
        assert isinstance(result, RunResult)
        return result
    except ToolError as error:
        message = await run.redactor.off_loop(error.message)
        return RunResult("failed", message, Failure(error.code, message))
    finally:
        # Sent again as history, a question with no answer could make it act a second time.
        if len(transcript.messages) == with_question:
            transcript.messages.pop()


async def answer_in_person(run: AgentRun, specialist: Specialist) -> RunResult:
    """The turn of a remote agent that the person talks to: one consultation, whose answer is the turn's."""
    context, agent = run.context, run.agent
    step = run.add_step(AgentStep(agent.id, agent.id, agent.version, title=agent.name, icon=agent.icon))
    step.input, step.relayed = {"question": await run.redactor.off_loop(context.turn.message)}, True
    result = await ask_remote(AgentRun(context, agent, run.transcript, run, step), step, specialist, agent.id)
    if result.status == "completed":
        step.output, step.sources = await run.redactor.off_loop(result.answer), result.sources
        step.outcome_unknown = False
    elif result.error and result.error.code in ("budget_exhausted", "spending_cap"):
        result = replace(result, status="budget_exhausted")
    context.end(step, result.status, result.error)
    return result


def _may_act(run: AgentRun) -> bool:
    return not (run.agent.remote and run.agent.remote.writes is False)


def _refuse_a_repeat(run: AgentRun, step: AgentStep) -> None:
    """After an unknown outcome no question is safe, since a model may put the same request in other words."""
    context, question = run.context, run.transcript.messages[-1].text
    others = [
        other
        for other in find_steps(context.turn.steps, AgentStep)
        if other.name == step.name and other.id in context.checkpoint.remote_questions
    ]
    if any(map(_is_outcome_unknown, walk(other for other in others if other.status != "running"))):
        raise ToolError(context.say("remote.not_again", agent=run.agent.name), "outcome_unknown")
    sent = context.checkpoint.remote_questions
    if any(sent[o.id] == question and (in_one_reply(o, step) or o.status == "running") for o in others):
        raise ToolError(context.say("turn.duplicate_call"), "duplicate_call")
    if _may_act(run):
        sent[step.id] = question


def _is_outcome_unknown(step: Step) -> bool:
    return (
        step.outcome_unknown
        if isinstance(step, AgentStep)
        else isinstance(step, ToolStep) and step.write == "unknown"
    )


def _stub(run: AgentRun, step: AgentStep) -> Answer | None:
    stubs, name = run.context.config.stubs, ask_tool(run.agent.id)
    if name not in stubs:
        return None
    step.stubbed = True
    if isinstance(stub := stubs[name], ToolError):
        raise stub
    return Answer(stub if isinstance(stub, str) else as_text(stub))


async def _paid_answer(
    run: AgentRun, step: AgentStep, specialist: Specialist, conversation_id: str
) -> Answer:
    """Its cost is learnt afterwards, so what is reserved is one short reply at the assumed price."""
    context = run.context
    limits = [context.budget, *context.host.spend_limits()]
    size = sum(estimate_tokens(message.text) for message in run.transcript.messages)
    most = cost_of(ASSUMED, size, SHORTEST_REPLY)
    claim = Claim(_call_step(run), ASSUMED, size, SHORTEST_REPLY, most, priced=False)
    try:
        async with reservation(limits, claim):
            try:
                return await _answer(run, step, specialist, conversation_id, size)
            finally:
                await _count_costs(step, limits)
    except OverBudget as over:
        context.budget.exhausted = over
        raise ToolError(over.failure.message, over.failure.code) from None


async def _answer(
    run: AgentRun, step: AgentStep, specialist: Specialist, conversation_id: str, size: int
) -> Answer:
    """However it ends, the cost is on steps below `step`."""
    context, stream = run.context, StreamFilter(run)
    question = await _question(run, step, conversation_id, stream)
    # Stored first, so that if the process dies the step says that the outcome and the cost are unknown.
    step.outcome_unknown, step.charge = _may_act(run), _unknown_cost(size, "")
    context.host.report(step)
    await context.host.stored()
    try:
        answer = await specialist.ask(question)
    except ToolError as error:
        answer = Answer(state=question.state, error=Failure(error.code, error.message))
    except asyncio.CancelledError:
        step.output = run.redactor(stream.text()) or None
        step.charge = _unknown_cost(size, stream.arrived)
        raise
    stream.take_back()
    if not (answer.error or answer.text.strip()):
        answer = replace(
            answer, error=Failure("remote_empty", context.say("remote.empty", agent=run.agent.name))
        )
    step.charge, step.recorded = None, answer.recorded
    step.outcome_unknown &= answer.delivery == "delivered"
    nested = add_nested_steps(run, step, answer)
    if answer.charge or answer.detail or not (nested.are_costed or answer.delivery == "not_sent"):
        unknown = None if nested.are_costed else _unknown_cost(size, answer.text or stream.arrived)
        _add_call_step(run, step, answer, answer.charge or unknown)
    context.host.report(step)
    await nested.fill_in()
    return answer


async def _question(run: AgentRun, step: AgentStep, conversation_id: str, stream: StreamFilter) -> Question:
    context, data = run.context, Data({})
    if run.agent.remote and run.agent.remote.function:
        async with context.host.data() as data:
            pass
    *earlier, last = run.transcript.messages
    return Question(
        await Redactor(context.secrets).off_loop(last.text),
        conversation_id,
        earlier,
        run.transcript.remote_state,
        context.checkpoint.chain,
        context.tool_context(step.id, data),
        stream.feed,
    )


def _unknown_cost(input_tokens: int, written: str) -> Charge:
    """Its tokens are our estimate, which limits and caps count at the assumed price."""
    return charge_for(Usage(input_tokens, estimate_tokens(written)), None)


def _call_step(run: AgentRun) -> ModelStep:
    """Receipts and the ledger read model steps, so the consultation's own cost goes on one."""
    return ModelStep(run.agent.id, run.agent.id, remote=True)


def _add_call_step(run: AgentRun, step: AgentStep, answer: Answer, charge: Charge | None) -> None:
    call = run.add_step(_call_step(run))
    call.charge = None if answer.delivery == "not_sent" else charge
    call.source = "recorded" if answer.recorded else None
    call.started_at, call.seconds = step.started_at, call.started_at - step.started_at
    failure = answer.error and Failure(answer.error.code, run.redactor(answer.detail or answer.error.message))
    run.context.end(call, "failed" if failure else "completed", failure)


async def _count_costs(step: AgentStep, limits: Sequence[SpendLimit]) -> None:
    for call in find_steps(step.steps, ModelStep):
        for limit in limits if call.remote else ():
            await limit.settle(Claim(call.alone(), ASSUMED, 0, 0, Decimal(0)), Grant(Decimal(0)))


async def _as_data(run: AgentRun, answer: Answer) -> CallResult:
    """Without secrets, our note marker, or a citation mark that could be taken for one of ours."""
    assert run.caller
    redactor = Redactor(run.context.secrets)
    text = not_a_note(await redactor.off_loop(answer.text))
    if answer.sources or run.caller.may_cite or run.caller.transcript.sources:
        text = await off_loop(text, _without_unbacked_marks, text, answer.sources)
    texts = await redactor.off_loop([source.texts() for source in answer.sources])
    sources = [
        replace(source.with_texts(masked), agent=run.agent.id)
        for source, masked in zip(answer.sources, texts, strict=True)
    ]
    return CallResult(text, kind="answer", sources=sources)


def _without_unbacked_marks(text: str, sources: Sequence[Source]) -> str:
    """[3] becomes (3) where the specialist gave no third source."""
    pieces, kept_from = [], 0
    for mark in find_marks(text, [*sources, *[_NO_SOURCE] * _HIGHEST_MARK]):
        if max(mark.numbers, default=0) > len(sources):
            pieces += [text[kept_from : mark.start], f"({', '.join(map(str, mark.numbers))})"]
            kept_from = mark.end
    return "".join(pieces) + text[kept_from:]
