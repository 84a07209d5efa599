"""Whether a message goes on with an earlier task: as a reply, a correction or a follow-up."""

from collections.abc import Sequence
from dataclasses import dataclass

from chat_app.offline.lexicon import has_cue, subject_words
from chat_app.offline.mentions import CODE
from chat_app.offline.replies import label
from chat_app.offline.routing.options import Option
from chat_app.offline.routing.router import Route
from chat_app.offline.routing.words import is_enquiry, is_question
from chat_app.offline.slots import FREE_TEXT
from chat_app.offline.tasks import Task, all_tasks
from chat_app.offline.values import Reading
from chat_app.text.normalize import fold


@dataclass(frozen=True)
class Message:
    written: str
    text: str
    route: Route
    commanded: Sequence[Option]
    """The options whose verb it has, as something to do."""

    def has(self, *cues: str) -> bool:
        return any(has_cue(name, self.text) for name in cues)

    @property
    def subject(self) -> Sequence[object]:
        return subject_words(fold(self.text))

    @property
    def enquires(self) -> bool:
        """ "What about Saturday?" is no enquiry: it gives a value."""
        return is_enquiry(self.text) and not self.has("go_on")

    @property
    def corrects(self) -> bool:
        return self.has("change", "negation") and not is_enquiry(self.text)


def is_correction(task: Task, message: Message) -> bool:
    return message.corrects and _only_values(task.readings(message.text))


def is_reply(task: Task, message: Message, is_last: bool) -> bool:
    """A specialist that has ended on a question is open to one too."""
    is_open = task.state == "open" or bool(is_last and task.option.agent and _asked(task))
    return is_open and (_gives_values(task, message) or (is_last and _answers(task, message)))


def _answers(task: Task, message: Message) -> bool:
    """Whether a message that is more than values is still a reply to the open task."""
    text, route = message.text, message.route
    if route.intent or len(route.parts) > 1:
        return route.intent in ("yes", "no")
    elsewhere = route.option not in (None, task.option, task.situation.prerequisite(task.option))
    if _wants_free_text(task) and not is_question(text):
        return not (elsewhere and route.clear and message.has("wish"))
    if task.tool and message.has("change") and not message.enquires and not CODE.search(text):
        return True
    if _commands_another(task, message) or (elsewhere and route.clear):
        return False
    readings = task.readings(text)
    for_another_tool = elsewhere and route.option and route.option.kind == "tool"
    if any(each.values or (each.mentions and not for_another_tool) for each in readings):
        return not message.enquires
    is_short_answer = (_asked(task) or task.situation.facts.consulted) and len(message.subject) < 3
    is_on_topic = any(not each.other_words for each in readings)
    return (is_short_answer or is_on_topic) and not (elsewhere or is_question(text))


def is_follow_up(last: Task, message: Message) -> bool:
    """Whether the message can only be about the last task."""
    route, subject = message.route, message.subject
    team = [task for task in all_tasks(last.situation) if task.tool] if last.tool else [last]
    readings = [reading for task in team for reading in task.readings(message.text)]
    undoes = route.intent == "drop" and last.state == "done" and message.commanded  # "Cancel it."
    if len(route.parts) > 1 or (route.intent and not undoes):
        return False
    if not subject and last.option.bases and is_question(message.text):  # "And how much is it?"
        return True
    if message.has("pointing", "go_on", "change") and any(not each.other_words for each in readings):
        return True
    if route.clear and route.option is not last.option and not last.tool:
        return False
    swaps = message.has("go_on") and len(subject) < 3 and any(each.values for each in readings)
    return swaps or _only_values(readings)


def _asked(task: Task) -> bool:
    return task.answer.endswith(("?", "？"))


def _only_values(readings: Sequence[Reading]) -> bool:
    return any(each.is_bare for each in readings)


def _commands_another(task: Task, message: Message) -> bool:
    return bool(message.commanded) and task.option not in message.commanded


def _gives_values(task: Task, message: Message) -> bool:
    if task.tool and (message.enquires or _commands_another(task, message)):
        return False
    return message.route.intent != "drop" and _only_values(task.readings(message.text))


def _wants_free_text(task: Task) -> bool:
    """Of a specialist, only its question shows that."""
    slots = (slot for tool in task.tools for slot in tool.of_kind(*FREE_TEXT))
    return any(slot in task.missing or label(slot, task.situation) in task.answer for slot in slots)


def option_meant(last: Task, message: Message) -> Option:
    """The one whose verb a follow-up has, or the read that it asks about. Values alone stay with the last."""
    routed, commanded = message.route.option, message.commanded
    if last.option not in commanded and (routed in commanded or len(commanded) == 1):
        return routed if routed and routed in commanded else commanded[0]
    if last.tool and routed and routed.kind == "tool" and not routed.writes and message.enquires:
        return routed
    return last.option
