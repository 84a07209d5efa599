"""Checking the options of @tool, and turning them into a Tool's fields."""

import inspect
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from chat_app.workspace.definitions import ROLES
from chat_app.workspace.mistakes import suggest
from chat_app.workspace.tools.calls import bind_hook
from chat_app.workspace.tools.says import template_fields
from chat_app.workspace.tools.schemas import Schema, portable
from chat_app.workspace.tools.signatures import Flaw, is_context, read_signature, result_keys, split_docstring

TOOL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")

_OPTIONS: dict[str, tuple[Any, str]] = {
    "name": (str, "text"),
    "title": (str, "text"),
    "description": (str, "text"),
    "parameters": (dict, "a JSON Schema"),
    "says": (str, "text"),
    "aliases": (Mapping, 'a dictionary such as {"argument": {"value": ["other name"]}}'),
    "examples": ((list, tuple), 'a list of requests, such as ["Where is my order?"]'),
    "after": (str, "the name of one tool"),
    "writes": (bool, "True or False"),
    "local": (bool, "True or False"),
    "outside": (bool, "True or False"),
    "needs_approval": ((bool, str, Callable), "True, a role's name or a function"),
    "preview": (Callable, "a function"),
    "timeout": ((int, float), "a number of seconds"),
}


@dataclass(frozen=True)
class Declaration:
    function: Callable[..., Any]
    options: Mapping[str, Any]
    scope: Mapping[str, Any]
    """The names visible where the decorator ran, for annotations that are written as text."""

    def read(self) -> tuple[dict[str, Any], list[Flaw]]:
        """The fields of the Tool, and whatever is wrong with them."""
        flaws = [flaw for name, value in self.options.items() if (flaw := _option_flaw(name, value))]
        refused = {flaw.word for flaw in flaws}
        fields = {k: v for k, v in self.options.items() if v is not None and k not in refused}
        fields.setdefault("name", getattr(self.function, "__name__", ""))
        fields.setdefault("description", split_docstring(self.function)[0])
        fields["writes"] = any(fields.get(option) for option in ("writes", "local", "needs_approval"))
        first = next(iter(inspect.signature(self.function).parameters.values()), None)
        fields["takes_context"] = first is not None and is_context(first)
        flaws += _value_flaws(fields)
        try:
            if "parameters" in fields:
                _check_schema(fields["parameters"], self.function, fields["takes_context"])
            else:
                fields["signature"] = read_signature(self.function, self.scope)
                fields["parameters"] = fields["signature"].schema
            fields["parameters"] = portable(fields["parameters"])
            flaws += [*_hook_flaws(fields), *_says_flaws(fields, self.function)]
            fields["aliases"] = read_aliases(fields.get("aliases", {}), fields["parameters"])
        except Flaw as flaw:
            flaws.append(flaw)
            fields |= {"parameters": portable({}), "aliases": {}}
        return fields, flaws


def _option_flaw(name: str, value: object) -> Flaw | None:
    if name not in _OPTIONS:
        return Flaw(name, f'has the option "{name}", which does not exist.', suggest(name, _OPTIONS))
    kinds, wanted = _OPTIONS[name]
    fits = isinstance(value, kinds)
    if name == "examples" and isinstance(value, list | tuple):
        fits = all(isinstance(example, str) and example.strip() for example in value)
    if value is not None and not fits:
        return Flaw(name, f"has {name}={value!r}.", f"Give it {wanted}.")
    return None


def _value_flaws(fields: Mapping[str, Any]) -> Iterator[Flaw]:
    if not TOOL_NAME.fullmatch(fields["name"]):
        yield Flaw(
            "name",
            "has a name that providers refuse.",
            'Give it one of at most 64 unaccented letters, digits, _ and -, as in @tool(name="find_order").',
        )
    if fields.get("outside") and fields.get("local"):
        problem = "is both `local` and `outside`, so a test would really make its write."
        yield Flaw("local", problem, "Change local=True to writes=True.")
    if not fields.get("timeout", 1) > 0:
        yield Flaw("timeout", f"has timeout={fields['timeout']}.", "Give it a number of seconds above 0.")
    if isinstance(role := fields.get("needs_approval"), str) and role not in ROLES:
        problem = f'needs approval from "{role}", which is not a role.'
        yield Flaw("needs_approval", problem, suggest(role, ROLES, "The roles are"))


