"""An agent as the fields of its form, and back. The fields have the shape of an agent's file."""

from collections.abc import Iterable, Mapping
from typing import Any

from starlette.datastructures import FormData

from chat_app.workspace.definitions import Agent, Collaborator, GuardrailSpec
from chat_app.workspace.merge import ABSENT, merge
from chat_app.workspace.mistakes import Mistake
from chat_app.workspace.yaml.lists import split_items

Fields = dict[str, Any]

# How each key is typed: as text, a sentence a line, items between lines or commas, ticks, or one tick.
_AGENT = {
    **dict.fromkeys(("name", "description", "instructions", "model", "files"), "text"),
    "examples": "lines",
    **dict.fromkeys(("audience", "fallback_models"), "items"),
    **dict.fromkeys(("knowledge", "tools", "skills"), "ticks"),
    **dict.fromkeys(("hand_off", "memory"), "tick"),
}
_LIMITS = dict.fromkeys(("decisions", "output_tokens", "context_tokens"), "text")
_ROWS = {
    "collaborators": {
        "agent": "text",
        "when": "text",
        "keywords": "items",
        "relay": "tick",
        "continues": "tick",
    },
    "guardrails": {
        **dict.fromkeys(("kind", "action", "message", "timeout", "rule", "model", "function"), "text"),
        **dict.fromkeys(("terms", "allowed", "refused"), "items"),
        **dict.fromkeys(("at", "only"), "ticks"),
    },
}


def fields_of(agent: Agent) -> Fields:
    return {
        **_shown(agent, _AGENT),
        "limits": _shown(agent.limits, _LIMITS),
        "mcp": [use.model_dump() for use in agent.mcp],
        **{key: [_shown(row, kinds) for row in getattr(agent, key)] for key, kinds in _ROWS.items()},
    }


def new_collaborator(agent_id: str) -> Fields:
    return _shown(Collaborator(agent=agent_id), _ROWS["collaborators"])


def new_guardrail(kind: str) -> Fields:
    return _shown(GuardrailSpec.model_validate({"kind": kind}), _ROWS["guardrails"])


def read_fields(form: FormData, seen: Agent, draft: Agent) -> Fields:
    """An MCP server is only switched on or off: what the draft allows of it is not the form's to say."""
    uses = {use.server: use.model_dump() for use in (*seen.mcp, *draft.mcp)}
    fields = _typed(form, "", _AGENT)
    if fields["examples"] == _lines(seen.examples):  # One of several lines stays whole.
        fields["examples"] = list(seen.examples)
    fields["limits"] = _typed(form, "limits.", _LIMITS)
    fields["mcp"] = [uses.get(name, {"server": name}) for name in _texts(form, "mcp")]
    for key, kinds in _ROWS.items():
        fields[key] = []
        while f"{key}.{len(fields[key])}.{next(iter(kinds))}" in form:
            fields[key].append(_typed(form, f"{key}.{len(fields[key])}.", kinds))
    return fields


def merged(seen: Agent, typed: Fields, current: Agent) -> tuple[Fields, list[str]]:
    """What was typed with someone else's changes, and the keys that clash. A changed row stays."""
    return merge(
        fields_of(seen), typed, fields_of(current), lambda _, ours, theirs: theirs if ours is ABSENT else ours
    )


def field_name(mistake: Mistake) -> str:
    """The field to show it beside."""
    depth = {"collaborators": 3, "guardrails": 3, "limits": 2}.get(str(next(iter(mistake.path), "")), 1)
    return ".".join(map(str, mistake.path[:depth]))


def _shown(definition: object, kinds: Mapping[str, str]) -> Fields:
    values = {key: getattr(definition, key) for key in kinds}
    return {key: _as_text(value) if kinds[key] == "text" else value for key, value in values.items()}


def _as_text(value: str | float | None) -> str | None:
    return str(value).removesuffix(".0") if isinstance(value, int | float) else value or None


def _texts(form: FormData, name: str) -> list[str]:
    values = (value.replace("\r\n", "\n").strip() for value in form.getlist(name) if isinstance(value, str))
    return [value for value in values if value]


def _lines(texts: Iterable[str]) -> list[str]:
    return [line.strip() for text in texts for line in text.split("\n") if line.strip()]


def _typed(form: FormData, prefix: str, kinds: Mapping[str, str]) -> Fields:
    return {key: _read(kind, _texts(form, prefix + key)) for key, kind in kinds.items()}


def _read(kind: str, texts: list[str]) -> Any:
    if kind == "items":
        return [item for line in _lines(texts) for item in split_items(line)]
    return {"text": next(iter(texts), None), "lines": _lines(texts), "ticks": texts, "tick": bool(texts)}[
        kind
    ]
