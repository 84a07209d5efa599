"""An API's address and credentials as `${VAR}` settings, from its description's security schemes."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from chat_app.text.normalize import numbered
from chat_app.workspace.openapi.operations import Operation, Parameter

_PREFERRED = ("header", "bearer", "oauth", "basic", "query", "cookie", "token")


@dataclass
class Credentials:
    api_name: str
    in_use: Collection[str] = ()
    """Variables that are set or named already. The API's name may be its description's choice."""
    settings: dict[str, Any] = field(default_factory=dict)
    """To add under the API in workspace.yaml."""
    variables: dict[str, str] = field(default_factory=dict)
    """What to set each one to."""
    unsupported: list[str] = field(default_factory=list)
    """The schemes that an operation needs, and that cannot be sent."""

    def variable(self, name: str, meaning: str) -> str:
        """`name` is never the description's text, which could spell a provider's PREFIX_API_KEY."""
        words = re.findall(r"[A-Z0-9]+", f"{self.api_name} {name}".upper())
        wanted = re.sub(r"^(?=\d|FRONTDESK_)", "API_", "_".join(words))
        if wanted in self.in_use:
            meaning += f" ({wanted} is already in use)"
        free = (each for each in numbered(wanted) if each not in self.in_use)
        written = next(each for each in free if self.variables.setdefault(each, meaning) == meaning)
        return f"${{{written}}}"

    def add_parameter(self, location: str, name: str) -> None:
        value = self.variable("key", f"the key for the {location} {name}")
        if location == "cookie":
            name, value = "Cookie", f"{inert(name)}={value}"
        given = self.settings.setdefault("query" if location == "query" else "headers", {})
        if name.lower() not in map(str.lower, given):
            given[name] = value

    def add_scheme(self, scheme: dict[str, Any], scopes: list[str]) -> None:
        kind = _kind(scheme)
        if kind in ("header", "query", "cookie"):
            self.add_parameter(str(kind), str(scheme["name"]))
        elif kind == "oauth" and "auth" not in self.settings:
            given = _mapping(_mapping(scheme["flows"])["clientCredentials"]).get("tokenUrl")
            oauth = {
                "token_url": self.variable("token url", _address("the address that gives tokens", given)),
                "client_id": self.variable("client id", "the OAuth client's id"),
                "client_secret": self.variable("client secret", "the OAuth client's secret"),
            }
            self.settings["auth"] = {"oauth": oauth}
        elif kind == "basic" and "auth" not in self.settings:
            basic = {
                part: self.variable(part, f"the {part} to sign in with") for part in ("username", "password")
            }
            self.settings["auth"] = {"basic": basic}
        elif "auth" not in self.settings:
            meaning = "the bearer token" if kind == "bearer" else "an access token, which is not renewed"
            self.settings["auth"] = {"bearer": self.variable("token", meaning)}
        if kind == "oauth" and scopes and (client := self.settings["auth"].get("oauth")):
            client["scopes"] = list(dict.fromkeys([*client.get("scopes", ()), *scopes]))


def credentials_for(
    api_name: str,
    document: dict[str, Any],
    operations: Iterable[Operation],
    withheld: Iterable[Parameter],
    in_use: Collection[str],
) -> Credentials:
    """`withheld` are required parameters that a model may not set, which some descriptions use instead."""
    found = Credentials(api_name, in_use)
    server = _mapping(next(iter(_list(document.get("servers"))), None)).get("url")
    found.settings["base_url"] = found.variable("url", _address("the service's address", server))
    schemes = _mapping(_mapping(document.get("components")).get("securitySchemes"))
    kinds = {name: kind for name, scheme in schemes.items() if (kind := _kind(_mapping(scheme)))}
    used: set[str] = set()
    for alternatives in _requirements(document, operations):
        usable = [each for each in alternatives if each and each.keys() <= kinds.keys()]
        if not usable:
            found.unsupported += (
                [] if {} in alternatives else [name for each in alternatives for name in each]
            )
            continue
        best = min(
            usable, key=lambda each: (len(each.keys() - used), *(_PREFERRED.index(kinds[n]) for n in each))
        )
        used |= best.keys()
        for name, scopes in best.items():
            found.add_scheme(schemes[name], [inert(str(scope)) for scope in _list(scopes)])
    for parameter in withheld:
        if not (parameter.name.lower() == "authorization" and "auth" in found.settings):
            found.add_parameter(parameter.location, parameter.name)
    if "authorization" in map(str.lower, found.settings.get("headers", ())):
        found.settings.pop("auth", None)  # Both would set that header.
    return found


def _requirements(
    document: dict[str, Any], operations: Iterable[Operation]
) -> Iterator[list[dict[str, Any]]]:
    """Each operation's alternatives. Those with fewest come first, since the others can often share them."""
    paths = _mapping(document.get("paths"))
    written = (_mapping(_mapping(paths.get(each.path)).get(each.method.lower())) for each in operations)
    needed = (_list(each.get("security", document.get("security"))) for each in written)
    return iter(sorted(([_mapping(way) for way in each] for each in needed), key=len))


def inert(text: str) -> str:
    """A description's text for workspace.yaml, where `${NAME}` would be replaced by a secret."""
    return text.replace("${", "$ {")


def _kind(scheme: dict[str, Any]) -> str | None:
    """One of `_PREFERRED`. `token` is a sign-in that needs a person, so its token must be got elsewhere."""
    match scheme.get("type"):
        case "apiKey" if scheme.get("name") and scheme.get("in") in ("header", "query", "cookie"):
            return str(scheme["in"])
        case "http" if (way := str(scheme.get("scheme")).lower()) in ("bearer", "basic"):
            return way
        case "oauth2" | "openIdConnect":
            return "oauth" if "clientCredentials" in _mapping(scheme.get("flows")) else "token"
    return None


def _address(meaning: str, given: object) -> str:
    """A description's address is only ever shown, since whoever wrote it would be sent the credentials."""
    if not isinstance(given, str) or given.strip("/") == "":
        return meaning
    return f"{meaning}, {'which the description gives as' if '://' in given else 'ending in'} {given}"


def _mapping(value: Any) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
