"""Every sentence that people read. To add a language, translate `messages/en.toml` into a file beside it.

The key `turn.stopped` is `stopped` in the table `[turn]`. A message that is filled with `count` may give a
text for each of its language's CLDR plural forms, such as `rows.one` and `rows.other`.
"""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

MESSAGES = Path(__file__).parent / "messages"
LANGUAGES = tuple(sorted(file.stem for file in MESSAGES.glob("*.toml")))


@lru_cache(maxsize=256)
def nearest_language(wanted: str | None, default: str = "en") -> str:
    """The first language we have for a tag (`es-AR`) or an Accept-Language header."""
    for tag in (wanted or "").lower().split(","):
        language = re.split(r"[-_;]", tag.strip())[0]
        if language in LANGUAGES:
            return language
    return default


@cache
def catalogue(language: str) -> dict[str, dict[str, Any]]:
    return tomllib.loads((MESSAGES / f"{language}.toml").read_text(encoding="utf-8"))


def messages(area: str) -> dict[str, Any]:
    """One table's messages in English, by name. Every language has the same names."""
    return catalogue("en")[area]


def t(key: str, language: str, /, **values: object) -> str:
    """The message in the nearest language, with its placeholders filled."""
    area, _, name = key.partition(".")
    language = nearest_language(language)
    template = catalogue(language)[area][name]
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
