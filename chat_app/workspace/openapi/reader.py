"""Reads the operations of a parsed description.

openapi-pydantic validates one parameter or body at a time, so a fault costs only the operation that has it.
`referencing` follows `$ref`s, with a registry that cannot fetch anything.
"""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar

import openapi_pydantic as spec
from pydantic import BaseModel, ValidationError
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable

from chat_app.workspace.mistakes import shorten
from chat_app.workspace.openapi.operations import Location, Operation, Parameter, Unsupported
from chat_app.workspace.openapi.paths import path_template
from chat_app.workspace.openapi.schemas import (
    SchemaConverter,
    alternatives,
    as_one_object,
    plain_text,
    without_defaults,
    without_hidden,
)
from chat_app.workspace.tools.schemas import Schema

Model = TypeVar("Model", bound=BaseModel)

_METHODS = ("get", "head", "post", "put", "patch", "delete", "options", "trace")
_MEDIA_TYPES = (r"application/json", r".*[/+]json", r".*/x-www-form-urlencoded", r"(\*|application)/\*")
_MEDIA_TYPES_FOR_TEXT = (r"multipart/form-data", r"text/.*")
_STYLES = {
    "path": ("simple", "label", "matrix"),
    "query": ("form", "spaceDelimited", "pipeDelimited", "deepObject"),
    "header": ("simple",),
    "cookie": ("form",),
}
"""The first of each is the default."""
_MOST_HOPS = 20
_LONGEST_NAME = 64
_LONGEST_TITLE = 80
_LONGEST_DESCRIPTION = 1000


def read_operations(document: dict[str, Any]) -> list[Operation]:
    """In the description's order. One that cannot be used has a `problem`."""
    # Named first, since two paths as written can have one template.
    named = _with_distinct_names(list(_Reader(document).operations()))
    return [each.model_copy(update={"path": path_template(each.path, each.parameters)}) for each in named]


