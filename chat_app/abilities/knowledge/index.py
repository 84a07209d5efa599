"""Passages in tantivy: how they are written, and how they are ranked by BM25."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath

import tantivy
from tantivy import DocAddress, Occur, Query

from chat_app.abilities.knowledge import analysis
from chat_app.abilities.knowledge.relevance import relevance
from chat_app.abilities.knowledge.splitting import Passage

Address = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Entry:
    document: str
    position: int
    passage: Passage
    languages: tuple[str, ...]

    def headings(self) -> list[str]:
        return analysis.terms(analysis.words_of(self.passage.trail), self.languages)

    def name(self) -> list[str]:
        stem = str(PurePosixPath(self.document).with_suffix(""))
        return analysis.terms(analysis.words_of(stem), self.languages)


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
    votes = [analysis.language_votes(analysis.words_of(passage.text)) for passage in passages]
    usual = analysis.languages_of(sum(votes[:200], Counter()))
    counts: Counter[str] = Counter()
    for position, (passage, own) in enumerate(zip(passages, votes, strict=True)):
        entry = Entry(document, position, passage, analysis.languages_of(own, usual))
        counts.update(entry.languages)
        text = analysis.terms(analysis.words_of(passage.text), entry.languages)
        headings = entry.headings()
        stored = [
            document,
            position,
            entry.languages,
            passage.text,
            passage.section,
            passage.page,
            passage.trail,
        ]
        record = tantivy.Document()
        record.add_text("document", document)
        record.add_text("terms", " ".join([*text, *headings, *(set(entry.name()) - set(headings))]))
        record.add_bytes("entry", json.dumps(stored, ensure_ascii=False).encode())
        writer.add_document(record)
    return dict(counts)


class Snapshot:
    """An index as it stood when it was opened. Any thread may search it."""

    def __init__(self, index: tantivy.Index, languages: Sequence[str]) -> None:
        index.config_reader("manual")
        index.reload()
        self._searcher = index.searcher()
        self._languages = tuple(languages) or analysis.UNKNOWN

    def __len__(self) -> int:
        return self._searcher.num_docs

    def matches(self, question: str, limit: int) -> dict[Address, Match]:
        """The best by BM25, whether or not they are relevant."""
        words = analysis.question_words(question, self._languages)
        pairs = sorted({pair for word in words for pair in word.pairs or ()})
        # One flat union of terms lets tantivy skip the blocks that cannot win.
        wanted = dict.fromkeys([*(form for word in words for form in sorted(word.forms)), *pairs])
        if not wanted:
            return {}
        query = Query.boolean_query([(Occur.Should, _term("terms", term)) for term in wanted])
        found = {}
        for score, at in self._searcher.search(query, limit, count=False).hits:
            entry = self.entry((at.segment_ord, at.doc))
            text = analysis.terms(analysis.words_of(entry.passage.text), entry.languages)
            share = relevance(words, {*text, *entry.name()}, set(entry.headings()))
            found[at.segment_ord, at.doc] = Match(entry, score, share)
        return found

    def addresses(self, document: str | None = None) -> list[Address]:
        query = Query.all_query() if document is None else _term("document", document)
        hits = self._searcher.search(query, max(len(self), 1), count=False).hits
        return sorted((at.segment_ord, at.doc) for _, at in hits)

    def entry(self, address: Address) -> Entry:
        stored = self._searcher.doc(DocAddress(*address))["entry"][0]
        document, position, languages, *passage = json.loads(stored)
        return Entry(document, position, Passage(*passage), tuple(languages))


def _term(field: str, term: str) -> Query:
    return Query.term_query(schema(), field, term, "freq" if field == "terms" else "basic")
