"""Decides whether a message is a new request, a reply or a follow-up, by replaying the ones before it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from chat_app.offline.history import Exchange, Result, plain
from chat_app.offline.lexicon import has_cue
from chat_app.offline.replies import label, only_asks
from chat_app.offline.routing.options import Option
from chat_app.offline.routing.router import Part, Route
from chat_app.offline.routing.words import is_enquiry, is_negated, is_question, stems, words_of
from chat_app.offline.situation import Situation
from chat_app.offline.slots import FREE_TEXT
from chat_app.offline.tasks import DONE, SEPARATOR, Task, start
from chat_app.offline.values import CODE, Reading, subject_words
from chat_app.text.normalize import fold

EXCHANGES_READ = 8


def messages_read(exchanges: Sequence[Exchange], consulted: bool) -> list[str]:
    """A specialist reads only its question, which holds all that led to it."""
    if consulted:
        return exchanges[-1].written.split(SEPARATOR)
    return [exchange.written for exchange in exchanges[-EXCHANGES_READ - 1 :]]


class Dialogue:
    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self.recent: list[Task] = []
        self.refusal: str | None = None
        """The key of the sentence that says why the message starts nothing."""
        self._unplaced = ""
        """The last message that started nothing, which a pressed button then takes up."""
        *earlier, self.message = messages_read(situation.exchanges, situation.facts.consulted)
        if not situation.facts.consulted:
            for exchange in situation.exchanges[-EXCHANGES_READ - 1 : -1]:
                self._replay(exchange)
            return
        for message, following in zip(earlier, [*earlier[1:], ""], strict=False):
            if not message.startswith(DONE):
                self._note([_settled(task, following) for task in self.tasks(message)])

    def tasks(self, written: str) -> list[Task]:
        situation, text = self._situation, plain(written)
        self.refusal = None
        route = situation.routes.get(text, Route())
        tasks = (
            list(self._submitted(written))[:1] or list(self._pressed(text))[:1] or self._place(text, route)
        )
        if not tasks and not route.intent:
            self._unplaced = text
        return tasks

    def _replay(self, exchange: Exchange) -> None:
        options = self._situation.options
        consulted = [each for each in exchange.results if each.tool in options and options[each.tool].agent]
        if consulted:
            answered = [
                each for each in consulted if each.code in (None, "withdrawn", "waiting_for_approval")
            ]
            tasks = [
                Task(options[each.tool], None, tuple(str(each.arguments.get("question")).split(SEPARATOR)))
                for each in answered
            ]
            self._note(
                [
                    self._after(task, [each], str(each.get("answer", "")))
                    for task, each in zip(tasks, answered, strict=True)
                ]
            )
        else:
            tasks = self.tasks(exchange.written)
            self._note(
                [self._after(task, exchange.results_of(task.option.name), exchange.answer) for task in tasks]
            )

    def _after(self, task: Task, results: Sequence[Result], answer: str) -> Task:
        """The task as its turn left it."""
        codes = {result.code for result in results}
        for edit in (edit for result in results for edit in result.edits):
            for option in (each for each in _tools(task.option) if each.name == edit.tool):
                message = self._situation.signatures[option].form.message(
                    edit.arguments, self._situation.language
                )
                task = replace(task, said=(message,)).with_arguments(edit.arguments)
        if "withdrawn" in codes or (
            only_asks(answer, self._situation)
            if task.option.agent
            else None not in codes and "waiting_for_approval" not in codes
        ):
            return replace(task, answer=answer)
        mark = " ".join([DONE, *dict.fromkeys(CODE.findall(answer))][:6])
        state = "waiting" if "waiting_for_approval" in codes else "done"
        return replace(task, said=(*task.said, mark), state=state, answer=answer)  # type: ignore[arg-type]

    def _note(self, tasks: Sequence[Task]) -> None:
        renewed = {task.option for task in tasks}
        self.recent = [*(task for task in self.recent if task.option not in renewed), *tasks]

    def _submitted(self, written: str) -> Iterator[Task]:
        """The task of a form's message. Of two specialists with the tool, the last one asked comes first."""
        for option in (*(task.option for task in reversed(self.recent)), *self._situation.options.values()):
            for tool in _tools(option):
                arguments = self._situation.signatures[tool].form.read_message(written)
                if arguments is not None and "\n" in written.strip():
                    yield replace(start(option, self._situation), said=(written,)).with_arguments(arguments)

    def _pressed(self, text: str) -> Iterator[Task]:
        situation = self._situation
        for task in self.recent[-1:]:
            if task.option.agent and any(situation.title(tool) == text for tool in task.option.inner):
                yield task.hear(text, situation)
        for option in situation.options.values():
            if fold(text).strip(" .") == fold(situation.title(option)) != "":
                unplaced, self._unplaced = self._unplaced, ""
                if unplaced or option.kind == "tool":
                    yield self._begin(option, unplaced or text)

    def _place(self, text: str, route: Route) -> list[Task]:
        situation, last = self._situation, self.recent[-1] if self.recent else None
        if last and last.state == "waiting" and self._corrects(last, text):
            return [replace(replace(last, said=last.said[:-1]).hear(text, situation), state="waiting")]
        for task in reversed(self.recent):
            if self._is_reply(task, text, route):
                heard = task.hear(text, situation)
                refuses = task.tool and route.intent == "no" and heard.values == task.values
                return self._drop() if refuses else [self._improved(heard, text)]
        if last and len(route.parts) < 2 and self._is_follow_up(last, text, route):
            return self._follow_up(last, text, route)
        if route.intent == "drop":
            return self._drop()
        tasks: list[Task] = []
        for part in self._exact_fit(text, route) or route.parts:
            tasks.append(self._begin(part.option, part.text, tasks[-1] if tasks else None))
        return tasks

    def _drop(self) -> list[Task]:
        finished = [task for task in self.recent if task.state != "open"]
        self.refusal = "offline.dropped" if finished != self.recent else "offline.nothing_to_drop"
        self.recent = finished
        return []

    def _exact_fit(self, text: str, route: Route) -> list[Part]:
        """A message that is nothing but one tool's words and values is for that tool, however it scored."""
        fitting: dict[bool, list[Option]] = {True: [], False: []}
        for option in self._situation.options.values() if not route.intent else ():
            for task in (start(tool, self._situation) for tool in _tools(option)):
                reading = task.read(text, self._situation)
                given = [slot for slot, found in reading.values.items() if found]
                names = any(slot.kind in ("choice", "code") for slot in given) and not reading.unclear
                accounted = all(
                    word in str([*reading.values.values()]).lower() for word in reading.other_words
                )
                fits = names and (accounted if task.writes else not reading.other_words)
                if fits and (not task.writes or self._commands(task.option, text)):
                    fitting[task.writes].append(option)
        options = list(dict.fromkeys(fitting[True] or fitting[False]))
        routed = [part.option for part in route.parts if part.option in options]
        keeps_its_route = route.option and route.option.kind == "tool" and not fitting[True]
        return [
            Part(each, text)
            for each in routed[:1] or options
            if (routed or len(options) == 1) and not keeps_its_route
        ]

    def _commands(self, tool: Option, text: str) -> bool:
        """Whether the message has the verb that the tool's title begins with, as something to do."""
        verb = next(iter(stems(self._situation.title(tool))), "\0")
        # Spanish joins pronouns to a verb: "resérvalo".
        has_verb = verb in stems(text) or (
            len(verb) > 4 and any(word.startswith(verb) for word in words_of(text))
        )
        return has_verb and not is_enquiry(text) and not is_negated(text)

    def _begin(self, option: Option, text: str, before: Task | None = None) -> Task:
        """`before` is the part of the same message that came before this one."""
        situation, task = self._situation, start(option, self._situation)
        last = next((each for each in self.recent if each.option is option), None)
        gave_references = last and option.inner and last is self.recent[-1] and last.said[-1] != DONE
        if last and (last.state == "open" or gave_references):
            task = last
        elif before and task.tool and not task.read(text, situation).mentions:
            task = task.with_values_of(before) if has_cue("pointing", text) or not task.writes else task
        elif last and last.writes and has_cue("change", text):
            return replace(task.hear(text, situation), unchanged=True)
        return self._improved(self._with_reference(task.hear(text, situation)), text)

    def _with_reference(self, task: Task) -> Task:
        """Takes a missing identifier from what has just been done, if that gave only one."""
        last = self.recent[-1] if self.recent else None
        if not task.tool or not last or last.state == "open":
            return task
        given = start(task.option, self._situation).read(last.said[-1], self._situation).values
        codes = [slot for slot in task.missing if slot.kind == "code" and slot not in task.values]
        found = {slot: given[slot] for slot in codes if len(given.get(slot, ())) == 1}
        return replace(task, values={**task.values, **found})

    def _improved(self, task: Task, text: str) -> Task:
        """A read gives way to its prerequisite, or to the read that follows it, if that one fits better."""
        situation, best = self._situation, task
        for option in situation.of_kind("tool") if task.tool and not task.writes else ():
            if task.option is situation.prerequisite(option) or option is situation.prerequisite(task.option):
                other = start(option, situation).with_values_of(task).hear(text, situation)
                if (
                    not other.writes
                    and other.is_ready
                    and len(other.values) > len(best.values) * best.is_ready
                ):
                    best = other
        return best

    def _readings(self, task: Task, text: str) -> list[Reading]:
        if task.tool:
            return [task.read(text, self._situation)]
        return [start(tool, self._situation).read(text, self._situation) for tool in task.option.inner]

    def _corrects(self, task: Task, text: str) -> bool:
        marked = has_cue("change", text) or has_cue("negation", text)
        return marked and not is_enquiry(text) and any(each.is_bare for each in self._readings(task, text))

    def _is_reply(self, task: Task, text: str, route: Route) -> bool:
        latest = task is self.recent[-1]
        if task.state != "open" and not (latest and task.option.agent and task.answer.endswith(("?", "？"))):
            return False
        readings = self._readings(task, text)
        asks = is_enquiry(text) and not has_cue("go_on", text)
        if any(each.is_bare for each in readings) and not (
            task.tool and (asks or self._named(text, task.option))
        ):
            return route.intent != "drop" or any(found for each in readings for found in each.values.values())
        if not latest or route.intent in ("yes", "no", "person"):
            return latest and route.intent != "person"
        elsewhere = route.option not in (None, task.option, self._situation.prerequisite(task.option))
        if self._awaits_words(task) and not is_question(text):
            if route.intent:
                return has_cue("own_name", text) or all(len(each.other_words) > 1 for each in readings)
            return not (elsewhere and route.clear and has_cue("wish", text))
        if route.intent or len(route.parts) > 1:
            return False
        if has_cue("change", text) and not asks and not CODE.search(text):
            return bool(task.tool) or not (
                elsewhere and route.clear and all(each.other_words for each in readings)
            )
        if elsewhere or self._named(text, task.option):
            return False
        return not is_question(text) or (not asks and any(each.values for each in readings))

    def _named(self, text: str, besides: Option | None = None) -> list[Option]:
        """The options that have a tool whose verb the message gives, unless `besides` has one too."""
        options = self._situation.options.values()
        named = [option for option in options if any(self._commands(tool, text) for tool in _tools(option))]
        return [] if besides in named else named

    def _awaits_words(self, task: Task) -> bool:
        """Whether the person was asked for free text, which may be about anything."""
        if task.tool:
            return any(slot.kind in FREE_TEXT for slot in task.missing)
        tools = (self._situation.signatures[tool] for tool in task.option.inner)
        slots = (slot for tool in tools for slot in tool.of_kind(*FREE_TEXT))
        return any(label(slot, self._situation.language) in task.answer for slot in slots)

    def _is_follow_up(self, last: Task, text: str, route: Route) -> bool:
        """Whether the message brings no subject of its own, so that it can only be about the last one."""
        situation = self._situation
        undoes = route.intent == "drop" and last.state == "done" and self._named(text)
        if route.intent and not (undoes or (route.intent in ("drop", "no") and self._corrects(last, text))):
            return False
        subject = subject_words(fold(text))
        if not subject and last.option.bases:
            return True
        if len(subject) < 2 and has_cue("pointing", text) and self._named(text) and _tools(last.option):
            return True
        tools = situation.of_kind("tool") if last.tool else last.option.inner
        readings = [start(tool, situation).read(text, situation) for tool in tools]
        elsewhere = route.clear and route.option is not last.option
        points = any(has_cue(name, text) for name in ("pointing", "go_on", "change"))
        if any(not each.other_words and (points or each.mentions) for each in readings):
            alone = (start(tool, situation).hear(text, situation) for tool in tools)
            is_whole = route.option and any(each.is_ready and each.values for each in alone)
            return points or not (is_whole or (elsewhere and not last.tool))
        if has_cue("change", text) and any(each.mentions for each in readings) and not elsewhere:
            return True
        # "And in Oslo?" gives another name to look up.
        reads = (tool for each in _tools(last.option) if not (tool := situation.signatures[each]).writes)
        looks_up = any(slot.field.required for tool in reads for slot in tool.of_kind("text"))
        return looks_up and has_cue("go_on", text) and not elsewhere

    def _follow_up(self, last: Task, text: str, route: Route) -> list[Task]:
        situation, option = self._situation, last.option
        named = self._named(text, option)
        if route.option in named or len(named) == 1:
            option = route.option if route.option in named else named[0]
        elif last.tool and route.option and route.option.kind == "tool" and not route.option.writes:
            # Values alone stay with the last tool, unless it writes and they come in a question.
            enquires = has_cue("aspect", text) or (is_enquiry(text) and not has_cue("go_on", text))
            option = route.option if enquires or last.read(text, situation).other_words else option
        task = start(option, situation)
        if not task.tool:
            return [replace(task, said=last.said).hear(text, situation)]
        if option is last.option and last.writes and last.state != "open":
            return self._after_write(last, text)
        if option is last.option:
            return [self._improved(last.hear(text, situation), text)]
        if (
            last.state == "open"
            and last.writes
            and task.writes
            and task.tool.of_kind("code")
            and not CODE.search(text)
        ):
            return self._drop()  # "Cancel it", of what was never done.
        inherits = has_cue("pointing", text) or task.read(text, situation).mentions or not task.writes
        if inherits and not (last.writes and task.writes):
            task = task.with_values_of(last)
        return [self._improved(self._with_reference(task.hear(text, situation)), text)]

    def _after_write(self, last: Task, text: str) -> list[Task]:
        """What has been done is never done again, unless it is asked for as if for the first time."""
        situation = self._situation
        amending = any(has_cue(name, text) for name in ("pointing", "change", "negation"))
        if self._commands(last.option, text) and not amending:
            return [start(last.option, situation).hear(text, situation)]
        for option in situation.of_kind("tool") if amending and not is_enquiry(text) else ():
            task = self._with_reference(start(option, situation))
            if task.tool and task.tool.amends and task.values:
                return [task.hear(text, situation)]
        self.refusal = "offline.already_done"
        return []


def _tools(option: Option) -> Sequence[Option]:
    return [option] if option.kind == "tool" else option.inner


def _settled(task: Task, following: str) -> Task:
    """A specialist's task, given what follows its message in the question."""
    lacks_only_codes = all(slot.kind == "code" for slot in task.missing) and not task.unclear
    if following.startswith(DONE) and (task.is_ready or lacks_only_codes):
        return replace(task, said=(*task.said, following), state="done")
    return task
