"""Results, failures and questions, in words."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from chat_app.models.protocol import FormRequest
from chat_app.offline.history import Answer, Result
from chat_app.offline.lexicon import entries, has_cue
from chat_app.offline.quotes import Quote
from chat_app.offline.routing.options import SEARCH
from chat_app.offline.routing.words import spaced
from chat_app.offline.situation import Situation
from chat_app.offline.slots import Slot
from chat_app.offline.tasks import Task, start
from chat_app.text.catalogue import nearest_language
from chat_app.workspace.tools.says import fill
from chat_app.workspace.tools.tool import Tool

MAX_CHOICES = 8
_MAX_ITEMS = 10
_MAX_CHARACTERS = 1200
_SCHEMA_FAULT = re.compile(r"[\w.\[\]]+ (?:must be|cannot be|is not valid)")
_COURTESIES = {
    "thanks": "offline.welcome",
    "farewell": "offline.farewell",
    "yes": "offline.very_well",
    "no": "offline.very_well",
    "person": "offline.nobody",
    "identity": "offline.identity",
    **dict.fromkeys(("remember", "forget", "recall"), "offline.no_memory"),
}


def ask(task: Task, situation: Situation, lead: str = "") -> Answer:
    """One paragraph that asks for what the task lacks, with its form. `lead` says why."""
    language, sentences = situation.language, [lead.replace("\n\n", "\n")] * bool(lead)
    if task.unclear:
        words = _listing([f"“{each}”" for each in dict.fromkeys(task.unclear)], language)
        sentences.append(situation.say("offline.unclear", words=words))
    if wanted := list(dict.fromkeys(label(slot, language) for slot in task.missing)):
        sentences.append(situation.say("offline.ask", what=_listing(wanted, language)))
    else:
        sentences.append(situation.say("offline.go_ahead" if task.unclear else "offline.what_to_change"))
    certain = {slot: found for slot, found in task.values.items() if len(found) == 1 or slot.field.many}
    [values] = replace(task, values=certain).arguments()
    return Answer(" ".join(sentences), form=FormRequest(task.option.name, values))


def only_asks(answer: str, situation: Situation) -> bool:
    """Whether a specialist's answer is what `ask` writes, so that nothing was done."""
    questions = (
        situation.say(key, what="\0") for key in ("offline.ask", "offline.go_ahead", "offline.what_to_change")
    )
    shapes = (re.escape(question).replace("\0", ".+") + "$" for question in questions)
    return "\n\n" not in answer and any(re.search(shape, answer) for shape in shapes)


def label(slot: Slot, language: str) -> str:
    text = slot.about or slot.field.label
    text = text if text[1:2].isupper() else text[:1].lower() + text[1:]
    if nearest_language(language) == "en" and not re.match(r"(?:the|an?|your|how|wh\w+) ", text):
        text = f"the {text}"
    choices = [choice.label for choice in slot.field.choices]
    return f"{text} ({_listing(choices, language, 'or')})" if 0 < len(choices) <= MAX_CHOICES else text


def without_a_task(situation: Situation, refusal: str | None) -> Answer:
    route, specialists = situation.route, list(situation.of_kind("specialist"))
    if key := refusal or _COURTESIES.get(route.intent or ""):
        return Answer(situation.say(key), needs_real_model=key == "offline.already_done")
    if route.intent:
        return _introduction(situation)
    for option in specialists:
        if option.agent and option.title.casefold() == situation.current.text.casefold():
            about = situation.say("offline.specialist", name=option.title, about=option.about)
            return Answer(about, option.agent.examples[:3])
    likely = route.candidates or (specialists if not situation.facts.consulted else ())
    titles = [title for option in likely if (title := situation.title(option))][:MAX_CHOICES]
    return Answer(situation.say("offline.choose" if titles else "offline.real_model"), titles, None, True)


def _introduction(situation: Situation) -> Answer:
    agent, specialists = situation.agent, list(situation.of_kind("specialist"))
    lines = [f"**{option.title}**: {option.about}" for option in specialists]
    lines += [situation.title(option) for option in situation.of_kind("tool")]
    if situation.of_kind("search") or agent.files or not lines:
        lines.insert(0, agent.description)
    samples = [next(iter(option.agent.examples), option.title) for option in specialists if option.agent]
    hello = f"{situation.say('offline.hello', name=agent.name)} {situation.say('offline.abilities')}\n"
    listed = "\n".join([hello, *(f"- {line}" for line in lines[:_MAX_ITEMS])])
    return Answer(listed, samples[:MAX_CHOICES] or agent.examples[:3])


def report(
    situation: Situation, quotes: Mapping[str, Quote | None], asked_about: Sequence[Task]
) -> list[str]:
    """A paragraph for each tool's results, except those of a task whose question says them."""
    current, paragraphs = situation.current, []
    used = [situation.options[each.tool] for each in current.results if each.tool in situation.options]
    said = {option for task in asked_about for option in (task.option, situation.prerequisite(task.option))}
    for option in (option for option in dict.fromkeys(used) if option not in said):
        results, task = current.results_of(option.name), start(option, situation)
        later = [start(each, situation) for each in used if situation.prerequisite(each) is option]
        if not task.tool:
            paragraphs += [_relayed(each, quotes, situation) for each in results]
        elif not any(each.writes for each in later):  # A write's own result says enough.
            lines = [result(task, each, situation) for each in results]
            paragraphs.append("\n".join(f"- {line}" for line in lines) if lines[1:] else lines[0])
            paragraphs += (
                [] if later else _comparison(task, [each for each in results if not each.code], situation)
            )
    # A question goes last, where the person will answer it.
    return sorted(dict.fromkeys(paragraphs), key=lambda paragraph: paragraph.endswith(("?", "？")))


