"""Adds keys to a YAML file, keeping its comments and every value that is there."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from ruamel.yaml.error import YAMLError

from chat_app.workspace.mistakes import Mistake, WorkspaceError
from chat_app.workspace.yaml.edits import YamlEditor
from chat_app.workspace.yaml.positions import Positions, Span
from chat_app.workspace.yaml.style import Style


def as_yaml(values: Mapping[str, Any]) -> str:
    return "".join(f"{Style().entry(key, value, 0)}\n" for key, value in values.items())


def written_values(text: str) -> dict[str, Any]:
    """Every scalar as its text, with no `${VAR}` expanded."""
    return dict(_value(Positions(text).root))


def add_keys(name: str, text: str, additions: Mapping[str, Any]) -> str:
    """`additions` holds text, lists and mappings. Raises WorkspaceError if the layout defeats the edit."""
    whole = text.removesuffix("\n") + "\n"
    old = written_values(whole)
    if (new := _with_additions(old, additions)) == old:
        return text
    changed = YamlEditor(whole).change(old, new)
    try:
        is_right = written_values(changed) == new and not _comments(whole) - _comments(changed)
    except YAMLError:
        is_right = False
    if not is_right:
        fix = f"Add this yourself, and run the command again:\n\n{as_yaml(additions)}"
        raise WorkspaceError([Mistake(name, None, "this file cannot be added to as it is laid out.", fix)])
    return changed


def _value(span: Span) -> Any:
    if span.kind == "mapping":
        return {key: _value(child) for key, child in span.entries.items()}
    return [_value(child) for child in span.children] if span.kind == "list" else span.text


def _with_additions(old: Any, additions: Any) -> Any:
    if isinstance(old, dict) and isinstance(additions, Mapping):
        return old | {key: _with_additions(old.get(key), value) for key, value in additions.items()}
    return additions if old in (None, "", "~", "null") else old


def _comments(text: str) -> Counter[str]:
    return Counter(comment.rstrip() for comment in Positions(text).comments.values())
