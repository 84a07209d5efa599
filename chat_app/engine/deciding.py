"""One decision: the agent's model reads the transcript, and answers or calls tools."""

from collections.abc import Sequence

from chat_app.engine.calling import Call, ModelFailed
from chat_app.engine.compaction import compact
from chat_app.engine.long_results import window_of
from chat_app.engine.prompt import instruction_parts, offered_tools
from chat_app.engine.run import Run
from chat_app.engine.sizing import context_parts, message_tokens
from chat_app.engine.steps import Step
from chat_app.models.protocol import Message, Reply, Request

_FULL = 0.75  # The rest of the window is for the reply, and for the error in our estimate.
_LEAST_ROOM = 200


async def decide(run: Run, correction: Sequence[Message]) -> tuple[Reply, Step]:
    """`correction` is read once and not kept, as it holds an answer that a guardrail refused."""
    transcript = run.transcript
    transcript.decisions += 1
    call, sizes = _prepare(run, correction)
    if window := window_of(run):
        said = sizes["history"] + sizes["results"]
        room = max(_LEAST_ROOM, int(window * _FULL / transcript.density) - (sum(sizes.values()) - said))
        if said > room:
            await compact(run, room)
            call, sizes = _prepare(run, correction)
    try:
        reply, step = await call.make()
    except ModelFailed as failed:
        before = message_tokens(transcript.messages)
        if failed.failure.code == "context_overflow":
            await compact(run, before * 2 // 3)
        if message_tokens(transcript.messages) == before:
            raise
        call, sizes = _prepare(run, correction)
        reply, step = await call.make()
    if reply.usage:
        transcript.density = min(2.0, max(1.0, reply.usage.input_tokens / sum(sizes.values())))
    return reply, step


def _prepare(run: Run, correction: Sequence[Message]) -> tuple[Call, dict[str, int]]:
    parts = instruction_parts(run)
    request = Request(
        agent=run.agent.id,
        instructions="\n\n".join(text for _, text in parts),
        messages=(*run.transcript.messages, *correction),
        tools=offered_tools(run),
        output_tokens=run.agent.limits.output_tokens,
    )
    sizes = context_parts(parts, request)
    return Call(run, request, context={**sizes, "window": window_of(run)}), sizes
