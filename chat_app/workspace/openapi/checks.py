"""Finds the mistakes in the operations that a workspace uses, and in their options."""

import re
from collections.abc import Iterator
from contextlib import suppress

from chat_app.workspace.mistakes import KeyPath, Mistake, lines, suggest
from chat_app.workspace.openapi.binding import Place, places_in, spelling_key
from chat_app.workspace.openapi.customer_ids import (
    is_a_customer_only_here,
    likely_source,
    looks_like_a_customer,
)
from chat_app.workspace.openapi.tools import ApiTool, ApiTools, typed_aliases
from chat_app.workspace.tools.options import TOOL_NAME, read_aliases
from chat_app.workspace.tools.says import template_fields
from chat_app.workspace.tools.schemas import portable
from chat_app.workspace.tools.signatures import Flaw
from chat_app.workspace.workspace import Workspace


def unknown_operation(workspace: Workspace, listed: str) -> tuple[str, str]:
    """How to go on from `uses the tool "shop.getOrder", …`, and the fix."""
    api_name, _, name = listed.partition(".")
    if not (api := workspace.apis.get(api_name)):
        adding = "To add one, run: frontdesk add-api WORKSPACE SPEC"
        return f'but there is no API "{api_name}"', lines(
            suggest(api_name, workspace.apis, "Your APIs are"), adding
        )
    if tool := api.tool(name):
        return f"which cannot be used: {tool.flaws[0].problem}", tool.flaws[0].fix
    names = [f"{api_name}.{each.name}" for each in api.description.summaries()]
    if name in ("", "*"):
        return "but operations are listed one by one", suggest("", names, "Its operations are")
    return f"but {api.description.name} has no such operation", suggest(listed, names, "Its operations are")


def api_mistakes(workspace: Workspace) -> Iterator[Mistake]:
    for name, api in workspace.apis.items():
        if api.api.bind:
            known = api.description.bindable_names()
            for key in api.api.bind:
                if not _is_bindable(api, key, known):
                    problem = (
                        f'"{key}" is bound, but no operation of {api.description.name} has that parameter.'
                    )
                    yield workspace.mistake(None, ("apis", name, "bind", key), problem, suggest(key, known))
        for key in api.api.operations:
            path = ("apis", name, "operations", key)
            if tool := api.tool(key):
                for place, problem, fix in _option_mistakes(workspace, tool):
                    yield workspace.mistake(None, (*path, *place), f'"{key}" {problem}', fix)
            else:
                fix = suggest(key, [each.name for each in api.description.summaries()], "Its operations are")
                yield workspace.mistake(None, path, f'{api.description.name} has no operation "{key}".', fix)


def _is_bindable(api: ApiTools, key: str, known: list[str]) -> bool:
    """Only a header's name may be written in another case."""
    if key in known or key.lower() not in map(str.lower, known):
        return key in known
    operations = (api.description.operation(each.name) for each in api.description.summaries())
    return any(place.is_named(key) for each in operations if each for place in places_in(each))


def _option_mistakes(workspace: Workspace, tool: ApiTool) -> Iterator[tuple[KeyPath, str, str]]:
    endpoint = tool.endpoint
    options, places = endpoint.options, list(places_in(endpoint.operation))
    if options.name and not TOOL_NAME.fullmatch(options.name):
        yield (
            ("name",),
            "has a name that providers refuse.",
            "Use at most 64 unaccented letters, digits, _ and -.",
        )
    if options.writes is False and options.needs_approval:
        yield ("writes",), "only reads, yet needs approval, which is for writes.", "Remove one of the two."
    if endpoint.operation.problem:
        return
    names = [place.name for place in places]
    for key in options.bind:
        if not any(place.is_named(key) for place in places):
            yield ("bind", key), f'binds "{key}", but has no such parameter.', suggest(key, names)
    for option, known in (("unbound", names), ("arguments", [*endpoint.open_parameters, *names])):
        for index, name in enumerate(getattr(options, option) or ()):
            if name not in known:
                yield (option, index), f'has no parameter "{name}".', suggest(name, known)
    for option in ("says", "preview"):
        try:
            named = template_fields(getattr(options, option) or "")
        except ValueError as error:
            yield (
                (option,),
                f"has a `{option}` that cannot be filled in: {error}.",
                'Write it as in "Order {id}."',
            )
            continue
        for name in named if option == "preview" else ():
            if name not in endpoint.arguments:
                yield (
                    (option,),
                    f"previews {{{name}}}, which is no argument.",
                    suggest(name, endpoint.arguments),
                )
    try:
        parameters = portable(tool.schema)
        read_aliases(typed_aliases(options, parameters), parameters)
    except Flaw as flaw:
        yield ("aliases",), flaw.problem, flaw.fix


