"""Writes a tool's arguments as the parts of an HTTP request, in the styles that the description gives."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any
from urllib.parse import quote, unquote
from zoneinfo import ZoneInfo

from chat_app.text.catalogue import t
from chat_app.workspace.openapi.binding import filled, places_given, places_of, spelling_key, value_for
from chat_app.workspace.openapi.endpoints import Endpoint
from chat_app.workspace.openapi.operations import Parameter
from chat_app.workspace.tools.context import Context, ToolError
from chat_app.workspace.tools.offsets import with_offsets

Pairs = list[tuple[str, str]]

_SEPARATORS = {"spaceDelimited": " ", "pipeDelimited": "|"}
_ABSENT = object()


@dataclass
class RequestParts:
    """Without the API's address and credentials."""

    path: str
    query: Pairs = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    form: Pairs | None = None
    content: str | None = None


@dataclass(frozen=True)
class _Value:
    parameter: Parameter
    value: Any
    argument: str | None
    """None if it is bound."""

    def refused(self, problem: str, language: str) -> ToolError:
        if self.argument is None:
            return ToolError(
                t("apis.bound_value_unusable", language), "not_identified", "Tell the person so."
            )
        hint = f"Correct {self.argument} and call it again, or ask for the right value."
        return ToolError(f"{self.argument} {problem}.", f"invalid_{self.argument}", hint)


def request_parts(endpoint: Endpoint, ctx: Context, arguments: Mapping[str, Any]) -> RequestParts:
    """Raises ToolError if a bound value is missing, or an argument would reach beyond its own place."""
    operation = endpoint.operation
    values = list(_values(endpoint, ctx, arguments))
    parts = RequestParts(_path(operation.path, values, ctx.language))
    for each in values:
        parameter = each.parameter
        _refuse_a_bound_name(endpoint, each, ctx.language)
        if parameter.location == "query":
            parts.query += _checked(endpoint, each, _pairs(parameter, each.value), ctx.language)
        elif parameter.location in ("header", "cookie") and each.value is not None:
            text = ",".join(_words(parameter, each.value)).strip()
            if re.search(r"[\x00-\x1f\x7f]", text):
                raise each.refused("must be one line of text", ctx.language)
            if parameter.location == "header":
                parts.headers[parameter.name] = text
            else:
                cookies = [parts.headers.get("Cookie"), f"{parameter.name}={quote(text, safe='@')}"]
                parts.headers["Cookie"] = "; ".join(filter(None, cookies))
    _add_body(parts, endpoint, [v for v in values if v.parameter.location in ("field", "body")], ctx.language)
    return parts


def _values(endpoint: Endpoint, ctx: Context, arguments: Mapping[str, Any]) -> Iterator[_Value]:
    # In the server's own zone, `now` has only today's offset.
    zone = ctx.now.tzinfo if isinstance(ctx.now.tzinfo, ZoneInfo) else None
    for parameter in endpoint.operation.parameters:
        argument = next((name for name, each in endpoint.arguments.items() if each is parameter), None)
        default = {} if parameter.required and endpoint.may_be_empty(parameter) else _ABSENT
        value = arguments.get(argument, default) if argument else _ABSENT
        value = with_offsets(value, parameter.json_schema, zone)
        for place, source in endpoint.bound:
            if place.parameter is parameter:
                if (own := value_for(source, ctx.user, place.schema)) is None:
                    hint = f"They have no {source}, and it cannot be given as an argument. Tell them so."
                    raise ToolError(t("apis.no_bound_value", ctx.language), "not_identified", hint)
                given = None if value is _ABSENT else value
                creates = endpoint.is_always_sent(place, source)
                value = filled(given, parameter.json_schema, place.keys, own, creates)
                value = _ABSENT if value is None else value
        if value is not _ABSENT:
            yield _Value(parameter, value, argument)


def _refuse_a_bound_name(endpoint: Endpoint, given: _Value, language: str) -> None:
    """An object may take fields that the description does not name, and `bind` cannot have filled those."""
    described = {place.keys for place in places_of(given.parameter)}
    for place in places_given(given.parameter, given.value) if given.argument else ():
        if place.keys not in described and endpoint.source_for(place):
            raise given.refused(f'may not hold "{place.keys[-1]}"', language)


