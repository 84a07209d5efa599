"""The YAML or TOML that opens a Markdown file."""

import re
import tomllib
from typing import Any

import yaml

from chat_app.abilities.knowledge.blocks import Metadata, Omission

_FENCED = re.compile(r"\A\s*(---|\+\+\+)[ \t]*\n(.*?)^(?:\1|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_FIRST_KEY = re.compile(r"""(?:\s*#.*\n)*[ \t]*["']?[\w.-]+["']?[ \t]*[:=]""")
_LINKS = ("canonical", "canonical_url", "canonicalurl", "url", "permalink", "link", "source_url")
_KEYWORDS = ("keywords", "tags")
_YES, _NO = ("true", "yes", "on"), ("false", "no", "off")
_DRAFT = re.compile(r"^(?:draft *[:=] *true|published *[:=] *false)\b", re.IGNORECASE | re.MULTILINE)


def split_front_matter(text: str) -> tuple[Metadata, list[Omission], str]:
    """What the front matter says, a notice if it is broken, and the rest of the text."""
    found = _FENCED.match(text)
    # Without a key, it is text between two rules.
    if not found or not _FIRST_KEY.match(found[2]):
        return Metadata(), [], text
    try:
        # BaseLoader keeps each value as it is written: a title of 1.10 or No stays so.
        fields = tomllib.loads(found[2]) if found[1] == "+++" else yaml.load(found[2], yaml.BaseLoader)
    except (yaml.YAMLError, tomllib.TOMLDecodeError):
        # A mistake in another line must not publish a draft.
        about = Metadata(is_draft=bool(_DRAFT.search(found[2])))
        return about, [Omission("knowledge.bad_front_matter")], text[found.end() :]
    if not isinstance(fields, dict):
        return Metadata(), [], text
    return _metadata({name.lower(): value for name, value in fields.items()}), [], text[found.end() :]


def _metadata(fields: dict[str, Any]) -> Metadata:
    texts = {name: value for name, value in fields.items() if isinstance(value, str)}
    keywords = [
        word
        for name in _KEYWORDS
        for word in (fields[name] if isinstance(fields.get(name), list) else texts.get(name, "").split(","))
        if isinstance(word, str)
    ]
    return Metadata(
        texts.get("title", ""),
        next((texts[name] for name in _LINKS if texts.get(name, "").lower().startswith("http")), None),
        texts.get("description") or texts.get("summary") or texts.get("excerpt", ""),
        tuple(keywords),
        is_draft=str(fields.get("draft")).lower() in _YES or str(fields.get("published")).lower() in _NO,
    )
