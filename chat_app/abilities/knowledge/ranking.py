"""Combines keyword and embedding matches into ranked hits."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from chat_app.abilities.knowledge.passages import OCR_LABEL
from chat_app.engine.steps import Source

if TYPE_CHECKING:
    from chat_app.abilities.knowledge.index import Match, Place
    from chat_app.abilities.knowledge.indexer import Indexed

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
    title: str
    headings: tuple[str, ...]
    """The path from the top."""
    section: str
    link: str | None
    """The page's public address."""
    text: str
    score: float
    """Comparable only among the hits for one question."""
    page: int | None = None

    def source(self, agent: str = "") -> Source:
        where = (self.page, self.title, self.headings, self.link)
        return Source(self.document, self.section, self.text, agent, *where, self.text.startswith(OCR_LABEL))


@dataclass(frozen=True, slots=True)
class Closeness:
    """In meaning, to the question: 0 for unrelated texts, and 1 for the same."""

    passage: float
    page: float
    """Of its document's title and lead."""


def blend(passage: Any, page: Any) -> Any:
    return passage


def rank(
    matches: "Mapping[Place, Match]", near: "Mapping[Place, Closeness]", indexed: "Indexed"
) -> list[Hit]:
    """One base's relevant passages, best first. `closeness` is empty without embeddings."""
    closeness = {at: each.passage for at, each in near.items()}
    best = max((match.score for match in matches.values()), default=0) or 1
    if not any(
        match.relevance >= 1 or closeness.get(at, 0) >= _CLOSE_ENOUGH for at, match in matches.items()
    ):
        return []
    kept = [
        (match.score / best + _MEANING_WEIGHT * closeness.get(at, 0), match, at)
        for at, match in matches.items()
        if max(match.relevance, closeness.get(at, 0) / _CLOSE_ENOUGH) >= _ONCE_COVERED
    ]
    kept.sort(key=lambda pair: (-pair[0], pair[2]))
    # BM25's scale differs from base to base. Relevance does not, so it weighs one base against another.
    weight = max(kept[0][1].relevance, 1)
    return [_hit(indexed, at[0], match, score * weight) for score, match, at in kept]


def best_of(hits: Iterable[Hit]) -> list[Hit]:
    """Merges the hits of several bases, without duplicates or those far below the best."""
    distinct: dict[tuple[str, str], Hit] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        distinct.setdefault((hit.section, hit.text), hit)
    top = list(distinct.values())[:MOST_HITS]
    return [hit for hit in top if hit.score >= _SHARE_OF_BEST * top[0].score]


def _hit(indexed: "Indexed", document: str, match: "Match", score: float) -> Hit:
    report, passage = indexed.reports[document], match.passage
    link = report.link or indexed.imported_links.get(document)
    return Hit(
        document,
        report.title,
        passage.headings,
        passage.section,
        link,
        passage.text,
        round(score, 4),
        passage.page,
    )