def option_path(tool: ApiTool) -> KeyPath:
    """Where its options are, or would be, in workspace.yaml."""
    endpoint = tool.endpoint
    written = endpoint.operation.operation_id
    key = written if written in endpoint.api.operations else endpoint.operation.name
    return "apis", endpoint.api_name, "operations", key


def api_warnings(workspace: Workspace) -> Iterator[Mistake]:
    for agent in workspace.agents.values():
        for index, listed in enumerate(() if agent.archived else agent.tools):
            if isinstance(tool := workspace.tools.get(listed), ApiTool) and (
                places := unbound_customer_ids(tool)
            ):
                quoted = " and ".join(f'"{place.name}"' for place in places)
                problem = (
                    f'"{listed}" lets a model choose {quoted}, which looks like a customer\'s id, '
                    "so one customer could reach another's data."
                )
                fix = _how_to_bind(tool, places[0])
                yield workspace.mistake(agent.id, ("tools", index), problem, fix, "unbound_customer", listed)
    for tool in dict.fromkeys(workspace.tools.values()):
        if isinstance(tool, ApiTool):
            yield from _reply_warnings(workspace, tool)


def _how_to_bind(tool: ApiTool, place: Place) -> str:
    def in_the_operation(option: str) -> str:
        return f"operations: {{{option_path(tool)[-1]}: {{{option}}}}}"

    bind = f"bind: {{{place.name}: {likely_source(place)}}}"
    return lines(
        f"Under apis.{tool.endpoint.api_name} in workspace.yaml, fill it from who is asking: "
        f"{in_the_operation(bind) if is_a_customer_only_here(place) else bind}",
        f"Or allow it: {in_the_operation(f'unbound: [{place.name}]')}",
    )


def _reply_warnings(workspace: Workspace, tool: ApiTool) -> Iterator[Mistake]:
    """Only warnings, since a service may send more than its description says."""
    options, known = tool.endpoint.options, tool.endpoint.operation.reply_fields
    named: list[tuple[KeyPath, str]] = [
        (("fields", index), re.split(r"[.\[]", name)[0]) for index, name in enumerate(options.fields)
    ]
    with suppress(ValueError):  # That is a mistake, and reported as one.
        said = template_fields(options.says or "")
        named += [(("says",), name) for name in said if name not in (*tool.endpoint.arguments, "result")]
    for place, name in named:
        if known and name not in known:
            problem = f'the description gives the reply of "{tool.name}" no field "{name}".'
            yield workspace.mistake(None, (*option_path(tool), *place), problem, suggest(name, known))


def unbound_customer_ids(tool: ApiTool) -> list[Place]:
    """The places that a model fills, and that look like a customer's id or like a name that is bound."""
    endpoint = tool.endpoint
    bound = [place.name for place, _ in endpoint.bound]
    spellings = {spelling_key(name) for name in endpoint.api.bind} - {"id"}
    found = {
        place.name: place
        for place in places_in(endpoint.operation)
        if place.parameter in endpoint.arguments.values()
        and not any(f"{place.name}.".startswith(f"{name}.") for name in (*bound, *endpoint.options.unbound))
        and (
            looks_like_a_customer(place, endpoint.operation.path)
            or spelling_key(place.name.rpartition(".")[2]) in spellings
        )
    }
    return list(found.values())
