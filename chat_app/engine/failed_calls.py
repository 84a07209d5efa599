"""The calls of a turn that failed, and were not made again with success."""

import re
from collections.abc import Callable, Iterator, Sequence

from chat_app.engine.steps import Step, ToolStep, in_one_reply

Path = tuple[Step, ...]
"""A step, after the steps that it is below."""
_FAULT = re.compile(
    r"(.*_)?(failed|failure|error|timeout|timed_out|unreachable|down|offline|outage|hung)"
    r"|((service|system|server|backend|upstream)_)?unavailable|internal|rate_limited"
    r"|http_(?!400|404|409|410|412|422)\d+"
    r"|outcome_unknown|undeclared_write|data_conflict|bad_address|write_refused|off_script|invalid_result",
    re.IGNORECASE,
)
"""Error codes that say that a tool is broken. With any other, such as `sold_out`, it has given its answer."""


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


def has_replied(call: Step) -> bool:
    """Whether it gave a result, or a refusal that the agent can explain: no such invoice, or a bad date."""
    if call.status == "failed" and isinstance(call, ToolStep):
        code = code_of(call)
        is_fault = call.write == "unknown" or _FAULT.fullmatch(code)
        return not is_fault and code not in ("unknown_tool", "too_many_calls", "duplicate_call")
    return call.status == "completed"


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
