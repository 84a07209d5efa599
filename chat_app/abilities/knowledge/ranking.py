"""Combines matches by words and by meaning into ranked hits."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from chat_app.abilities.knowledge.passages import OCR_LABEL
from chat_app.abilities.knowledge.relevance import interpolate
from chat_app.engine.steps import Source

if TYPE_CHECKING:
    from chat_app.abilities.knowledge.index import Match, Place
    from chat_app.abilities.knowledge.indexer import Indexed

MOST_HITS = 5
CANDIDATES = 20
PAGE_WEIGHT = 0.65
"""A page's title and lead say what it is for, in words like a customer's."""
_DEEP_ANSWER = 0.75
"""The share of its own closeness that a passage keeps in a page about something else."""
_WORDS_WEIGHT, _SURPRISE_WEIGHT = 0.05, 0.3
"""Some passage always shares a word or two, so words count for little until they exceed chance."""
_CLOSE_ENOUGH = 0.3
"""The closeness at which a large base covers a question. Relevance by words is put on this scale too."""
_CLOSE_ENOUGH_AMONG_FEW, _SMALL_BASE, _LARGE_BASE = 0.24, 20, 1000
"""The fewer the passages, the less likely that one is close by chance."""
_ALL_THE_WORDS = 0.9
_ONCE_COVERED = 0.7
"""Once one passage shows that the base covers the question, the others need less evidence."""
_SHARE_OF_BEST = 0.4
_SAME_PAGE = 0.7
"""What a hit keeps of its score, for each better one from its document."""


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


def rank(
    matches: "Mapping[Place, Match]", closeness: "Mapping[Place, Closeness]", indexed: "Indexed"
) -> list[Hit]:
    """One base's relevant passages, best first. Those that have no vector are not in `closeness`."""
    nearest = {place: near.passage for place, near in closeness.items()}
    # A close page vouches for its closest passage, and not for all that it holds.
    closest_of_page = {
        place[0]: place for place in sorted(sorted(nearest, reverse=True), key=nearest.__getitem__)
    }
    nearest |= {place: max(nearest[place], closeness[place].page) for place in closest_of_page.values()}
    needed = interpolate(
        (_CLOSE_ENOUGH_AMONG_FEW, _CLOSE_ENOUGH), len(indexed.snapshot), _SMALL_BASE, _LARGE_BASE
    )
    evidence = {place: _evidence(match, nearest.get(place), needed) for place, match in matches.items()}
    if max(evidence.values(), default=0) < 1:
        return []
    kept = {place: matches[place] for place in sorted(matches) if evidence[place] >= _ONCE_COVERED}
    # BM25's scale differs from base to base. Relevance does not, so it weighs one base against another.
    best = max(kept.values(), key=lambda match: match.score)
    words_scale = _CLOSE_ENOUGH * max(best.relevance, 1) / (best.score or 1)
    hits = []
    for place, match in kept.items():
        score = _with_meaning(match, closeness[place]) if place in closeness else words_scale * match.score
        hits.append(_hit(indexed, place[0], match, score + _CLOSE_ENOUGH * match.has_code))
    return sorted(hits, key=lambda hit: -hit.score)


def best_of(hits: Iterable[Hit]) -> list[Hit]:
    """Merges the hits of several bases, without duplicates or those far below the best."""
    distinct: dict[tuple[str, str], Hit] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        distinct.setdefault((hit.section, hit.text), hit)
    least = _SHARE_OF_BEST * max((hit.score for hit in distinct.values()), default=0)
    varied, seen = [], Counter[str]()
    for hit in distinct.values():
        if hit.score >= least:
            varied.append(replace(hit, score=round(hit.score * _SAME_PAGE ** seen[hit.document], 4)))
            seen[hit.document] += 1
    return sorted(varied, key=lambda hit: -hit.score)[:MOST_HITS]


def _evidence(match: "Match", closeness: float | None, needed: float) -> float:
    """1 or more shows that the base covers the question."""
    if closeness is None:
        return max(match.relevance, match.has_code)
    is_exact = match.has_code or (match.coverage >= _ALL_THE_WORDS and match.relevance >= 1)
    return max((closeness + _SURPRISE_WEIGHT * match.surprise) / needed, is_exact)


def _with_meaning(match: "Match", closeness: Closeness) -> float:
    blended = PAGE_WEIGHT * closeness.page + (1 - PAGE_WEIGHT) * closeness.passage
    meaning = max(blended, _DEEP_ANSWER * closeness.passage, 0)
    return meaning + _WORDS_WEIGHT * match.score + _SURPRISE_WEIGHT * match.surprise * match.coverage


def _hit(indexed: "Indexed", document: str, match: "Match", score: float) -> Hit:
    report, passage = indexed.reports[document], match.passage
    link = report.link or indexed.imported_links.get(document)
    return Hit(
        document, report.title, passage.headings, passage.section, link, passage.text, score, passage.page
    )
