"""Finds the secrets in the environment and `.env` before any tool runs.

That way a secret is masked however a tool obtained it, and the same in every process.
"""

import ast
import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from chat_app.workspace.mistakes import WorkspaceError
from chat_app.workspace.openapi.secrets import api_secrets
from chat_app.workspace.workspace import Workspace
from chat_app.workspace.yaml.document import read_text

_MIN_KEY_LENGTH = 8  # Local servers are given placeholders such as "none", which are ordinary words too.
_SKIPPED_FOLDERS = ("knowledge", "skills", "files", "scenarios", "node_modules", "venv", "__pycache__")
_ALWAYS_SECRET = re.compile(r"(?:PASSWORD|PASSWD|PASSPHRASE|PASSCODE|SECRET|TOKEN|_PWD|(?:^|_)PIN)_?\d*$")
_OFTEN_SECRET = re.compile(
    r"PASSW|SECRET|(?:^|_)(?:\w*KEY|TOKEN|PASS|PW|AUTH|AUTHORIZATION|CREDS?|CREDENTIALS?|COOKIE|SALT|PAT)(?:_|$)"
)
_CREDENTIAL_NAME = re.compile(
    r"^(?!.*(?:SORT|ORDER|GROUP|PRIMARY|PARTITION|CACHE|PROJECT|ROUTING|DEFAULT|PUBLIC)_).*(?:KEY|_PASS|_PW)$"
)
_METADATA_NAME = re.compile(
    r"_(?:ID|NAME|VERSION|SHA|COMMIT|MODEL|REGION|HOST|FILE|PATH|DIR|HEADER|EMAIL|PRICE|FEE|HOURS|TIME)$"
)
_FLAG_VALUE = re.compile(r"(?i)true|false|yes|no|on|off|none|null|empty|unused|[01]|\W*")
_WORDS_OR_NUMBER = re.compile(r"[A-Z]?[a-z]+(?:[ _.,-]+[A-Z]?[a-z]+)*|[A-Z_]+|[\d.]{1,9}")
_URL_OR_PATH = re.compile(r"\w[\w+]*://|(?:~|\.{0,2})/[\w.-]+/|[A-Z]:\\")
_PASSWORD_INSIDE = re.compile(
    r"(?i)://[^/\s:@]*:([^/\s]+)@|(?:password|pwd|secret|token|(?<!sort_)(?<!order_)key|sig)=([^&;\s]{4,})"
    r"|^(?:bearer|basic) (\S+)$"
)
_ALPHANUMERIC_RUN = re.compile(r"[A-Za-z0-9]{8,}")
_CHARACTER_CLASS_CHANGE = re.compile(r"(?=[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]{2})")


def find_secrets(workspace: Workspace) -> set[str]:
    code = list(_python_files(workspace.folder))
    read_as_secret = re.compile("|".join(name for text in code for name in _secret_names(text)) or "(?!)")
    named_in_code = {word for text in code for word in re.findall(r"\w+", text)}
    keys = {provider.api_key_env for provider in workspace.settings.providers.values()}
    keys |= {agent.remote.api_key_env for agent in workspace.agents.values() if agent.remote}
    dotenv = _dotenv(workspace.folder)
    found = set(workspace.settings.website.secrets(workspace.env))
    for name, value in (*workspace.env.items(), *dotenv.items()):
        used_by_workspace = name in dotenv or name in named_in_code
        is_key = (name in keys or name.endswith("_API_KEY")) and len(value) >= _MIN_KEY_LENGTH
        if is_key or read_as_secret.fullmatch(name) or _looks_secret(name.upper(), value, used_by_workspace):
            found.add(value)
        found.update(secrets_inside(value) if used_by_workspace else _passwords_inside(value))
    for server in workspace.settings.mcp.values():
        for name, value in (*server.env.items(), *server.headers.items()):
            found.update(_secrets_in_setting(name, value))
    for webhook in workspace.settings.webhooks.values():
        found.update(webhook.secrets(workspace.env), secrets_inside(webhook.url))
    for api_name, api in workspace.settings.apis.items():
        found.update(api_secrets(workspace, api_name))
        found.update(secrets_inside(api.base_url))
        for name, value in (*api.headers.items(), *api.query.items()):
            found.update(_secrets_in_setting(name, value))
    for remote in filter(None, (agent.remote for agent in workspace.agents.values())):
        found.update(secret for secret in remote.secrets(workspace.env) if len(secret) >= _MIN_KEY_LENGTH)
    if workspace.connected and len(workspace.connected.key) >= _MIN_KEY_LENGTH:
        found.add(workspace.connected.key)
    return {value.strip() for value in found} - {""}


