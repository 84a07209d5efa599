"""Text into search terms: folded, stemmed in its own language, and Chinese by characters and their pairs."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice, pairwise, product

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from chat_app.abilities.knowledge.codes import has_digit, parts_of, solid_forms
from chat_app.abilities.knowledge.stop_words import CHINESE_EVERYDAY, CHINESE_GRAMMAR, EVERYDAY, GRAMMAR
from chat_app.text.normalize import fold

LANGUAGES = ("english", "spanish", "portuguese", "french", "italian", "german", "dutch")
UNKNOWN = ("english", "spanish")
"""Text that does not show its language, such as a price list, is stemmed both ways."""
EVERYDAY_WEIGHT = 0.3
MOST_QUERY_WORDS = 64

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f"
_WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[\u0900-\u0dff])+")
is_unspaced = re.compile(f"[{_UNSPACED}]").match
_HAS_UNSPACED = re.compile(f"[{_UNSPACED}]").search
_RAISED_OR_LOWERED = re.compile("(?<=[0-9])(?=[⁰¹²³⁴-⁹₀-₉¼-¾⅐-⅞])")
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
    return _WORD.findall(_plain(text).lower())


def text_terms(text: str, languages: tuple[str, ...]) -> list[str]:
    """The terms of its words, and of its codes and hyphenated words written solid."""
    words = list(_WORD.finditer(_plain(text)))
    solid = [form for _, form in solid_forms(words, _is_part_of_code) if not _HAS_UNSPACED(form)]
    return terms([*(word[0].lower() for word in words), *solid], languages)


def _is_part_of_code(word: str) -> bool:
    return word.isupper() or has_digit(word) or (len(word) <= 3 and not stop_word_languages(word.lower()))


def _plain(text: str) -> str:
    if not text.isascii():
        text = _RAISED_OR_LOWERED.sub(" ", text)  # Or 19⁹⁹ would become 1999.
        text = unicodedata.normalize("NFKC", text).replace("\u200b", "").replace("\xad", "")
    return _THOUSANDS.sub("", text)


def language_votes(words: Iterable[str]) -> Counter[str]:
    return Counter(language for word in words for language in stop_word_languages(word))


def languages_of(votes: Counter[str], otherwise: tuple[str, ...] = UNKNOWN) -> tuple[str, ...]:
    """The language with clearly the most stop words, or else `otherwise`."""
    first, second = sorted(LANGUAGES, key=lambda language: -votes[language])[:2]
    return (first,) if votes[first] >= 1.2 * votes[second] + 3 else otherwise


def terms(words: Iterable[str], languages: tuple[str, ...]) -> list[str]:
    return [term for word in words for term in _terms(word, languages)]


def question_words(
    question: str, languages: Sequence[str], occurs: Callable[[str], bool] = lambda term: True
) -> list[Word]:
    """What a question asks about. `languages` are the base's, the commonest first, and `occurs` its terms."""
    typed = list(islice(_WORD.finditer(_plain(question)), 8 * MOST_QUERY_WORDS))
    words = [word[0].lower() for word in typed]
    votes = language_votes(words)
    spoken = max([*languages, *UNKNOWN], key=votes.__getitem__)
    solid: defaultdict[int, set[str]] = defaultdict(set)
    for places, form in solid_forms(typed, lambda _: True):
        if not _HAS_UNSPACED(form):
            for place, term in product(places, filter(occurs, _terms(form, tuple(languages)))):
                solid[place].add(term)
    found: list[Word] = []
    for place, word in enumerate(words):
        if is_unspaced(word):
            found += (character for run in _CHINESE_GRAMMAR.split(word) for character in _characters(run))
        elif not solid[place] and (parts := _written_apart(word, tuple(languages), occurs)):
            found += parts
        elif spoken not in stop_word_languages(word):
            forms = frozenset(_terms(word, tuple(languages))).union(solid[place])
            found.append(Word(forms, EVERYDAY_WEIGHT if is_everyday(word, spoken) else 1))
    return list(dict.fromkeys(found))[:MOST_QUERY_WORDS]


def _written_apart(word: str, languages: tuple[str, ...], occurs: Callable[[str], bool]) -> list[Word]:
    """For falcon900, where the documents have only Falcon 900."""
    if not has_digit(word) or any(map(occurs, _terms(word, languages))):
        return []
    parts = [frozenset(_terms(part, languages)) for part in parts_of(word)]
    return [Word(forms, 1) for forms in parts] if all(any(map(occurs, forms)) for forms in parts) else []


def _characters(run: str) -> Iterable[Word]:
    # A Chinese word is about two characters long.
    for at, character in enumerate(run):
        pairs = frozenset(map("".join, pairwise(run[max(at - 1, 0) : at + 2])))
        weight = EVERYDAY_WEIGHT if character in CHINESE_EVERYDAY else 1
        yield Word(frozenset(character), weight / 2, pairs)


def _terms(word: str, languages: tuple[str, ...]) -> Sequence[str]:
    if not word.isascii() and is_unspaced(word):
        return [*word, *map("".join, pairwise(word))]
    return _stems(word, languages)


@lru_cache(maxsize=100_000)
def _stems(word: str, languages: tuple[str, ...]) -> tuple[str, ...]:
    # Folded first, so that a word typed without its accents has the same stem.
    folded = fold(word)[:40]
    if has_digit(folded):  # The last letter of a code is no ending.
        return (folded,)
    stems = (stem for language in languages for stem in _stemmer(language).analyze(folded))
    return tuple(dict.fromkeys(stems)) or (word,)


@lru_cache(maxsize=50_000)
def stop_word_languages(word: str) -> tuple[str, ...]:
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


def is_everyday(word: str, language: str) -> bool:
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
