"""Whether a passage is about the question at all.

BM25 ranks, but its scores have no scale: one shared word makes a best match. So a passage must also hold
enough of what the question asks about. The larger the base, the likelier a match by chance, and the more
is asked.
"""

import math
from collections.abc import Sequence, Set
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from chat_app.abilities.knowledge.search_terms import Word

_SMALL_BASE, _LARGE_BASE = 20, 100
_NEEDED = (0.47, 0.62)
"""In a base of few passages, and of many."""
_SHORT_PASSAGE, _LONG_PASSAGE = 60, 200
_LONE_CHARACTER = (0.75, 0.2)
"""A Chinese character found without its neighbour may belong to another word: among few terms, and many."""
_FORGIVING = 0.7
"""Under 1, a long question may leave a larger share of its words unmatched."""
_IN_HEADING = 1.5


def relevance(question: Sequence["Word"], text: Set[str], headings: Set[str], base_size: int) -> float:
    """1 or more is relevant. `text` and `headings` are the passage's terms."""
    needed = interpolate(_NEEDED, base_size, _SMALL_BASE, _LARGE_BASE)
    lone = interpolate(_LONE_CHARACTER, len(text), _SHORT_PASSAGE, _LONG_PASSAGE)

    def credit(word: "Word", terms: Set[str]) -> float:
        if word.forms.isdisjoint(terms):
            return 0
        return word.weight * word.certainty * (lone if word.pairs and word.pairs.isdisjoint(terms) else 1)

    asked = sum(word.weight for word in question)
    found = sum(max(credit(word, text), _IN_HEADING * credit(word, headings)) for word in question)
    return found / (needed * min(asked, math.pow(asked, _FORGIVING))) if asked else 0


def interpolate(values: tuple[float, float], size: int, small: int, large: int) -> float:
    """From the first value at `small` to the second at `large`, by the logarithm of `size`."""
    share = math.log(min(max(size, small), large) / small, large / small)
    return values[0] + share * (values[1] - values[0])
