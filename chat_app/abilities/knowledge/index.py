"""The tantivy index of passages: writing it, and BM25 search."""

import json
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from functools import cache
from itertools import chain
from operator import itemgetter

import tantivy
from tantivy import DocAddress, Occur, Query

from chat_app.abilities.knowledge import search_terms
from chat_app.abilities.knowledge.codes import is_code
from chat_app.abilities.knowledge.documents import DocumentReport
from chat_app.abilities.knowledge.passages import Passage
from chat_app.abilities.knowledge.relevance import relevance

Place = tuple[str, int]
"""A document's name, and a passage's position in it."""
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
_TOGETHER_WEIGHT = 1.2
_BY_CHANCE = 1.5
"""How much of a question some passage holds by chance, counted in words that occur only once."""
_COMMON_SHARE, _COMMON_WEIGHT = 0.18, 0.35
_SPELT_ALIKE, _GUESS_CERTAINTY = 0.85, 0.7


@dataclass(frozen=True, slots=True)
class Terms:
    """A passage's terms, stored with it so that a search need not stem it again."""

    sentences: list[list[str]]
    title: list[str]
    headings: list[str]
    """Of its heading path, and its document's title."""
    section: list[str]
    """Of its own heading, where it has one below the title."""
    labels: list[str]
    """Of its document's file name and keywords and, in the first passage, description."""