class _Reader:
    def __init__(self, document: dict[str, Any]) -> None:
        self._document = document
        self._resolver = Registry[Any]().resolver_with_root(Resource.opaque(document))
        self._targets: dict[str, Any] = {}
        self._schemas = SchemaConverter(self._look_up)
        self._reply_schemas = SchemaConverter(self._look_up, hidden="writeOnly")
        self._credentials = set(self._api_keys())

    def operations(self) -> Iterator[Operation]:
        for path, written in _mapping(self._document.get("paths")).items():
            if not str(path).startswith("/"):
                continue
            try:
                item = self._resolve(written)
            except Unsupported as error:
                yield Operation(name=_from_route("GET", path), method="GET", path=path, problem=str(error))
                continue
            for method in item:
                if method in _METHODS and isinstance(item[method], dict):
                    yield self._operation(method.upper(), path, item[method], item.get("parameters"))

    def _operation(self, method: str, path: str, written: dict[str, Any], shared: Any) -> Operation:
        operation_id = str(written.get("operationId") or "").strip()
        summary = plain_text(written.get("summary"), _LONGEST_DESCRIPTION).rstrip(".。")
        details = plain_text(written.get("description"), _LONGEST_DESCRIPTION)
        if summary and not details.casefold().startswith(summary.casefold()):
            details = f"{summary}. {details}".strip()
        fields: dict[str, Any] = {
            "name": _tool_name(operation_id) or _from_route(method, path),
            "operation_id": operation_id,
            "method": method,
            "path": path,
            "title": summary if len(summary) <= _LONGEST_TITLE else "",
            "tags": [str(tag) for tag in _list(written.get("tags")) if isinstance(tag, str)],
            "deprecated": written.get("deprecated") is True,
            "description": shorten(details, _LONGEST_DESCRIPTION),
        }
        try:
            if method == "TRACE":
                raise Unsupported("TRACE only sends the request back, with its credentials")
            parameters = self._parameters(path, [*_list(shared), *_list(written.get("parameters"))])
            body = self._body(method, written.get("requestBody"))
            fields |= body | {"parameters": [*parameters, *body.get("parameters", ())]}
        except Unsupported as error:
            return Operation(**fields, problem=str(error))
        except RecursionError:
            return Operation(**fields, problem="its schemas are nested too deeply")
        with suppress(Unsupported, RecursionError):  # A reply is passed on whatever its description says.
            fields["reply_fields"] = self._reply_fields(_mapping(written.get("responses")))
        return Operation(**fields)

    def _parameters(self, path: str, written: list[Any]) -> list[Parameter]:
        """The operation's own replace those of its path."""
        # Postman exports an empty row as a parameter with no name.
        declared = [each for each in map(self._parameter, written) if each.name.strip()]
        in_path = re.findall(r"\{([^{}]+)\}", path_template(path, declared).partition("#")[0])
        found = {
            ("path", name): Parameter(
                name=name, location="path", json_schema={"type": "string"}, required=True, style="simple"
            )
            for name in in_path
        }
        for parameter in declared:
            name = parameter.name.lower() if parameter.location == "header" else parameter.name
            if parameter.location != "path" or name in in_path:
                found[parameter.location, name] = parameter
        return list(found.values())

    def _parameter(self, written: Any) -> Parameter:
        written = self._resolve(written)
        what = f'its parameter "{shorten(str(written.get("name", "")))}"'
        read = _validated(spec.Parameter, written, ("name", "in", "required", "explode"), what)
        location: Location = read.param_in.value
        content = _mapping(written.get("content"))
        schema, style = written.get("schema"), written.get("style") or _STYLES[location][0]
        if content:
            media_type, media = next(iter(content.items()))
            schema, style = _mapping(media).get("schema"), "json" if "json" in str(media_type) else style
        elif style not in _STYLES[location]:
            style = _STYLES[location][0]
        converted = without_hidden(self._schemas.convert(schema or {"type": "string"}))
        if description := plain_text(written.get("description")):
            converted["description"] = description
        return Parameter(
            name=read.name,
            location=location,
            json_schema=converted,
            required=read.required or location == "path",
            style=style,
            explode=style == "form" if read.explode is None else read.explode,
            is_credential=(location, read.name.lower()) in self._credentials,
        )

    def _body(self, method: str, written: Any) -> dict[str, Any]:
        written = self._resolve(written)
        read = _validated(spec.RequestBody, written | {"content": {}}, ("content", "required"), "its body")
        if read.required or method not in ("GET", "HEAD"):
            return self._sent_body(method, written, read.required)
        # Generators give many reads an optional body that means nothing. One with named fields does.
        with suppress(Unsupported):
            body = self._sent_body(method, written, False)
            if fields := [each for each in body.get("parameters", ()) if each.location == "field"]:
                return body | {"parameters": [each.model_copy(update={"required": False}) for each in fields]}
        return {}

    def _sent_body(self, method: str, written: dict[str, Any], required: bool) -> dict[str, Any]:
        content = {str(key).partition(";")[0].strip().lower(): media for key, media in _content(written)}
        if not content:
            return {}
        patterns = (*_MEDIA_TYPES, *_MEDIA_TYPES_FOR_TEXT)
        media_type = next((each for p in patterns for each in content if re.fullmatch(p, each)), None)
        if media_type is None:
            raise Unsupported(f"its body is {' or '.join(content)}, and only JSON, forms and text are sent")
        schema = without_hidden(self._schemas.convert(content[media_type].get("schema")))
        if method == "PATCH":  # A field that is left out keeps its value, and does not take its default.
            schema = without_defaults(schema)
        if media_type.startswith("text/"):
            schema = schema if schema.get("type") == "string" else {"type": "string"}
        if _holds_a_file(schema):
            raise Unsupported("its body is a file, and files cannot be sent")
        if shape := as_one_object(schema):
            parameters = list(self._fields(shape, _mapping(content[media_type].get("encoding"))))
        elif self._is_closed_and_empty(content[media_type].get("schema")):
            parameters = []
        else:
            schema = schema | {"type": "object"} if "form" in media_type else schema
            if description := plain_text(written.get("description")):
                schema = {"description": description} | schema
            parameters = [Parameter(name="body", location="body", json_schema=schema, required=required)]
        return {
            "media_type": "application/json" if "*" in media_type else media_type,
            "body_required": required,
            "parameters": parameters,
        }

    def _is_closed_and_empty(self, schema: Any) -> bool:
        written = self._resolve(schema)
        return written.get("additionalProperties") is False and "patternProperties" not in written

    def _fields(self, shape: Schema, encodings: dict[str, Any]) -> Iterator[Parameter]:
        for name, schema in shape["properties"].items():
            required = name in shape["required"]
            if _holds_a_file(schema):
                if required or len(shape["properties"]) == 1:
                    raise Unsupported(f'its field "{name}" is a file, and files cannot be sent')
                continue
            encoding = _mapping(encodings.get(name))
            style = encoding.get("style") if encoding.get("style") in _STYLES["query"] else "form"
            yield Parameter(
                name=name,
                location="field",
                json_schema=schema,
                required=required,
                style="json" if "json" in str(encoding.get("contentType")) else str(style),
                explode=encoding.get("explode", style == "form") is True,
            )

    def _reply_fields(self, responses: dict[Any, Any]) -> list[str]:
        names: list[str] = []
        for status, response in responses.items():
            for _, media in _content(self._resolve(response)) if str(status).startswith("2") else ():
                for option in alternatives(self._reply_schemas.convert(media.get("schema"), deepest=2)):
                    names += (as_one_object(option.get("items", option)) or {}).get("properties", ())
        return list(dict.fromkeys(names))

    def _api_keys(self) -> Iterator[tuple[str, str]]:
        """The place and name of each."""
        for written in _mapping(_mapping(self._document.get("components")).get("securitySchemes")).values():
            with suppress(Unsupported):
                scheme = _validated(spec.SecurityScheme, self._resolve(written), ("type", "name", "in"), "")
                if scheme.name and scheme.security_scheme_in:
                    yield scheme.security_scheme_in, scheme.name.lower()

    def _resolve(self, written: Any) -> dict[str, Any]:
        """A path, parameter, body or response, with its `$ref` followed."""
        found = _mapping(written)
        for _ in range(_MOST_HOPS):
            if not isinstance(reference := found.get("$ref"), str):
                return found
            found = _mapping(self._look_up(reference)) | {k: v for k, v in found.items() if k != "$ref"}
        raise Unsupported(f'the $ref "{shorten(str(reference), 100)}" leads in a circle')

    def _look_up(self, reference: str) -> Any:
        if reference not in self._targets:
            named = f'the $ref "{shorten(reference, 100)}"'
            if not reference.startswith("#"):
                raise Unsupported(f"{named} is in another file, and the description must be bundled into one")
            try:
                self._targets[reference] = self._resolver.lookup(reference).contents
            except (Unresolvable, ValueError, TypeError):
                raise Unsupported(f"{named} leads nowhere") from None
        return self._targets[reference]


