"""A task (one option and the messages that belong to it), and the calls that it needs next."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from chat_app.offline.arguments import Form
from chat_app.offline.history import Call, Exchange, Result
from chat_app.offline.options import Option
from chat_app.offline.router import Router
from chat_app.offline.words import has_cue, lacks_subject, pattern
from chat_app.text.numbers import fold_in_place

FOLLOW_UP_SEPARATOR = " → "
"""Joins a request and its follow-ups into the one question that a specialist is sent."""
_MAX_MESSAGES = 8


@dataclass(frozen=True)
class Task:
    option: Option
    said: tuple[str, ...]
    background: tuple[str, ...] = ()
    """Earlier messages, meant for another option, that it may take values from."""
    inherited: tuple[Form, ...] = ()
    """The arguments of the task that led to this one: a booking reuses those of a price quote."""
    waiting: bool = False
    """The person has been asked for something."""
    answer: str = ""
    """What the specialist last said to it."""

    @property
    def question(self) -> str:
        return FOLLOW_UP_SEPARATOR.join(_shortened((*self.background, *self.said)))

    def continued(self, text: str) -> "Task":
        return replace(self, said=_shortened((*self.said, text)), waiting=False)

    def switched_to(self, router: Router, option: Option, text: str) -> "Task":
        return Task(option, (text,), _shortened((*self.background, *self.said)), self.forms(router))

    def form(self, router: Router, option: Option | None = None) -> Form:
        """The arguments of its tool, or of another that must run first."""
        form = router.form(option or self.option)
        if not form.slots:
            return form
        for text in self.background:
            form.read(text, "background")
        for earlier in self.inherited:
            form.inherit(earlier)
        for index, text in enumerate(self.said):
            form.read(text, "reply" if index else "request")
        return form

    def forms(self, router: Router) -> tuple[Form, ...]:
        first = router.menu.prerequisite(self.option)
        return tuple(self.form(router, option) for option in (first, self.option) if option)


def messages_in(question: str) -> tuple[str, ...]:
    return _shortened(tuple(question.split(FOLLOW_UP_SEPARATOR)))


def _shortened(said: tuple[str, ...]) -> tuple[str, ...]:
    return (*said[:1], *said[1:][1 - _MAX_MESSAGES :])


@dataclass
class Progress:
    calls: list[Call] = field(default_factory=list)
    incomplete: Form | None = None


def advance(router: Router, task: Task, exchanges: Sequence[Exchange]) -> Progress:
    option, current = task.option, exchanges[-1]
    if option.kind == "tool":
        return _advance_tool(router, task, option, exchanges, ())
    if current.results_of(option.name):
        return Progress()
    if option.kind == "specialist":
        return Progress([Call(option.name, {"question": task.question})])
    return Progress([Call(option.name, {"query": query_of(task)})])


def query_of(task: Task) -> str:
    """The latest words, with the subject that they point back to."""
    *before, latest = task.question.split(FOLLOW_UP_SEPARATOR)
    if greeting := pattern("cues", "greeting").match(fold_in_place(latest.lstrip("¡"))):
        latest = latest.lstrip("¡")[greeting.end() :].lstrip(" ,.!，！") or latest
    if has_cue("pointing", latest) or lacks_subject(latest):
        subjects = [text for text in before if not has_cue("pointing", text) and not lacks_subject(text)]
        latest = FOLLOW_UP_SEPARATOR.join([*subjects[-1:], latest])
    return task.option.documents.reword(latest)


def _advance_tool(
    router: Router, task: Task, option: Option, exchanges: Sequence[Exchange], above: tuple[Option, ...]
) -> Progress:
    current = exchanges[-1]
    if current.results_of(option.name):
        return Progress()
    results = [result for exchange in exchanges for result in exchange.results]
    form = task.form(router, option)
    form.recall(results, task.said[-1])
    first = router.menu.prerequisite(option)
    tried = current.results_of(first.name) if first else []
    if first and first not in above and not tried and not _prerequisite_done(router, task, first, results):
        before = _advance_tool(router, task, first, exchanges, (*above, option))
        if before.incomplete and {slot.name for slot in before.incomplete.missing} <= {
            s.name for s in form.missing
        }:
            return Progress(incomplete=form)
        if before.calls or before.incomplete:
            return before
    if tried and all(result.code for result in tried):
        return Progress()
    if form.missing:
        return Progress(incomplete=form)
    failed = [result.arguments for result in tried if result.code]
    wanted = [arguments for arguments in form.calls() if not any(_within(bad, arguments) for bad in failed)]
    return Progress([Call(option.name, arguments) for arguments in wanted])


def _prerequisite_done(router: Router, task: Task, first: Option, results: Sequence[Result]) -> bool:
    """Whether the tool that must come first has already run for these values."""
    done = [result.arguments for result in results if result.tool == first.name and not result.code]
    form = task.form(router, first)
    if form.missing or first.writes:
        return bool(done)
    return bool(form.values) and all(arguments in done for arguments in form.calls())


def _within(part: dict[str, Any], whole: dict[str, Any]) -> bool:
    return all(whole.get(key, value) == value for key, value in part.items())
