"""Looks words up in lexicon.toml."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from chat_app.offline.routing.words import stems
from chat_app.text.numbers import fold_in_place

HAN = "\u3400-\u9fff"
WORD = re.compile(rf"[{HAN}]|[^\W_{HAN}]+(?:[-_'’][^\W_{HAN}]+)*")
"""Chinese has no spaces, so each character counts as a word."""
ARTICLES = r"(?: ?(?:the|on|for|from|in|an?|el|la|los|las|para|del?|number|numero|no|is|was|es|fue|[#:]))* ?"
_EDGE = r"(?:(?<![a-z])|(?![a-z]))"
_GRAMMAR = (
    *("dismissal", "change", "go_on", "aspect", "negation", "compare"),
    *(
        "until",
        "pointing",
        "joiner",
        "polite",
        "bound_before",
        "bound_after",
        "named",
        "own_name",
        "am",
        "pm",
    ),
)
_LEXICON = tomllib.loads(Path(__file__).with_name("lexicon.toml").read_text(encoding="utf-8"))


@cache
def whole(expression: str) -> re.Pattern[str]:
    """Matches the expression, but never from or to the middle of a Latin word."""
    return re.compile(f"{_EDGE}(?:{expression}){_EDGE}", re.ASCII)


def cue(name: str) -> str:
    return f"(?:{_LEXICON['cues'][name]})"


def has_cue(name: str, text: str) -> bool:
    return bool(whole(cue(name)).search(fold_in_place(text)))


def follows(folded: str, position: int, name: str) -> bool:
    """Whether the cue comes just before the position."""
    return bool(whole(f"{cue(name)}{_EDGE}{ARTICLES}$").search(folded[max(position - 40, 0) : position]))


def subject_words(folded: str) -> list[re.Match[str]]:
    """The words that say what a message is about. "And how much is it?" has none."""
    return [word for word in WORD.finditer(without_cues(folded, *_GRAMMAR)) if stems(word[0])]


def without_cues(folded: str, *names: str) -> str:
    """The text with those cues blanked out, so that positions stay."""
    return whole("|".join(map(cue, names))).sub(lambda match: "\0" * len(match[0]), folded)


def entries(table: str, text: str) -> Iterator[str]:
    """The names of a table's entries that the text mentions."""
    return (name for name, words in _LEXICON[table].items() if whole(words).search(fold_in_place(text)))


def unit_at(folded: str, position: int) -> tuple[str | None, int]:
    """The unit written at a position, if any, and where it ends."""
    start = position + (folded[position : position + 1] in (" ", "-"))
    for name, words in _LEXICON["units"].items():
        if match := whole(words).match(folded, start):
            return name, match.end()
    return None, position
