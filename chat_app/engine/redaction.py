"""Masks secrets, and whatever guardrails match, in the values that steps show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from chat_app.engine.guardrail import Matcher
from chat_app.engine.secrets import Secrets
from chat_app.engine.worker_threads import off_loop


def map_text(value: Any, change: Callable[[str, str], str], key: str = "") -> Any:
    """A JSON value with each string, key and number changed. `change` is also given the key above it."""
    if isinstance(value, str):
        return change(key, value)
    if isinstance(value, dict):
        fields: dict[str, Any] = {}
        for name, item in value.items():
            masked = change("", str(name))
            # Two keys with one mask must not become one field.
            unique = f"{masked} {len(fields) + 1}" if masked in fields else masked
            fields[unique] = map_text(item, change, str(name))
        return fields
    if isinstance(value, list):
        return [map_text(item, change, key) for item in value]
    if isinstance(value, int | float) and not isinstance(value, bool):
        changed = change(key, str(value))
        return value if changed == str(value) else changed
    return value


def masked_by(matcher: Matcher, key: str, text: str) -> str:
    return matcher.mask_field(key, text) if key else matcher.mask(text)


@dataclass(frozen=True)
class Redactor:
    secrets: Secrets
    matchers: Sequence[Matcher] = ()

    def __call__(self, value: Any) -> Any:
        return map_text(value, cache(self._mask)) if self.matchers or self.secrets else value

    async def off_loop(self, value: Any) -> Any:
        """The same, for a value that may be long."""
        return await off_loop(value, self, value) if self.matchers or self.secrets else value

    def only(self, keep: Callable[[Matcher], object]) -> "Redactor":
        return Redactor(self.secrets, [matcher for matcher in self.matchers if keep(matcher)])

    def _mask(self, key: str, text: str) -> str:
        text = self.secrets.mask(text)
        for matcher in self.matchers:
            text = masked_by(matcher, key, text)
        return text
