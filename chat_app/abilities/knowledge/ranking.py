"""From what words and meanings found, the passages worth returning."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from chat_app.abilities.knowledge.relevance import FLOOR

if TYPE_CHECKING:
    from chat_app.abilities.knowledge.index import Address, Match

MOST_HITS = 5
CANDIDATES = 20
MEANING_FLOOR = 0.33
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
    """One base's hits. `closeness` is empty without embeddings."""
    best = max(matches.values(), key=lambda match: match.score, default=None)
    if best is None:
        return []
    scored = [
        (match.score / (best.score or 1) + _MEANING_WEIGHT * closeness.get(at, 0), match)
        for at, match in matches.items()
    ]
    # The floor judges the question: once it is covered, the order is BM25's, or the fusion's.
    order = sorted(scored, key=lambda pair: (-pair[0], pair[1].entry.document, pair[1].entry.position))
    near = {id(matches[at]) for at, value in closeness.items() if value >= MEANING_FLOOR}
    kept = [(score, match) for score, match in order if match.relevance >= FLOOR or id(match) in near]
    # BM25's scale differs from base to base. Relevance does not, so it weighs one base against another.
    weight = max(FLOOR, *(match.relevance for _, match in kept[:1]), 0)
    return [
        Hit(match.entry.document, passage.section, passage.text, round(score * weight, 4), passage.page)
        for score, match in kept
        for passage in [match.entry.passage]
    ]


def best_of(hits: Iterable[Hit]) -> list[Hit]:
    """The best from any number of bases, without copies or stragglers."""
    distinct: dict[tuple[str, str], Hit] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        distinct.setdefault((hit.section, hit.text), hit)
    top = list(distinct.values())[:MOST_HITS]
    return [hit for hit in top if hit.score >= _SHARE_OF_BEST * top[0].score]
