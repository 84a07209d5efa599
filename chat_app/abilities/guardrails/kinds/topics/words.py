"""Compares a text with examples of topics by the words that they share."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from chat_app.abilities.guardrails.common_words import COMMON_CHINESE, COMMON_WORDS, is_english
from chat_app.abilities.guardrails.kinds.topics.general_requests import EVERYDAY_EXAMPLES, GENERAL_WORDS
from chat_app.abilities.guardrails.normalized_text import UNSPACED, plain

_CLOSE_ENOUGH = 0.3
_LONG_SENTENCE = 6
"""More subject words than this no longer lower a sentence's score for a refused topic."""
_FEW_EXAMPLES = 10
_TELLING_WORD = 5
"""Letters. A shorter word, such as "buy", is used of too many subjects to name one."""
_ENOUGH_NEW_WORDS = ((0.45, 20, 4), (0.3, 10, 5), (0, 10, 6), (0, 0, 7))
"""With so large a share of repeated words in so many examples, so many unknown words are off topic."""

_WORD = re.compile(rf"[^\W\d_{UNSPACED}]{{2,}}")
_ANY_WORD = re.compile(r"\w+")
_UNSPACED_RUN = re.compile(rf"(?:(?=\w)[{UNSPACED}])+")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|ies|ando|iendo|ar|er|ir|[aeo]?s|[aeoy])$")


class WordMatcher:
    def __init__(self, allowed: Sequence[str], refused: Sequence[str]) -> None:
        sides = [[subject_words(plain(example)) for example in side] for side in (allowed, refused)]
        self._examples = sides[0] + sides[1]
        self._first_refused = len(allowed)
        self._allowed_words = set().union(*sides[0])
        self._refused_whole = {_letters_and_digits(plain(example)) for example in refused}
        # In a short list, each subject may have only one word, and few texts share one by chance.
        few = refused if len(refused) <= _FEW_EXAMPLES else ()
        self._refused_names = {word for example in few for word in _names(plain(example))}
        self._refused_names -= _names(plain(" ".join(EVERYDAY_EXAMPLES)))
        self._refused_phrases = {pair for example in refused for pair in _phrases(plain(example))}
        # A word counts for the side that uses it, and less the more the other side uses it too.
        counts = [Counter(word for words in side for word in words) for side in sides]
        self._uses: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
        for index, words in enumerate(self._examples):
            for word in words:
                rates = counts[0][word] / max(1, len(allowed)), counts[1][word] / max(1, len(refused))
                share = rates[index >= len(allowed)] / sum(rates)
                self._uses[word].append((index, share / math.sqrt(len(words))))
        # The less the examples have in common, the more often a fair question has none of their words.
        shared = sum(uses for uses in counts[0].values() if uses > 1) / max(1, counts[0].total())
        self._enough_new_words = next(
            words
            for least_shared, fewest, words in _ENOUGH_NEW_WORDS
            if shared >= least_shared and len(allowed) >= fewest
        )

    def repeats_refused(self, folded: str) -> bool:
        return _letters_and_digits(folded) in self._refused_whole

    def is_refused(self, folded: str, *, by_one_name: bool = True) -> bool:
        """`by_one_name`: in a short list, one word that may name the subject is enough."""
        words = subject_words(folded)
        names = self._refused_names & (_pairs(folded) | set(_WORD.findall(folded))) if by_one_name else set()
        scores: defaultdict[int, float] = defaultdict(float)
        for word in sorted(words & self._uses.keys()):
            for index, weight in self._uses[word]:
                scores[index] += weight
        allowed = max((score for index, score in scores.items() if index < self._first_refused), default=0)
        least = max(allowed, _CLOSE_ENOUGH * math.sqrt(min(len(words), _LONG_SENTENCE)))
        return any(
            index >= self._first_refused
            and score > least
            and self._is_no_accident(folded, words, names, index)
            for index, score in scores.items()
        )

    def _is_no_accident(self, folded: str, words: set[str], names: set[str], index: int) -> bool:
        """One shared word may have another sense: "in stock" is not "which stocks"."""
        example = self._examples[index]
        if len(words & example) > 1 or len(example) == 1 or example & set(map(_stem, names)):
            return True
        return len(words) == 1 and not self._refused_phrases.isdisjoint(_phrases(folded))

    def knows_any(self, words: set[str]) -> bool:
        return not self._allowed_words.isdisjoint(words)

    def is_off_topic(self, folded: str) -> bool:
        words = subject_words(folded)
        if self.knows_any(words):
            return False
        return word_count(words) >= self._enough_new_words or bool(GENERAL_WORDS.search(folded))


def _letters_and_digits(folded: str) -> str:
    return "".join(filter(str.isalnum, folded))


def _names(folded: str) -> set[str]:
    """The words that may name an example's subject, as written: "stocks" is not "stock"."""
    words = _WORD.findall(folded)
    if not is_english(folded):  # Spanish verbs are long, but open the question or end in -ar, -er or -ir.
        words = [word for word in words[len(words) > 1 :] if not word.endswith(("ar", "er", "ir"))]
    telling = {word for word in words if len(word) >= _TELLING_WORD} - COMMON_WORDS
    return telling | {pair for pair in _pairs(folded) if len(pair) > 1}


def _phrases(folded: str) -> set[tuple[str, str]]:
    """Neighbouring words, as written, one of which can name a subject."""
    return {
        pair
        for pair in pairwise(_ANY_WORD.findall(folded))
        if any(len(word) >= _TELLING_WORD and word not in COMMON_WORDS for word in pair)
    }


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    return _ENDING.sub("", word[:20])[:5]


def subject_words(folded: str) -> set[str]:
    """Rough stems, and for Chinese pairs of characters, without greetings and grammar."""
    return set(map(_stem, set(_WORD.findall(folded)) - COMMON_WORDS)) | _pairs(folded)


def _pairs(folded: str) -> set[str]:
    runs = () if folded.isascii() else _UNSPACED_RUN.findall(COMMON_CHINESE.sub(" ", folded))
    return {run[at : at + 2] for run in runs for at in range(max(1, len(run) - 1))}


def word_count(words: set[str]) -> float:
    """Pairs of characters overlap, so that there are more of them than words."""
    return sum(2 / 3 if _UNSPACED_RUN.match(word) else 1 for word in words)
