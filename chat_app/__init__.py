"""Frontdesk. These names are all that a workspace's tools.py needs."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chat_app.workspace.context import Context
    from chat_app.workspace.errors import ToolError
    from chat_app.workspace.tools import tool

__all__ = ["Context", "ToolError", "tool"]

_HOMES = {"Context": "context", "ToolError": "errors", "tool": "tools"}


def __getattr__(name: str) -> Any:
    # Late, so that `--help` and the pytest plugin do not pay for pydantic.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"chat_app.workspace.{_HOMES[name]}"), name)
