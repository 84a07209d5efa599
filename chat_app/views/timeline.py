"""When each step of a turn ran, so that work done in parallel can be seen."""

import time
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from chat_app.engine.steps import Step, walk
from chat_app.engine.turn import Turn
from chat_app.views.reader import Reader
from chat_app.views.sentences import name_of
from chat_app.views.steps import is_shown


@dataclass(frozen=True)
class Span:
    label: str
    kind: str
    level: int
    start: float
    """A fraction of the turn's working time, like `length`."""
    length: float
    duration: str
    alongside: str
    """A sentence on the steps that it overlapped, or nothing."""


def timeline(turn: Turn, reader: Reader) -> list[Span]:
    now = time.time()

    def end(step: Step) -> float:
        own = now if step.status == "running" else step.started_at + step.seconds
        return max([own, *map(end, step.steps)])

    leaves = sorted((step.started_at, end(step)) for step in walk(turn.steps) if not step.steps)
    if not leaves:
        return []
    worked = _working_clock(leaves)
    whole = worked(max(finish for _, finish in leaves)) or 1.0

    def spans(steps: list[Step], level: int) -> Iterator[Span]:
        shown = [step for step in steps if is_shown(step, turn, reader)]
        for step in shown:
            began, ended = worked(step.started_at), worked(end(step))
            overlapping = [
                name_of(other, reader)
                for other in shown
                if other is not step and worked(other.started_at) < ended and began < worked(end(other))
            ]
            alongside = reader.t("chart.alongside", others=reader.listed(overlapping)) if overlapping else ""
            duration = "…" if step.status == "running" else reader.seconds(step.seconds)
            start, length = began / whole, (ended - began) / whole
            yield Span(name_of(step, reader), step.kind, level, start, length, duration, alongside)
            yield from spans(step.steps, level + 1)

    return list(spans(turn.steps, 0))


def _working_clock(intervals: list[tuple[float, float]]) -> Callable[[float], float]:
    """Maps a timestamp to the seconds worked before it, so that waits for approval take up no room."""
    starts: list[float] = []
    ends: list[float] = []
    before: list[float] = []
    for start, end in intervals:
        if ends and start <= ends[-1]:
            ends[-1] = max(ends[-1], end)
        else:
            before.append(before[-1] + ends[-1] - starts[-1] if ends else 0.0)
            starts.append(start)
            ends.append(end)

    def worked(moment: float) -> float:
        index = bisect_right(starts, moment) - 1
        return 0.0 if index < 0 else before[index] + min(moment, ends[index]) - starts[index]

    return worked
