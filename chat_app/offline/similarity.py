"""How well a message matches each of several things, judged from the texts that describe them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from chat_app.offline.words import WORD, ideas, is_han, terms
from chat_app.text.normalize import fold

Vector = dict[str, float]

_SPELLING_WEIGHT = 0.4
"""Character 4-grams catch typos and inflections. Each word has many, so they weigh less."""
_SMALL_WORD_WEIGHT = 0.55
_SYNONYM = 0.75


class Matcher:
    """TF-IDF, against each thing's nearest text and against all of its texts together."""

    def __init__(self, texts: Mapping[str, Sequence[str]]) -> None:
        features = {name: [_features(text) for text in group] for name, group in texts.items()}
        self._count = sum(map(len, features.values()))
        self.has_many_examples = self._count > 15 * len(texts)
        self._uses = Counter(feature for group in features.values() for one in group for feature in one)
        self._names = list(texts)
        self._terms = {name: frozenset[str]().union(*map(terms, group)) for name, group in texts.items()}
        self._postings: dict[str, list[tuple[str, int, float]]] = defaultdict(list)
        for name, group in features.items():
            vectors = [self._weigh(one) for one in group]
            together: Vector = defaultdict(float)
            for vector in vectors:
                for feature, weight in vector.items():
                    together[feature] += weight
            damped = _unit({feature: weight**0.7 for feature, weight in together.items()})
            for index, vector in enumerate([damped, *vectors]):
                for feature, weight in vector.items():
                    self._postings[feature].append((name, index, weight))

    def similarity(self, text: str) -> dict[str, float]:
        """From 0 to 1 for each thing."""
        cosines: dict[str, dict[int, float]] = {name: defaultdict(float) for name in self._names}
        for feature, weight in self._weigh(_features(text)).items():
            for name, index, other in self._postings.get(feature, ()):
                cosines[name][index] += weight * other
        # Among many examples, the nearest one is too often near by chance.
        nearest = 0.08 if self.has_many_examples else 0.3
        return {
            name: (1 - nearest) * found.pop(0, 0) + nearest * max(found.values(), default=0)
            for name, found in cosines.items()
        }

    def coverage(self, text: str) -> dict[str, float]:
        return {name: covered(ideas(text), known) for name, known in self._terms.items()}

    def _weigh(self, features: Vector) -> Vector:
        return _unit(
            {
                feature: weight * (1 + math.log((1 + self._count) / (1 + self._uses.get(feature, 0))))
                for feature, weight in features.items()
            }
        )


def covered(wanted: Sequence[frozenset[str]], known: frozenset[str], synonym: float = _SYNONYM) -> float:
    """The share of ideas that are known. A synonym counts for a little less than the word itself."""
    return sum(match(idea, known, synonym) for idea in wanted) / len(wanted) if wanted else 0.0


def match(idea: frozenset[str], known: frozenset[str], synonym: float = _SYNONYM) -> float:
    shared = idea & known
    if not shared:
        return 0.0
    return synonym if len(idea) > 1 and all(term.startswith("#") for term in shared) else 1.0


def best_covered(text: str, passages: Iterable[frozenset[str]], synonym: float = _SYNONYM) -> float:
    wanted = ideas(text)
    return max((covered(wanted, passage, synonym) for passage in passages), default=0.0)


def _features(text: str) -> Vector:
    features: Vector = {term: 0.5 if len(term) == 1 else 1.0 for term in terms(text)}
    words = [word for word in WORD.findall(fold(text)) if not is_han(word) and not word.isdigit()]
    for word, following in zip(words, [*words[1:], ""], strict=False):
        features[f"={word}"] = features[f"={word} {following}"] = _SMALL_WORD_WEIGHT
        padded = f"<{word}>"
        for at in range(len(padded) - 3):
            features[f"~{padded[at : at + 4]}"] = _SPELLING_WEIGHT
    return features


def _unit(vector: Vector) -> Vector:
    length = math.hypot(*vector.values()) or 1
    return {feature: weight / length for feature, weight in vector.items()}
