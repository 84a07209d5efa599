"""JSON Schemas for the built-in tools."""

from typing import Any

PAGE = {"type": "integer", "minimum": 1, "default": 1}


def text(description: str) -> dict[str, Any]:
    return {"type": "string", "description": description}


def parameters(required: dict[str, Any] | None = None, **optional: Any) -> dict[str, Any]:
    required = required or {}
    return {
        "type": "object",
        "properties": required | optional,
        "required": list(required),
        "additionalProperties": False,
    }
