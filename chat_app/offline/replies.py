"""Results, failures and questions, in words."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from babel.lists import format_list

from chat_app.engine.unanswered_tag import TAG
from chat_app.models.protocol import FormRequest, Reply
from chat_app.offline.history import Result
from chat_app.offline.lexicon import has_cue
from chat_app.offline.routing.words import spaced
from chat_app.offline.situation import Situation
from chat_app.offline.slots import Slot
from chat_app.offline.tasks import Task
from chat_app.text.catalogue import nearest_language
from chat_app.workspace.tools.says import fill

MAX_CHOICES = 10
_MAX_CHARACTERS = 1200
_QUESTIONS = ("offline.ask", "offline.go_ahead", "offline.what_to_change")
_LABELS = {"day": "offline.label_date", "time": "offline.label_time", "person": "offline.label_person"}
_LABELS |= {"prose": "offline.label_prose", "code": "offline.label_code"}
_SCHEMA_FAULT = re.compile(r"[\w.\[\]]+ (?:must be|cannot be|is not valid)")
_SAFE_TO_GUESS = ("greeting", "thanks", "farewell")
_COURTESIES = {
    "thanks": "offline.welcome",
    "farewell": "offline.farewell",
    "person": "offline.nobody",
    "identity": "offline.identity",
    **dict.fromkeys(("yes", "no"), "offline.very_well"),
    **dict.fromkeys(("remember", "forget", "recall"), "offline.no_memory"),
}


def ask(task: Task, lead: str = "") -> Reply:
    """One paragraph that asks for what the task lacks, with its form. `lead` says why."""
    situation, sentences = task.situation, [lead.replace("\n\n", "\n")]
    if task.unclear and not situation.current.corrected:  # A guardrail may take quoted digits for a claim.
        words = _listing([f"“{each}”" for each in task.unclear], situation)
        sentences.append(situation.say("offline.unclear", words=words))
    if task.missing:
        what = _listing([label(slot, situation) for slot in task.missing], situation)
        sentences.append(situation.say("offline.ask", what=what))
    elif not lead:
        sentences.append(f"**{situation.title(task.option)}**: {situation.say('offline.go_ahead')}")
    else:
        sentences.append(situation.say("offline.what_to_change"))
    certain = {slot: found for slot, found in task.values.items() if len(found) == 1 or slot.field.many}
    [values] = replace(task, values=certain).arguments()
    for slot in task.missing:  # Half of a date-time.
        values.pop(slot.field.name, None)
    text, nested = " ".join(filter(None, sentences)), any(slot.kind == "json" for slot in task.missing)
    return Reply(text, form=FormRequest(task.option.name, values), needs_real_model=nested)


def only_asks(answer: str, situation: Situation) -> bool:
    """Whether a specialist's answer is what `ask` writes, so that nothing was done."""
    shapes = (re.escape(situation.say(key, what="\0")).replace("\0", ".+") + "$" for key in _QUESTIONS)
    return "\n\n" not in answer and any(re.search(shape, answer) for shape in shapes)


def label(slot: Slot, situation: Situation) -> str:
    text = slot.about or slot.field.label
    text = text if text[1:2].isupper() else text[:1].lower() + text[1:]
    if nearest_language(situation.language) == "en" and not re.match(r"(?:the|an?|your|how|wh\w+) ", text):
        text = f"the {text}"
    elif not slot.about and slot.kind in _LABELS and text == spaced(slot.field.name):
        text = situation.say(_LABELS[slot.kind])  # A name in code is seldom in the person's language.
    choices = [choice.label for choice in slot.field.choices]
    return f"{text} ({_listing(choices, situation, 'or')})" if 0 < len(choices) <= MAX_CHOICES else text


