"""The credentials in an API's settings. What a variable puts into a header or the query is taken for one."""

import re
from collections.abc import Iterator

from chat_app.workspace.apis import BasicAuth
from chat_app.workspace.workspace import Workspace

_CREDENTIAL_NAME = re.compile(r"(?i)key|token|secret|auth|pass|pin\b|cookie|sig")
_SHORTEST_PASSWORD = 4
_SHORTEST_KEY = 8


def api_secrets(workspace: Workspace, name: str) -> Iterator[str]:
    """To be masked everywhere."""
    for names, value in _variables(workspace, name, ("headers",), ("query",)):
        if len(value) >= _SHORTEST_KEY or _CREDENTIAL_NAME.search(names):
            yield value
    auth = workspace.settings.apis[name].auth
    if auth.bearer:
        yield auth.bearer.removeprefix("Bearer ")
    if basic := auth.basic:
        yield basic.encoded
        # Some services take the key as the name, with a password that is empty or "X".
        yield basic.password if len(basic.password) >= _SHORTEST_PASSWORD else basic.username
    if oauth := auth.oauth:
        yield oauth.client_secret
        yield BasicAuth(username=oauth.client_id, password=oauth.client_secret).encoded


def echoed_secrets(workspace: Workspace, name: str) -> list[str]:
    """To be masked in the API's own replies. A short one may be an ordinary word anywhere else."""
    sent = _variables(workspace, name, ("headers",), ("query",), ("auth", "basic"))
    return [value for _, value in sent if len(value) >= _SHORTEST_PASSWORD]


def _variables(workspace: Workspace, name: str, *settings: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """The names of each one's key and of the variable itself, and its value."""
    file = workspace.sources.get(None)
    for path, node in file.find(("apis", name)).walk() if file else ():
        for variable, value in (node.variables or {}).items() if path[:-1] in settings else ():
            yield f"{path[-1]} {variable}", value.strip()
