"""@tool: a typed function and its docstring become something that a model can call."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from chat_app.workspace.context import Context


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    """The JSON Schema that models are shown."""
    function: Callable[..., Any]
    takes_context: bool = False
    title: str | None = None
    says: str | None = None
    aliases: Mapping[str, Mapping[Any, Sequence[str]]] = field(default_factory=dict)
    after: str | None = None
    writes: bool = False
    local: bool = False
    needs_approval: bool | str | Callable[..., Any] = False
    preview: Callable[..., Any] | None = None
    timeout: float = 60

    def read_arguments(self, sent: Mapping[str, Any]) -> dict[str, Any]:
        """The function's keyword arguments, or ToolError `invalid_fields` or `invalid_<argument>`."""
        raise NotImplementedError

    async def run(self, ctx: Context, arguments: Mapping[str, Any]) -> Any:
        """Whatever the function returns. A plain function runs off the event loop."""
        raise NotImplementedError

    async def approver(self, ctx: Context, arguments: Mapping[str, Any]) -> bool | str:
        """False for nobody, True for the person asking, or a role's name."""
        raise NotImplementedError

    async def preview_text(self, ctx: Context, arguments: Mapping[str, Any]) -> str | None:
        raise NotImplementedError

    def sentence(self, arguments: Mapping[str, Any], result: Any, language: str) -> str | None:
        """`says` filled in from JSON arguments and result; None if there is none or it does not fit."""
        raise NotImplementedError


def tool(function: Any = None, /, **options: Any) -> Any:
    raise NotImplementedError