def without_a_task(situation: Situation, refusal: str | None) -> Reply:
    route, agent = situation.route, situation.agent
    specialists = situation.of_kind("specialist")[:MAX_CHOICES]
    # A wrong guess at yes or no would brush the person off, so those get the question below.
    intent = route.intent or (route.small_talk if route.small_talk in _SAFE_TO_GUESS else None)
    if key := refusal or _COURTESIES.get(intent or ""):
        text = situation.say(key) + (TAG if key == "offline.nobody" else "")
        return Reply(text, needs_real_model=key == "offline.already_done")
    for option in specialists:
        if option.agent and option.title == situation.current.text:
            about = situation.say("offline.specialist", name=option.title, about=option.about)
            return Reply(about, choices=option.agent.examples[:3])
    if not intent:
        likely = route.candidates or ([] if situation.facts.consulted else specialists)
        titles = [title for option in likely if (title := situation.title(option))]
        text = situation.say("offline.choose" if titles else "offline.real_model")
        if route.small_talk:
            return Reply(text, choices=titles)
        return Reply(text + TAG, choices=titles, needs_real_model=True)
    lines = [f"**{option.title}**: {option.about}" for option in specialists]
    lines += [situation.title(option) for option in situation.of_kind("tool")[:MAX_CHOICES]]
    lines = [agent.description, *lines] if agent.knowledge or agent.files or not lines else lines
    samples = [next(iter(option.agent.examples), option.title) for option in specialists if option.agent]
    hello = f"{situation.say('offline.hello', name=agent.name)} {situation.say('offline.abilities')}"
    return Reply(bulleted(hello, lines), choices=samples or agent.examples[:3])


def bulleted(heading: str, lines: Sequence[str]) -> str:
    return "\n".join([f"{heading}\n", *(f"- {line}" for line in lines)]).strip()


def report(situation: Situation, asking: Task | None = None) -> list[str]:
    """A paragraph for each tool's results, except those of the task that is `asking`, which says its own."""
    current, paragraphs = situation.current, []
    names = dict.fromkeys(each.tool for each in current.results)
    used = [situation.options[name] for name in names if name in situation.options]
    for option in used:
        results, task = current.results_of(option.name), Task(option, situation)
        later = [each for each in used if situation.prerequisite(each) is option]
        if not task.tool:
            paragraphs += [_relayed(each, situation) for each in results]
        elif asking and option in (asking.option, situation.prerequisite(asking.option)):
            continue
        elif not any(each.writes for each in later):  # A write's own result says enough.
            lines = [result(task, each) for each in results]
            paragraphs += (
                [bulleted("", lines), "" if later else _cheapest(task, results)] if lines[1:] else lines
            )
    # A question goes last, where the person will answer it.
    return sorted(dict.fromkeys(filter(None, paragraphs)), key=lambda text: text.endswith(("?", "？")))


def _relayed(found: Result, situation: Situation) -> str:
    if found.code or "query" not in found.arguments:
        return found.problem or str(found.get("answer"))
    if quote := situation.quotes.get(found.arguments["query"]):
        cited = f"{quote.text} {quote.cite}"
        return cited if quote.is_sure else situation.say("offline.closest", text=cited)
    if situation.current.corrected and found.get("passages"):
        return situation.say("offline.not_covered_nearest", cite=found.get("passages")[0]["cite"]) + TAG
    return situation.say("offline.not_covered") + TAG


def result(task: Task, found: Result) -> str:
    situation, data, tool = task.situation, found.data, task.option.tool
    if found.code:
        return _failure(task, found)
    if said := tool and tool.sentence(found.arguments, data, situation.language):
        return said
    if isinstance(data, str) and data.count(" ") > 1:
        return data[:_MAX_CHARACTERS]
    if data in (None, [], {}, ""):
        return situation.say("offline.done" if task.writes else "offline.nothing_found")
    given = _plain(list(found.arguments.values()), situation.language)
    if isinstance(data, dict):
        data = [{key: data[key]} for key in data]
    items = data if isinstance(data, list) else [data]
    lines = [line for item in items if (line := _line(item, situation.language))]
    heading = situation.title(task.option) + (f" ({given}):" if given else ":")
    return bulleted(heading, _first(lines))


