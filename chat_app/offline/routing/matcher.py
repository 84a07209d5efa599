"""Scores a message against labelled example sentences, by ridge regression on their words and meaning."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Generic, TypeVar

import numpy as np

from chat_app.abilities.knowledge.embedding import Embedder, Vectors
from chat_app.offline.routing.words import is_han, is_value, stems, words_of

Label = TypeVar("Label", bound=Hashable)

_RIDGE = 0.2
"""Higher trusts what a label's examples have in common, and lower trusts the nearest one."""
_MEANING_SHARE = 0.85
_WORD, _PAIR, _SPELLING, _CHARACTER = 0.5, 0.4, 0.3, 0.6
"""Beside a stem's 1: a word as typed, two in a row, an n-gram (for typos), and a lone Chinese character."""
_UNSEEN = 0.8
"""A word that no example has is often a name or a value, so it counts less against a match."""


class Matcher(Generic[Label]):
    """A score is near 1 for a label's own examples, and near 0 for what is like none of them.

    Examples labelled None teach which words say nothing. A word counts for more the fewer labels use it,
    where labels with one `owner` count as one. `vectors` are those of the first examples, and `baseline`
    is their model's cosine for unrelated texts.
    """

    def __init__(
        self,
        examples: Sequence[tuple[str, Label | None]],
        owner: Mapping[Label | None, Label] | None = None,
        vectors: "Vectors | None" = None,
        baseline: float = 0,
    ) -> None:
        self._label_of = [label for _, label in examples]
        self._labels = [label for label in dict.fromkeys(self._label_of) if label is not None]
        self._count, self._vectors = len(examples), None
        users = defaultdict(set)
        for text, label in examples:
            for feature in _features(text):
                users[feature].add((owner or {}).get(label, label))
        everyone = len(set().union(*users.values())) or 1
        self._rarity = {feature: math.log(1 + everyone / len(some)) for feature, some in users.items()}
        self._unseen = _UNSEEN * math.log(1 + everyone)

        weighed = [self._weigh(text) for text, _ in examples]
        postings = defaultdict(list)
        for row, features in enumerate(weighed):
            for feature, weight in features.items():
                postings[feature].append((row, weight))
        self._postings = {feature: np.array(rows) for feature, rows in postings.items()}
        kernel = np.array([self._by_words(features) for features in weighed])
        if vectors is not None:
            # Some models put all texts near one point. Less that point, all models' scores have one scale.
            self._common = math.sqrt(max(baseline, 0)) * _unit(vectors.mean(axis=0))
            self._vectors = np.pad(_unit(vectors - self._common), ((0, self._count - len(vectors)), (0, 0)))
            kernel = _blend(kernel, self._vectors @ self._vectors.T)
        targets = np.array([[label == one for one in self._labels] for _, label in examples], float)
        self._weights = np.linalg.solve(kernel + _RIDGE * np.eye(self._count), targets)

    def scores(self, text: str, vector: "Vectors | None" = None) -> dict[Label, float]:
        alike = self._by_words(self._weigh(text))
        if vector is not None:
            alike = _blend(alike, self._cosines(vector))
        return dict(zip(self._labels, np.einsum("i,ij->j", alike, self._weights).tolist(), strict=True))

    def nearest(self, vector: "Vectors") -> dict[Label | None, float]:
        """The cosine, in meaning, with each label's closest example."""
        found: dict[Label | None, float] = defaultdict(float)
        for label, cosine in zip(self._label_of, self._cosines(vector).tolist(), strict=True):
            found[label] = max(found[label], cosine)
        return found

    def _cosines(self, vector: "Vectors") -> np.ndarray:
        if self._vectors is None:
            return np.zeros(self._count)
        # Not `@`: the threads of BLAS would go on spinning after each message.
        cosines: np.ndarray = np.einsum("ij,j->i", self._vectors, _unit(vector - self._common))
        return cosines

    def _by_words(self, features: Mapping[str, float]) -> np.ndarray:
        """The cosine with each example."""
        shared = [feature for feature in features if feature in self._postings]
        if not shared:
            return np.zeros(self._count)
        lists = [self._postings[feature] for feature in shared]
        rows, weights = np.concatenate(lists).T
        own = np.repeat([features[feature] for feature in shared], [len(one) for one in lists])
        return np.bincount(rows.astype(int), weights * own, self._count)

    def _weigh(self, text: str) -> dict[str, float]:
        weighed = {
            one: weight * self._rarity.get(one, self._unseen) for one, weight in _features(text).items()
        }
        length = math.hypot(*weighed.values()) or 1
        return {feature: weight / length for feature, weight in weighed.items()}


async def fit_by_meaning(
    embedder: Embedder,
    examples: Sequence[tuple[str, Label | None]],
    by_words_alone: Sequence[tuple[str, Label | None]],
    owner: Mapping[Label | None, Label] | None = None,
) -> Matcher[Label]:
    """Raises EmbeddingError."""
    vectors = await embedder.embed([text for text, _ in examples], keep=True) if examples else None
    baseline = await embedder.baseline()
    return await asyncio.to_thread(lambda: Matcher([*examples, *by_words_alone], owner, vectors, baseline))


def _unit(vectors: np.ndarray) -> np.ndarray:
    unit: np.ndarray = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return unit


def _blend(by_words: np.ndarray, by_meaning: np.ndarray) -> np.ndarray:
    # Squared, so that one close example outweighs many that are only on a related subject.
    blended: np.ndarray = (1 - _MEANING_SHARE) * by_words + _MEANING_SHARE * np.maximum(by_meaning, 0) ** 2
    return blended


@lru_cache(maxsize=1024)
def _features(text: str) -> dict[str, float]:
    meaningful = " ".join(word for word in words_of(text) if is_han(word) or not is_value(word))
    features = {stem: _CHARACTER if is_han(stem) and len(stem) == 1 else 1.0 for stem in stems(meaningful)}
    words: list[str] = []
    for word in words_of(text):
        words += word if is_han(word) else ["0" if is_value(word) else word]
    features |= {f"={word}": _WORD for word in words}
    features |= {f"={word} {following}": _PAIR for word, following in pairwise(["^", *words])}
    for padded in (f"<{word[:30]}>" for word in words if len(word) > 3):
        for size in (3, 4, 5):
            features |= {f"~{padded[at : at + size]}": _SPELLING for at in range(len(padded) - size + 1)}
    return features
