"""The next calls that a task needs, or the question that must be answered first."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from chat_app.offline.arguments import Form
from chat_app.offline.history import Call, Exchange, Result
from chat_app.offline.options import Option
from chat_app.offline.router import Router
from chat_app.offline.tasks import THEN, Task
from chat_app.offline.words import has_cue, lacks_subject, pattern
from chat_app.text.numbers import fold_in_place


@dataclass
class Progress:
    calls: list[Call] = field(default_factory=list)
    lacking: Form | None = None


def advance(router: Router, task: Task, exchanges: Sequence[Exchange]) -> Progress:
    option, current = task.option, exchanges[-1]
    if option.kind == "tool":
        return _use(router, task, option, exchanges, ())
    if current.results_of(option.name):
        return Progress()
    if option.kind == "specialist":
        return Progress([Call(option.name, {"question": task.question})])
    return Progress([Call(option.name, {"query": query_of(task)})])


def query_of(task: Task) -> str:
    """The latest words, with the subject that they point back to."""
    *before, latest = task.question.split(THEN)
    if greeting := pattern("cues", "greeting").match(fold_in_place(latest.lstrip("¡"))):
        latest = latest.lstrip("¡")[greeting.end() :].lstrip(" ,.!，！") or latest
    if has_cue("pointing", latest) or lacks_subject(latest):
        subjects = [text for text in before if not has_cue("pointing", text) and not lacks_subject(text)]
        latest = THEN.join([*subjects[-1:], latest])
    return task.option.documents.reword(latest)


def _use(
    router: Router, task: Task, option: Option, exchanges: Sequence[Exchange], above: tuple[Option, ...]
) -> Progress:
    current = exchanges[-1]
    if current.results_of(option.name):
        return Progress()
    results = [result for exchange in exchanges for result in exchange.results]
    form = task.form(router, option)
    form.recall(results, task.said[-1])
    first = router.menu.before(option)
    tried = current.results_of(first.name) if first else []
    if first and first not in above and not tried and not _stands(router, task, first, results):
        before = _use(router, task, first, exchanges, (*above, option))
        if before.lacking and {slot.name for slot in before.lacking.missing} <= {
            s.name for s in form.missing
        }:
            return Progress(lacking=form)
        if before.calls or before.lacking:
            return before
    if tried and all(result.code for result in tried):
        return Progress()
    if form.missing:
        return Progress(lacking=form)
    failed = [result.arguments for result in tried if result.code]
    wanted = [arguments for arguments in form.calls() if not any(_within(bad, arguments) for bad in failed)]
    return Progress([Call(option.name, arguments) for arguments in wanted])


def _stands(router: Router, task: Task, first: Option, results: Sequence[Result]) -> bool:
    """Whether the tool that must come first has already run for these values."""
    done = [result.arguments for result in results if result.tool == first.name and not result.code]
    form = task.form(router, first)
    if form.missing or first.writes:
        return bool(done)
    return bool(form.values) and all(arguments in done for arguments in form.calls())


def _within(part: dict[str, Any], whole: dict[str, Any]) -> bool:
    return all(whole.get(key, value) == value for key, value in part.items())
