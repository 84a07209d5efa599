"""Checks the settings under `apis`, and opens their descriptions."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from chat_app.workspace.apis import Api
from chat_app.workspace.mistakes import KeyPath, Mistake, WorkspaceError, shorten, suggest
from chat_app.workspace.openapi.description import Description
from chat_app.workspace.openapi.tools import ApiTools
from chat_app.workspace.yaml.document import YamlFile

_SUFFIXES = (".json", ".yaml", ".yml")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def open_apis(
    file: YamlFile, apis: dict[str, Api], folder: Path
) -> tuple[dict[str, ApiTools], list[Mistake]]:
    """Those whose descriptions can be read, and the mistakes in the settings of all."""
    opened = {}
    mistakes: list[Mistake] = []
    for name, api in apis.items():
        mistakes += _setting_mistakes(file, name, api)
        try:
            opened[name] = ApiTools(name, api, _description(file, name, api, folder))
        except WorkspaceError as error:
            mistakes += [replace(each, code="unreadable") for each in error.mistakes]
    return opened, mistakes


def _description(file: YamlFile, name: str, api: Api, folder: Path) -> Description:
    path = api.spec_path(folder)
    if "://" in api.spec:
        problem, fix = "is an address", "Save it in the workspace's folder, and give the file's name."
    elif not path.is_relative_to(folder):
        problem, fix = "is outside the workspace", "Copy it into the workspace's folder."
    elif not path.is_file():
        beside = [each.name for each in sorted(folder.iterdir()) if each.suffix.lower() in _SUFFIXES]
        problem, fix = "is not a file in this workspace", suggest(api.spec, beside, "Beside this file are")
    elif path.suffix.lower() not in _SUFFIXES:
        problem, fix = "is of no known type", "Rename it to end in .json or .yaml."
    else:
        return Description(path, path.relative_to(folder).as_posix())
    raise WorkspaceError(
        [file.mistake(("apis", name, "spec"), f'the description "{api.spec}" {problem}.', fix)]
    )


def _setting_mistakes(file: YamlFile, name: str, api: Api) -> Iterator[Mistake]:
    def mistake(path: KeyPath, problem: str, fix: str) -> Mistake:
        return file.mistake(("apis", name, *path), problem, fix)

    if not re.fullmatch(r"[\w-]+", name):
        yield mistake((), f'"{name}" cannot be the name of an API.', "Use only letters, digits, _ and -.")
    auth = api.auth
    addresses: dict[KeyPath, str] = {("base_url",): api.base_url}
    if auth.oauth:
        addresses["auth", "oauth", "token_url"] = auth.oauth.token_url
    for path, address in addresses.items():
        if "${" not in address and (fault := _address_fault(address, may_have_query=len(path) > 1)):
            yield mistake(path, f'"{path[-1]}" {fault[0]}.', fault[1])
    ways = [way for way in ("bearer", "basic", "oauth") if getattr(auth, way)]
    ways += ["an Authorization header" for header in api.headers if header.lower() == "authorization"]
    if len(ways) > 1:
        yield mistake(("auth",), f'"{name}" signs in with both {ways[0]} and {ways[1]}.', "Keep one of them.")
    values: dict[KeyPath, str] = {("headers", key): value for key, value in api.headers.items()}
    for path, value in (values | {("auth", "bearer"): auth.bearer or ""}).items():
        if not _HEADER_NAME.fullmatch(str(path[-1])):
            yield mistake(path, f'"{path[-1]}" is not the name of a header.', "Write it as in X-Api-Key.")
        elif re.search(r"[\x00-\x1f\x7f]", value.strip()):
            yield mistake(path, f'the value of "{path[-1]}" holds a line break.', "Put it on one line.")


def _address_fault(address: str, may_have_query: bool) -> tuple[str, str] | None:
    try:
        parts = urlsplit(address)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or re.search(r"[\s{}]", address):
        return "is not a web address", "Write it as in https://api.example.com/v1."
    if "@" in parts.netloc:
        return "holds a name and password", "Give them as auth: {basic: {username: …, password: …}}."
    if "#" in address or ("?" in address and not may_have_query):
        return "holds a ? or a #", 'End it before that. Parameters for every call go under "query".'
    return None


def written_descriptions(file: YamlFile | None, folder: Path) -> dict[str, Path]:
    """Each API's description, even where a mistake will take that API out of the settings."""
    apis = file and file.root.child("apis")
    specs = {name: node.child("spec") for name, node in ((apis and apis.entries) or {}).items()}
    return {name: folder / ((spec and spec.text) or "") for name, spec in specs.items()}


def without_credentials(mistake: Mistake) -> Mistake:
    """A mistake quotes the value at fault, which under these keys may have come from a variable."""
    if mistake.path[:1] != ("apis",) or mistake.path[2:3] not in (("auth",), ("headers",), ("query",)):
        return mistake
    if mistake.code != "invalid" or not mistake.subject:
        return mistake
    return replace(
        mistake, problem=mistake.problem.replace(f'"{shorten(mistake.subject)}"', "text"), subject=""
    )
