"""Combines keyword and embedding matches into ranked hits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from chat_app.abilities.knowledge.index import Address, Match

MOST_HITS = 5
CANDIDATES = 15
_CLOSE_ENOUGH = 0.36
_ONCE_COVERED = 0.7
"""Once one passage shows that the base covers the question, the others need less relevance."""
_MEANING_WEIGHT = 1.5
_SHARE_OF_BEST = 0.4


@dataclass(frozen=True, slots=True)
class Hit:
    document: str
    section: str
    text: str
    score: float
    """Comparable only among the hits for one question."""
    page: int | None = None


def rank(matches: "Mapping[Address, Match]", closeness: "Mapping[Address, float]") -> list[Hit]:
    """One base's relevant passages, best first. `closeness` is empty without embeddings."""
    best = max((match.score for match in matches.values()), default=0) or 1
    if not any(
        match.relevance >= 1 or closeness.get(at, 0) >= _CLOSE_ENOUGH for at, match in matches.items()
    ):
        return []
    kept = [
        (match.score / best + _MEANING_WEIGHT * closeness.get(at, 0), match)
        for at, match in matches.items()
        if max(match.relevance, closeness.get(at, 0) / _CLOSE_ENOUGH) >= _ONCE_COVERED
    ]
    kept.sort(key=lambda pair: (-pair[0], pair[1].entry.document, pair[1].entry.position))
    # BM25's scale differs from base to base. Relevance does not, so it weighs one base against another.
    weight = max(kept[0][1].relevance, 1)
    return [_hit(match, score * weight) for score, match in kept]


def best_of(hits: Iterable[Hit]) -> list[Hit]:
    """Merges the hits of several bases, without duplicates or those far below the best."""
    distinct: dict[tuple[str, str], Hit] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        distinct.setdefault((hit.section, hit.text), hit)
    top = list(distinct.values())[:MOST_HITS]
    return [hit for hit in top if hit.score >= _SHARE_OF_BEST * top[0].score]


def _hit(match: "Match", score: float) -> Hit:
    passage = match.entry.passage
    return Hit(match.entry.document, passage.section, passage.text, round(score, 4), passage.page)
