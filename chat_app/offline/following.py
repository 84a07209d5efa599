"""What a message is asking for, in the light of those before it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from chat_app.offline.arguments import Form
from chat_app.offline.exact_values import CODE
from chat_app.offline.history import Exchange
from chat_app.offline.options import Option
from chat_app.offline.routing import CLEAR, Router
from chat_app.offline.small_talk import is_small_talk
from chat_app.offline.splitting import divide, is_request
from chat_app.offline.words import has_cue, ideas, is_only, is_question, terms
from chat_app.text.folding import fold

THEN = " → "
"""Joins a request and its follow-ups into the one question that a specialist is sent."""
_EXCHANGES_READ = 8
_MOST_MESSAGES = 8
_ASPECTS = frozenset(("#price", "#hours", "#place", "#rules"))


@dataclass(frozen=True)
class Task:
    option: Option
    said: tuple[str, ...]
    background: tuple[str, ...] = ()
    """Earlier messages, meant for another option, that it may take values from."""
    waiting: bool = False
    """The person has been asked for something."""

    @property
    def question(self) -> str:
        said = (*self.background, *self.said)
        return THEN.join((*said[:1], *said[1:][1 - _MOST_MESSAGES :]))

    def form(self, router: Router, option: Option | None = None) -> Form:
        form = router.form(option or self.option)
        for text in self.background:
            form.read(text, exact=True)
        for index, text in enumerate(self.said):
            form.read(text, reply=index > 0)
        return form


class Following:
    """Replays the latest exchanges, to know which tasks are under way."""

    def __init__(self, router: Router, earlier: Sequence[Exchange], fallback: Option | None) -> None:
        self._router = router
        self._fallback = fallback
        self._recent: list[Task] = []
        self._unplaced: str | None = None
        for exchange in earlier[-_EXCHANGES_READ:]:
            self._replay(exchange)

    @property
    def waiting(self) -> Task | None:
        return next((task for task in reversed(self._recent) if task.waiting), None)

    def tasks(self, text: str) -> list[Task]:
        *before, latest = text.split(THEN)
        if before:
            self._recent = []  # The question is complete in itself.
        for index, message in enumerate(before):
            self._note(self._place(message, related=index > 0), message)
        return self._place(latest, related=bool(before))

    def _replay(self, exchange: Exchange) -> None:
        options = self._router.menu.options
        consulted = [
            Task(options[result.tool], _with_code(question, answer), waiting=_asks(answer))
            for result in exchange.results
            if result.tool in options and options[result.tool].kind == "specialist"
            for question, answer in [(str(result.arguments.get("question")), str(result.get("answer", "")))]
        ]
        if consulted:
            self._remember(consulted)
        elif is_only("drop", exchange.text):
            self._recent = []
        elif self.waiting or not is_small_talk(exchange.text):
            self._note(self.tasks(exchange.text), exchange.text)

    def _note(self, tasks: Sequence[Task], text: str) -> None:
        self._remember([replace(task, waiting=self._lacks_something(task)) for task in tasks])
        if not tasks:
            self._unplaced = text

    def _remember(self, tasks: Sequence[Task]) -> None:
        renewed = {task.option for task in tasks}
        self._recent = [*(task for task in self._recent if task.option not in renewed), *tasks]
        self._unplaced = None

    def _lacks_something(self, task: Task) -> bool:
        return task.option.kind == "tool" and bool(task.form(self._router).missing)

    def _place(self, text: str, *, related: bool) -> list[Task]:
        router = self._router
        for option in router.menu.of_kind("specialist"):
            if fold(text).strip(" .") == fold(option.title):
                return [Task(option, (self._unplaced,))] if self._unplaced else []
        parts = divide(router, text)
        if (waiting := self.waiting) and self._is_reply(waiting, text):
            side = [Task(option, (part,)) for option, part in parts[1:] if option is not waiting.option]
            return [_continued(waiting, parts[0][1] if side else text), *side]
        if self._recent and len(parts) < 2 and (task := self._follow_up(self._recent[-1], text, related)):
            return [task]
        if not parts and self._fallback:
            parts = [(self._fallback, text)]
        tasks: list[Task] = []
        for option, part in parts:
            leans = option.kind == "tool" or has_cue("pointing", part)
            tasks.append(Task(option, (part,), tuple(task.said[0] for task in tasks if leans)))
        return tasks

    def _is_reply(self, task: Task, text: str) -> bool:
        router = self._router
        other = router.best(text, CLEAR)
        if other not in (None, task.option) and is_request(text):
            tools = task.option.kind == "tool" and other.kind == "tool"
            first = divide(router, text)[0][1]
            return (not tools or not task.option.writes or not is_question(text)) and (
                first != text and router.carries_values(task.option, first)
            )
        if task.option.kind == "tool":
            return bool(task.form(router).read(text, reply=True)) or not is_question(text)
        return not is_question(text) or other is task.option or router.carries_values(task.option, text)

    def _follow_up(self, last: Task, text: str, related: bool) -> Task | None:
        router = self._router
        best, scores = router.best(text), router.scores(text)
        carries = router.carries_values(last.option, text)
        leans = has_cue("pointing", text) or has_cue("go_on", text)
        bare = all(idea & _ASPECTS for idea in ideas(text))
        if not (related or leans or (carries and not is_request(text)) or (bare and is_question(text))):
            return None
        bidden = best and any(tool.writes and tool.verbs & terms(text) for tool in (best, *best.inner))
        bidden = bidden and not has_cue("open_question", text)
        stays = (
            best is None
            or (not bidden and carries and not is_request(text))
            or (not bidden and bare and bool(last.option.passages) and not last.option.inner)
            or scores[last.option] >= 0.7 * scores[best]
        )
        if best and not stays:
            if has_cue("pointing", text) or bare or (best.kind == "tool" and (related or leans)):
                return Task(best, (text,), (*last.background, *last.said))
            return None
        if last.option.kind == "tool" and not self._changes(last, text):
            # A write is never repeated on the strength of a vague remark.
            return _continued(last, text) if best is last.option and not last.option.writes else None
        if last.option.writes and bidden and not leans:
            return None
        return _continued(last, text)

    def _changes(self, task: Task, text: str) -> bool:
        return _continued(task, text).form(self._router).calls() != task.form(self._router).calls()


def _continued(task: Task, text: str) -> Task:
    return Task(task.option, (*task.said, text), task.background)


def _asks(answer: str) -> bool:
    return answer.rstrip().endswith(("?", "？"))


def _with_code(question: str, answer: str) -> tuple[str, ...]:
    """A specialist that starts afresh must be told the reference that it gave, for "cancel it" to work."""
    codes = {
        code for code in CODE.findall(answer) if code[0].isalpha() and code.lower() not in question.lower()
    }
    return (*question.split(THEN), *(codes if len(codes) == 1 and not _asks(answer) else ()))
