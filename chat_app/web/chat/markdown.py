"""Text for Chainlit's Markdown, which would drop a word after a colon, strike `~5 to 6~` and fetch images."""

import re
from collections.abc import Mapping

_CURSOR = "\u200b"  # Chainlit draws its typing cursor wherever it finds one.
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)
_LEFT_ALONE = (
    r"^[ ]{0,8}(?P<fence>```+(?=[^`\n]*$)|~~~+)(?s:.*?)(?:^[ ]*(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`{1,3})(?!`)[^\n]{1,2000}?(?<!`)(?P=ticks)(?!`)"
    r"|\\."
    r"|<(?:https?://|mailto:)[^\s<>]+>"
    r"|https?://[^\s<>\[\]\\`!]+"
    r"|^[ |:-]+$"
)
_MISREAD = r"!\[|<|:(?=\S)|(?<!~)~(?!~)"


def literal(text: str) -> str:
    """Shows exactly as typed."""
    escaped = _PUNCTUATION.sub(r"\\\g<0>", text.replace(_CURSOR, ""))
    return _INDENT.sub(lambda indent: "\u00a0" * len(indent[0]), escaped)


def prose(text: str, links: Mapping[str, str] | None = None) -> str:
    """An agent's Markdown. Each key of `links` becomes a link wherever it stands by itself."""
    links = links or {}
    wanted = "|".join(_by_itself(key) for key in sorted(links, key=len, reverse=True)) or "(?!)"
    pattern = rf"(?P<kept>{_LEFT_ALONE})|(?P<link>{wanted})|{_MISREAD}"

    def mended(found: re.Match[str]) -> str:
        if found["kept"]:
            return found[0]
        if found["link"]:
            return f"[{literal(found[0])}]({links[found[0]]})"
        return "\\!" if found[0] == "!" else f"\\{found[0]}".replace("[", "\\[")

    # A link that follows "!" would be read as an image.
    pattern = rf"!(?={wanted})|{pattern}"
    return re.sub(pattern, mended, text.replace(_CURSOR, ""), flags=re.MULTILINE)


def _by_itself(key: str) -> str:
    if key.startswith("["):
        return re.escape(key) + r"(?!\()"
    return rf"(?<![0-9A-Za-z\[])(?<!\d[.,:]){re.escape(key)}(?![0-9A-Za-z\]]|[.,:]\d)"
