"""Decides the stand-in's next reply: tool calls, or the answer."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from chat_app.models.protocol import Reply
from chat_app.offline import replies
from chat_app.offline.dialogue import Dialogue
from chat_app.offline.file_tasks import use_files
from chat_app.offline.history import Call
from chat_app.offline.notes import use_memory
from chat_app.offline.situation import Decision, Situation
from chat_app.offline.skills import answer_from_skill, skill_to_open
from chat_app.offline.slots import Slot
from chat_app.offline.tasks import MARKS, SEPARATOR, Task
from chat_app.workspace.tools.names import HAND_OFF, WITHDRAW

_FINAL = ("rejected", "expired", "blocked", "timeout", "tool_failed", "outcome_unknown", "already_waiting")
"""The failures of a write that other values would not mend."""


def plan(situation: Situation) -> Decision:
    if decision := use_memory(situation) or answer_from_skill(situation):
        return decision
    decision = use_files(situation) or _converse(situation)
    if skill := skill_to_open(situation):
        return skill + (decision if isinstance(decision, list) else [])
    return decision


def _converse(situation: Situation) -> Decision:
    current, dialogue = situation.current, Dialogue(situation)
    tasks = dialogue.tasks(dialogue.message)
    if len(tasks) == 1 and any(each.arguments == {"question": current.written} for each in current.results):
        tasks = []  # It has been asked, perhaps by a keyword.
    drops = dialogue.refusal == "offline.nothing_to_drop"
    if any(task.state == "waiting" for task in (dialogue.recent[-1:] if drops else tasks)):
        # A card that staff have is taken back first, so that a correction never adds one.
        if not current.results and situation.facts.waiting_requests:
            return [Call(WITHDRAW, {"request": situation.facts.waiting_requests[-1]})]
        withdrawn = any(not result.code for result in current.results_of(WITHDRAW))
        tasks, dialogue.refusal = (tasks, "offline.dropped") if withdrawn else ([], "offline.already_done")
    steps = {task: _next_step(task) for task in tasks}
    if calls := [call for step in steps.values() if isinstance(step, list) for call in step]:
        return [call for index, call in enumerate(calls) if call not in calls[:index]]
    for task, question in steps.items():
        if isinstance(question, Reply):
            return replace(question, text="\n\n".join([*replies.report(situation, task), question.text]))
    if paragraphs := replies.report(situation):
        answered = all(quote and quote.is_sure for quote in situation.quotes.values())
        return Reply("\n\n".join(paragraphs), needs_real_model=not answered)
    if situation.route.intent == "person" and HAND_OFF in situation.offered and not current.results:
        return [Call(HAND_OFF, {"reason": current.text})]
    return replies.without_a_task(situation, dialogue.refusal)


def _next_step(task: Task) -> Decision:
    """The calls that it needs next, or the question for the person. No calls once it is finished."""
    if task.tool:
        return _next_for_tool(task)
    if task.situation.current.results_of(task.option.name):
        return []
    if task.option.agent and task.option.agent.remote:
        # It would take the earlier messages for requests, and might carry them out again.
        return [Call(task.option.name, {"question": task.said[-1]})]
    if task.option.agent:
        return [Call(task.option.name, {"question": SEPARATOR.join(task.said)})]
    first, *later = (text for text in task.said if not text.startswith(MARKS))
    return [Call(task.option.name, {"query": SEPARATOR.join([first, *later[-1:]])})]


def _next_for_tool(task: Task) -> Decision:
    situation, first = task.situation, task.situation.prerequisite(task.option)
    checked = situation.current.results_of(first.name) if first else []
    results = situation.current.results_of(task.option.name)
    failed = [result for result in results or checked if result.code]
    if failed and _can_be_mended(task, failed[0].code or ""):
        return replies.ask(task, replies.result(task, failed[0]))
    if results or (checked and failed == checked):
        return []
    if first and not checked and (step := _check_first(task, Task(first, situation).with_values_of(task))):
        return step
    if first and checked and (unidentified := [slot for slot in task.missing if slot.kind == "code"]):
        listed = list(dict.fromkeys(_identifiers(unidentified[0], checked[0].data)))
        if len(listed) != 1 or task.needs_yes or task.unclear:
            question = replies.ask(task, replies.result(Task(first, situation), checked[0]))
            choices = [str(each) for each in listed[: replies.MAX_CHOICES]]
            return replace(question, choices=choices) if choices else []
        task = replace(task, values={**task.values, unidentified[0]: listed})
    if not task.is_ready:
        return replies.ask(task)
    calls = (Call(task.option.name, arguments) for arguments in task.arguments())
    return [
        call for call in calls if not any(bad.arguments.items() <= call.arguments.items() for bad in failed)
    ]


def _can_be_mended(task: Task, code: str) -> bool:
    """Whether a write that failed could succeed with other values."""
    has_choices = any(slot.kind not in ("code", "prose") for slot in task.values)
    return task.writes and (code.startswith("invalid_") or (has_choices and code not in _FINAL))


def _check_first(task: Task, check: Task) -> Decision | None:
    """Runs the task's prerequisite. One that takes nothing lists the records that an identifier is among."""
    lists_records = not check.values and any(slot.kind == "code" for slot in task.missing)
    if not check.writes and not check.missing and (task.is_ready or lists_records):
        return [Call(check.option.name, arguments) for arguments in check.arguments()]
    earlier = (
        each for exchange in task.situation.exchanges for each in exchange.results_of(check.option.name)
    )
    return replies.ask(check) if task.is_ready and all(each.code for each in earlier) else None


def _identifiers(slot: Slot, data: Any, key: str = "") -> Iterator[Any]:
    """The values in a result under the argument's name, its plural or "id"."""
    if isinstance(data, dict | list):
        for name, item in data.items() if isinstance(data, dict) else ((key, each) for each in data):
            yield from _identifiers(slot, item, name)
    elif key.removesuffix("s") in (slot.field.path[-1], "id") and data is not None:
        yield data
