"""A circuit breaker for each remote specialist, in this process.

It also ends a loop through a function or another system that drops `Frontdesk-Chain`. No question in such
a loop is ever answered, and each is asked while an earlier one still waits.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from chat_app.abilities.remote.call import RemoteCall, RemoteFailure

FAILURE_LIMIT = 5
"""Failures in a row, after which a specialist gets one question at a time until it answers."""


@dataclass
class _Breaker:
    waiting: int = 0
    failures: int = 0


_breakers: defaultdict[tuple[Path, str], _Breaker] = defaultdict(_Breaker)


@contextmanager
def breaker_for(call: RemoteCall) -> Iterator[None]:
    """Raises RemoteFailure in place of asking."""
    breaker = _breakers[call.workspace.folder, call.agent.id]
    if breaker.failures >= FAILURE_LIMIT and breaker.waiting:
        raise RemoteFailure("not_answering")
    breaker.waiting += 1
    try:
        yield
    except RemoteFailure as failure:
        breaker.failures += failure.cause in ("timeout", "failed")
        raise
    else:
        breaker.failures = 0
    finally:
        breaker.waiting -= 1
