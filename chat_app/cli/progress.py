"""A progress bar for slow work, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SECONDS_BETWEEN_LINES = 5


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Gives `show(label, done, total)`. Nothing appears unless it is called."""
    if not sys.stderr.isatty():
        yield _occasional_lines()
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress, TaskID

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bars = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    tasks: dict[str, TaskID] = {}

    def show(label: str, done: int, total: int) -> None:
        if label not in tasks:
            bars.start()
            tasks[label] = bars.add_task(escape(label))
        bars.update(tasks[label], completed=done, total=total)

    try:
        yield show
    finally:
        if tasks:
            bars.stop()


def _occasional_lines() -> Callable[[str, int, int], None]:
    """For a log, where quick work leaves no trace."""
    next_line_at = time.monotonic() + _SECONDS_BETWEEN_LINES

    def show(label: str, done: int, total: int) -> None:
        nonlocal next_line_at
        if time.monotonic() >= next_line_at:
            next_line_at = time.monotonic() + _SECONDS_BETWEEN_LINES
            print(f"{label}: {done}/{total}", file=sys.stderr, flush=True)

    return show
