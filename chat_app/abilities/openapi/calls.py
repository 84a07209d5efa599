"""One call of an operation: retries for a read, and what each failure means for a write."""

import asyncio
import random
import re
from collections.abc import Callable
from typing import Any

import httpx
from tenacity import AsyncRetrying, RetryCallState, retry_if_result, wait_exponential

from chat_app.abilities.openapi.client import ApiClient
from chat_app.abilities.openapi.oauth import NoToken
from chat_app.abilities.openapi.replies import Mask, error_text, result_of
from chat_app.abilities.openapi.transport import NoReply, Reply
from chat_app.engine.transcript import NO_RETRY
from chat_app.models.wire.errors import retry_after
from chat_app.text.catalogue import t
from chat_app.workspace.openapi.endpoints import Endpoint
from chat_app.workspace.openapi.requests import RequestParts, request_parts
from chat_app.workspace.tools.context import Context, ToolError
from chat_app.workspace.tools.time_limit import time_limit_paused

READ_RETRIES = 3

Outcome = Reply | NoReply | NoToken

_BACKOFF = wait_exponential(multiplier=0.25, max=4)
_PASSING_STATUSES = (408, 425, 429, 500, 502, 503, 504)
_TELL = "Nothing was done. Tell the person."


async def call_operation(
    client: ApiClient, masking: Callable[[], Mask], endpoint: Endpoint, ctx: Context, /, **arguments: Any
) -> Any:
    parts = request_parts(endpoint, ctx, arguments)
    if endpoint.writes or endpoint.operation.writes:
        declared = [p.name for p in endpoint.operation.parameters if p.location == "header"]
        names = ["Idempotency-Key", *filter(re.compile("(?i)x-idempotency-key").fullmatch, declared)]
        parts.headers |= dict.fromkeys(names, ctx.step_id)
    # Its own deadline tells a write that never left from one in doubt, which the engine's cannot.
    with time_limit_paused():
        try:
            outcome = await _send(client, endpoint, parts)
        except httpx.InvalidURL:
            raise ToolError(t("apis.bad_address", ctx.language), "bad_address", _TELL) from None
        mask = masking()  # Only now, as the call may have fetched a token.
        if isinstance(outcome, Reply) and _succeeded(outcome, endpoint):
            return await asyncio.to_thread(result_of, outcome, endpoint, mask, ctx.language)
        raise await asyncio.to_thread(_failure, outcome, endpoint, mask, ctx.language)


async def _send(client: ApiClient, endpoint: Endpoint, parts: RequestParts) -> Outcome:
    clock = asyncio.get_running_loop().time
    deadline = clock() + endpoint.timeout
    repeatable = not (endpoint.writes or endpoint.operation.writes)

    async def attempt() -> Outcome:
        try:
            return await client.send(endpoint.operation, parts, deadline, repeatable)
        except (NoReply, NoToken) as failure:
            return failure

    def is_last(state: RetryCallState) -> bool:
        return (
            not repeatable
            or state.attempt_number > READ_RETRIES
            or clock() + state.upcoming_sleep >= deadline
        )

    retrying = AsyncRetrying(
        retry=retry_if_result(_may_pass), wait=_delay, stop=is_last, retry_error_callback=_outcome
    )
    return await retrying(attempt)


def _outcome(state: RetryCallState) -> Any:
    return state.outcome and state.outcome.result()


def _may_pass(outcome: Outcome) -> bool:
    if isinstance(outcome, Reply):
        return outcome.status in _PASSING_STATUSES or (outcome.ending == "broken" and outcome.status < 300)
    return outcome.passing if isinstance(outcome, NoToken) else outcome.cause != "insecure"


def _delay(state: RetryCallState) -> float:
    asked = retry_after(outcome.headers) if isinstance(outcome := _outcome(state), Reply) else None
    return _BACKOFF(state) * random.uniform(0.75, 1) if asked is None else asked


def _succeeded(reply: Reply, endpoint: Endpoint) -> bool:
    """A write that was accepted is done, even if the rest of its reply is lost."""
    return 200 <= reply.status < 300 and (endpoint.writes or reply.ending != "broken")


def _failure(outcome: Outcome, endpoint: Endpoint, mask: Mask, language: str) -> ToolError:
    def say(key: str, **values: object) -> str:
        return t(key, language, **values)

    if isinstance(outcome, NoToken):
        return ToolError(say("apis.no_token", reason=mask(outcome.reason)), "sign_in_failed", _TELL)
    if isinstance(outcome, NoReply):
        problem = say(f"apis.{outcome.cause}", seconds=f"{endpoint.timeout:g}")
        code, in_doubt = "timeout" if outcome.cause == "silent" else "unreachable", outcome.sent
        hint = "Tell the person."
    else:
        status, code = outcome.status, f"http_{outcome.status}"
        # After a write, only these two redirects mean "not done here".
        in_doubt = status >= 500 or (status < 400 and status not in (307, 308))
        if status < 300:
            problem, code = say("apis.dropped"), "unreachable"
        elif status < 400:
            problem = say("apis.redirected", status=status)
        else:
            kind = "broke" if status >= 500 else _REFUSALS.get(status, "refused")
            problem = f"{say(f'apis.{kind}', status=status)} {error_text(outcome, mask)}".strip()
        hint = _hint(outcome)
    if in_doubt and endpoint.writes:
        return ToolError(f"{problem} {say('turn.outcome_unknown')}", "outcome_unknown", NO_RETRY)
    return ToolError(problem, code, hint)


_REFUSALS = {401: "not_allowed", 403: "not_allowed", 404: "not_found", 410: "not_found", 429: "busy"}


def _hint(reply: Reply) -> str:
    if (seconds := retry_after(reply.headers)) is not None:
        return f"The service asks to wait {seconds:.0f} s. Tell the person to try later."
    if 400 <= reply.status < 500 and reply.status not in (401, 403, 429):
        return "Nothing was done. Correct the arguments if the message shows how, or tell the person."
    return "Other arguments will not help. Tell the person."
