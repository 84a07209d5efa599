"""@tool: a typed function and its docstring become something that a model can call."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypedDict, Unpack, overload

from chat_app.workspace.definitions import ROLES
from chat_app.workspace.tools.calls import bind_hook, call_and_read, call_read_only
from chat_app.workspace.tools.context import Context
from chat_app.workspace.tools.json_strings import decode_json_strings
from chat_app.workspace.tools.json_values import JsonReader
from chat_app.workspace.tools.options import Declaration
from chat_app.workspace.tools.says import fill
from chat_app.workspace.tools.signatures import Flaw, Signature

if TYPE_CHECKING:
    from jsonschema import ValidationError

    from chat_app.workspace.tools.arguments import ArgumentReader


@dataclass(frozen=True, eq=False)
class Tool:
    """What a model can call, from any tool source. docs/tools.md explains the options."""

    name: str
    description: str
    parameters: dict[str, Any]
    """The JSON Schema that models are shown."""
    function: Callable[..., Any]
    takes_context: bool = False
    title: str | None = None
    says: str | None = None
    aliases: Mapping[str, Mapping[Any, Sequence[str]]] = field(default_factory=dict)
    examples: Sequence[str] = ()
    """Requests that are for this tool. Only the stand-in reads them."""
    after: str | None = None
    writes: bool = False
    local: bool = False
    outside: bool = False
    """It reaches another system, so `test --record` keeps its results."""
    system: str = ""
    """Tells it from another system's tool of the same name."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What decides its result besides the arguments. A recorded result holds only while it is the same."""
    needs_approval: bool | str | Callable[..., Any] = False
    preview: Callable[..., Any] | None = None
    timeout: float = 60
    signature: Signature | None = None
    """None when `parameters` was written by hand."""
    declaration: Declaration | None = None
    flaws: Sequence[Flaw] = ()
    """Kept rather than raised, so that loading can report them beside every other mistake."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """The plain function, for another tool or a unit test to call."""
        return self.function(*args, **kwargs)

    @cached_property
    def _reader(self) -> ArgumentReader:
        from chat_app.workspace.tools.arguments import ArgumentReader

        if self.flaws:
            raise TypeError(f'The tool "{self.name}" {self.flaws[0]}')
        return ArgumentReader(self.schema, self.signature, self.aliases)

    @property
    def schema(self) -> dict[str, Any]:
        """As it was written, with the references that `parameters` leaves out."""
        written = self.declaration and self.declaration.options.get("parameters")
        return self.signature.schema if self.signature else written or self.parameters

    def decode_json_strings(self, sent: dict[str, Any]) -> dict[str, Any]:
        """The arguments, with each list or object that came as a JSON string read as one."""
        return decode_json_strings(sent, self.schema)

    def read_arguments(self, sent: Mapping[str, Any]) -> dict[str, Any]:
        """The function's keyword arguments, or ToolError `invalid_fields` or `invalid_<argument>`."""
        return self._reader.read(sent)

    def without_aliases(self, sent: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments, with each alias replaced by the value that it stands for."""
        return {name: self._reader.unalias(name, value) for name, value in sent.items()}

    def first_error(self, value: Any, part: dict[str, Any]) -> ValidationError | None:
        """Why a value does not fit a part of `schema`, if it does not."""
        error: ValidationError | None = self._reader.first_error(value, part)
        return error

    def needs_offset(self, argument: str) -> bool:
        """Whether a date and time in this argument must carry its UTC offset."""
        fields = self.signature.model.model_fields.values() if self.signature else None
        return fields is None or any(
            each.alias == argument and "AwareDatetime" in repr(each) for each in fields
        )

    async def run(self, ctx: Context, arguments: Mapping[str, Any], reader: JsonReader | None = None) -> Any:
        """What the function returns, or with a reader its JSON. A plain function runs off the event loop."""
        work = partial(self.function, *([ctx] if self.takes_context else []), **arguments)
        return await call_and_read(work, self.function, reader)

    async def approver(self, ctx: Context, arguments: Mapping[str, Any]) -> bool | str:
        """False for nobody, True for the person asking, or a role's name."""
        rule = self.needs_approval
        who = await self._call_hook(rule, ctx, arguments) if callable(rule) else rule
        if isinstance(who, str) and who and who not in ROLES:
            raise ValueError(f'needs_approval of "{self.name}" gave "{who}", which is not a role.')
        # As a role, "user" would show each customer's card to every other customer.
        return who if who in ROLES and who != "user" else bool(who)

    async def preview_text(self, ctx: Context, arguments: Mapping[str, Any]) -> str | None:
        text = await self._call_hook(self.preview, ctx, arguments) if self.preview else None
        return None if text is None else str(text)

    async def _call_hook(self, hook: Callable[..., Any], ctx: Context, arguments: Mapping[str, Any]) -> Any:
        bound = bind_hook(hook, ctx, arguments, self.parameters.get("properties", {}))
        return await call_read_only(ctx, hook, *bound.args, **bound.kwargs)

    def sentence(self, arguments: Mapping[str, Any], result: Any, language: str) -> str | None:
        """`says` filled in from JSON arguments and result; None if there is none or it does not fit."""
        if not self.says:
            return None
        properties = self.parameters.get("properties", {})
        defaults = {name: schema["default"] for name, schema in properties.items() if "default" in schema}
        keys = result if isinstance(result, Mapping) else {}
        return fill(self.says, {**defaults, **arguments, "result": result, **keys}, language)


class Options(TypedDict, total=False):
    name: str
    title: str
    description: str
    parameters: dict[str, Any]
    says: str
    aliases: Mapping[str, Mapping[Any, Sequence[str]]]
    examples: Sequence[str]
    after: str | Tool
    writes: bool
    local: bool
    outside: bool
    needs_approval: bool | str | Callable[..., Any]
    preview: Callable[..., Any]
    timeout: float


@overload
def tool(function: Callable[..., Any], /, **options: Unpack[Options]) -> Tool: ...
@overload
def tool(**options: Unpack[Options]) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(function: Any = None, /, **options: Any) -> Any:
    """Make a function a tool. docs/tools.md explains the options."""
    here = inspect.currentframe()
    scope = here.f_back.f_locals if here and here.f_back else {}
    if isinstance(options.get("after"), Tool):
        options["after"] = options["after"].name
    if function is not None and not callable(function):
        raise TypeError(f"@tool takes its options by name, as in @tool(name={function!r})")

    def declare(function: Callable[..., Any]) -> Tool:
        return build_tool(Declaration(function, options, scope))

    return declare if function is None else declare(function)


def build_tool(declaration: Declaration) -> Tool:
    fields, flaws = declaration.read()
    return Tool(function=declaration.function, declaration=declaration, flaws=flaws, **fields)
