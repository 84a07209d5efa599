"""The tantivy index of passages: writing it, and BM25 search."""

import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache
from itertools import chain

import tantivy
from tantivy import DocAddress, Occur, Query

from chat_app.abilities.knowledge import search_terms
from chat_app.abilities.knowledge.passages import Passage
from chat_app.abilities.knowledge.relevance import relevance

Address = tuple[int, int]
_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
_TOGETHER_WEIGHT, _TITLED_WEIGHT = 1.2, 1.0
_COMMON_SHARE, _COMMON_WEIGHT = 0.18, 0.35
_SPELT_ALIKE, _GUESS_CERTAINTY = 0.85, 0.7


@dataclass(frozen=True, slots=True)
class Entry:
    document: str
    position: int
    passage: Passage
    languages: tuple[str, ...]

    def text(self) -> list[str]:
        return self._terms(self.passage.text)

    def sentences(self) -> list[list[str]]:
        return list(map(self._terms, _SENTENCE_END.split(self.passage.text)))

    def headings(self) -> list[str]:
        return self._terms(self.passage.trail)

    def section(self) -> list[str]:
        """Its own heading, where it has one below the document's title."""
        return self._terms(self.passage.section) if self.passage.trail != self.passage.section else []

    def name(self) -> list[str]:
        return self._terms(self.document.rpartition(".")[0])

    def _terms(self, text: str) -> list[str]:
        return search_terms.terms(
            search_terms.words_of(text) + search_terms.compounds_of(text), self.languages
        )


@dataclass(frozen=True, slots=True)
class Match:
    entry: Entry
    score: float
    relevance: float


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("document", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    builder.add_bytes_field("entry", stored=True)
    return builder.build()


def add_passages(writer: tantivy.IndexWriter, document: str, passages: Sequence[Passage]) -> dict[str, int]:
    """Returns how many passages were stemmed in each language."""
    votes = [search_terms.language_votes(search_terms.words_of(passage.text)) for passage in passages]
    usual = search_terms.languages_of(sum(votes[:200], Counter()))
    counts: Counter[str] = Counter()
    for position, (passage, own) in enumerate(zip(passages, votes, strict=True)):
        entry = Entry(document, position, passage, search_terms.languages_of(own, usual))
        counts.update(entry.languages)
        headings = entry.headings()
        stored = [
            document,
            position,
            entry.languages,
            passage.text,
            passage.headings,
            passage.section,
            passage.page,
        ]
        record = tantivy.Document()
        record.add_text("document", document)
        record.add_text(
            "terms",
            " ".join([*entry.text(), *headings, *entry.section(), *(set(entry.name()) - set(headings))]),
        )
        record.add_bytes("entry", json.dumps(stored, ensure_ascii=False).encode())
        writer.add_document(record)
    return dict(counts)


class Snapshot:
    """An index as it stood when it was opened. Any thread may search it."""

    def __init__(self, index: tantivy.Index, languages: Sequence[str]) -> None:
        index.config_reader("manual")
        index.reload()
        self._searcher = index.searcher()
        self._languages = tuple(languages) or search_terms.UNKNOWN

    def __len__(self) -> int:
        return self._searcher.num_docs

    def matches(self, question: str, limit: int) -> dict[Address, Match]:
        """The best by BM25, whether or not they are relevant."""
        words = list(map(self._adjust_to_corpus, search_terms.question_words(question, self._languages)))
        pairs = sorted({pair for word in words for pair in word.pairs or ()})
        # One flat union of terms lets tantivy skip the blocks that cannot win.
        wanted = dict.fromkeys([*(form for word in words for form in sorted(word.forms)), *pairs])
        if not wanted:
            return {}
        query = Query.boolean_query([(Occur.Should, _term("terms", term)) for term in wanted])
        rarity = {term: math.log(1 + len(self) / n) for term in wanted if (n := self._passages_with(term))}
        hits = self._searcher.search(query, limit, count=False).hits
        found = {}
        for score, at in hits:
            entry = self.entry((at.segment_ord, at.doc))
            sentences, headings = entry.sentences(), set(entry.headings())
            # BM25 cannot tell words that stand together from words scattered over a passage.
            together = max(
                sum(rarity[term] for term in rarity.keys() & {*own, *headings}) for own in sentences
            )
            titled = sum(rarity[term] for term in rarity.keys() & entry.section())
            found[at.segment_ord, at.doc] = Match(
                entry,
                score / hits[0][0]
                + (_TOGETHER_WEIGHT * together + _TITLED_WEIGHT * titled) / sum(rarity.values()),
                relevance(words, set(chain(*sentences, entry.name())), headings, len(self)),
            )
        return found

    def addresses(self, document: str | None = None) -> list[Address]:
        query = Query.all_query() if document is None else _term("document", document)
        hits = self._searcher.search(query, max(len(self), 1), count=False).hits
        return sorted((at.segment_ord, at.doc) for _, at in hits)

    def entry(self, address: Address) -> Entry:
        stored = self._searcher.doc(DocAddress(*address))["entry"][0]
        document, position, languages, text, headings, section, page = json.loads(stored)
        return Entry(document, position, Passage(text, tuple(headings), section, page), tuple(languages))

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
