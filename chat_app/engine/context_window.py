"""Builds an agent's next request, and compacts its history until the request fits the context window."""

from collections.abc import Sequence
from dataclasses import replace

from chat_app.engine.compaction import compact
from chat_app.engine.earlier_messages import earlier_tokens, history_budget
from chat_app.engine.model_call import WINDOW_SHARE, ModelCall, ModelFailed
from chat_app.engine.prompt import instruction_parts, offered_tools
from chat_app.engine.run import AgentRun
from chat_app.engine.steps import Step
from chat_app.engine.thinking import filled_the_window, without_passing_thoughts
from chat_app.engine.token_counts import context_parts, message_tokens
from chat_app.engine.withdrawal import waiting_requests
from chat_app.models.money import SHORTEST_REPLY, tokens_for
from chat_app.models.prices import counted_rates
from chat_app.models.protocol import Facts, Message, ModelError, Reply, Request

_LEAST_ROOM = 200
_FITS_ANY_WINDOW = 2000


async def call_model(run: AgentRun, correction: Sequence[Message]) -> tuple[Reply, Step]:
    """`correction` is read once and not kept, as it holds an answer that a guardrail refused."""
    transcript = run.transcript
    transcript.decisions += 1
    if transcript.decisions == 1:
        transcript.messages = without_passing_thoughts(transcript.messages)
    call, sizes = _prepare(run, correction)
    if await _make_room(run, sizes):
        call, _ = _prepare(run, correction)
    while True:
        try:
            reply, step = await call.make()
        except ModelFailed as failed:
            if not (shorter := await _shorter_call(call, failed.cause, correction)):
                raise
        else:
            # Local servers take a prompt that nearly fills the window, and then cut the reply short.
            is_long = reply.usage and reply.usage.input_tokens > _FITS_ANY_WINDOW
            cut_short = is_long and filled_the_window(call.sent, reply) and not run.context.budget.exhausted
            if reply.source or not (cut_short and (shorter := await _compacted(call, correction))):
                break
            call.discard(step, "cut_off")
        call = shorter
    if reply.usage:
        transcript.density = min(2.0, max(1.0, reply.usage.input_tokens / call.sent_tokens))
    if call.earlier_limit < earlier_tokens(transcript.messages):
        # Length was the cause after all, so later calls need not find that out again.
        await compact(run, message_tokens(call.sent.messages))
    return reply, step


async def _make_room(run: AgentRun, sizes: dict[str, int]) -> bool:
    """Compacts if the messages outgrow the window, or what a turn can afford to send three times."""
    transcript = run.transcript
    said = room = sizes["history"] + sizes["results"]
    if window := run.window:
        room = max(
            _LEAST_ROOM, int(window * WINDOW_SHARE / transcript.density) - (sum(sizes.values()) - said)
        )
    overflows = said > room
    if transcript.decisions == 1:
        rates = counted_rates(run.context.host.model(run.agent), sum(sizes.values()))
        affordable = int(tokens_for(history_budget(run) / 3, rates.input) / transcript.density)
        room = min(room, said - earlier_tokens(transcript.messages) + max(_LEAST_ROOM, affordable))
    if said > room:
        before = message_tokens(transcript.messages)
        transcript.messages = without_passing_thoughts(transcript.messages)
        if said - before + message_tokens(transcript.messages) > room:
            await compact(run, room, may_drop=overflows)
    return said > room


async def _shorter_call(
    failed: ModelCall, error: ModelError, correction: Sequence[Message]
) -> ModelCall | None:
    """None unless the call may have been refused for its length, and can be made shorter."""
    if error.code == "context_overflow":
        return await _compacted(failed, correction)
    earlier = earlier_tokens(failed.sent.messages)
    if 0 < error.excess_tokens - failed.sent.output_tokens + SHORTEST_REPLY < earlier - _LEAST_ROOM:
        # No minute's allowance holds this request, even with a short reply. One with less history would fit.
        limit = earlier - (error.excess_tokens - failed.sent.output_tokens + SHORTEST_REPLY)
        return replace(failed, earlier_limit=limit * 3 // 4)
    if error.code == "bad_request" and earlier > _FITS_ANY_WINDOW and not failed.run.window:
        # Servers word an overflow in too many ways to know them all. Nothing is lost by trying.
        return replace(failed, earlier_limit=earlier // 4)
    return None


async def _compacted(call: ModelCall, correction: Sequence[Message]) -> ModelCall | None:
    """The call with a third less history. None if there is none to spare."""
    transcript = call.run.transcript
    before = message_tokens(transcript.messages)
    transcript.messages = without_passing_thoughts(transcript.messages)
    await compact(call.run, message_tokens(call.sent.messages) * 2 // 3)
    return _prepare(call.run, correction)[0] if message_tokens(transcript.messages) < before else None


def _prepare(run: AgentRun, correction: Sequence[Message]) -> tuple[ModelCall, dict[str, int]]:
    parts = instruction_parts(run)
    request = Request(
        agent=run.agent.id,
        instructions="\n\n".join(text for _, text in parts),
        messages=(*run.transcript.messages, *correction),
        tools=offered_tools(run),
        output_tokens=run.agent.limits.output_tokens,
        facts=Facts(
            today=run.context.now().date(),
            person=run.context.turn.person.name,
            consulted=run.caller is not None,
            notes=[note for listing in run.listings for note in listing.notes],
            skills={name: about for listing in run.listings for name, about in listing.skills.items()},
            writing_tools=[name for name, tool in run.tools.items() if tool.writes],
            tool_titles={name: tool.title for name, tool in run.tools.items()},
            waiting_requests=list(waiting_requests(run)),
        ),
    )
    sizes = context_parts(parts, request)
    return ModelCall(run, request, context={**sizes, "window": run.window}), sizes
