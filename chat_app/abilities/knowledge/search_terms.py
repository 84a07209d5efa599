"""Text into search terms: folded, stemmed in its own language, and Chinese by characters and their pairs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from chat_app.abilities.knowledge.stop_words import CHINESE_EVERYDAY, CHINESE_GRAMMAR, EVERYDAY, GRAMMAR
from chat_app.text.normalize import fold

LANGUAGES = ("english", "spanish", "portuguese", "french", "italian", "german", "dutch")
UNKNOWN = ("english", "spanish")
"""Text that does not show its language, such as a price list, is stemmed both ways."""
EVERYDAY_WEIGHT = 0.3
MOST_QUERY_WORDS = 64

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
_WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[\u0900-\u0dff])+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_HYPHENATED = re.compile(r"\b[^\W_]{1,12}[-‐‑][^\W_]{1,12}\b")
_THOUSANDS = re.compile(r"(?<=\d)[.,](?=\d{3}(?!\d))")
_CHINESE_GRAMMAR = re.compile("|".join(CHINESE_GRAMMAR))
_EVERYDAY = {language: frozenset(words.split()) for language, words in EVERYDAY.items()}
_GRAMMAR = {language: frozenset(words.split()) for language, words in GRAMMAR.items()}


@dataclass(frozen=True, slots=True)
class Word:
    """One word of a question, or one Chinese character."""

    forms: frozenset[str]
    """Its stem in each language of the base."""
    weight: float
    pairs: frozenset[str] | None = None
    """For a Chinese character, the pairs that it makes with its neighbours."""
    certainty: float = 1
    """Lower where `forms` is a guess at a misspelt word."""


def words_of(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text).lower().replace("\u200b", "").replace("\xad", "")
    return _WORD.findall(_THOUSANDS.sub("", plain))


def compounds_of(text: str) -> list[str]:
    """Hyphenated words without the hyphen, so that "wifi" finds "Wi-Fi"."""
    return ["".join(words_of(word)) for word in _HYPHENATED.findall(text)]


def language_votes(words: Iterable[str]) -> Counter[str]:
    return Counter(language for word in words for language in _stop_word_languages(word))


def languages_of(votes: Counter[str], otherwise: tuple[str, ...] = UNKNOWN) -> tuple[str, ...]:
    """The language with clearly the most stop words, or else `otherwise`."""
    first, second = sorted(LANGUAGES, key=lambda language: -votes[language])[:2]
    return (first,) if votes[first] >= 1.2 * votes[second] + 3 else otherwise


def terms(words: Iterable[str], languages: tuple[str, ...]) -> list[str]:
    return [term for word in words for term in _terms(word, languages)]


def question_words(question: str, languages: Sequence[str]) -> list[Word]:
    """What a question asks about. `languages` are the base's, the commonest first."""
    words = words_of(question)
    votes = language_votes(words)
    spoken = max([*languages, *UNKNOWN], key=votes.__getitem__)
    solid = {
        part: terms(compounds_of(word), tuple(languages))
        for word in _HYPHENATED.findall(question)
        for part in words_of(word)
    }
    found: list[Word] = []
    for word in words:
        if _IS_UNSPACED(word):
            found += (character for run in _CHINESE_GRAMMAR.split(word) for character in _characters(run))
        elif spoken not in _stop_word_languages(word):
            forms = frozenset(_terms(word, tuple(languages))).union(solid.get(word, ()))
            found.append(Word(forms, EVERYDAY_WEIGHT if _is_everyday(word, spoken) else 1))
    return list(dict.fromkeys(found))[:MOST_QUERY_WORDS]


def _characters(run: str) -> Iterable[Word]:
    # A Chinese word is about two characters long.
    for at, character in enumerate(run):
        pairs = frozenset(map("".join, pairwise(run[max(at - 1, 0) : at + 2])))
        weight = EVERYDAY_WEIGHT if character in CHINESE_EVERYDAY else 1
        yield Word(frozenset(character), weight / 2, pairs)


def _terms(word: str, languages: tuple[str, ...]) -> Sequence[str]:
    if not word.isascii() and _IS_UNSPACED(word):
        return [*word, *map("".join, pairwise(word))]
    return _stems(word, languages)


@lru_cache(maxsize=100_000)
def _stems(word: str, languages: tuple[str, ...]) -> tuple[str, ...]:
    # Folded first, so that a word typed without its accents has the same stem.
    folded = fold(word)[:40]
    stems = (stem for language in languages for stem in _stemmer(language).analyze(folded))
    return tuple(dict.fromkeys(stems)) or (word,)


@lru_cache(maxsize=50_000)
def _stop_word_languages(word: str) -> tuple[str, ...]:
    if len(word) > 10:
        return ()
    folded = fold(word)
    return tuple(
        language
        for language in LANGUAGES
        if (
            folded in _GRAMMAR[language]
            if language in _GRAMMAR
            else not _stop_word_filter(language).analyze(word)
        )
    )


def _is_everyday(word: str, language: str) -> bool:
    # Not by its stem: in Spanish that would make "sábado" a form of "saber".
    folded = fold(word)
    plain = {folded.removesuffix(ending) for ending in ("", "s", "es", "d", "ed", "ing")}
    return (word.isdigit() and len(word) < 3) or not plain.isdisjoint(_EVERYDAY.get(language, ()))


@cache
def _stemmer(language: str) -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.stemmer(language)).build()


@cache
def _stop_word_filter(language: str) -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.stopword(language)).build()
