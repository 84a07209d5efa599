"""A crash in the author's code is kept from people and models. Its author needs it in the test's report."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from chat_app.engine.scene import log

_INNERMOST_FRAMES = 2
_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


@contextmanager
def crashes_into(notes: list[str]) -> Iterator[None]:
    """Takes those of turns begun within it out of the log. Other turns of this process are left alone."""
    log.addFilter(_divert)
    token = _notes.set(notes)
    try:
        yield
    finally:
        _notes.reset(token)


def _divert(record: logging.LogRecord) -> bool:
    notes = _notes.get()
    if notes is None or not hasattr(record, "turn"):
        return True
    headline, *trace = record.getMessage().strip().splitlines()
    frames = [place for place, row in enumerate(trace) if row.lstrip().startswith("File ")]
    note = "\n".join([f"{headline}:", *trace[min(frames[-_INNERMOST_FRAMES:], default=0) :]])
    if note not in notes:
        notes.append(note)
    return False
