"""JSON from a client, made safe before anything parses it."""

import json
import re

MAX_VALUES = 50_000
"""Parsing and validating happen on the event loop, and take time for each value."""

_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?', re.DOTALL)
_HALF = r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}"
_PAIR = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_UP_TO_HALF = re.compile(rf"((?:[^\\]++|{_PAIR}|(?!{_HALF})\\.?)*+)(?:({_HALF})|\Z)", re.DOTALL)


def decoded(body: bytes) -> str:
    """As `json.loads` would decode it, which also takes UTF-16 and encoded surrogates."""
    return body.decode(json.detect_encoding(body), "replace")


def has_too_many_values(text: str) -> bool:
    return _marks(text) > MAX_VALUES and (
        text.count('"') - text.count('\\"') > 4 * MAX_VALUES or _marks(_STRING.sub("", text)) > MAX_VALUES
    )


def without_lone_surrogates(text: str) -> str:
    """Half an emoji, as a client leaves it that cuts text short, becomes U+FFFD. UTF-8 cannot hold it."""
    if not re.search(_HALF, text):
        return text
    return _UP_TO_HALF.sub(lambda found: found[1] + ("\\ufffd" if found[2] else ""), text)


def _marks(text: str) -> int:
    return text.count(",") + text.count("[") + text.count("{")
