"""Which item of the review queue a question joins. One item is what one written answer would fix."""

from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import partial
from statistics import fmean
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from chat_app.abilities.knowledge.embedding import Vectors
from chat_app.desk.review.queue.likeness import forms_of, likeness, slips_of
from chat_app.desk.review.queue.question_words import Term
from chat_app.desk.review.queue.questions import Question

Item = TypeVar("Item", bound=Hashable)
EXAMPLES_COMPARED = 8
"""A question is compared with an item's first examples only, so a large item costs no more, nor drifts."""
_SHORTLIST = 6
"""How many of the closest examples by words, and of the closest items by meaning, are looked at."""
_NEAREST_SHARE = 0.25


class Groups(Generic[Item]):
    """The items of one queue, in memory. It is built anew from the remaining examples after a removal."""

    def __init__(self) -> None:
        self._examples: dict[Item, list[Question]] = {}
        self._words = _WordIndex[Item]()
        self._meanings: dict[str, _MeaningIndex[Item]] = {}

    def add(self, item: Item, question: Question) -> None:
        if len(examples := self._examples.setdefault(item, [])) >= EXAMPLES_COMPARED:
            return
        examples.append(question)
        self._words.add(item, question)
        if question.vector is not None:
            if question.model not in self._meanings:
                self._meanings[question.model] = _MeaningIndex(len(question.vector))
            self._meanings[question.model].add(item, question.vector)

    def find(self, question: Question) -> Item | None:
        """The item that it belongs to, or None if it should start one."""
        close = self._words.closest(question)
        if question.vector is not None and question.model in self._meanings:
            close += self._meanings[question.model].closest(question.vector)
        scores = {item: self._score(item, question) for item in dict.fromkeys(close)}
        return max((item for item in scores if scores[item] > 0), key=scores.__getitem__, default=None)

    def _score(self, item: Item, question: Question) -> float:
        """The nearest example alone would chain one subject to the next. A repeat always joins its first."""
        examples = self._examples[item]
        if any(example.terms == question.terms for example in examples):
            return 2
        scores = [likeness(question, example) for example in examples]
        return _NEAREST_SHARE * max(scores) + (1 - _NEAREST_SHARE) * fmean(scores)


class _WordIndex(Generic[Item]):
    """A row for each example."""

    def __init__(self) -> None:
        self._items: list[Item] = []
        self._weights = array("f")
        self._rows: defaultdict[str, array[int]] = defaultdict(partial(array, "i"))
        """The rows that have each word."""
        self._words: defaultdict[str, set[str]] = defaultdict(set)
        """The words that have each stem or misspelling."""
        self._terms: set[Term] = set()

    def add(self, item: Item, question: Question) -> None:
        for term in question.terms:
            self._rows[term.word].append(len(self._items))
            if term not in self._terms:
                self._terms.add(term)
                for key in _keys(term):
                    self._words[key].add(term.word)
        self._items.append(item)
        self._weights.append(sum(term.weight for term in question.terms))

    def closest(self, question: Question) -> list[Item]:
        shared = np.zeros(len(self._items), np.float32)
        for term in question.terms:
            if words := {word for key in _keys(term) for word in self._words.get(key, ())}:
                shared[np.concatenate([self._rows[word] for word in words])] += term.weight
        total = np.array(self._weights) + sum(term.weight for term in question.terms)
        return [self._items[row] for row in _best(shared / total)]


class _MeaningIndex(Generic[Item]):
    """A row for each item: the mean of its examples' vectors."""

    def __init__(self, dimensions: int) -> None:
        self._items: list[Item] = []
        self._rows: dict[Item, int] = {}
        self._counts = array("f")
        self._sums = np.zeros((64, dimensions), np.float32)

    def add(self, item: Item, vector: Vectors) -> None:
        if (row := self._rows.setdefault(item, len(self._items))) == len(self._items):
            self._items.append(item)
            self._counts.append(0)
        if row == len(self._sums):
            self._sums = np.concatenate([self._sums, np.zeros_like(self._sums)])
        self._sums[row] += vector
        self._counts[row] += 1

    def closest(self, vector: Vectors) -> list[Item]:
        # Not `@`, which would take every core from running chats.
        cosines = np.einsum("ij,j->i", self._sums[: len(self._items)], vector) / np.array(self._counts)
        return [self._items[row] for row in _best(cosines)]


def _keys(term: Term) -> Iterator[str]:
    yield from forms_of(term)
    yield from slips_of(term.word)


def _best(scores: NDArray[np.floating]) -> list[int]:
    rows = np.flatnonzero(scores > 0)
    if len(rows) > _SHORTLIST:
        rows = rows[np.argpartition(-scores[rows], _SHORTLIST)[:_SHORTLIST]]
    return sorted(rows.tolist())
