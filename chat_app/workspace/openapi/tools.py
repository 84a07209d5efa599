"""Makes a workspace's tools from the operations of its APIs."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NoReturn

from chat_app.workspace.apis import Api, OperationOptions
from chat_app.workspace.openapi.description import Description
from chat_app.workspace.openapi.endpoints import Endpoint
from chat_app.workspace.openapi.requests import request_parts
from chat_app.workspace.openapi.schemas import bounded
from chat_app.workspace.tools.context import Context
from chat_app.workspace.tools.options import read_aliases
from chat_app.workspace.tools.says import fill
from chat_app.workspace.tools.schemas import Schema, portable, types_of
from chat_app.workspace.tools.signatures import Flaw
from chat_app.workspace.tools.tool import Tool


@dataclass(frozen=True, eq=False, kw_only=True)
class ApiTool(Tool):
    """Its `function` is supplied by `abilities/openapi/`, which has the connections."""

    endpoint: Endpoint
    written_schema: Schema

    @property
    def schema(self) -> Schema:
        return self.written_schema

    async def preview_text(self, ctx: Context, arguments: Mapping[str, Any]) -> str | None:
        request_parts(self.endpoint, ctx, arguments)  # Nobody is asked to approve what cannot be sent.
        template = self.endpoint.options.preview
        return fill(template, arguments, ctx.language) if template else None


@dataclass(eq=False)
class ApiTools:
    """One API's tools, each made when it is first asked for."""

    name: str
    api: Api
    description: Description
    _made: dict[str, ApiTool | None] = field(default_factory=dict)

    def tool(self, operation_name: str) -> ApiTool | None:
        """None if there is no such operation. One that cannot be used has `flaws`."""
        if operation_name not in self._made:
            if not (operation := self.description.operation(operation_name)):
                return None
            if operation.name not in self._made:
                options = self._options.get(operation.name) or OperationOptions()
                endpoint = Endpoint(self.name, self.api, operation, options)
                self._made[operation.name] = _as_tool(endpoint, self._tool_name(options.after))
            self._made[operation_name] = self._made[operation.name]
        return self._made[operation_name]

    @property
    def chosen(self) -> list[str]:
        """What `operations` names, as an agent would list it. Some may be no operations."""
        earlier = (options.after for options in self.api.operations.values() if options and options.after)
        return [
            f"{self.name}.{key.removeprefix(f'{self.name}.')}" for key in (*self.api.operations, *earlier)
        ]

    @cached_property
    def _options(self) -> dict[str, OperationOptions | None]:
        found = ((self.description.operation(key), options) for key, options in self.api.operations.items())
        return {operation.name: options for operation, options in found if operation}

    def _tool_name(self, written: str | None) -> str | None:
        """`after` may name an operation as an agent lists it."""
        if written and (operation := self.description.operation(written.removeprefix(f"{self.name}."))):
            options = self._options.get(operation.name)
            return (options and options.name) or operation.name
        return written and written.rpartition(".")[2]


def listed_tools(apis: Mapping[str, ApiTools], names: Iterable[str]) -> dict[str, Tool]:
    """Those of the names, such as `shop.getOrder`, that are usable operations."""
    found: dict[str, Tool] = {}
    for name in names:
        api, _, operation = name.partition(".")
        if api in apis and (tool := apis[api].tool(operation)) and not tool.flaws:
            found[name] = tool
    return found


def _as_tool(endpoint: Endpoint, after: str | None) -> ApiTool:
    operation, options = endpoint.operation, endpoint.options
    flaws = []
    schema = bounded(endpoint.schema())
    if operation.problem:
        flaws.append(Flaw("", operation.problem, "Correct the description, or call it from tools.py."))
    elif schema is None:
        fix = f'List the few that it needs, under "operations": {operation.name}: {{arguments: […]}}'
        flaws.append(Flaw("", f"its {len(endpoint.arguments)} arguments are too many to offer a model", fix))
    for parameter in endpoint.missing_credentials:
        key = "query" if parameter.location == "query" else "headers"
        written = "Cookie" if parameter.location == "cookie" else parameter.name
        problem = f'it needs the {parameter.location} "{parameter.name}", which a model may not set'
        flaws.append(Flaw("", problem, f'Give it in workspace.yaml, as in {key}: {{{written}: "${{KEY}}"}}.'))
    schema = schema or portable({})
    parameters = portable(schema)
    aliases: dict[str, dict[Any, list[str]]] = {}
    with suppress(Flaw):  # Reported at its line by `option_mistakes`.
        aliases = read_aliases(typed_aliases(options, parameters), parameters)
    return ApiTool(
        options.name or operation.name,
        options.description or operation.description or f"{operation.method} {operation.path}",
        parameters,
        _not_connected,
        takes_context=True,
        title=options.title or operation.title or None,
        says=options.says,
        aliases=aliases,
        examples=options.examples,
        after=after,
        writes=endpoint.writes,
        needs_approval=endpoint.writes if options.needs_approval is None else options.needs_approval,
        timeout=endpoint.timeout,
        outside=True,
        system=hashlib.sha256(endpoint.api.base_url.encode(errors="replace")).hexdigest()[:12],
        settings={
            "route": f"{operation.method} {operation.path}",
            "bind": {place.name: source for place, source in endpoint.bound},
            "fields": sorted(options.fields),
        },
        flaws=flaws,
        endpoint=endpoint,
        written_schema=schema,
    )


def typed_aliases(options: OperationOptions, parameters: Schema) -> dict[str, dict[Any, list[str]]]:
    """A key in YAML is text, even where the argument is a number."""

    def typed(argument: str, value: str) -> Any:
        is_integer = "integer" in types_of(parameters["properties"].get(argument, {}))
        return int(value) if is_integer and value.isdecimal() else value

    return {
        argument: {typed(argument, value): names for value, names in table.items()}
        for argument, table in options.aliases.items()
    }


def _not_connected(*_: Any, **__: Any) -> NoReturn:
    raise TypeError("An API's operation runs only as a tool of a turn.")
