"""The calls of a turn that failed, and were not made again with success."""

from collections.abc import Callable, Iterator, Sequence

from chat_app.engine.steps import Step, in_one_reply

Path = tuple[Step, ...]
"""A step, after the steps that it is below."""


def _is_completed(step: Step) -> bool:
    return step.status == "completed"


def failed_calls(steps: Sequence[Step], succeeded: Callable[[Step], bool] = _is_completed) -> list[Step]:
    """Tools and consultations at any depth, parents first."""
    calls = [path for path in _paths(steps) if path[-1].kind in ("tool", "agent")]
    return [
        failed[-1]
        for failed in calls
        if not succeeded(failed[-1])
        # The call that it repeats is the one that counts.
        and code_of(failed[-1]) != "duplicate_call"
        and (
            code_of(failed[-1]) == "rejected"
            or not any(succeeded(path[-1]) and _is_retry(path, failed) for path in calls)
        )
    ]


def code_of(step: Step) -> str:
    return step.error.code if step.error else ""


def _paths(steps: Sequence[Step], above: Path = ()) -> Iterator[Path]:
    for step in steps:
        yield (*above, step)
        yield from _paths(step.steps, (*above, step))


def _is_retry(path: Path, failed: Path) -> bool:
    if (path[-1].kind, path[-1].name) != (failed[-1].kind, failed[-1].name):
        return False
    # Compare the first steps that differ. Calls from one reply ran in parallel, so neither is a retry.
    differing = ((ours, theirs) for ours, theirs in zip(path, failed, strict=False) if ours is not theirs)
    ours, theirs = next(differing, (path[-1], path[-1]))
    return ours.position > theirs.position and not in_one_reply(ours, theirs)
