"""The credentials in an API's settings."""

import re
from collections.abc import Iterator, Mapping

from chat_app.workspace.apis import Api, BasicAuth

_PUBLIC_NAME = re.compile(
    r"(?i)^(accept|content-|user-agent|prefer|format$)|(version|language|locale|region)$"
)
_CREDENTIAL_NAME = re.compile(r"(?i)key|token|secret|auth|pass|pin\b|cookie|sig")
_SHORTEST_PASSWORD = 4
_SHORTEST_KEY = 8


def api_secrets(api: Api, settings_text: str, env: Mapping[str, str]) -> Iterator[str]:
    """All of `auth`'s, and the variables that `headers` and `query` are given, however plain they look."""
    variables = {name: env.get(name, "").strip() for name in re.findall(r"\$\{(\w+)", settings_text)}
    for name, value in (*api.headers.items(), *api.query.items()):
        for variable, held in variables.items():
            if (
                held
                and re.search(rf"(?<!\w){re.escape(held)}(?!\w)", value)
                and _may_be_secret(name, variable, held)
            ):
                yield held
    auth = api.auth
    if auth.bearer:
        yield auth.bearer.removeprefix("Bearer ")
    if basic := auth.basic:
        yield basic.encoded
        # Some services take the key as the name, with a password that is empty or "X".
        yield basic.password if len(basic.password) >= _SHORTEST_PASSWORD else basic.username
    if oauth := auth.oauth:
        yield oauth.client_secret
        yield BasicAuth(username=oauth.client_id, password=oauth.client_secret).encoded


def _may_be_secret(name: str, variable: str, value: str) -> bool:
    """Masking the 12 of `X-Store: ${STORE}` would spoil every answer that holds a 12."""
    if len(value) < _SHORTEST_KEY:
        return bool(_CREDENTIAL_NAME.search(f"{name} {variable}"))
    return not _PUBLIC_NAME.search(name)
