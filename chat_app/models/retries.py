"""Retries a call to a provider, after the wait that it asks for or else with backoff."""

import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt, wait_exponential

from chat_app.models.protocol import ModelError

T = TypeVar("T")

_BACKOFF = wait_exponential(multiplier=0.5, max=8)


async def with_retries(
    attempt: Callable[[int], Awaitable[T]], retries: int, longest_wait: Callable[[], float]
) -> T:
    """`attempt` gets its number, from 1. An error that asks for more than `longest_wait` seconds is final."""
    try:
        return await attempt(1)  # Nearly every call succeeds at once, and so skips tenacity's cost in CPU.
    except ModelError as error:
        first_error = error

    def is_retryable(error: BaseException) -> bool:
        return (
            isinstance(error, ModelError) and error.retryable and (error.retry_after or 0) <= longest_wait()
        )

    retry, stop = retry_if_exception(is_retryable), stop_after_attempt(retries + 1)
    async for each in AsyncRetrying(retry=retry, stop=stop, wait=_delay, reraise=True):
        with each:
            if (number := each.retry_state.attempt_number) == 1:
                raise first_error
            result = await attempt(number)
    return result


def _delay(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    if isinstance(error, ModelError) and error.retry_after is not None:
        return error.retry_after
    return _BACKOFF(state) * random.uniform(0.75, 1)
