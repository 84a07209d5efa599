"""Whether a passage is about the question at all.

BM25 ranks, but its scores have no scale: one shared word makes a best match. So a passage must also hold
enough of what the question asks about, which does not depend on the size of the base.
"""

from collections.abc import Sequence, Set

from chat_app.abilities.knowledge.analysis import Word

FLOOR = 0.5
_FORGIVING = 0.7
"""Under 1, a long question may leave a larger share of its words unmatched."""
_IN_HEADING = 1.5
_LONE_CHARACTER = 0.5
"""A Chinese character found without its neighbour may belong to another word."""


def relevance(question: Sequence[Word], text: Set[str], headings: Set[str]) -> float:
    """Compare with FLOOR. `text` and `headings` are the passage's terms."""
    asked = sum(word.weight for word in question)
    found = sum(
        word.weight * max(_found(word, text), _IN_HEADING * _found(word, headings)) for word in question
    )
    return float(found / asked**_FORGIVING if asked > 1 else found / asked) if asked else 0.0


def _found(word: Word, terms: Set[str]) -> float:
    if word.forms.isdisjoint(terms):
        return 0
    return _LONE_CHARACTER if word.pairs and word.pairs.isdisjoint(terms) else 1
