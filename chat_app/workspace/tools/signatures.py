"""Builds a tool's JSON Schema and description from its function's signature and docstring."""

import inspect
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from textwrap import dedent
from typing import Annotated, Any, get_type_hints, is_typeddict

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, create_model
from pydantic.json_schema import GenerateJsonSchema

from chat_app.workspace.tools.context import Context
from chat_app.workspace.tools.schemas import Schema

_ARGS_SECTION = re.compile(r"^(?:Args|Arguments|Parameters):[ \t]*\n((?:[ \t]+.*\n?|\n)+)", re.MULTILINE)
_ARGS_ENTRY = re.compile(r"^(\w+)(?: *\(.*?\))?:(.*(?:\n[ \t]+.*)*)", re.MULTILINE)


class Flaw(Exception):
    """Something wrong in how a tool is declared. `word` is what to point at in the source."""

    def __init__(self, word: str, problem: str, fix: str) -> None:
        super().__init__(f"{problem} {fix}")
        self.word = word
        self.problem = problem
        self.fix = fix


@dataclass(frozen=True)
class Signature:
    schema: Schema
    """Exact, where the schema that models are shown is simplified."""
    model: type[BaseModel]

    def convert(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """JSON values as the Python ones that the function declares."""
        checked = self.model.model_validate_json(json.dumps(values, default=str))
        return {str(info.alias): getattr(checked, key) for key, info in self.model.model_fields.items()}


class _ClosedSchema(GenerateJsonSchema):
    """A misspelt key in a nested object is refused, where pydantic would drop it silently."""

    def model_schema(self, schema: Any) -> Any:
        return self._close(super().model_schema(schema))

    def typed_dict_schema(self, schema: Any) -> Any:
        return self._close(super().typed_dict_schema(schema))

    def dataclass_schema(self, schema: Any) -> Any:
        return self._close(super().dataclass_schema(schema))

    def decimal_schema(self, schema: Any) -> Any:
        described = super().decimal_schema(schema)
        return {"anyOf": [described["anyOf"][0], {"type": "string"}]} if "anyOf" in described else described

    @staticmethod
    def _close(schema: Schema) -> Schema:
        return {"additionalProperties": False} | schema if "properties" in schema else schema


def split_docstring(function: Callable[..., Any]) -> tuple[str, dict[str, str]]:
    """The description, and what its `Args:` section says of each argument."""
    text = inspect.getdoc(function) or ""
    if not (section := _ARGS_SECTION.search(text)):
        return text, {}
    notes = {name: " ".join(note.split()) for name, note in _ARGS_ENTRY.findall(dedent(section[1]))}
    return (text[: section.start()] + text[section.end() :]).strip(), notes


def is_context(parameter: inspect.Parameter) -> bool:
    annotation = parameter.annotation
    return parameter.name == "ctx" or annotation is Context or annotation in ("Context", "chat_app.Context")


def read_signature(function: Callable[..., Any], scope: Mapping[str, Any]) -> Signature:
    """`scope` holds the names visible where the decorator ran. Raises Flaw."""
    notes = split_docstring(function)[1]
    # Fields go by number, because an argument may have a name that pydantic reserves.
    fields: dict[str, Any] = {}
    for index, (name, parameter) in enumerate(inspect.signature(function).parameters.items()):
        if is_context(parameter):
            if index:
                raise Flaw(name, f'takes "{name}" after other arguments.', f'Put "{name}" first.')
            continue
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise Flaw(
                name,
                f'takes "{name}" in a way that a model cannot fill in by name.',
                "Name each argument, or describe them with @tool(parameters={...}).",
            )
        default = ... if parameter.default is parameter.empty else parameter.default
        described = Field(description=notes[name]) if name in notes else Field()
        annotation = Annotated[_type_of(parameter, function, scope), described, Field(alias=name)]  # type: ignore[valid-type]
        fields[f"argument_{index}"] = (annotation, default)
    try:
        model = create_model("Arguments", __config__=ConfigDict(extra="forbid"), **fields)
        return Signature(model.model_json_schema(schema_generator=_ClosedSchema), model)
    except (PydanticUserError, TypeError) as error:
        raise Flaw(
            "def",
            f"has an argument that JSON cannot carry ({str(error).splitlines()[0].split('. ')[0]}).",
            "Use text, numbers, booleans, Literal, enums, dates, lists, optionals or pydantic models.",
        ) from error


def result_keys(function: Callable[..., Any]) -> list[str] | None:
    """The keys that the function's return type promises, or None if it leaves them open."""
    try:
        returned = get_type_hints(function).get("return")
    except Exception:
        return None
    if isinstance(returned, type) and issubclass(returned, BaseModel):
        open_ended = returned.model_config.get("extra") == "allow"
        return None if open_ended else [*returned.model_fields, *returned.model_computed_fields]
    if is_typeddict(returned):
        return list(returned.__annotations__)
    return [] if returned in (str, int, float, bool) else None


def _type_of(parameter: inspect.Parameter, function: Callable[..., Any], scope: Mapping[str, Any]) -> Any:
    name = parameter.name
    if parameter.annotation is parameter.empty:
        if parameter.default is parameter.empty or parameter.default is None:
            raise Flaw(name, f'does not give the type of "{name}".', f"Write it as in `{name}: str`.")
        return type(parameter.default)

    def holder() -> None: ...

    # One annotation at a time, so that a return type imported only for type checkers does no harm.
    holder.__annotations__ = {name: parameter.annotation}
    module_names = getattr(inspect.unwrap(function), "__globals__", {})
    try:
        annotation = get_type_hints(holder, module_names, dict(scope), include_extras=True)[name]
    except Exception as error:
        raise Flaw(
            name,
            f'gives "{name}" a type that cannot be read: {error}.',
            "Import or define the type in this file, outside `if TYPE_CHECKING`.",
        ) from error
    return annotation | None if parameter.default is None else annotation
