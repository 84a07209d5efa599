"""Work on a long text runs on a thread, so that other conversations go on meanwhile."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

SHORT = 4_000
"""Characters. Work on fewer is done at once: it is quick, and must not queue behind long work."""
_PER_VALUE = 8
# Its own threads, so that files and searches never wait for them; few, as each competes with the loop.
_THREADS = ThreadPoolExecutor(4, "long-text")


async def off_loop(subject: object, work: Callable[..., T], *arguments: Any) -> T:
    """`work(*arguments)`, on a thread unless `subject`, the text or JSON that it reads, is short."""
    if _is_short(subject):
        return work(*arguments)
    return await asyncio.get_running_loop().run_in_executor(_THREADS, work, *arguments)


def _is_short(subject: object) -> bool:
    remaining, waiting = SHORT, [subject]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            remaining -= len(value)
        elif isinstance(value, Mapping | list | tuple):
            remaining -= _PER_VALUE * len(value)
            if remaining >= 0:
                waiting += [*value, *value.values()] if isinstance(value, Mapping) else value
        elif not isinstance(value, int | float | None):
            return False  # Its size is unknown.
        if remaining < 0:
            return False
    return True
