"""An agent's definition as its author would write it."""

from typing import Any

from chat_app.workspace.definitions import Definition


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
