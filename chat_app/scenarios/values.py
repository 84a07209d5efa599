"""Converts a scenario's YAML values. YAML alone cannot tell whether 02134 is text or a number."""

import re
from collections.abc import Iterator
from typing import Any

from chat_app.scenarios.matchers import TRUTH, ExpectedScalar
from chat_app.workspace.yaml.document import Node


def as_written(node: Node) -> Any:
    """For comparing: each scalar keeps its text."""
    if node.entries is not None:
        return {key: as_written(child) for key, child in node.entries.items()}
    if node.text is None:
        return [as_written(child) for child in node.items or ()]
    return ExpectedScalar(node.text, node.value)


def as_typed(node: Node, schema: Any, root: dict[str, Any]) -> Any:
    """For sending: the type that the schema asks for where the text allows, and otherwise as it stands."""
    options = list(_alternatives(schema, root))
    if node.entries is not None:
        return {key: as_typed(child, _field(options, key), root) for key, child in node.entries.items()}
    if node.text is None:
        items = {"anyOf": [option.get("items") for option in options]}
        return [as_typed(child, items, root) for child in node.items or ()]
    types = {name for option in options for name in _types(option)}
    if node.quoted or node.value is None:
        return node.value
    if "boolean" in types and node.text.lower() in TRUTH:
        return TRUTH[node.text.lower()]
    if types & {"integer", "number"}:
        padded = "string" not in types and re.fullmatch(r"[-+]?0[0-9]{1,30}", node.text)
        return int(node.text) if padded else node.value
    return node.text if "string" in types else node.value


def _alternatives(schema: Any, root: dict[str, Any], depth: int = 0) -> Iterator[dict[str, Any]]:
    if not isinstance(schema, dict) or depth > 8:
        return
    yield schema
    inner = [*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())]
    if "$ref" in schema:
        target: Any = root
        for key in schema["$ref"].split("/")[1:]:
            target = target.get(key, {})
        inner.append(target)
    for each in inner:
        yield from _alternatives(each, root, depth + 1)


def _field(options: list[dict[str, Any]], key: str) -> dict[str, Any]:
    return {
        "anyOf": [each.get("properties", {}).get(key, each.get("additionalProperties")) for each in options]
    }


def _types(schema: dict[str, Any]) -> list[str]:
    declared = schema.get("type", ["string" for value in schema.get("enum", ()) if isinstance(value, str)])
    return [declared] if isinstance(declared, str) else list(declared)