def _line(item: Any, language: str) -> str:
    """A field that holds a list of records, as a page of results does, gives each a line of its own."""
    for name, records in item.items() if isinstance(item, dict) and len(item) == 1 else ():
        if isinstance(records, list) and any(isinstance(each, dict) for each in records):
            lines = _first([_plain(each, language)[:_MAX_CHARACTERS] for each in records])
            return "\n    - ".join([f"{spaced(name)}:", *lines])
    return _plain(item, language)[:_MAX_CHARACTERS]


def _first(texts: list[str]) -> list[str]:
    return texts[:MAX_CHOICES] + ["…"] * bool(texts[MAX_CHOICES:])


def _failure(task: Task, found: Result) -> str:
    situation = task.situation
    # An author's own message is for people. The schema's is for models, and in English.
    for slot in task.slots if _SCHEMA_FAULT.match(found.problem) else ():
        if task.tool and found.code == f"invalid_{slot.field.name}":
            value = _plain(found.arguments.get(slot.field.name), situation.language)
            errors = task.tool.form.submit(task.tool.form.entries(found.arguments), situation.language).errors
            refusal = situation.say("offline.invalid", value=value, what=label(slot, situation))
            return f"{refusal} {errors.get(slot.field.name, '')}".strip()
    return situation.say("offline.rejected") if found.code == "rejected" else found.problem


def _cheapest(task: Task, results: Sequence[Result]) -> str:
    """The lowest of several prices, and how far below the next it lies. Records are not offers to compare."""
    situation, tool = task.situation, task.option.tool
    results = [each for each in results if isinstance(each.data, dict)]
    keys = [key for each in results[:1] for key in each.data if has_cue("price", spaced(key))]
    keys = [key for key in keys if all(type(each.get(key)) in (int, float) for each in results)]
    are_records = any(slot.kind == "code" and not slot.names for slot in task.slots)
    if not tool or not keys or len(results) < 2 or are_records:
        return ""
    key = max(keys, key=lambda key: "total" in key)
    best, second, *_ = sorted(results, key=lambda each: each.get(key))
    if best.get(key) == second.get(key):
        return situation.say("offline.tie") if len(results) == 2 else ""
    differing = [
        slot for slot in task.slots if len({str(slot.taken_from(each.arguments)) for each in results}) > 1
    ]
    lowest, other = (" ".join(slot.shown(each.arguments) for slot in differing) for each in (best, second))
    # The difference is written as the tool's `says` writes the price, currency and all.
    field = rf"(?:[A-Z]{{0,3}}[$€£¥] ?)?\{{{re.escape(key)}(?::[^}}]*)?\}}"
    field += r"(?: ?(?:[$€£¥元分%]|[A-Z]{3}\b|(?:c[eé]nt|euro|d[oó]l|peso|pound)\w*))?"
    shown = re.search(rf"{field}(?: ?[(（]{field}[)）])?", tool.says or "")
    gap = {key: round(second.get(key) - best.get(key), 6)}
    difference = fill(shown[0], gap, situation.language) if shown else _plain(gap, situation.language)
    return situation.say("offline.cheapest", lowest=lowest, other=other, difference=difference)


def _listing(items: Sequence[str], situation: Situation, style: str = "standard") -> str:
    return format_list(list(dict.fromkeys(items)), style, nearest_language(situation.language))  # type: ignore[arg-type]


def _plain(value: Any, language: str, key: str = "") -> str:
    if isinstance(value, dict):
        shown = {
            spaced(name).removesuffix(" cents"): _plain(item, language, name)
            for name, item in value.items()
            if item is not None
        }
        return ", ".join(f"{name}: {text}" for name, text in shown.items())
    if isinstance(value, list) and (value or not key):
        separator = "; " if any(isinstance(item, dict) for item in value) else ", "
        return separator.join(_first([_plain(item, language) for item in value]))
    in_cents = spaced(key).endswith(" cents") and type(value) is int
    return fill("{value:cents}" if in_cents else "{value}", {"value": value}, language) or ""
