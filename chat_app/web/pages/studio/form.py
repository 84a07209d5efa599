"""An agent as the fields of its form, and back. The fields have the shape of an agent's file."""

from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import count, takewhile
from typing import Any, get_origin

from starlette.datastructures import FormData

from chat_app.workspace.definitions import Agent, Collaborator, Control, spec_class
from chat_app.workspace.merge import ABSENT, merge
from chat_app.workspace.mistakes import Mistake
from chat_app.workspace.yaml.lists import split_items

Fields = dict[str, Any]

# How each key is typed: as text, a sentence a line, items between lines or commas, or checkboxes.
_AGENT = {
    **dict.fromkeys(("name", "description", "instructions", "model", "reasoning_effort", "files"), "text"),
    "examples": "lines",
    "fallback_models": "items",
    **dict.fromkeys(("audience", "knowledge", "tools", "skills"), "checkboxes"),
    **dict.fromkeys(("hand_off", "memory"), "checkbox"),
}
_OF_A_REMOTE_AGENT = ("name", "description", "examples", "audience", "guardrails")
_LIMITS = dict.fromkeys(("decisions", "output_tokens", "context_tokens"), "text")
_COLLABORATOR = {
    "agent": "text",
    "when": "text",
    "keywords": "items",
    "relay": "checkbox",
    "continues": "checkbox",
}
_GUARDRAIL = {**dict.fromkeys(("kind", "action", "message", "timeout"), "text"), "at": "checkboxes"}


def guardrail_controls(kind: str | None) -> dict[str, Control]:
    """The field for each of a kind's own settings: the one that it names, or else one for its type."""
    spec, controls = spec_class(kind), {}
    for key in spec.settings():
        info = spec.model_fields[key]
        is_list = get_origin(info.annotation) is list
        by_type = Control("items" if is_list else "checkbox" if info.annotation is bool else "line")
        controls[key] = next((each for each in info.metadata if isinstance(each, Control)), by_type)
    return controls


def _guardrail_row(kind: str | None) -> dict[str, str]:
    return _GUARDRAIL | {key: control.widget for key, control in guardrail_controls(kind).items()}


def fields_of(agent: Agent) -> Fields:
    return {
        **_to_fields(agent, _AGENT),
        "limits": _to_fields(agent.limits, _LIMITS),
        "mcp": [use.model_dump() for use in agent.mcp],
        "collaborators": [_to_fields(link, _COLLABORATOR) for link in agent.collaborators],
        "guardrails": [_to_fields(spec, _guardrail_row(spec.kind)) for spec in agent.guardrails],
    }


def new_collaborator(agent_id: str) -> Fields:
    return _to_fields(Collaborator(agent=agent_id), _COLLABORATOR)


def new_guardrail(kind: str) -> Fields:
    return _to_fields(spec_class(kind)(kind=kind), _guardrail_row(kind))


def read_fields(form: FormData, seen: Agent, draft: Agent) -> Fields:
    """The posted fields. The form only switches an MCP server on or off; its other settings are kept."""
    uses = {use.server: use.model_dump() for use in (*seen.mcp, *draft.mcp)}
    fields = _from_form(form, "", _AGENT)
    if fields["examples"] == _lines(seen.examples):  # Unedited: do not split a multi-line example.
        fields["examples"] = list(seen.examples)
    # In the order that it had, so that the order of the boxes is no change.
    for key in ("audience", "tools"):
        kept = [each for each in getattr(seen, key) if each in fields[key]]
        fields[key] = kept + [each for each in fields[key] if each not in kept]
    fields["limits"] = _from_form(form, "limits.", _LIMITS)
    fields["mcp"] = [uses.get(name, {"server": name}) for name in _texts(form, "mcp")]
    fields["collaborators"] = [
        _from_form(form, row, _COLLABORATOR) for row in _rows(form, "collaborators", "agent")
    ]
    fields["guardrails"] = [
        _from_form(form, row, _guardrail_row(_read("text", _texts(form, row + "kind"))))
        for row in _rows(form, "guardrails", "kind")
    ]
    return fields_of(seen) | {key: fields[key] for key in _OF_A_REMOTE_AGENT} if draft.remote else fields


def merged(seen: Agent, typed: Fields, current: Agent) -> tuple[Fields, list[str]]:
    """Merges what was typed with someone else's changes. Also returns the keys that conflict.

    In a conflict what was typed wins, except that a row which they changed is not removed.
    """
    return merge(
        fields_of(seen), typed, fields_of(current), lambda _, ours, theirs: theirs if ours is ABSENT else ours
    )


def field_name(mistake: Mistake) -> str:
    """The field to show it beside."""
    depth = {"collaborators": 3, "guardrails": 3, "limits": 2}.get(str(next(iter(mistake.path), "")), 1)
    return ".".join(map(str, mistake.path[:depth]))


def _rows(form: FormData, key: str, first_field: str) -> Iterator[str]:
    """The prefix of each row's field names, such as `guardrails.0.`."""
    return takewhile(lambda row: row + first_field in form, (f"{key}.{index}." for index in count()))


def _to_fields(definition: object, types: Mapping[str, str]) -> Fields:
    values = {key: getattr(definition, key) for key in types}
    return {
        key: value if isinstance(value, list | bool) else _as_text(value) for key, value in values.items()
    }


def _as_text(value: str | float | Decimal | None) -> str | None:
    return str(value).removesuffix(".0") if isinstance(value, int | float | Decimal) else value or None


def _texts(form: FormData, name: str) -> list[str]:
    values = (value.replace("\r\n", "\n").strip() for value in form.getlist(name) if isinstance(value, str))
    return [value for value in values if value]


def _lines(texts: Iterable[str]) -> list[str]:
    return [line.strip() for text in texts for line in text.split("\n") if line.strip()]


def _from_form(form: FormData, prefix: str, types: Mapping[str, str]) -> Fields:
    return {key: _read(how, _texts(form, prefix + key)) for key, how in types.items()}


def _read(how: str, texts: list[str]) -> Any:
    if how == "items":
        return [item for line in _lines(texts) for item in split_items(line)]
    not_text = {"lines": _lines(texts), "checkboxes": texts, "checkbox": bool(texts)}
    return not_text.get(how, next(iter(texts), None))