def _path(template: str, values: list[_Value], language: str) -> str:
    by_name = {each.parameter.name: each for each in values if each.parameter.location == "path"}

    def expand(found: re.Match[str]) -> str:
        each = by_name[found[1]]
        words = [] if each.value is None else _words(each.parameter, each.value)
        if not words or any(map(_leaves_its_segment, words)):
            raise each.refused("must be one id: not empty, not only dots, and without / or \\", language)
        style, spreads = each.parameter.style, each.parameter.explode
        is_object = isinstance(each.value, dict)
        quoted = [quote(word, safe="=" * is_object, errors="replace") for word in words]
        start = {"label": ".", "matrix": ";" if is_object and spreads else f";{found[1]}="}.get(style, "")
        return start + (start if start and spreads else ",").join(quoted)

    return re.sub(r"\{([^{}]+)\}", expand, template.partition("#")[0])


def _leaves_its_segment(word: str) -> bool:
    """Escaping is not enough: many servers decode %2F before they route, and proxies decode once more."""
    for _ in range(4):
        word = unicodedata.normalize("NFKC", unquote(word))
    return bool(re.search(r"[/\\\x00-\x1f\x7f]|%(25|2[ef]|5c)|^[.\s]*(;|$)", word, re.IGNORECASE))


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):  # Some frameworks call every id a number, and refuse 5.0.
        return f"{Decimal(repr(value)).normalize():f}"
    return "" if value is None else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _words(parameter: Parameter, value: Any) -> list[str]:
    if parameter.style == "json":
        return [json.dumps(value, ensure_ascii=False, separators=(",", ":"))]
    if isinstance(value, dict):
        if parameter.explode:
            return [f"{key}={_text(item)}" for key, item in value.items()]
        return [word for key, item in value.items() for word in (key, _text(item))]
    return list(map(_text, value if isinstance(value, list) else [value]))


def _pairs(parameter: Parameter, value: Any) -> Pairs:
    """For a query or a form."""
    name, in_body = parameter.name, parameter.location == "field"
    if value is None:
        return []
    if parameter.style == "deepObject":
        return list(_bracketed(name, value))
    if parameter.style == "json" or not parameter.explode:
        words = _words(parameter, value)
        return [(name, _SEPARATORS.get(parameter.style, ",").join(words))] if words else []
    if isinstance(value, dict) and not in_body:
        return [pair for key, item in value.items() for pair in _repeated(key, item)]
    return _repeated(name, value)


def _repeated(name: str, value: Any) -> Pairs:
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict | list) for item in items):
        return list(_bracketed(name, value))
    return [(name, _text(item)) for item in items if item is not None]


def _bracketed(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """`items[0][price]=5`, as Stripe, Rails and PHP read it."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _bracketed(f"{name}[{key}]", item)
    elif value is not None:
        yield name, _text(value)


def _checked(endpoint: Endpoint, given: _Value, pairs: Pairs, language: str) -> Pairs:
    """An object's keys can become parameters of their own, and may not pose as one that is filled in."""
    own = given.parameter
    allowed = {place.keys[0] for place, _ in endpoint.bound if place.parameter is own and place.keys}
    withheld = [p.name for p in endpoint.operation.parameters if p not in endpoint.arguments.values()]
    reserved = set(map(spelling_key, [*endpoint.bind, *endpoint.api.query, *withheld, "_method"]))
    for key, _ in pairs if given.argument else ():
        head = key.lstrip("[").partition("[")[0]
        if key != own.name and head not in (own.name, *allowed) and spelling_key(head) in reserved:
            raise given.refused(f'may not hold "{head}"', language)
    return pairs


def _needs_a_body(endpoint: Endpoint, values: list[_Value]) -> bool:
    """Some proxies refuse a read with a body, so none is added only to repeat a bound value."""
    if endpoint.operation.writes or any(each.argument for each in values):
        return bool(values)
    elsewhere = {source for place, source in endpoint.bound if place.parameter.location != "field"}
    return any(source not in elsewhere for _, source in endpoint.bound) and bool(values)


def _add_body(parts: RequestParts, endpoint: Endpoint, values: list[_Value], language: str) -> None:
    operation = endpoint.operation
    if not (operation.body_required or _needs_a_body(endpoint, values)):
        return
    whole = next((each for each in values if each.parameter.location == "body"), None)
    body = whole.value if whole else {each.parameter.name: each.value for each in values}
    if whole:
        objects = [each for each in (body if isinstance(body, list) else [body]) if isinstance(each, dict)]
        _checked(endpoint, whole, [(key, "") for each in objects for key in each], language)
    if operation.media_type.endswith(("form-urlencoded", "form-data")):
        if whole:
            parts.form = [pair for key, item in body.items() for pair in _repeated(key, item)]
        else:
            parts.form = [pair for each in values for pair in _pairs(each.parameter, each.value)]
    elif operation.media_type.startswith("text/"):
        parts.content = _text(body)
    else:
        parts.content = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
