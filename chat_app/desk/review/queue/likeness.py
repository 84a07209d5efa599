"""Whether one written answer would fix two questions. benchmarks/grouping.py measures the constants."""

import re
from collections.abc import Sequence
from functools import lru_cache

from chat_app.desk.review.queue.question_words import ASPECTS, OPPOSITE, PRICE, WEAK, Term, stems
from chat_app.desk.review.queue.questions import Question, is_default_model

_LEAST_COSINE = 0.44
_LEAST_COSINE_OF_OTHERS = 0.6
"""For any model but the default. It was measured on the multilingual one."""
_LEAST_SHARED = 0.48
_SAME_WORDS = 0.85
"""With this share of words in common the model is not asked, as it may not know a misspelt one."""
_ADDITION_BY_MEANING = 0.25
_SWAP_BY_MEANING = 0.15
_SAME_FRAME = 0.14
"""What two subjects gain from one sentence: "do you have a casino", "do you have a cinema"."""
_SWAP_BY_WORDS = 0.42
_DERIVED = re.compile("(?<=[a-z]{4})(?:al|ag|ad|ador)$")
_SUBJECT = 0.6
"""The weight of the least that makes a subject: a word, or a Chinese character with its pair."""
_SHORTEST_MISSPELT = 5
_SHORTEST_WITH_WRONG_LETTER = 8
"""Shorter words that differ in a letter are mostly two words: towel and tower."""


def likeness(one: Question, other: Question) -> float:
    """From -1 to 1, for the same question. Above 0 they are alike."""
    if _are_opposed(one.terms, other.terms):
        return -1
    ours, theirs = _unmatched(one.terms, other.terms), _unmatched(other.terms, one.terms)
    shared = 1 - _weight([*ours, *theirs]) / _weight([*one.terms, *other.terms])
    # Shared words make two questions seem closer than they are if one adds a subject (my order, cancel my
    # order), and more so if each has its own (shipping to Canada, shipping to Australia).
    swap, addition = sorted(shared * min(1, _weight(_subjects(own)) / _SUBJECT) for own in (ours, theirs))
    by_words = _above(shared - _SWAP_BY_WORDS * swap, _LEAST_SHARED)
    if one.vector is None or other.vector is None or one.model != other.model:
        return by_words
    cosine = _above(float(one.vector @ other.vector), one.baseline)
    if one.frame and one.frame == other.frame and _subjects(ours) and _subjects(theirs):
        cosine -= _SAME_FRAME
    least = _LEAST_COSINE if is_default_model(one.model) else _LEAST_COSINE_OF_OTHERS
    by_meaning = _above(cosine - _SWAP_BY_MEANING * swap - _ADDITION_BY_MEANING * addition, least)
    return max(by_meaning, by_words) if shared >= _SAME_WORDS and not swap else by_meaning


@lru_cache(maxsize=20_000)
def forms_of(term: Term) -> frozenset[str]:
    """Its stems, "checkout" for "check out", and "rent" for "rental", which no stemmer gives."""
    roots = {_DERIVED.sub("", stem) for stem in stems(term.word)}
    return stems(term.word) | roots | {term.word + term.particle}


@lru_cache(maxsize=20_000)
def slips_of(word: str) -> frozenset[str]:
    """The word, and what is left of it without each letter but the first. A misspelling shares one."""
    if len(word) < _SHORTEST_MISSPELT or not word.isalpha():
        return frozenset()
    return frozenset(word[:at] + word[at + 1 :] for at in range(1, len(word) + 1))


def _is_slip(one: str, other: str) -> bool:
    if slips_of(one).isdisjoint(slips_of(other)):
        return False
    return len(one) != len(other) or len(one) >= _SHORTEST_WITH_WRONG_LETTER or sorted(one) == sorted(other)


def _unmatched(terms: Sequence[Term], others: Sequence[Term]) -> list[Term]:
    theirs = {form for other in others for form in forms_of(other)}
    return [
        term
        for term in terms
        if theirs.isdisjoint(forms_of(term)) and not any(_is_slip(term.word, other.word) for other in others)
    ]


def _are_opposed(terms: Sequence[Term], others: Sequence[Term]) -> bool:
    """Checking in and checking out, or a thing's price and its hours."""
    ours, theirs = ({term.word for term in own} & ASPECTS.keys() for own in (terms, others))
    if ours and theirs and ours.isdisjoint(theirs) and PRICE in ours | theirs:
        return True
    return any(
        other.particle == OPPOSITE[term.particle] and stems(term.word) & stems(other.word)
        for term in terms
        if term.particle
        for other in others
    )


def _subjects(terms: Sequence[Term]) -> list[Term]:
    return [term for term in terms if term.weight > WEAK]


def _weight(terms: Sequence[Term]) -> float:
    return sum(term.weight for term in terms)


def _above(value: float, least: float) -> float:
    return max(-1, (value - least) / (1 - least))
