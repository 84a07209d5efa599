"""Text as the stand-in reads it: stems, concepts and cues, from lexicon.toml."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

from chat_app.text.normalize import fold

Table = Literal["concepts", "units", "cues", "kinds"]
HAN = "\u3400-\u9fff"
WORD = re.compile(rf"[{HAN}]+|[^\W_{HAN}]+")
ASPECTS = frozenset(("#price", "#hours", "#place", "#rules"))
"""Concepts that ask about a subject, and are not one."""
_HAN = re.compile(f"[{HAN}]")
_ENDING = re.compile(
    r"(?<=...)(?:ing|ed|ando|iendo|acion|ation|[ai]d[oa]|[aei]r|[ae]n|[eoy]|(?<=....)a|ie)?s?$"
)
_HYPHENATED = re.compile(r"\b[A-Za-z]++-[A-Za-z]++")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z\d])|(?<=[。！？])|\n+")


@cache
def _lexicon() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("lexicon.toml").read_text(encoding="utf-8"))


@cache
def pattern(table: Table, name: str) -> re.Pattern[str]:
    """One entry of the lexicon, to be matched against folded text."""
    alternatives = _lexicon()[table][name]
    words = [one for one in alternatives if one.isascii()]
    others = [one for one in alternatives if not one.isascii()]
    return re.compile("|".join([rf"(?<![a-z])(?:{'|'.join(words)})(?![a-z])", *others]), re.ASCII)


def entries(table: Table, text: str) -> list[str]:
    """The names of a table's entries that the text mentions."""
    folded = fold(text)
    return [name for name in _lexicon()[table] if pattern(table, name).search(folded)]


def unit_at(folded: str, position: int) -> tuple[str, int] | None:
    """The unit written at a position, and where it ends."""
    position += folded[position : position + 1] in (" ", "-")
    for name in _lexicon()["units"]:
        if match := pattern("units", name).match(folded, position):
            return name, match.end()
    return None


def has_cue(name: str, text: str) -> bool:
    return bool(pattern("cues", name).search(fold(text).lstrip("¿¡ ")))


def is_only(name: str, text: str) -> bool:
    """Whether the text has the cue, and nothing else but politeness."""
    rest, found = pattern("cues", name).subn(" ", fold(text))
    for polite in ("greeting", "thanks", "yes", "farewell"):
        rest = pattern("cues", polite).sub(" ", rest)
    return found > 0 and not stems(rest) and not re.search(r"\d", rest)


def is_question(text: str) -> bool:
    return "?" in fold(text) or has_cue("enquiry", text)


def is_han(text: str) -> bool:
    return bool(_HAN.match(text))


@cache
def filler() -> frozenset[str]:
    return frozenset(_lexicon()["filler"].split())


@cache
def vague() -> frozenset[str]:
    return frozenset(stems(_lexicon()["vague"]))


@cache
def han_filler() -> re.Pattern[str]:
    return re.compile("|".join(sorted(_lexicon()["han_filler"].split(), key=len, reverse=True)))


def stem(word: str) -> str:
    """One rough rule for English and Spanish, since a workspace often mixes them."""
    short = _ENDING.sub("", word, count=1)
    return (short[:-1] if len(short) > 3 and short[-1] == short[-2] else short)[:6]


@lru_cache(maxsize=2048)
def stems(text: str) -> tuple[str, ...]:
    """The words that carry meaning. Chinese gives its characters and their pairs."""
    found: list[str] = []
    for word in WORD.findall(fold(text)):
        if is_han(word):
            for run in han_filler().split(word):
                found += [*run, *(run[at : at + 2] for at in range(len(run) - 1))]
        elif word not in filler() and len(word) > 1 and not word[0].isdigit():
            found.append(stem(word))
    return tuple(found)


@lru_cache(maxsize=2048)
def terms(text: str) -> frozenset[str]:
    """Stems, and concepts marked with #. "Check-out" gives "checkout" too."""
    joined = stems(" ".join(word.replace("-", "") for word in _HYPHENATED.findall(text)))
    return frozenset([*stems(text), *joined, *(f"#{name}" for name in entries("concepts", text))])


@lru_cache(maxsize=256)
def ideas(text: str) -> tuple[frozenset[str], ...]:
    """What a text is about. Each idea is the terms that would express it, so synonyms count once."""
    rest = fold(text)
    found = []
    for name in entries("concepts", text):
        for match in pattern("concepts", name).finditer(fold(text)):
            whole = [term for term in stems(match[0]) if len(term) > 1]
            if whole or name != "find":
                found.append(frozenset([f"#{name}", *whole]))
            rest = rest.replace(match[0], " ", 1) if is_han(match[0]) else rest
    known = frozenset[str]().union(*found)
    for word in WORD.findall(rest):
        for run in han_filler().split(word) if is_han(word) else ():
            # With no spaces to go by, a character is understood if it pairs with either neighbour.
            found += [frozenset(_pairs(run, at)) for at in range(len(run))]
    found += [frozenset([term]) for term in stems(rest) if term not in known and not is_han(term)]
    return tuple(dict.fromkeys(found))


def lacks_subject(text: str) -> bool:
    """Whether it asks how much, when or where, without saying of what."""
    return all(idea & ASPECTS for idea in ideas(text))


def _pairs(run: str, at: int) -> list[str]:
    return [pair for pair in (run[max(at - 1, 0) : at + 1], run[at : at + 2]) if len(pair) == 2] or [run]


def spaced(name: str) -> str:
    """An identifier as words: `unit_price` and `unitPrice` give "unit price"."""
    return re.sub(r"[_\-.]+|(?<=[a-z])(?=[A-Z])", " ", name).lower().strip()


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]
