"""Results, failures and missing arguments, in words."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from chat_app.offline.arguments import Form
from chat_app.offline.dates import month_name
from chat_app.offline.history import Answer, Result
from chat_app.offline.options import Option
from chat_app.offline.slots import Slot
from chat_app.offline.words import entries, is_han, spaced
from chat_app.text.catalogue import nearest_language, t
from chat_app.workspace.tools.says import fill

_MAX_ITEMS = 10
_MAX_CHARACTERS = 1200
_MAX_CHOICES = 8
_LABELS = {
    "date": "offline.label_date",
    "time": "offline.label_time",
    "datetime": "offline.label_datetime",
    "email": "offline.label_email",
    "phone": "offline.label_phone",
    "person": "offline.label_person",
    "place": "offline.label_place",
    "address": "offline.label_address",
    "prose": "offline.label_prose",
    "code": "offline.label_code",
    "hours": "offline.label_hours",
    "days": "offline.label_days",
    "months": "offline.label_months",
    "people": "offline.label_people",
    "money": "offline.label_money",
    "pieces": "offline.label_pieces",
}
_HAS_DETERMINER = re.compile(r"(?:the|an?|your|how|wh\w+) ")
_SCHEMA_FAULT = re.compile(r"[\w.\[\]]+ (?:must be|cannot be|is not valid)")


def format_result(option: Option, result: Result, language: str) -> str:
    if result.code:
        return format_failure(option, result, language)
    if said := option.tool and option.tool.sentence(result.arguments, result.data, language):
        return said
    if isinstance(result.data, str) and result.data.count(" ") > 1:
        return result.data[:_MAX_CHARACTERS]
    if result.data in (None, [], {}, ""):
        return t("offline.done" if option.writes else "offline.nothing_found", language)
    given = _plain(list(result.arguments.values()), language)
    subject = (option.title or spaced(option.name).capitalize()) + (f" ({given})" if given else "")
    if isinstance(result.data, dict):
        lines = [_field(key, value, language) for key, value in result.data.items() if value is not None]
    elif isinstance(result.data, list):
        lines = [_plain(item, language) for item in result.data]
    else:
        return f"{subject}: {_plain(result.data, language)}"
    if len(lines) > _MAX_ITEMS:
        lines[_MAX_ITEMS:] = ["…"]
    return "\n".join([f"{subject}:\n", *(f"- {line[:_MAX_CHARACTERS]}" for line in lines)])


def format_failure(option: Option | None, result: Result, language: str) -> str:
    if result.code == "rejected":
        return t("offline.rejected", language)
    slots = option.slots if option else ()
    slot = next((slot for slot in slots if result.code == f"invalid_{slot.path[0]}"), None)
    # An author's own message is for people. The schema's is for models, and in English.
    if not slot or not _SCHEMA_FAULT.match(result.problem):
        return result.problem
    sent = result.arguments.get(slot.path[0])
    value = str(sent).lower() if isinstance(sent, bool) else _plain(sent, language)
    refusal = t("offline.invalid", language, value=value, what=_label(slot, language))
    if limit := re.search(r"must be at (least|most) (-?[\d.]+),", result.problem):
        key = "offline.at_least" if limit[1] == "least" else "offline.at_most"
        return f"{refusal} {t(key, language, limit=limit[2])}"
    return f"{refusal} {t('offline.whole_number', language)}" if "whole number" in result.problem else refusal


def ask_for(form: Form, language: str) -> Answer:
    if ways := next(iter(form.ambiguous.values()), None):
        readings = [" – ".join(map(_spelt_out, days)) for days in ways]
        return Answer(t("offline.which", language, choices=listing(readings, language, "or")), readings)
    wanted = form.to_ask
    what = listing([_label(slot, language) for slot in wanted], language)
    choices = form.offers.get(wanted[0]) or wanted[0].schema.get("enum", [])
    if wanted[0].kind == "boolean":
        choices = [t("workspace.yes", language), t("workspace.no", language)]
    buttons = [str(choice) for choice in choices] if len(choices) <= _MAX_CHOICES else []
    return Answer(t("offline.ask", language, what=what), buttons)


def compare(option: Option, results: Sequence[Result], language: str, *, wanted: bool) -> str | None:
    """The lowest of several results and how far below the next it lies: prices always, others if `wanted`."""
    records = [
        result.data if isinstance(result.data, dict) else {"result": result.data} for result in results
    ]
    keys = [key for key in records[0] if all(type(record.get(key)) in (int, float) for record in records)]
    keys = [
        key for key in keys if key not in results[0].arguments and "code" not in entries("kinds", spaced(key))
    ]
    prices = [key for key in keys if "price" in entries("concepts", spaced(key))]
    totals = [key for key in keys if re.search("total|amount|cents|总|合计", key)]
    priced = prices or "price" in entries("concepts", f"{spaced(option.name)} {option.about}")
    key = next(
        iter([key for key in totals if re.search("total|总|合计", key)] or prices or totals or keys), None
    )
    if key is None or not (wanted or priced):
        return None
    ranked = sorted(zip((record[key] for record in records), results, strict=True), key=lambda pair: pair[0])
    (lowest, winner), (following, runner_up) = ranked[:2]
    if lowest == following:
        return t("offline.tie", language) if lowest == ranked[-1][0] else None
    return t(
        "offline.cheapest" if priced else "offline.lowest",
        language,
        lowest=_distinguishing_arguments(option, winner, results, language),
        other=_distinguishing_arguments(option, runner_up, results, language),
        difference=_amount(option, key, round(following - lowest, 6), language),
    )


def listing(items: Sequence[str], language: str, style: str = "standard") -> str:
    from babel.lists import format_list

    return format_list(items, style, nearest_language(language))  # type: ignore[arg-type]


def _spelt_out(day: str) -> str:
    """Always in English, the only language in which the order of day and month is ambiguous."""
    year, month, number = map(int, day.split("-"))
    return f"{number} {month_name(month)} {year}"


def _distinguishing_arguments(
    option: Option, result: Result, results: Sequence[Result], language: str
) -> str:
    """The arguments that differ between the calls. Ids, and English in Chinese text, use an alias."""
    aliases = option.tool.aliases if option.tool else {}
    words = []
    for name, value in result.arguments.items():
        if any(other.arguments.get(name) != value for other in results):
            others = aliases.get(name, {}).get(value, ()) if isinstance(value, str) else ()
            if "code" not in entries("kinds", spaced(name)):
                foreign = nearest_language(language) == "zh" and str(value).isascii()
                others = [other for other in others if foreign and is_han(other)]
            words.append(others[0] if others else _plain(value, language))
    return " ".join(words)


def _amount(option: Option, key: str, value: float, language: str) -> str:
    """A figure in the form that the tool's `says` gives it, currency and all."""
    field = rf"(?:[A-Z]{{0,3}}[$€£¥] ?)?\{{{re.escape(key)}(?::[^}}]*)?\}}"
    field += r"(?: ?(?:[$€£¥元分%]|[A-Z]{3}\b|(?:c[eé]nt|euro|d[oó]l|peso|pound)\w*))?"
    if option.tool and (shown := re.search(rf"{field}(?: ?[(（]{field}[)）])?", option.tool.says or "")):
        said = replace(option.tool, says=shown[0]).sentence({}, {key: value}, language)
        return said or str(value)
    return _field(key, value, language).partition(": ")[2]


def _label(slot: Slot, language: str) -> str:
    label = slot.label if slot.label[1:2].isupper() else slot.label[:1].lower() + slot.label[1:]
    values = [str(value) for value in slot.schema.get("enum", ())]
    choices = listing(values, language, "or") if 0 < len(values) <= _MAX_CHOICES else ""
    if nearest_language(language) == "en":
        if not slot.about and slot.kind == "date" and "date" not in entries("kinds", label)[:1]:
            label += " date"
        elif not slot.about and slot.unit and slot.unit not in ("money", "weight") and label.endswith("s"):
            label = label if " " in label else f"number of {label}"
        label = label if _HAS_DETERMINER.match(label) else f"the {label}"
    elif not slot.about and label.isascii():
        # With no description there is only a name in code, which is seldom in the person's language.
        if plain := _LABELS.get(slot.unit or slot.kind):
            return t(plain, language) + (f" ({label})" if slot.kind == "code" else "")
        label = t("offline.label_choice" if choices else "offline.label_value", language)
        choices = choices or slot.label
    return f"{label} ({choices})" if choices else label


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