@dataclass(frozen=True, slots=True)
class Match:
    passage: Passage
    score: float
    relevance: float
    coverage: float
    """The share of the question's words that it holds, each weighed by its rarity."""
    surprise: float
    """0 while some passage of the base would hold as much of the question by chance, and more beyond that."""
    has_code: bool
    """It holds a code that the question names, and that few passages hold."""


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("document", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("place", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    builder.add_bytes_field("entry", stored=True)
    return builder.build()


def add_passages(
    writer: tantivy.IndexWriter, report: DocumentReport, passages: Sequence[Passage]
) -> dict[str, int]:
    """Returns how many passages were stemmed in each language."""
    votes = [search_terms.language_votes(search_terms.words_of(passage.text)) for passage in passages]
    usual = search_terms.languages_of(sum(votes[:200], Counter()))
    counts: Counter[str] = Counter()
    for position, (passage, own) in enumerate(zip(passages, votes, strict=True)):
        languages = search_terms.languages_of(own, usual)
        counts.update(languages)
        terms = _terms_of(report, passage, position, languages)
        labels = sorted(set(terms.labels) - set(terms.headings))
        stored = [report.document, position, _values(passage), _values(terms)]
        record = tantivy.Document()
        record.add_text("document", report.document)
        record.add_text("place", _key((report.document, position)))
        record.add_text("terms", " ".join(chain(*terms.sentences, terms.headings, terms.section, labels)))
        record.add_bytes("entry", json.dumps(stored, ensure_ascii=False).encode())
        writer.add_document(record)
    return dict(counts)


def _terms_of(report: DocumentReport, passage: Passage, position: int, languages: tuple[str, ...]) -> Terms:
    def terms(*texts: str) -> list[str]:
        return search_terms.text_terms("\n".join(texts), languages)

    path = passage.headings if report.title in passage.headings else (report.title, *passage.headings)
    name = report.document.rpartition(".")[0].replace("-", ", ")  # Its hyphens stand for spaces.
    return Terms(
        sentences=list(map(terms, _SENTENCE_END.split(passage.text))),
        title=terms(report.title),
        headings=terms(*path),
        section=terms(passage.section) if passage.section not in (report.title, f"p. {passage.page}") else [],
        labels=terms(name, *report.keywords, report.description if position == 0 else ""),
    )


def _values(record: Passage | Terms) -> list[object]:
    return [getattr(record, field.name) for field in fields(record)]


class Snapshot:
    """An index as it stood when it was opened. Any thread may search it."""

    def __init__(self, index: tantivy.Index, languages: Sequence[str]) -> None:
        index.config_reader("manual")
        index.reload()
        self._searcher = index.searcher()
        self._languages = tuple(languages) or search_terms.UNKNOWN

    def __len__(self) -> int:
        return self._searcher.num_docs

    def matches(self, question: str, limit: int, also: Collection[Place] = ()) -> dict[Place, Match]:
        """The best by BM25, and the passages at `also`, whether or not they are relevant."""
        asked = search_terms.question_words(question, self._languages, lambda t: self._passages_with(t) > 0)
        words = list(map(self._adjust_to_corpus, asked))
        pairs = sorted({pair for word in words for pair in word.pairs or ()})
        wanted = dict.fromkeys([*(form for word in words for form in sorted(word.forms)), *pairs])
        rarity = {term: math.log(1 + len(self) / n) for term in wanted if (n := self._passages_with(term))}
        codes = self._rare_codes(rarity, limit)
        # One flat union of terms lets tantivy skip the blocks that cannot win.
        any_word = _any("terms", rarity)
        hits = self._hits(any_word, limit)
        if also or codes:
            chosen = [_any("place", map(_key, also)), _any("terms", codes)]
            either = Query.boolean_query([(Occur.Should, query) for query in chosen])
            scored = [(Occur.Must, Query.const_score_query(either, 0)), (Occur.Should, any_word)]
            hits |= self._hits(Query.boolean_query(scored), len(also) + limit)
        best, total = max(hits.values(), default=0) or 1, sum(rarity.values()) or 1
        rarest = math.log(1 + len(self))
        unknown = rarest * sum(word.weight for word in words if rarity.keys().isdisjoint(word.forms))

        def share(terms: Iterable[str]) -> float:
            held = rarity.keys() & terms
            # A code written solid holds its parts too, or one that shares most of them would do better.
            held.update(*(word.forms for word in words if word.forms & codes & held))
            return sum(rarity.get(term, 0) for term in sorted(held)) / total

        found = {}
        for address, score in hits.items():
            place, passage, terms = self._entry(address)
            held = set(chain(*terms.sentences, terms.labels))
            # BM25 cannot tell words that stand together from words scattered over a passage.
            together = max(share(own + terms.headings) for own in terms.sentences)
            matched = share([*held, *terms.headings]) * total
            found[place] = Match(
                passage,
                score / best + _TOGETHER_WEIGHT * together + share(terms.section) + share(terms.title),
                relevance(words, held, set(terms.headings), len(self)),
                coverage=matched / (total + unknown),
                surprise=max(matched / rarest - _BY_CHANCE, 0) * matched / (total + unknown),
                has_code=not codes.isdisjoint([*held, *terms.headings]),
            )
        return found

    def passages(self, document: str, count: int) -> list[Passage]:
        """All `count` of a document's passages, in order."""
        entries = map(self._entry, self._hits(_term("document", document), max(count, 1)))
        return [passage for _, passage, _ in sorted(entries, key=itemgetter(0))]

    def _hits(self, query: Query, limit: int) -> dict[tuple[int, int], float]:
        hits = self._searcher.search(query, limit, count=False).hits
        return {(at.segment_ord, at.doc): score for score, at in hits}

    def _entry(self, address: tuple[int, int]) -> tuple[Place, Passage, Terms]:
        stored = self._searcher.doc(DocAddress(*address))["entry"][0]
        document, position, (text, headings, *rest), terms = json.loads(stored)
        return (document, position), Passage(text, tuple(headings), *rest), Terms(*terms)

    def _rare_codes(self, terms: Iterable[str], most_passages: int) -> set[str]:
        """Without those that are only a part of another: AB-12, where the question has AB-12-C."""
        codes = [term for term in terms if is_code(term)]
        whole = (code for code in codes if not any(code in other and code != other for other in codes))
        return {code for code in whole if self._passages_with(code) <= most_passages}

    def _passages_with(self, term: str) -> int:
        return self._searcher.doc_freq("terms", term)

    def _adjust_to_corpus(self, word: search_terms.Word) -> search_terms.Word:
        """Lowers the weight of a very common word, and corrects the spelling of one that never occurs."""
        passages = max(map(self._passages_with, word.forms))
        if passages >= max(3, _COMMON_SHARE * len(self)):
            return replace(word, weight=min(word.weight, _COMMON_WEIGHT))
        typed = min(word.forms, key=lambda form: (len(form), form))
        if passages or len(typed) < 5 or not typed.isalpha():
            return word
        alike = [term for term, _ in self._searcher.terms_with_prefix("terms", typed[:3], limit=200)]
        meant = get_close_matches(typed, alike, 1, _SPELT_ALIKE)
        return replace(word, forms=frozenset(meant), certainty=_GUESS_CERTAINTY) if meant else word


def _term(field: str, term: str) -> Query:
    return Query.term_query(schema(), field, term, "freq" if field == "terms" else "basic")


def _any(field: str, terms: Iterable[str]) -> Query:
    return Query.boolean_query([(Occur.Should, _term(field, term)) for term in terms])


def _key(place: Place) -> str:
    return f"{place[1]} {place[0]}"
