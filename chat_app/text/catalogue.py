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
    """The message in the nearest language, with its placeholders filled."""
    area, _, name = key.partition(".")
    language = nearest_language(language)
    template = messages(area)[name][language]
    if isinstance(template, dict):
        template = template.get(_locale(language).plural_form(values["count"]), template["other"])
    return str(template).format_map(values)


@cache
def language_names() -> dict[str, str]:
    """Each language's name for itself, for menus."""
    return {language: _locale(language).display_name.title() for language in LANGUAGES}


@cache
def _locale(language: str) -> Any:
    from babel import Locale

    return Locale.parse(language)