def _validated(model: type[Model], written: dict[str, Any], keys: tuple[str, ...], what: str) -> Model:
    try:
        return model.model_validate({key: written[key] for key in keys if written.get(key) is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise Unsupported(f'{what} has no valid "{".".join(map(str, first["loc"]))}"') from None


def _mapping(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _content(written: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    return [(key, _mapping(media)) for key, media in _mapping(written.get("content")).items()]


def _holds_a_file(schema: Schema) -> bool:
    options = [option for option in alternatives(schema) if option.get("type") != "null"]
    return bool(options) and all(option.get("items", option).get("format") == "binary" for option in options)


def _tool_name(written: str) -> str:
    """Empty if nothing of it can be kept."""
    if re.fullmatch(r"[A-Za-z_][\w-]{0,63}", written, re.ASCII):
        return written
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", written) if not unicodedata.combining(c))
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", unaccented).strip("_-")
    name = f"_{name}" if name[:1].isdigit() else name
    return name if len(name) <= _LONGEST_NAME else _with_hash(name, written)


def _from_route(method: str, path: str) -> str:
    return _tool_name("_".join([method.lower(), *re.findall(r"[A-Za-z0-9]+", path)]))


def _with_hash(name: str, of: str) -> str:
    return f"{name[: _LONGEST_NAME - 7]}_{hashlib.sha256(of.encode(errors='replace')).hexdigest()[:6]}"


def _with_distinct_names(operations: list[Operation]) -> list[Operation]:
    """Operations that share a name are all named by their routes, so that no name depends on their order."""
    for rename in (
        lambda each: _from_route(each.method, each.path),
        lambda each: _with_hash(each.name, f"{each.method} {each.path}"),
    ):
        counts = Counter(each.name for each in operations)
        ids = Counter(each.operation_id for each in operations)
        operations = [
            each
            if counts[each.name] == 1 or (each.name == each.operation_id and ids[each.operation_id] == 1)
            else each.model_copy(update={"name": rename(each)})
            for each in operations
        ]
    return operations
