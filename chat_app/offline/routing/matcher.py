"""Scores a message against labelled example sentences, by ridge regression on their words and meaning."""

import asyncio
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Generic, TypeVar

import numpy as np

from chat_app.abilities.knowledge.embedding import Embedder, Vectors
from chat_app.offline.routing.words import is_han, stems, words_of

Label = TypeVar("Label", bound=Hashable)

RIDGE = 0.4
"""Higher trusts what a label's examples have in common, and lower trusts the nearest one."""
MEANING_SHARE = 0.75
SPELLING_WEIGHT = 0.3
"""Character n-grams catch typos and inflections. Each word has many, so they weigh less."""
WORD_WEIGHT = 0.5
PAIR_WEIGHT = 0.4
UNSEEN_WEIGHT = 0.7
"""A word that no example has is often a name or a value, so it counts less against a match."""


class Matcher(Generic[Label]):
    """A score is near 1 for a label's own examples, and near 0 for what is like none of them.

    Examples labelled None teach which words say nothing, such as "I would like to".
    """

    def __init__(
        self,
        examples: Sequence[tuple[str, Label | None]],
        vectors: "Vectors | None" = None,
        baseline: float = 0,
        unseen: float = UNSEEN_WEIGHT,
    ) -> None:
        """`vectors` are those of the first examples. `baseline` is their cosine for unrelated texts."""
        self._labels = list(dict.fromkeys(label for _, label in examples if label is not None))
        self._count, self._vectors, self._unseen = len(examples), None, unseen
        features = [_features(text) for text, _ in examples]
        self._uses = Counter(feature for one in features for feature in one)
        weighed = list(map(self._weigh, features))
        postings = defaultdict(list)
        for row, one in enumerate(weighed):
            for feature, weight in one.items():
                postings[feature].append((row, weight))
        self._postings = {feature: np.array(rows) for feature, rows in postings.items()}
        kernel = np.array([self._by_words(one) for one in weighed])
        if vectors is not None:
            # Some models put all texts near one point. Without it, scores have one scale for every model.
            self._common = math.sqrt(max(baseline, 0)) * _unit(vectors.mean(axis=0))
            self._vectors = np.pad(_unit(vectors - self._common), ((0, self._count - len(vectors)), (0, 0)))
            kernel = _blend(kernel, self._vectors @ self._vectors.T)
        targets = np.array([[label == one for one in self._labels] for _, label in examples], float)
        self._weights = np.linalg.solve(kernel + RIDGE * np.eye(self._count), targets)

    def scores(self, text: str, vector: "Vectors | None" = None) -> dict[Label, float]:
        alike = self._by_words(self._weigh(_features(text)))
        # Not `@`: the threads of BLAS would go on spinning after each message.
        if self._vectors is not None and vector is not None:
            alike = _blend(alike, np.einsum("ij,j->i", self._vectors, _unit(vector - self._common)))
        return dict(zip(self._labels, np.einsum("i,ij->j", alike, self._weights).tolist(), strict=True))

    def _by_words(self, features: dict[str, float]) -> np.ndarray:
        """The TF-IDF cosine with each example."""
        shared = [feature for feature in features if feature in self._postings]
        if not shared:
            return np.zeros(self._count)
        lists = [self._postings[feature] for feature in shared]
        rows, weights = np.concatenate(lists).T
        own = np.repeat([features[feature] for feature in shared], [len(one) for one in lists])
        return np.bincount(rows.astype(int), weights * own, self._count)

    def _weigh(self, features: dict[str, float]) -> dict[str, float]:
        weighed = {}
        for feature, weight in features.items():
            uses = self._uses.get(feature, 0)
            weighed[feature] = (
                weight * math.log(1 + self._count / (uses or 1)) * (1 if uses else self._unseen)
            )
        length = math.hypot(*weighed.values()) or 1
        return {feature: weight / length for feature, weight in weighed.items()}


async def fit_by_meaning(
    embedder: Embedder,
    examples: Sequence[tuple[str, Label | None]],
    by_words_alone: Sequence[tuple[str, Label | None]],
) -> Matcher[Label]:
    """Raises EmbeddingError."""
    vectors = await embedder.embed([text for text, _ in examples], keep=True) if examples else None
    baseline = await embedder.baseline()
    return await asyncio.to_thread(lambda: Matcher([*examples, *by_words_alone], vectors, baseline))


def _unit(vectors: np.ndarray) -> np.ndarray:
    unit: np.ndarray = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return unit


def _blend(by_words: np.ndarray, by_meaning: np.ndarray) -> np.ndarray:
    # Squared, so that one close example outweighs many that are only on a related subject.
    return (1 - MEANING_SHARE) * by_words + MEANING_SHARE * by_meaning**2


@lru_cache(maxsize=4096)
def _features(text: str) -> dict[str, float]:
    features = {stem: 0.6 if is_han(stem) and len(stem) == 1 else 1.0 for stem in stems(text)}
    words: list[str] = []
    for word in words_of(text):
        words += word if is_han(word) else ["0" if word.isdigit() else word]
    features |= {f"={word}": WORD_WEIGHT for word in words}
    features |= {f"={word} {following}": PAIR_WEIGHT for word, following in pairwise(["^", *words])}
    for padded in (f"<{word}>" for word in words if len(word) > 3):
        for size in (3, 4, 5):
            features |= {
                f"~{padded[at : at + size]}": SPELLING_WEIGHT for at in range(len(padded) - size + 1)
            }
    return features