def _says_flaws(fields: Mapping[str, Any], function: Callable[..., Any]) -> Iterator[Flaw]:
    try:
        named = template_fields(fields.get("says", ""))
    except ValueError as error:
        yield Flaw(
            "says",
            f"has a `says` that cannot be filled in: {error}.",
            'Write it as in "Order {number} costs {total:cents}.", and double a brace to show it.',
        )
        return
    if named and (keys := result_keys(function)) is not None:
        known = [*fields["parameters"]["properties"], *keys, "result"]
        for name in named:
            if name not in known:
                problem = f"says {{{name}}}, which is neither an argument nor a key of its result."
                yield Flaw("says", problem, suggest(name, known, "It may say"))


def _hook_flaws(fields: Mapping[str, Any]) -> Iterator[Flaw]:
    names = fields["parameters"]["properties"]
    for option in ("needs_approval", "preview"):
        if callable(hook := fields.get(option)):
            try:
                bind_hook(hook, None, dict.fromkeys(names), names)
            except TypeError as error:
                fix = f"It may take any of: {', '.join(['ctx', *names])}."
                yield Flaw(option, f"has a `{option}` function that cannot be called: {error}.", fix)


def _check_schema(schema: Schema, function: Callable[..., Any], takes_context: bool) -> None:
    from jsonschema import Draft202012Validator, SchemaError, validators

    fix = 'Write it as in {"type": "object", "properties": {"city": {"type": "string"}}}.'
    try:
        validators.validator_for(schema, Draft202012Validator).check_schema(schema)
    except SchemaError as error:
        problem = f"has `parameters` that are not a JSON Schema: {error.message} (at {error.json_path})."
        raise Flaw("parameters", problem, fix) from error
    if schema.get("type", "object" if "properties" in schema or not schema else None) != "object":
        raise Flaw("parameters", "has `parameters` that do not describe an object.", fix)
    try:
        inspect.signature(function).bind(*[None] * takes_context, **schema.get("properties", {}))
    except TypeError as error:
        problem = f"does not take the arguments in its `parameters`: {error}."
        raise Flaw("parameters", problem, "Give the function the same names, or **arguments.") from error


def read_aliases(aliases: Mapping[str, Any], parameters: Schema) -> dict[str, dict[Any, list[str]]]:
    """The aliases with JSON values. They are also added to `parameters`, for models to see."""
    read: dict[str, dict[Any, list[str]]] = {}
    for argument, table in aliases.items():
        if (schema := parameters["properties"].get(argument)) is None:
            problem = f'has aliases for "{argument}", which is not one of its arguments.'
            raise Flaw("aliases", problem, suggest(argument, parameters["properties"], "Its arguments are"))
        if not isinstance(table, Mapping):
            fix = f'Write them as in {{"{argument}": {{"value": ["other name"]}}}}.'
            raise Flaw("aliases", f'has aliases for "{argument}" that do not say which value they name.', fix)
        read[argument] = {
            to_jsonable_python(value): list(
                map(str, names if isinstance(names, list | tuple | set) else [names])
            )
            for value, names in table.items()
        }
        _check_alias_values(argument, read[argument], schema.get("items", schema).get("enum"))
        told = "; ".join(
            f"{json.dumps(value, ensure_ascii=False)} for {', '.join(names)}"
            for value, names in read[argument].items()
            if names
        )
        if told:
            schema["description"] = f"{schema.get('description', '')} Use {told}.".strip()
    return read


def _check_alias_values(argument: str, table: Mapping[Any, list[str]], choices: list[Any] | None) -> None:
    from chat_app.workspace.tools.arguments import alias_key

    meanings: dict[str, Any] = {}
    for value, names in table.items():
        if choices is not None and value not in choices:
            problem = f'has aliases for "{value}", which "{argument}" cannot be.'
            raise Flaw("aliases", problem, suggest(str(value), map(str, choices)))
        for name in names:
            if (other := meanings.setdefault(alias_key(name), value)) != value:
                problem = f'uses the alias "{name}" for both "{other}" and "{value}".'
                raise Flaw("aliases", problem, "Keep it for one of them.")
