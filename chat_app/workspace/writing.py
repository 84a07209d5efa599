"""An agent's definition as its author would write it."""

import io
from typing import Any

from chat_app.workspace.definitions import Agent, Definition

_WIDTH = 110
_SHORT_LIST = 70


def written(definition: Definition) -> Any:
    """Without defaults, and in shorthand where there is one."""
    data: dict[str | None, Any] = {}
    for name, info in type(definition).model_fields.items():
        value = getattr(definition, name)
        if name not in definition.unwritten and (value != info.default or name == "action"):
            data[name] = [_plain(item) for item in value] if isinstance(value, list) else _plain(value)
    return data[definition.shorthand] if list(data) == [definition.shorthand] else data


def _plain(value: Any) -> Any:
    return written(value) if isinstance(value, Definition) else value


def rewrite(text: str, before: Agent | None, after: Agent) -> str:
    """The text of an agent's file with only the changed keys replaced, so that its comments stay."""
    from ruamel.yaml import YAML
    from ruamel.yaml.comments import CommentedMap

    yaml = YAML(pure=True)
    yaml.preserve_quotes, yaml.width = True, _WIDTH
    yaml.indent(mapping=2, sequence=4, offset=2)
    document = yaml.load(text) or CommentedMap()
    old, new = (_in_file(agent) if agent else {} for agent in (before, after))
    for key in Agent.model_fields:
        if key not in new and key in old:
            document.pop(key, None)
        elif new.get(key) != old.get(key):
            document[key] = _styled(new[key])
    output = io.StringIO()
    yaml.dump(document, output)
    return output.getvalue()


def _in_file(agent: Agent) -> dict[str, Any]:
    data: dict[str, Any] = written(agent)
    if agent.instructions_file:
        data.pop("instructions", None)
    return data


def _styled(value: Any) -> Any:
    from ruamel.yaml.comments import CommentedSeq
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

    if isinstance(value, dict):
        return {key: _styled(item) for key, item in value.items()}
    if isinstance(value, list):
        styled = CommentedSeq(map(_styled, value))
        if (
            all(isinstance(item, str) and item.isidentifier() for item in value)
            and len(str(value)) < _SHORT_LIST
        ):
            styled.fa.set_flow_style()
        return styled
    if isinstance(value, str) and not value.replace("\n", "").isprintable():
        return DoubleQuotedScalarString(value)
    return LiteralScalarString(value + "\n") if isinstance(value, str) and "\n" in value else value
