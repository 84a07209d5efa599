"""An operation together with its API's settings: what a model may give, and what is filled in for it."""

import re
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property

from chat_app.workspace.apis import Api, OperationOptions
from chat_app.workspace.openapi.binding import Place, hide, places_in
from chat_app.workspace.openapi.operations import Operation, Parameter
from chat_app.workspace.tools.schemas import Schema

_SET_BY_US = re.compile(
    r"accept(-encoding)?|content-(type|length|encoding)|host|connection|transfer-encoding|te|upgrade|expect"
    r"|user-agent|(x-)?idempotency-key"
)
_NOT_FOR_MODELS = re.compile(
    r"auth(?!or\b)|(?<!page.)(?<!continuation.)token|secret|key\b|jwt|passw|signature|session|cookie|credential"
    r"|method-override|forwarded|original-url|rewrite-url|impersonat|behalf|\bas-user|\bsudo"
)
"""Headers that say who is calling, or that turn a request into another."""


@dataclass(frozen=True, eq=False)
class Endpoint:
    api_name: str
    api: Api
    operation: Operation
    options: OperationOptions

    @property
    def writes(self) -> bool:
        declared = self.options.writes
        return bool(self.options.needs_approval) or (self.operation.writes if declared is None else declared)

    @property
    def timeout(self) -> float:
        return self.options.timeout or self.api.timeout

    @property
    def bind(self) -> dict[str, str]:
        return self.api.bind | self.options.bind

    @cached_property
    def bound(self) -> list[tuple[Place, str]]:
        """Each place that `bind` fills, with its source."""
        sources = ((place, self.source_for(place)) for place in places_in(self.operation))
        return [(place, source) for place, source in sources if source]

    def source_for(self, place: Place) -> str | None:
        """What `bind` says of it, or else of a name that it resembles."""
        bind = list(reversed(self.bind.items()))  # The operation's own come first.
        sources = [source for name, source in bind if place.is_named(name)]
        if place.can_hold_an_id and place.name not in self.options.unbound:
            sources += [source for name, source in bind if place.resembles(name)]
        return next(iter(sources), None)

    def is_always_sent(self, place: Place, source: str) -> bool:
        """An optional object is not added only to repeat what the request already says."""
        return any(map(place.is_named, self.bind)) or all(
            place.depth <= other.depth for other, its_source in self.bound if its_source == source
        )

    @cached_property
    def open_parameters(self) -> dict[str, Parameter]:
        """Those that a model could give, by the argument's name."""
        found: dict[str, Parameter] = {}
        parameters = [p for p in self.operation.parameters if not (self._is_filled(p) or _is_withheld(p))]
        # Names that need no change come first, so that they keep theirs.
        for parameter in sorted(parameters, key=lambda each: _argument_name(each.name) != each.name):
            name = _argument_name(parameter.name)
            while name in found:
                prefix = "body" if parameter.location == "field" else parameter.location
                name = f"{prefix}_{name}"[:64]
            found[name] = parameter
        return dict(sorted(found.items(), key=lambda pair: parameters.index(pair[1])))

    @cached_property
    def arguments(self) -> dict[str, Parameter]:
        """Those that are offered."""
        chosen = self.options.arguments
        return {
            name: parameter
            for name, parameter in self.open_parameters.items()
            if chosen is None or parameter.required or name in chosen or parameter.name in chosen
        }

    @property
    def missing_credentials(self) -> list[Parameter]:
        """Required, and given neither by a model nor by the settings."""
        return [
            p for p in self.operation.parameters if p.required and _is_withheld(p) and not self._is_filled(p)
        ]

    def schema(self) -> Schema:
        properties = {name: self._without_bound(parameter) for name, parameter in self.arguments.items()}
        required = [
            name for name, each in self.arguments.items() if each.required and not self.may_be_empty(each)
        ]
        schema = {"type": "object", "properties": properties, "additionalProperties": False}
        return schema | ({"required": required} if required else {})

    def may_be_empty(self, parameter: Parameter) -> bool:
        """An object in the query that needs nothing from a model, such as Spring's `Pageable`."""
        is_object = parameter.location == "query" and "properties" in parameter.json_schema
        return is_object and "required" not in self._without_bound(parameter)

    def _without_bound(self, parameter: Parameter) -> Schema:
        schema = deepcopy(parameter.json_schema)
        for place, _ in self.bound:
            if place.parameter is parameter:
                hide(schema, place.keys)
        return schema

    def _is_filled(self, parameter: Parameter) -> bool:
        api, name = self.api, parameter.name.lower()
        if any(place.parameter is parameter and not place.keys for place, _ in self.bound):
            return True
        headers = {header.lower() for header in api.headers}
        if api.auth.bearer or api.auth.basic or api.auth.oauth:
            headers.add("authorization")
        match parameter.location:
            case "header":
                return name in headers or bool(_SET_BY_US.fullmatch(name))
            case "cookie":
                return "cookie" in headers
            case "query":
                return parameter.name in api.query
        return False


def _is_withheld(parameter: Parameter) -> bool:
    if parameter.location == "header" and _NOT_FOR_MODELS.search(parameter.name.lower().replace("_", "-")):
        return True
    return parameter.is_credential or parameter.location == "cookie"


def _argument_name(name: str) -> str:
    """Anthropic refuses other characters, as in `filter[status]` and `$top`."""
    if re.fullmatch(r"[\w.-]{1,64}", name, re.ASCII):
        return name
    spelt = name.replace("<", "_before").replace(">", "_after")
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", spelt).strip("_")[:64] or "value"
