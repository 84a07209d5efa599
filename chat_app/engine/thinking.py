"""Room for a reasoning model's thinking: in a request's output limit, and in the context window."""

from dataclasses import replace

from chat_app.engine.run import AgentRun
from chat_app.engine.token_counts import request_tokens
from chat_app.models.protocol import Message, Model, Reply, Request
from chat_app.models.thinking import thinking_tokens
from chat_app.text.tokens import estimate_tokens

_LEAST_ROOM = 2048
"""With less than this to think in, a summary or a check is asked for without thinking."""
_MORE_ROOM = 8192


def with_room_to_think(run: AgentRun, model: Model, request: Request, most: int) -> Request:
    """The request with the agent's effort, and its limit raised by up to `most` tokens.

    An answer's limit is the author's, so it is raised only for a model that is told, or seen, to think.
    """
    effort = run.agent.reasoning_effort or run.context.workspace.settings.reasoning_effort
    thinks, is_answer = run.transcript.thinks, request.purpose == "answer"
    if not is_answer and effort in ("medium", "high", "xhigh"):
        effort = "low"  # A summary or a check holds up the answer, and a check has a time limit.
    if model.simulated_as or (is_answer and not effort and not thinks):
        return replace(request, effort=effort) if effort else request
    # Some models think even when told not to.
    room = min(most, thinking_tokens(None if effort == "none" and thinks else effort))
    if not is_answer and (effort or thinks):
        window = run.agent.limits.context_tokens or model.window
        free = window - request_tokens(request) - request.output_tokens if window else room
        effort = "none" if min(room, free) < _LEAST_ROOM else effort
    return replace(request, effort=effort, output_tokens=request.output_tokens + room)


def has_thought(reply: Reply) -> bool:
    """Hidden thinking that the provider does not count shows only as a limit reached with nothing said."""
    said_nothing = reply.cut_off and not (reply.text.strip() or reply.calls)
    return bool(reply.reasoning or (reply.usage and reply.usage.reasoning_tokens) or said_nothing)


def after_thinking_too_long(wanted: Request, asked: Request, reply: Reply, most: int) -> Request | None:
    """What to ask next if thinking left too little for the reply: first more room, then no thinking."""
    if not (reply.cut_off and has_thought(reply)):
        return None
    written = estimate_tokens(reply.text + "".join(call.arguments for call in reply.calls))
    if written >= wanted.output_tokens * 3 // 4:
        return None
    room = asked.output_tokens - wanted.output_tokens
    effort = "none" if room or filled_the_window(asked, reply) or not most else asked.effort
    again = replace(asked, effort=effort, output_tokens=wanted.output_tokens + min(most, room + _MORE_ROOM))
    tried_both = asked.effort == "none" and room >= _MORE_ROOM
    return None if tried_both or again == asked else again


def filled_the_window(asked: Request, reply: Reply) -> bool:
    """Whether the reply was cut off well short of its own limit."""
    return bool(reply.cut_off and reply.usage and reply.usage.output_tokens < asked.output_tokens * 0.9)


def without_passing_thoughts(messages: list[Message]) -> list[Message]:
    """Drops the thinking that helps a model between its tool calls, but that no server insists on."""
    return [
        replace(message, echo={k: v for k, v in message.echo.items() if k not in ("thinking", "tokens")})
        if message.echo and "thinking" in message.echo
        else message
        for message in messages
    ]
