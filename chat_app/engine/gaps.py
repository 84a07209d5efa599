"""Finds the question that an agent left unanswered, though it ended normally."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from chat_app.engine.failed_calls import code_of, has_replied
from chat_app.engine.steps import AgentStep, ModelStep, Source, Step, find_steps, in_one_reply, walk
from chat_app.workspace.tools.names import READ_MORE, SEARCH

_END_OF_CLAUSE = re.compile(r"[.!;,:](?:\s|$)|\s-+\s|[。！；，：…—–\n]")
_QUESTION_MARKS = ("?", "？", "؟")


class Gap(NamedTuple):
    cause: Literal["no_passage", "no_specialist", "tool_failed"]
    step: Step | None


@dataclass(frozen=True)
class GapFinder:
    shown: list[dict[str, Any]]
    """The turn's, which says where a form was shown."""

    def find(self, steps: Sequence[Step], answer: str, sources: Sequence[Source]) -> Gap | None:
        """`steps` are those of one agent on one question. The first rule that applies decides."""
        calls = [step for step in steps if step.kind in ("tool", "agent")]
        searches = [call for call in calls if is_search(call)]
        gaps_below = {call.id: self._of_consultation(call) for call in calls if isinstance(call, AgentStep)}
        helpful = [call for call in calls if _has_helped(call) and not gaps_below.get(call.id)]
        reply = next((step for step in reversed(steps) if _is_reply(step)), None)
        declined = isinstance(reply, ModelStep) and reply.declined

        # A specialist had a gap, and no other call filled it.
        fillers = [*helpful, *searches] if sources else helpful
        for call in calls:
            gap = gaps_below.get(call.id)
            if gap and (declined or not any(_is_another_try(other, call) for other in fillers)):
                return gap

        # It searched, and had nothing to answer from.
        if searches and (declined or not (sources or helpful or self._asks_back(reply, answer, searches))):
            return Gap("no_passage", searches[-1])

        if not declined:
            return None
        # It says that it could not help. After a tool's refusal, that is the tool's doing.
        if refused := [call for call in calls if call.error and has_replied(call)]:
            return None if code_of(refused[-1]) == "rejected" else Gap("tool_failed", refused[-1])
        return Gap("no_specialist", reply)

    def _of_consultation(self, call: AgentStep) -> Gap | None:
        if call.status != "completed" or call.needs_input:
            return None
        if _is_remote(call):
            return _of_remote(call)
        return self.find(call.steps, str(call.output or ""), call.sources)

    def _asks_back(self, reply: Step | None, answer: str, searches: Sequence[Step]) -> bool:
        """Passages may differ by plan or country, and the agent may then ask which is meant."""
        if reply and any("form" in each and each.get("step") == reply.id for each in self.shown):
            return True
        return any(search.output and search.output["passages"] for search in searches) and _only_asks(answer)


def is_search(step: Step) -> bool:
    """An author's tool may have the same name, but its results cannot be cited."""
    if (step.kind, step.name, step.status) != ("tool", SEARCH, "completed"):
        return False
    return step.output is None or (isinstance(step.output, dict) and list(step.output) == ["passages"])


def _of_remote(call: AgentStep) -> Gap | None:
    """What it reports of its own steps has no texts or sources, so it is judged as a whole."""
    reported = list(walk(call.steps))
    searches = [step for step in reported if is_search(step)]
    declined = any(isinstance(step, ModelStep) and step.declined for step in reported)
    if searches and (declined or not (call.sources or any(map(_is_tools_result, reported)))):
        return Gap("no_passage", searches[-1])
    return Gap("no_specialist", call) if declined else None


def _only_asks(answer: str) -> bool:
    """A refusal often ends with a question too, but has another clause before it."""
    text = answer.rstrip(" *_\n")
    return text.endswith(_QUESTION_MARKS) and not _END_OF_CLAUSE.search(text)


def _is_another_try(call: Step, first: Step) -> bool:
    """At the same question. Different questions in one reply are parts of the message."""
    if in_one_reply(call, first):
        return bool(call.input == first.input)
    return call.position > first.position


def _has_helped(call: Step) -> bool:
    """Whether it gave the agent something to answer from. A specialist's bare word may be a refusal."""
    if not isinstance(call, AgentStep):
        return _is_tools_result(call)
    grounded = call.sources or _is_remote(call) or any(map(_has_helped, call.steps))
    return call.status == "completed" and bool(grounded)


def _is_tools_result(step: Step) -> bool:
    return step.kind == "tool" and has_replied(step) and step.name != READ_MORE and not is_search(step)


def _is_reply(step: Step) -> bool:
    return isinstance(step, ModelStep) and step.purpose == "answer"


def _is_remote(call: AgentStep) -> bool:
    return all(step.remote for step in find_steps(call.steps, ModelStep))
