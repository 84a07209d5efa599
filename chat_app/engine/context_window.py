"""Builds an agent's next request, and compacts its history until the request fits the context window."""

from collections.abc import Sequence
from dataclasses import replace

from chat_app.engine.compaction import compact
from chat_app.engine.earlier_messages import earlier_tokens, history_budget
from chat_app.engine.long_results import window_of
from chat_app.engine.model_call import WINDOW_SHARE, ModelCall, ModelFailed
from chat_app.engine.prompt import instruction_parts, offered_tools
from chat_app.engine.run import AgentRun
from chat_app.engine.steps import Step
from chat_app.engine.token_counts import context_parts, message_tokens, request_tokens
from chat_app.models.money import tokens_for
from chat_app.models.prices import counted_rates
from chat_app.models.protocol import Message, Reply, Request

_LEAST_ROOM = 200
_FITS_ANY_WINDOW = 2000


async def call_model(run: AgentRun, correction: Sequence[Message]) -> tuple[Reply, Step]:
    """`correction` is read once and not kept, as it holds an answer that a guardrail refused."""
    transcript = run.transcript
    transcript.decisions += 1
    call, sizes = _prepare(run, correction)
    if await _make_room(run, sizes):
        call, _ = _prepare(run, correction)
    while True:
        try:
            reply, step = await call.make()
            break
        except ModelFailed as failed:
            if not (shorter := await _shorter_call(call, failed.failure.code, correction)):
                raise
            call = shorter
    if reply.usage:
        transcript.density = min(2.0, max(1.0, reply.usage.input_tokens / request_tokens(call.sent)))
    if call.earlier_limit < earlier_tokens(transcript.messages):
        # Length was the cause after all, so later calls need not find that out again.
        await compact(run, message_tokens(call.sent.messages))
    return reply, step


async def _make_room(run: AgentRun, sizes: dict[str, int]) -> bool:
    """Compacts if the messages outgrow the window, or what a turn can afford to send three times."""
    transcript = run.transcript
    said = room = sizes["history"] + sizes["results"]
    if window := window_of(run):
        room = max(
            _LEAST_ROOM, int(window * WINDOW_SHARE / transcript.density) - (sum(sizes.values()) - said)
        )
    overflows = said > room
    if transcript.decisions == 1:
        rates = counted_rates(run.context.host.model(run.agent), sum(sizes.values()))
        affordable = int(tokens_for(history_budget(run) / 3, rates.input) / transcript.density)
        room = min(room, said - earlier_tokens(transcript.messages) + max(_LEAST_ROOM, affordable))
    if said > room:
        await compact(run, room, may_drop=overflows)
    return said > room


async def _shorter_call(failed: ModelCall, code: str, correction: Sequence[Message]) -> ModelCall | None:
    """None unless the call may have been refused for its length, and can be made shorter."""
    run = failed.run
    if code == "context_overflow":
        before = message_tokens(run.transcript.messages)
        await compact(run, message_tokens(failed.sent.messages) * 2 // 3)
        return _prepare(run, correction)[0] if message_tokens(run.transcript.messages) < before else None
    earlier = earlier_tokens(failed.sent.messages)
    if code == "bad_request" and earlier > _FITS_ANY_WINDOW and not window_of(run):
        # Servers word an overflow in too many ways to know them all. Nothing is lost by trying.
        return replace(failed, earlier_limit=earlier // 4)
    return None


def _prepare(run: AgentRun, correction: Sequence[Message]) -> tuple[ModelCall, dict[str, int]]:
    parts = instruction_parts(run)
    request = Request(
        agent=run.agent.id,
        instructions="\n\n".join(text for _, text in parts),
        messages=(*run.transcript.messages, *correction),
        tools=offered_tools(run),
        output_tokens=run.agent.limits.output_tokens,
    )
    sizes = context_parts(parts, request)
    return ModelCall(run, request, context={**sizes, "window": window_of(run)}), sizes
