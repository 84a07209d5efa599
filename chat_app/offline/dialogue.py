"""Decides whether a message is a new request or goes on with an earlier one, by replaying those before it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from chat_app.offline.history import Exchange, Result, plain
from chat_app.offline.lexicon import has_cue, subject_words
from chat_app.offline.mentions import CODE
from chat_app.offline.replies import label, only_asks
from chat_app.offline.routing.options import Option
from chat_app.offline.routing.router import Part, Route
from chat_app.offline.routing.words import is_enquiry, is_question
from chat_app.offline.situation import Situation
from chat_app.offline.slots import FREE_TEXT
from chat_app.offline.tasks import DONE, SEPARATOR, Task
from chat_app.offline.values import Reading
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
        text, self.refusal = plain(written), None
        route = self._situation.routes[text]
        exact = next(self._submitted(written), None) or next(self._pressed(text), None)
        tasks = [exact] if exact else self._place(text, route)
        self._unplaced = self._unplaced if tasks or route.intent else text
        return tasks

    def _replay_question(self, messages: Sequence[str]) -> None:
        for message, following in zip(messages, [*messages[1:], ""], strict=False):
            for task in self.tasks(message) if not message.startswith(DONE) else ():
                # An identifier may have come from a result, which the question does not show.
                could_run = all(slot.kind == "code" for slot in task.missing)
                self._note(task.done(following) if could_run and following.startswith(DONE) else task)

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
        if codes := {result.code for result in results} & {None, _WAITS}:
            task = task.done(" ".join([DONE, *dict.fromkeys(CODE.findall(task.answer))][:6]))
        self._note(replace(task, state="waiting") if _WAITS in codes else task)

    def _note(self, task: Task) -> None:
        self.recent = [*(each for each in self.recent if each.option is not task.option), task]
        self._unplaced = ""

    def _fresh(self) -> list[Task]:
        return [Task(option, self._situation) for option in self._situation.options.values()]

    def _submitted(self, written: str) -> Iterator[Task]:
        """The task of a form's message. Of two specialists with the tool, the last one asked comes first."""
        for task in (*reversed(self.recent), *self._fresh()) if "\n" in written.strip() else ():
            for tool in task.tools:
                if (arguments := tool.form.read_message(written)) is not None:
                    yield Task(task.option, self._situation).with_arguments(arguments, written)
        # Only a specialist itself knows the forms of its MCP tools.
        for last in self.recent[-1:] if _FORM_MESSAGE.fullmatch(written.strip()) else ():
            if last.option.agent and last.state == "open":
                yield last.with_arguments({}, written)

    def _pressed(self, text: str) -> Iterator[Task]:
        for last in self.recent[-1:]:
            if last.option.agent and text in (tool.form.title for tool in last.tools):
                yield last.hear(text)
        for option in self._situation.options.values():
            is_its_button = text and fold(text) == fold(self._situation.title(option))
            if is_its_button and (self._unplaced or not option.agent):
                yield self._begin(option, self._unplaced or text)

    def _place(self, text: str, route: Route) -> list[Task]:
        if any(option.title == text for option in self._situation.of_kind("specialist")):
            return []  # Its name alone is no question, so it is introduced.
        for task in reversed(self.recent):
            readings = task.readings(text)
            names_it = any(not (each.mentions or each.other_words) for each in readings)
            if task.state != "done" and names_it and has_cue("dismissal", text):
                return self._drop()
            if task.state == "waiting" and _corrects(text, readings):
                return [replace(replace(task, said=task.said[:-1]).hear(text), state="waiting")]
            if self._is_reply(task, text, route, readings):
                heard = task.hear(text)
                refuses = task.tool and route.intent == "no" and heard.values == task.values
                return self._drop() if refuses else [heard.best_read(text)]
            if task is self.recent[-1] and self._is_follow_up(task, text, route):
                return self._follow_up(task, text, route)
            if any(reading.values for reading in readings):
                break  # The values may be this task's, so no older one takes them.
        if route.intent == "drop":
            return self._drop()
        tasks: list[Task] = []
        for part in self._plain_fit(text, route) or route.parts:
            tasks.append(self._begin(part.option, part.text, *tasks[-1:]))
        return tasks

    def _drop(self) -> list[Task]:
        finished = [task for task in self.recent if task.state != "open"]
        self.refusal = "offline.dropped" if len(finished) < len(self.recent) else "offline.nothing_to_drop"
        self.recent = finished
        return []

    def _plain_fit(self, text: str, route: Route) -> list[Part]:
        """A message that is nothing but one tool's words and values is for that tool, however it scored."""
        commanded = self._commanded(text)
        lenient = self._situation.facts.consulted and not route.parts
        fitting = [
            task.option
            for task in self._fresh()
            for tool, reading in zip(task.tools, task.readings(text), strict=True)
            if (reading.is_bare or lenient)
            and not reading.unclear
            and (not tool.writes or tool.is_commanded(text))
            if any(slot.kind in ("choice", "code") and found for slot, found in reading.values.items())
        ]
        fitting = [option for option in fitting if option in commanded] or fitting
        settled = route.intent or (route.option and route.option.writes)
        return [Part(fitting[0], text)] if len(set(fitting)) == 1 and not settled else []

    def _commanded(self, text: str) -> list[Option]:
        return [task.option for task in self._fresh() if any(tool.is_commanded(text) for tool in task.tools)]

    def _begin(self, option: Option, text: str, before: Task | None = None) -> Task:
        """`before` is what the message, or this part of it, follows from."""
        task = Task(option, self._situation)
        for same in (each for each in self.recent if each.option is option):
            # A specialist is told of the references that it has just given, for "cancel my booking" to work.
            if same.state == "open" or (option.inner and same is self.recent[-1] and same.said[-1] != DONE):
                return same.hear(text).best_read(text)
            if same.writes and has_cue("change", text):
                return replace(task.hear(text), unchanged=True)
        if before and not (task.writes and before.writes):
            task = task.with_values_of(before) if has_cue("pointing", text) or not task.writes else task
        return task.hear(text).with_reference_from(self.recent).best_read(text)

    def _is_reply(self, task: Task, text: str, route: Route, readings: Sequence[Reading]) -> bool:
        latest, commanded = task is self.recent[-1], self._commanded(text)
        if task.state != "open" and not (latest and task.option.agent and task.answer.endswith(("?", "？"))):
            return False
        asks = is_enquiry(text) and not has_cue("go_on", text)
        wants_another = bool(commanded) and task.option not in commanded
        if any(each.is_bare for each in readings) and not (task.tool and (asks or wants_another)):
            return route.intent != "drop" or any(found for each in readings for found in each.values.values())
        if not latest or (route.intent and not has_cue("own_name", text)) or len(route.parts) > 1:
            return latest and route.intent in ("yes", "no")
        elsewhere = route.option not in (None, task.option, self._situation.prerequisite(task.option))
        free_text = [slot for tool in task.tools for slot in tool.of_kind(*FREE_TEXT)]
        if not is_question(text) and any(
            each in task.missing or label(each, self._situation) in task.answer for each in free_text
        ):
            return not (elsewhere and route.clear and has_cue("wish", text))
        if task.tool and has_cue("change", text) and not asks and not CODE.search(text):
            return True
        gives = not asks and any(each.values for each in readings)
        if wants_another or (elsewhere and (route.clear or not gives)):
            return False
        return gives or (not is_question(text) and len(subject_words(fold(text))) < 3)

    def _is_follow_up(self, last: Task, text: str, route: Route) -> bool:
        """Whether the message brings no subject of its own, so that it can only be about the last one."""
        team = [task for task in self._fresh() if task.tool] if last.tool else [last]
        readings = [reading for task in team for reading in task.readings(text)]
        subject, commands = subject_words(fold(text)), bool(readings and self._commanded(text))
        undoes = route.intent == "drop" and last.state == "done" and commands
        if len(route.parts) > 1 or (route.intent and not undoes and not _corrects(text, readings)):
            return False
        if not subject and last.option.bases and is_question(text):  # "And how much is it?"
            return True
        if len(subject) < 2 and commands and has_cue("pointing", text):  # "Book it."
            return True
        stays = not route.clear or route.option is last.option or bool(last.tool)
        if any(has_cue(name, text) for name in ("pointing", "go_on", "change")):
            swaps = has_cue("go_on", text) and len(subject) < 3 and any(each.values for each in readings)
            changes = has_cue("change", text) and any(each.mentions for each in readings)
            return any(not each.other_words for each in readings) or ((swaps or changes) and stays)
        return stays and any(each.is_bare for each in readings)

    def _follow_up(self, last: Task, text: str, route: Route) -> list[Task]:
        option, commanded = last.option, self._commanded(text)
        if option not in commanded and (route.option in commanded or len(commanded) == 1):
            option = route.option if route.option in commanded else commanded[0]
        elif last.tool and route.option and route.option.kind == "tool" and not route.option.writes:
            # Values alone stay with the last tool.
            asks = has_cue("aspect", text) or (is_enquiry(text) and not has_cue("go_on", text))
            option = route.option if asks or last.readings(text)[0].other_words else option
        task = Task(option, self._situation)
        if not task.tool:
            return [replace(task, said=last.said).hear(text)]
        if option is last.option and last.writes and last.state != "open":
            return self._after_write(last, text)
        if option is last.option:
            return [last.hear(text).best_read(text)]
        needs_a_record = task.writes and task.tool.of_kind("code") and not CODE.search(text)
        if needs_a_record and last.writes and last.state == "open":
            return self._drop()  # "Cancel it", of what was never done.
        return [self._begin(option, text, last)]

    def _after_write(self, last: Task, text: str) -> list[Task]:
        """What has been done is never done again, unless it is asked for as if for the first time."""
        corrects = has_cue("change", text) or has_cue("negation", text)
        if last.option in self._commanded(text) and not (corrects or has_cue("pointing", text)):
            return [Task(last.option, self._situation).hear(text)]
        for task in (each.with_reference_from(self.recent) for each in self._fresh()):
            if corrects and not is_enquiry(text) and task.tool and task.tool.amends and task.values:
                return [task.hear(text)]
        self.refusal = "offline.already_done"
        return []


def _corrects(text: str, readings: Sequence[Reading]) -> bool:
    marked = has_cue("change", text) or has_cue("negation", text)
    return marked and not is_enquiry(text) and any(each.is_bare for each in readings)
