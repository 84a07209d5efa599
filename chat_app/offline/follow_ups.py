"""Resolves a message against the earlier ones: a new task, a reply, or a follow-up."""

import re
from collections.abc import Sequence
from dataclasses import replace

from chat_app.offline.clauses import divide, is_request
from chat_app.offline.exact_values import CODE
from chat_app.offline.history import Exchange
from chat_app.offline.options import Option
from chat_app.offline.router import CLEAR_MATCH, Router
from chat_app.offline.small_talk import is_small_talk
from chat_app.offline.tasks import FOLLOW_UP_SEPARATOR, Task, messages_in
from chat_app.offline.words import (
    has_cue,
    ideas,
    is_only,
    is_question,
    lacks_subject,
    pattern,
    sentences,
    stems,
)
from chat_app.text.normalize import fold

_EXCHANGES_READ = 8

_REFERENCE = re.compile(r"\(\S+\)")


class TaskTracker:
    """Replays the latest exchanges, to know which tasks are under way."""

    def __init__(self, router: Router, earlier: Sequence[Exchange], fallback: Option | None) -> None:
        self._router = router
        self._fallback = fallback
        self._recent: list[Task] = []
        self._unrouted_message: str | None = None
        self._dropped: dict[Option, tuple[str]] = {}
        for exchange in earlier[-_EXCHANGES_READ:]:
            self._replay(exchange)

    @property
    def waiting(self) -> Task | None:
        return next((task for task in reversed(self._recent) if task.waiting), None)

    def tasks(self, text: str) -> list[Task]:
        *before, latest = messages_in(text)
        if before:
            self._recent = []  # The question is complete in itself.
        references = tuple(message for message in before if _REFERENCE.fullmatch(message))
        for index, message in enumerate(
            message for message in before if message not in references and not _cancels_task(message)
        ):
            self._note(self._assign(message, related=index > 0), message)
        placed = self._assign(latest, related=bool(before))
        # A specialist that continues still waits for its reply, unless it is told that the task was dropped.
        return [
            replace(task, background=(*self._dropped.get(task.option, ()), *task.background, *references))
            for task in placed
        ]

    def _replay(self, exchange: Exchange) -> None:
        specialists = {option.name: option for option in self._router.menu.of_kind("specialist")}
        consulted = []
        for result in (result for result in exchange.results if result.tool in specialists):
            said, answer = (
                str(result.arguments.get("question")).split(FOLLOW_UP_SEPARATOR),
                str(result.get("answer", "")),
            )
            asks = answer.rstrip().endswith(("?", "？"))
            consulted.append(Task(specialists[result.tool], tuple(said), waiting=asks, answer=answer))
        if consulted:
            self._remember(consulted)
        elif _cancels_task(exchange.text) and not exchange.results:
            self._dropped = {task.option: (exchange.text,) for task in self._recent if task.waiting}
            self._recent = []
        elif self.waiting or not is_small_talk(exchange.text):
            self._note(self.tasks(exchange.text), exchange.text)

    def _note(self, tasks: Sequence[Task], text: str) -> None:
        self._remember([replace(task, waiting=bool(task.form(self._router).missing)) for task in tasks])
        if not tasks:
            self._unrouted_message = text

    def _remember(self, tasks: Sequence[Task]) -> None:
        renewed = {task.option for task in tasks}
        self._dropped = {option: said for option, said in self._dropped.items() if option not in renewed}
        self._recent = [*(task for task in self._recent if task.option not in renewed), *tasks]
        self._unrouted_message = None

    def _assign(self, text: str, *, related: bool) -> list[Task]:
        for option in self._router.menu.of_kind("specialist"):
            if fold(text).strip(" .") == fold(option.title):  # A button was pressed.
                return [Task(option, (self._unrouted_message,))] if self._unrouted_message else []
        parts = divide(self._router, text)
        if (waiting := self.waiting) and self._is_reply(waiting, text):
            return [waiting.continued(text)]
        if waiting and len(parts) > 1 and parts[0][0] is waiting.option:
            return [waiting.continued(parts[0][1]), *(Task(option, (part,)) for option, part in parts[1:])]
        if self._recent and len(parts) < 2 and (task := self._follow_up(self._last_for(text), text, related)):
            return [task]
        if not parts and self._fallback:
            parts = [(self._fallback, text)]
        tasks: list[Task] = []
        for option, part in parts:
            depends_on_last = tasks and (option.kind == "tool" or has_cue("pointing", part))
            tasks.append(
                tasks[-1].switched_to(self._router, option, part)
                if depends_on_last
                else Task(option, (part,))
            )
        return tasks

    def _last_for(self, text: str) -> Task:
        """The task that a follow-up means: of the last two, the one that its values suit, else the last."""
        suited = [task for task in self._recent[-2:] if self._router.carries_values(task.option, text)]
        return max(
            reversed(suited),
            key=lambda task: self._router.scores(text)[task.option],
            default=self._recent[-1],
        )

    def _is_reply(self, task: Task, text: str) -> bool:
        router = self._router
        other = router.best(text, CLEAR_MATCH)
        if other not in (None, task.option) and is_request(text):
            return False
        if (
            task is not self._recent[-1]
            and is_question(text)
            and not router.carries_values(task.option, text)
        ):
            return False  # It is about the side question that came in between.
        if task.option.kind == "tool":
            gives = any(form.read(text, "reply") for form in task.forms(router))
            return gives or not (is_question(text) or other not in (None, task.option))
        if len(divide(router, text)) > 1:
            return False
        return not is_question(text) or other is task.option or router.carries_values(task.option, text)

    def _follow_up(self, last: Task, text: str, related: bool) -> Task | None:
        router = self._router
        best, scores = router.best(text), router.scores(text)
        rest = pattern("cues", "go_on").sub("", fold(text).lstrip("¿¡")).strip()
        points, goes_on = has_cue("pointing", text), has_cue("go_on", text)
        asks = is_request(rest) or (is_question(text) and not goes_on and len(ideas(text)) > 2)
        supplies = router.carries_values(last.option, text) and not asks
        bare = is_question(text) and lacks_subject(text)
        vague = best is last.option and all(any(term[0] == "#" for term in idea) for idea in ideas(text))
        if not (related or points or goes_on or supplies or bare or vague):
            return None
        commands_write = bool(best and best.has_write_verb(text)) and not has_cue("open_question", text)
        takes_words = any(slot.kind in ("text", "place") for tool in last.option.tools for slot in tool.slots)
        swaps = (
            goes_on
            and takes_words
            and not asks
            and (last.option.kind == "tool" or not (best and best.passages))
        )
        about_documents = bare and bool(last.option.passages) and not last.option.inner
        held = not commands_write and (supplies or swaps or about_documents)
        if best and not held and scores[last.option] < 0.7 * scores[best]:
            depends_on_last = points or bare or (best.kind == "tool" and (related or goes_on))
            return last.switched_to(router, best, text) if depends_on_last else None
        if last.option.writes and commands_write and not (points or goes_on):
            return None  # A new request of the same kind takes nothing from the one before.
        task = replace(last, said=(*last.said, *_reference(last, text))).continued(text)
        if last.option.kind == "tool" and task.form(router).calls() == last.form(router).calls():
            if best and best is not last.option:
                return last.switched_to(router, best, text)
            # A vague remark never repeats a write.
            return task if best and not last.option.writes else None
        return task


def _cancels_task(text: str) -> bool:
    return is_only("drop", text) or has_cue("refusing", text)


def _reference(last: Task, text: str) -> list[str]:
    """A specialist that starts afresh must be told the reference that it gave, for "cancel it" to work."""
    if CODE.search(text) or not last.option.inner:
        return []
    lines = {
        code: len(set(stems(text)) & set(stems(line)))
        for line in sentences(last.answer)
        for code in CODE.findall(line)
        if code[0].isalpha()
    }
    meant = [code for code, shared in lines.items() if shared == max(lines.values())]
    return [f"({meant[0]})"] if len(meant) == 1 and meant[0].lower() not in last.question.lower() else []
