"""The credentials in an API's settings."""

import re
from collections.abc import Iterator, Mapping

from chat_app.workspace.apis import Api, BasicAuth

_PUBLIC_NAME = re.compile(
    r"(?i)^(accept|content-|user-agent|prefer|format$)|(version|language|locale|region)$"
)
_SHORTEST_PASSWORD = 4


def api_secrets(api: Api, settings_text: str, env: Mapping[str, str]) -> Iterator[str]:
    """All of `auth`'s, and each variable that a header or `query` is given, however plain it looks."""
    variables = [env[name] for name in re.findall(r"\$\{(\w+)", settings_text) if env.get(name, "").strip()]
    for name, value in (*api.headers.items(), *api.query.items()):
        if not _PUBLIC_NAME.search(name):
            words = re.split(r"[\s=;,:\"]+", value)
            yield from (each for each in variables if each == value or each.strip() in words)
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
