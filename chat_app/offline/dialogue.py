"""Decides whether a message is a new request or goes on with an earlier one, by replaying those before it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from chat_app.offline.follow_ups import Message, is_correction, is_follow_up, is_reply, option_meant
from chat_app.offline.history import Exchange, Result, plain
from chat_app.offline.lexicon import has_cue
from chat_app.offline.mentions import CODE
from chat_app.offline.replies import only_asks
from chat_app.offline.routing.options import Option
from chat_app.offline.situation import Situation
from chat_app.offline.tasks import DONE, MARKS, REJECTED, SEPARATOR, Task, all_tasks
from chat_app.text.normalize import fold
from chat_app.workspace.tools.names import ASK_PREFIX

EXCHANGES_READ = 8
_FORM_MESSAGE = re.compile(r".+(?:\n(?:  |[^\n: ][^\n:]*:).*)+")
_WAITS = "waiting_for_approval"


def messages_read(exchanges: Sequence[Exchange], consulted: bool) -> list[str]:
    """Those that are routed. A specialist reads only its question, which holds all that led to it."""
    *earlier, current = exchanges[-EXCHANGES_READ - 1 :]
    if consulted:
        return current.written.split(SEPARATOR)
    return [*(each.written for each in earlier if not _consultations(each)), current.written]


def _consultations(exchange: Exchange) -> list[Result]:
    asked = (result for result in exchange.results if list(result.arguments) == ["question"])
    return [result for result in asked if result.tool.startswith(ASK_PREFIX)]


class Dialogue:
    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self.recent: list[Task] = []
        self.refusal: str | None = None
        """The key of the sentence that says why the message starts nothing."""
        self._unplaced = ""
        """The last message that started nothing, which a pressed button then takes up."""
        *earlier, self.message = messages_read(situation.exchanges, situation.facts.consulted)
        if situation.facts.consulted:
            self._replay_question(earlier)
        else:
            for exchange in situation.exchanges[-EXCHANGES_READ - 1 : -1]:
                self._replay(exchange)

    def tasks(self, written: str) -> list[Task]:
        """The first rule that knows the message decides. No tasks means that it starts nothing."""
        text, self.refusal = plain(written), None
        commanded = [
            task.option
            for task in all_tasks(self._situation)
            if any(t.is_commanded(text) for t in task.tools)
        ]
        message = Message(written, text, self._situation.routes[text], commanded)
        rules = (self._form, self._button, self._dismissal, self._continuation, self._new_request)
        tasks = next(found for rule in rules if (found := rule(message)) is not None)
        if not tasks and not message.route.intent:
            self._unplaced = text
        return tasks

    def _replay_question(self, messages: Sequence[str]) -> None:
        for message, following in zip(messages, [*messages[1:], ""], strict=False):
            for task in self.tasks(message) if not message.startswith(MARKS) else ():
                # An identifier may have come from a result, which the question does not show.
                could_run = all(slot.kind == "code" for slot in task.missing)
                self._note(task.closed(following) if could_run and following.startswith(MARKS) else task)

    def _replay(self, exchange: Exchange) -> None:
        options, consulted = self._situation.options, _consultations(exchange)
        for result in consulted:
            if result.tool in options and result.code in (None, "withdrawn", _WAITS):
                said = tuple(str(result.arguments["question"]).split(SEPARATOR))
                task = Task(options[result.tool], self._situation, said, answer=result.get("answer", ""))
                self._note_outcome(task, [] if only_asks(task.answer, self._situation) else [result])
        for task in self.tasks(exchange.written) if not consulted else ():
            self._note_outcome(replace(task, answer=exchange.answer), exchange.results_of(task.option.name))

    def _note_outcome(self, task: Task, results: Sequence[Result]) -> None:
        for edit in (edit for result in results for edit in result.edits):
            for tool in (tool for tool in task.tools if tool.form.tool.name == edit.tool):
                message = tool.form.message(edit.arguments, self._situation.language)
                task = task.with_arguments(edit.arguments, message)
        codes = {result.code for result in results}
        if "rejected" in codes or task.answer == self._situation.say("offline.rejected"):
            task = task.closed(REJECTED)
        elif codes & {None, _WAITS}:
            task = task.closed(" ".join([DONE, *dict.fromkeys(CODE.findall(task.answer))][:6]))
        self._note(replace(task, state="waiting") if _WAITS in codes else task)

    def _note(self, task: Task) -> None:
        self.recent = [*(each for each in self.recent if each.option is not task.option), task]
        self._unplaced = ""

    def _form(self, message: Message) -> list[Task] | None:
        """Of two specialists with the form's tool, the last one asked comes first."""
        if not _FORM_MESSAGE.fullmatch(message.written.strip()):
            return None
        for task in (*reversed(self.recent), *all_tasks(self._situation)):
            for tool in task.tools:
                if (arguments := tool.form.read_message(message.written)) is not None:
                    return [Task(task.option, self._situation).with_arguments(arguments, message.written)]
        # Only a specialist itself knows the forms of its MCP tools.
        asking = [last for last in self.recent[-1:] if last.option.agent and last.state == "open"]
        return [last.with_arguments({}, message.written) for last in asking] or None

    def _button(self, message: Message) -> list[Task] | None:
        """A button bears the title of a tool or a specialist. With no question, that one is introduced."""
        for last in self.recent[-1:]:
            if last.option.agent and message.text in (tool.form.title for tool in last.tools):
                return [last.hear(message.text)]
        for option in self._situation.options.values():
            if message.text and fold(message.text) == fold(self._situation.title(option)):
                if self._unplaced or not option.agent:
                    return [self._begin(option, self._unplaced or message.text)]
                return [] if message.text == option.title else None
        return None

    def _dismissal(self, message: Message) -> list[Task] | None:
        """As in "Never mind the refund"."""
        unfinished = (task for task in self.recent if task.state != "done" and message.has("dismissal"))
        readings = (reading for task in unfinished for reading in task.readings(message.text))
        return self._drop() if any(not (each.mentions or each.other_words) for each in readings) else None

    def _continuation(self, message: Message) -> list[Task] | None:
        """After an aside, values alone still go to the request before it."""
        text = message.text
        for task in reversed(self.recent):
            is_last = task is self.recent[-1]
            if task.state == "waiting" and is_correction(task, message):
                return [replace(replace(task, said=task.said[:-1]).hear(text), state="waiting")]
            if is_reply(task, message, is_last):
                heard = task.hear(text)
                refuses = task.tool and message.route.intent == "no" and heard.values == task.values
                return self._drop() if refuses else [heard.best_read(text)]
            if is_last and is_follow_up(task, message):
                return self._follow_up(task, message)
            if any(reading.values for reading in task.readings(text)):
                break  # The values may be this task's, so no older one takes them.
        return None

    def _new_request(self, message: Message) -> list[Task]:
        if message.route.intent == "drop":
            return self._drop()
        if option := self._only_fit(message):
            return [self._begin(option, message.text)]
        tasks: list[Task] = []
        for part in message.route.parts:
            tasks.append(self._begin(part.option, part.text, *tasks[-1:]))
        return tasks

    def _drop(self) -> list[Task]:
        finished = [task for task in self.recent if task.state != "open"]
        self.refusal = "offline.dropped" if len(finished) < len(self.recent) else "offline.nothing_to_drop"
        self.recent = finished
        return []

    def _only_fit(self, message: Message) -> Option | None:
        """A message that is nothing but one tool's words and values is for that tool, however it scored."""
        route = message.route
        if route.intent or (route.option and route.option.writes):
            return None
        lenient, fitting = self._situation.facts.consulted and not route.parts, set()
        for task in all_tasks(self._situation):
            for tool, reading in zip(task.tools, task.readings(message.text), strict=True):
                named = any(slot.kind in ("choice", "code") for slot, each in reading.values.items() if each)
                allowed = not tool.writes or tool.is_commanded(message.text)
                if named and allowed and not reading.unclear and (reading.is_bare or lenient):
                    fitting.add(task.option)
        return fitting.pop() if len(fitting) == 1 else None

    def _begin(self, option: Option, text: str, before: Task | None = None) -> Task:
        """`before` is what the message, or this part of it, follows from."""
        task = Task(option, self._situation)
        for same in (each for each in self.recent if each.option is option):
            # A specialist is told what it has done, so that "cancel my booking" finds the reference.
            may_refer = option.inner and (same is self.recent[-1] or has_cue("change", text))
            if same.state == "open" or (may_refer and same.said[-1] not in MARKS):
                return same.hear(text).best_read(text)
        if before and (not task.writes or (has_cue("pointing", text) and not before.writes)):
            task = task.with_values_of(before)
        task = task.hear(text).with_reference_from(self.recent)
        return task.without_assumed_reference() if task.writes else task.best_read(text)

    def _follow_up(self, last: Task, message: Message) -> list[Task]:
        option, text = option_meant(last, message), message.text
        task = Task(option, self._situation)
        if not task.tool:
            return [replace(task, said=last.said).hear(text)]
        if option is not last.option:
            needs_a_record = task.writes and task.tool.of_kind("code") and not CODE.search(text)
            was_never_made = last.writes and last.state in ("open", "rejected")
            return self._drop() if needs_a_record and was_never_made else [self._begin(option, text, last)]
        if last.state == "rejected":
            return [replace(last.hear(text), needs_yes=True)]
        if last.writes and last.state != "open":
            return self._after_write(last, message)
        return [last.hear(text).best_read(text)]

    def _after_write(self, last: Task, message: Message) -> list[Task]:
        """What has been done is done again only if it is asked for afresh, and then through the form."""
        if last.option in message.commanded and not message.has("change", "negation", "pointing"):
            return [replace(Task(last.option, self._situation).hear(message.text), needs_yes=True)]
        for task in (each.with_reference_from(self.recent) for each in all_tasks(self._situation)):
            if message.corrects and task.tool and task.tool.amends and task.values:
                return [task.hear(message.text).without_assumed_reference()]
        self.refusal = "offline.already_done"
        return []
