"""Every sentence that people read, in English, Spanish and Chinese.

The key `turn.stopped` is the table `[stopped]` in `messages/turn.toml`. A message with plural forms
gives a table per language, such as `en = {one = "…", other = "…"}`, and is filled with `count`.
"""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

LANGUAGES = ("en", "es", "zh")
MESSAGES = Path(__file__).parent / "messages"


@lru_cache(maxsize=256)
def nearest_language(wanted: str | None, default: str = "en") -> str:
    """The first language we have for a tag (`es-AR`) or an Accept-Language header."""
    for tag in (wanted or "").lower().split(","):
        language = re.split(r"[-_;]", tag.strip())[0]
        if language in LANGUAGES:
            return language
    return default


@cache
def messages(area: str) -> dict[str, dict[str, Any]]:
    return tomllib.loads((MESSAGES / f"{area}.toml").read_text(encoding="utf-8"))


def t(key: str, language: str, /, **values: object) -> str:
    area, _, name = key.partition(".")
    forms = messages(area)[name]
    template = forms.get(language) or forms[nearest_language(language)]
    if isinstance(template, dict):
        template = template["one" if values["count"] == 1 else "other"]
    return str(template).format_map(values)