def _relayed(found: Result, quotes: Mapping[str, Quote | None], situation: Situation) -> str:
    if found.code or found.tool != SEARCH:
        return found.problem or str(found.get("answer"))
    if quote := quotes.get(found.arguments.get("query", "")):
        return f"{quote.text} {quote.cite}"
    if situation.current.corrected and found.get("passages"):
        return situation.say("offline.not_covered_nearest", cite=found.get("passages")[0]["cite"])
    return situation.say("offline.not_covered")


def result(task: Task, found: Result, situation: Situation) -> str:
    language, data, tool = situation.language, found.data, task.option.tool
    if found.code:
        return failure(task, found, situation)
    if said := tool and tool.sentence(found.arguments, data, language):
        return said
    if isinstance(data, str) and data.count(" ") > 1:
        return data[:_MAX_CHARACTERS]
    if data in (None, [], {}, ""):
        return situation.say("offline.done" if task.writes else "offline.nothing_found")
    given = _plain(list(found.arguments.values()), language)
    subject = situation.title(task.option) + (f" ({given})" if given else "")
    if isinstance(data, dict):
        data = [{key: value} for key, value in data.items() if value is not None]
    if not isinstance(data, list):
        return f"{subject}: {_plain(data, language)}"
    lines = [_plain(item, language)[:_MAX_CHARACTERS] for item in data[:_MAX_ITEMS]] + ["…"] * bool(
        data[_MAX_ITEMS:]
    )
    return "\n".join([f"{subject}:\n", *(f"- {line}" for line in lines)])


def failure(task: Task, found: Result, situation: Situation) -> str:
    if found.code == "rejected":
        return situation.say("offline.rejected")
    # An author's own message is for people. The schema's is for models, and in English.
    if task.tool and _SCHEMA_FAULT.match(found.problem):
        form = task.tool.form
        errors = form.submit(form.entries(found.arguments), situation.language).errors
        for slot in (slot for slot in task.tool.slots if found.code == f"invalid_{slot.field.path[0]}"):
            value = _plain(found.arguments.get(slot.field.path[0]), situation.language)
            refusal = situation.say("offline.invalid", value=value, what=label(slot, situation.language))
            return f"{refusal} {errors.get(slot.field.name, '')}".strip()
    return found.problem


def _comparison(task: Task, results: Sequence[Result], situation: Situation) -> list[str]:
    """The lowest of several prices, and how far below the next it lies."""
    tool, language = task.option.tool, situation.language
    records = [each.data for each in results if isinstance(each.data, dict)]
    if not tool or not 1 < len(records) == len(results):
        return []
    keys = [key for key in records[0] if all(type(record.get(key)) in (int, float) for record in records)]
    prices = [key for key in keys if has_cue("price", spaced(key))]
    differing = [
        name
        for name, value in results[0].arguments.items()
        if any(each.arguments.get(name) != value for each in results)
    ]
    records_looked_up = any(
        task.tool and slot.kind == "code" and not slot.names
        for slot in (task.tool.slots if task.tool else ())
    )
    if not prices or (records_looked_up and not has_cue("compare", situation.current.text)):
        return []
    key = max(prices, key=lambda key: "total" in key)
    best, second, *_ = ranked = sorted(results, key=lambda each: each.data[key])
    if best.data[key] == second.data[key]:
        return [situation.say("offline.tie")] * (best.data[key] == ranked[-1].data[key])
    lowest, other = (
        " ".join(_shown(tool, name, each.arguments[name], language) for name in differing)
        for each in (best, second)
    )
    difference = _amount(tool, key, round(second.data[key] - best.data[key], 6), language)
    return [situation.say("offline.cheapest", lowest=lowest, other=other, difference=difference)]


def _shown(tool: Tool, name: str, value: Any, language: str) -> str:
    """An id is shown by its first alias."""
    aliases = tool.aliases.get(name, {}).get(value, ()) if isinstance(value, str) else ()
    return aliases[0] if aliases and "code" in entries("kinds", spaced(name)) else _plain(value, language)


def _amount(tool: Tool, key: str, value: float, language: str) -> str:
    """A figure in the form that the tool's `says` gives it, currency and all."""
    field = rf"(?:[A-Z]{{0,3}}[$€£¥] ?)?\{{{re.escape(key)}(?::[^}}]*)?\}}"
    field += r"(?: ?(?:[$€£¥元分%]|[A-Z]{3}\b|(?:c[eé]nt|euro|d[oó]l|peso|pound)\w*))?"
    if shown := re.search(rf"{field}(?: ?[(（]{field}[)）])?", tool.says or ""):
        return replace(tool, says=shown[0]).sentence({}, {key: value}, language) or str(value)
    return _field(key, value, language).partition(": ")[2]


def _listing(items: Sequence[str], language: str, style: str = "standard") -> str:
    from babel.lists import format_list

    return format_list(items, style, nearest_language(language))  # type: ignore[arg-type]


def _field(key: str, value: Any, language: str) -> str:
    name = spaced(key)
    if name.endswith(" cents") and type(value) is int:
        return f"{name.removesuffix(' cents')}: {fill('{value:cents}', {'value': value}, language)}"
    return f"{name}: {_plain(value, language)}"


def _plain(value: Any, language: str) -> str:
    if isinstance(value, dict):
        return ", ".join(_field(key, item, language) for key, item in value.items() if item is not None)
    if isinstance(value, list):
        separator = "; " if any(isinstance(item, dict) for item in value) else ", "
        return separator.join(_plain(item, language) for item in value[:_MAX_ITEMS])
    return fill("{value}", {"value": value}, language) or ""
