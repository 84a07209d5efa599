"""Calls a function in a child process, with a time limit.

PDF and Office libraries take 100 MB that a server would never get back, hold the GIL while they work, and
may crash or spin on a damaged file. The pool is loky's, since multiprocessing's would run the main script
again in each child and keep idle children alive.
"""

import atexit
import signal
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from queue import LifoQueue
from typing import Any, TypeVar

T = TypeVar("T")
_MAX_CHILDREN = 2
_IDLE_SECONDS = 3

# A crash or a kill breaks a whole pool, so each child has a pool to itself. None is one not yet started.
_free_pools: LifoQueue[Any] = LifoQueue()
for _ in range(_MAX_CHILDREN):
    _free_pools.put(None)


class ChildLost(Exception):
    """The child crashed, or was killed for taking too long."""


def call_in_child(seconds: float, function: Callable[..., T], *arguments: Any) -> T:
    """Blocks until a child is free and has answered. The time limit starts once a child is free."""
    pool = _free_pools.get()
    try:
        pool = pool or _new_pool()
        result: T = pool.submit(function, *arguments).result(seconds)
        return result
    except (TimeoutError, BrokenExecutor) as error:
        pool.shutdown(kill_workers=True)
        pool = None
        raise ChildLost from error
    finally:
        _free_pools.put(pool)


def _new_pool() -> Any:
    from loky import ProcessPoolExecutor

    # OCR grows a child, which loky then replaces, as it should.
    warnings.filterwarnings("ignore", "A worker (was restarted|stopped)", module="loky")
    pool = ProcessPoolExecutor(
        max_workers=1,
        timeout=_IDLE_SECONDS,
        initializer=signal.signal,  # Ctrl-C must not be taken for a damaged file.
        initargs=(signal.SIGINT, signal.SIG_IGN),
        env={"PYTHONSAFEPATH": "1"},  # A file in the current folder must not shadow a library.
    )
    atexit.register(pool.shutdown)  # Left to the garbage collector, it prints an error at exit.
    return pool