def _secrets_in_setting(name: str, value: str) -> Iterator[str]:
    if _looks_secret(name.upper().replace("-", "_"), value, used_by_workspace=True):
        yield value
    yield from secrets_inside(value)


def secrets_inside(value: str) -> Iterator[str]:
    """The password in a connection string, and the random part of a webhook's address."""
    yield from _passwords_inside(value)
    if "://" in value:
        path = [*value.split("/", 3)[3:], *re.findall(r"://(\w+)@", value)]
        yield from (part for part in re.findall(r"[\w-]{16,}", " ".join(path)) if _is_random(part))


def _passwords_inside(value: str) -> Iterator[str]:
    for match in _PASSWORD_INSIDE.finditer(value):
        found = match[match.lastindex or 0]
        if match[1] and found.isalpha() and (found == "password" or f"://{found}:" in value):
            yield f":{found}@"  # guest:guest is a default, and an ordinary word everywhere else.
        else:
            yield from (found, unquote(found))


def _looks_secret(name: str, value: str, used_by_workspace: bool) -> bool:
    if _FLAG_VALUE.fullmatch(value):
        return False
    if _ALWAYS_SECRET.search(name) and not re.search(r"_PER_|^(?:MAX|MIN)_", name):
        return True
    if _METADATA_NAME.search(name) or _URL_OR_PATH.match(value):
        return False
    if _OFTEN_SECRET.search(name):  # SORT_KEY=created_at and DAY_PASS=25 are not.
        shortest = _MIN_KEY_LENGTH if name.endswith("KEY") else 6
        is_phrase = (
            _CREDENTIAL_NAME.search(name) and len(value) >= shortest and not re.search(r" |\.\d", value)
        )
        return bool(is_phrase) or (len(value) >= 6 and not _WORDS_OR_NUMBER.fullmatch(value))
    return used_by_workspace and len(value) >= 12 and " " not in value and _is_random(value)


def _is_random(value: str) -> bool:
    return any(len(_CHARACTER_CLASS_CHANGE.findall(run)) >= 3 for run in _ALPHANUMERIC_RUN.findall(value))


def _dotenv(folder: Path) -> dict[str, str]:
    """The values in `.env`, even those that the environment overrides: a tool may read the file itself."""
    if (folder / ".env").is_file():
        from dotenv import dotenv_values

        with suppress(WorkspaceError):
            stream = io.StringIO(read_text(folder / ".env", ".env"))
            return {name: v for name, v in dotenv_values(stream=stream, interpolate=False).items() if v}
    return {}


def _python_files(folder: Path) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _SKIPPED_FOLDERS and not name.startswith(".")]
        for name in names:
            if name.endswith(".py"):
                with suppress(WorkspaceError):
                    yield read_text(Path(parent, name), name)


def _secret_names(source: str) -> Iterator[str]:
    """Patterns for the names that this code may pass to `ctx.secret`."""
    try:
        nodes = list(ast.walk(ast.parse(source))) if "secret" in source else []
    except (SyntaxError, ValueError):
        return
    calls = [node for node in nodes if isinstance(node, ast.Call) and node.args]
    arguments = [call.args[0] for call in calls if _last_name(call.func) == "secret"]
    patterns = [_as_pattern(argument) for argument in arguments]
    yield from filter(None, patterns)
    if not all(patterns):
        # The name is in a variable, so it may be any string literal not used to read `os.environ`.
        settings: list[ast.expr] = [
            c.args[0] for c in calls if re.search("environ|getenv", ast.unparse(c.func))
        ]
        settings += [
            n.slice for n in nodes if isinstance(n, ast.Subscript) and _last_name(n.value) == "environ"
        ]
        literals = (node for node in nodes if isinstance(node, ast.Constant) and node not in settings)
        yield from filter(None, map(_as_pattern, literals))


def _last_name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _as_pattern(node: ast.expr) -> str:
    """A regular expression for the names that the expression can give. Empty if no part is a literal."""
    if isinstance(node, ast.Constant):
        return node.value if isinstance(node.value, str) and re.fullmatch(r"\w+", node.value) else ""
    if isinstance(node, ast.JoinedStr | ast.BinOp):
        parts = node.values if isinstance(node, ast.JoinedStr) else [node.left, node.right]
        patterns = [_as_pattern(part) for part in parts]
        if any(pattern.strip("_") for pattern in patterns):
            return "".join(pattern or r"\w*" for pattern in patterns)
    return ""
