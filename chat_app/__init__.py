"""Frontdesk. These names are all that a workspace's tools.py needs."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chat_app.workspace.tools.context import Context, ToolError
    from chat_app.workspace.tools.tool import tool

__all__ = ["Context", "ToolError", "tool"]

_HOMES = {"tool": "tool", "Context": "context", "ToolError": "context"}


def __getattr__(name: str) -> Any:
    # Late, so that `--help` and the pytest plugin do not pay for pydantic.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"chat_app.workspace.tools.{_HOMES[name]}"), name)
