"""Decides the stand-in's next reply: tool calls, or the answer."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from chat_app.offline import replies
from chat_app.offline.dialogue import Dialogue
from chat_app.offline.file_tasks import use_files
from chat_app.offline.history import Answer, Call, Result, plain
from chat_app.offline.notes import use_memory
from chat_app.offline.quotes import Quote
from chat_app.offline.routing.options import SEARCH
from chat_app.offline.routing.words import terms
from chat_app.offline.situation import Decision, Situation
from chat_app.offline.skills import answer_from_skill, skill_to_open
from chat_app.offline.slots import Slot
from chat_app.offline.tasks import DONE, SEPARATOR, Task, start
from chat_app.workspace.tools.names import HAND_OFF, WITHDRAW


def plan(situation: Situation, quotes: Mapping[str, Quote | None]) -> Decision:
    """`quotes` holds, by query, the answer found in each search's passages."""
    if decision := use_memory(situation) or answer_from_skill(situation):
        return decision
    decision = use_files(situation) or _converse(situation, quotes)
    if skill := skill_to_open(situation):
        return skill + (decision if isinstance(decision, list) else [])
    return decision


def _converse(situation: Situation, quotes: Mapping[str, Quote | None]) -> Decision:
    current, dialogue = situation.current, Dialogue(situation)
    tasks = dialogue.tasks(dialogue.message)
    if any(result.arguments == {"question": current.written} for result in current.results):
        tasks = tasks if len(tasks) > 1 else []  # A keyword has routed it already.
    waits = [task for task in dialogue.recent[-1:] if task.state == "waiting"]
    drops = dialogue.refusal == "offline.nothing_to_drop"
    if waits and (drops or any(task.state == "waiting" for task in tasks)):
        if not current.results and WITHDRAW in situation.offered:
            latest = json.loads(situation.offered[WITHDRAW].description.splitlines()[-1])[-1]
            return [Call(WITHDRAW, {"request": latest["request"]})]
        if not any(not result.code for result in current.results_of(WITHDRAW)):
            return Answer(situation.say("offline.already_done"), needs_real_model=True)
        dialogue.refusal = "offline.dropped"
    steps = [_next_step(task, situation) for task in tasks]
    if calls := [call for step in steps if isinstance(step, list) for call in step]:
        return [call for index, call in enumerate(calls) if call not in calls[:index]]
    question = next((step for step in steps if isinstance(step, Answer)), None)
    asked_about = [task for task, step in zip(tasks, steps, strict=True) if step is question]
    paragraphs = replies.report(situation, quotes, asked_about)
    if question:
        return replace(question, text="\n\n".join([*paragraphs, question.text]))
    if paragraphs:
        return Answer("\n\n".join(paragraphs), needs_real_model=None in quotes.values())
    if situation.route.intent == "person" and HAND_OFF in situation.offered and not current.results:
        return [Call(HAND_OFF, {"reason": current.text})]
    return replies.without_a_task(situation, dialogue.refusal)


def _next_step(task: Task, situation: Situation) -> Decision:
    """The calls that it needs next, or the question for the person. No calls once it is finished."""
    name, current = task.option.name, situation.current
    if task.tool:
        return _next_for_tool(task, situation)
    if current.results_of(name):
        return []
    if name == SEARCH:
        said = [plain(text) for text in task.said if not text.startswith(DONE)]
        return [Call(name, {"query": SEPARATOR.join(dict.fromkeys([said[0], said[-1]]))})]
    return [Call(name, {"question": SEPARATOR.join(task.said)})]


def _next_for_tool(task: Task, situation: Situation) -> Decision:
    first = situation.prerequisite(task.option)
    before = situation.current.results_of(first.name) if first else []
    results = situation.current.results_of(task.option.name)
    failed = [result for result in results or before if result.code]
    if failed and task.writes and _can_be_corrected(failed[0], task):
        return replies.ask(task, situation, replies.failure(task, failed[0], situation))
    if results or (before and len(failed) == len(before)):
        return []
    if first and not before:
        check = start(first, situation).with_values_of(task)
        lists_records = (
            not check.missing and not check.values and any(slot.kind == "code" for slot in task.missing)
        )
        if not check.writes and not check.missing and (task.is_ready or lists_records):
            return [Call(first.name, arguments) for arguments in check.arguments()]
        if task.is_ready and not any(
            not each.code for one in situation.exchanges for each in one.results_of(first.name)
        ):
            return replies.ask(check, situation)
    for slot in (slot for slot in task.missing if slot.kind == "code" and before):
        listed = list(dict.fromkeys(_identifiers(slot, before[0].data)))
        if len(listed) != 1 or not _describes(task, before[0], situation):
            if not listed:
                return []
            lead = replies.result(start(first or task.option, situation), before[0], situation)
            return replace(
                replies.ask(task, situation, lead), choices=list(map(str, listed[: replies.MAX_CHOICES]))
            )
        task = replace(task, values={**task.values, slot: listed})
    if not task.is_ready:
        return replies.ask(task, situation)
    return [
        Call(task.option.name, arguments)
        for arguments in task.arguments()
        if not any(bad.arguments.items() <= arguments.items() for bad in failed)
    ]


def _can_be_corrected(failure: Result, task: Task) -> bool:
    final = ("rejected", "outcome_unknown", "timeout", "blocked", "tool_failed", "expired", "already_waiting")
    return failure.code not in final and any(slot.kind not in ("code", "prose") for slot in task.values)


def _describes(task: Task, listing: Result, situation: Situation) -> bool:
    """Whether the only record there is can be the one that the message speaks of."""
    reading = start(task.option, situation).read(task.said[0], situation)
    described = terms(" ".join(reading.other_words))
    return not task.unclear and described <= terms(json.dumps(listing.data, ensure_ascii=False))


def _identifiers(slot: Slot, data: Any) -> Iterator[Any]:
    """The values in a result under the argument's name, its plural or "id"."""
    items: Sequence[tuple[str, Any]] = list(data.items()) if isinstance(data, dict) else [("", data)]
    for key, value in items:
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                yield from _identifiers(slot, item)
            elif key.removesuffix("s") in (slot.field.path[-1], "id") and isinstance(item, str | int):
                yield item
