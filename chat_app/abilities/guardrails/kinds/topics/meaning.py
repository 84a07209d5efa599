"""Compares a text with examples of topics by their embeddings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from chat_app.abilities.guardrails.common_words import is_english
from chat_app.abilities.guardrails.kinds.topics.general_requests import EVERYDAY_EXAMPLES, GENERAL_EXAMPLES
from chat_app.abilities.knowledge.embedding import DEFAULT_MODEL, MULTILINGUAL_MODEL, Embedder, Vectors

# Scores run from 0 for unrelated texts to 1 for equal ones. `benchmarks.guardrails` measures these limits.
_REFUSED, _REFUSED_GROWTH = 0.43, 0.02
_REFUSED_WITH_WORDS = 0.35
_MARGIN = 0.05
_HIGHER = {DEFAULT_MODEL: 0.0, MULTILINGUAL_MODEL: 0.13}
"""The models that were measured, and how much higher each scores other subjects. Limits fit no other."""
_LOWEST, _HIGHEST, _SLACK = -0.11, 0.2, 0.26
_MOST_COMPARED = 200
_GENERAL, _GENERAL_MARGIN = 0.3, 0.2
_SAME_SUBJECT = 0.55
"""A refused example so near to an everyday one is about the same thing."""


def reads(embedder: Embedder, text: str) -> bool:
    """The default model knows only English, and gives other languages vectors that mean nothing."""
    return is_english(text) if embedder.name == DEFAULT_MODEL else embedder.name in _HIGHER


@dataclass(frozen=True)
class Scores:
    allowed: float
    refused: float
    general: float
    everyday: float


class MeaningMatcher:
    def __init__(self, embedder: Embedder, allowed: Sequence[str], refused: Sequence[str]) -> None:
        self._embedder = embedder
        self._sides = [[text for text in side if reads(embedder, text)] for side in (allowed, refused)]
        self._vectors: list[Vectors | None] = []
        self.has_allowed = bool(self._sides[0])
        self._has_all_refused = len(self._sides[1]) == len(refused)
        self._least_allowed = 0.0
        self._higher = _HIGHER.get(embedder.name, 0.0)
        # The more examples, the nearer one of them is to any text.
        self._least_refused = _REFUSED + _REFUSED_GROWTH * math.log(max(len(self._sides[1]), 1))

    async def scores(self, texts: Sequence[str]) -> list[Scores]:
        """Raises EmbeddingError."""
        unrelated = await self._embedder.baseline()
        if not self._vectors:
            general = GENERAL_EXAMPLES if self.has_allowed else ()
            allowed, refused, off_topic, fair = [
                await self._embedder.embed(side, keep=True) if side else None
                for side in (*self._sides, general, EVERYDAY_EXAMPLES)
            ]
            # The author's examples overrule ours: a recipe is no off-topic request at a cookery school.
            off_topic = _without_near(off_topic, allowed, unrelated + _GENERAL * (1 - unrelated))
            fair = _without_near(fair, refused, unrelated + (_SAME_SUBJECT + self._higher) * (1 - unrelated))
            self._vectors = [allowed, refused, off_topic, fair]
            self._least_allowed = _least_allowed(allowed, unrelated)
        found = []
        for vector in await self._embedder.embed(texts):
            cosines = (_nearest(vector, examples) for examples in self._vectors)
            found.append(Scores(*((cosine - unrelated) / (1 - unrelated) for cosine in cosines)))
        return found

    def is_refused(self, scores: Scores) -> bool:
        return scores.refused >= max(
            self._least_refused + self._higher, scores.allowed + _MARGIN, scores.everyday
        )

    def may_be_refused(self, scores: Scores) -> bool:
        """Whether shared words may decide it."""
        return not self._has_all_refused or scores.refused >= max(
            _REFUSED_WITH_WORDS + self._higher, scores.allowed, scores.everyday
        )

    def is_off_topic(self, scores: Scores) -> bool:
        is_general = scores.general >= max(_GENERAL, scores.allowed + _GENERAL_MARGIN, scores.everyday)
        return is_general or scores.allowed < self._least_allowed


def _least_allowed(examples: "Vectors | None", unrelated: float) -> float:
    """A fair question may be far from all the examples if they are few, or far from one another."""
    if examples is None or len(examples) < 2:
        return _LOWEST
    # The nearest to each is itself.
    cosines = sorted(sorted(row)[-2] for row in (examples[:_MOST_COMPARED] @ examples.T).tolist())
    usual = (cosines[len(cosines) // 2] - unrelated) / (1 - unrelated)
    return float(max(_LOWEST, min(0.09 * math.log(len(examples)) + _LOWEST, usual - _SLACK, _HIGHEST)))


def _without_near(vectors: "Vectors | None", examples: "Vectors | None", cosine: float) -> "Vectors | None":
    return None if vectors is None else vectors[[_nearest(each, examples) < cosine for each in vectors]]


def _nearest(vector: Vectors, examples: "Vectors | None") -> float:
    return -1.0 if examples is None else float((examples @ vector).max(initial=-1.0))
