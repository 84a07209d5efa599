"""Keeping secrets and guarded text out of what is shown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from chat_app.engine.checks import Matcher
from chat_app.workspace.errors import ToolError
from chat_app.workspace.workspace import Workspace

_SHORTEST_KEY = 8  # Local servers are given placeholders such as "none", which are ordinary words too.


def map_text(value: Any, change: Callable[[str, str], str], key: str = "") -> Any:
    """A JSON value with each string, key and number changed. `change` is also given the key above it."""
    if isinstance(value, str):
        return change(key, value)
    if isinstance(value, dict):
        return {change("", str(name)): map_text(item, change, str(name)) for name, item in value.items()}
    if isinstance(value, list):
        return [map_text(item, change, key) for item in value]
    if isinstance(value, int | float) and not isinstance(value, bool):
        changed = change(key, str(value))
        return value if changed == str(value) else changed
    return value


def masked_by(matcher: Matcher, key: str, text: str) -> str:
    return matcher.mask_field(key, text) if key else matcher.mask(text)


class Secrets:
    """Providers' keys, and whatever a tool in this thread has read through `ctx.secret`."""

    def __init__(self, workspace: Workspace, names: list[str]) -> None:
        self._env: Mapping[str, str] = workspace.env
        self._names = names
        declared = {provider.api_key_env for provider in workspace.settings.providers.values()}
        keys = (self._env[name] for name in self._env if name.endswith("_API_KEY") or name in declared)
        self._values = [key for key in keys if len(key) >= _SHORTEST_KEY]
        self._values += [self._env[name] for name in names if self._env.get(name)]

    def __bool__(self) -> bool:
        return bool(self._values)

    def reveal(self, name: str) -> str:
        if not (value := self._env.get(name)):
            raise ToolError(f"{name} is not set. Add it to the environment or to .env.", "missing_secret")
        if name not in self._names:
            self._values.append(value)
            self._names.append(name)
        return value

    def mask(self, text: str) -> str:
        for value in sorted(self._values, key=len, reverse=True):
            text = text.replace(value, "[secret]")
        return text


@dataclass(frozen=True)
class Veil:
    secrets: Secrets
    matchers: Sequence[Matcher] = ()

    def __call__(self, value: Any) -> Any:
        return map_text(value, self._mask) if self.matchers or self.secrets else value

    def only(self, keep: Callable[[Matcher], object]) -> "Veil":
        return Veil(self.secrets, [matcher for matcher in self.matchers if keep(matcher)])

    def _mask(self, key: str, text: str) -> str:
        text = self.secrets.mask(text)
        for matcher in self.matchers:
            text = masked_by(matcher, key, text)
        return text
