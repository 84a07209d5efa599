"""One knowledge base, searched without blocking the event loop."""

import asyncio
import logging
from pathlib import Path

from chat_app.abilities.knowledge.documents import DocumentReport, DocumentSet
from chat_app.abilities.knowledge.embedders import CachingEmbedder
from chat_app.abilities.knowledge.embedding import EmbeddingError, Vectors
from chat_app.abilities.knowledge.indexer import Indexed, Indexer, OnDocument
from chat_app.abilities.knowledge.meaning import MeaningIndex, embed_documents
from chat_app.abilities.knowledge.ranking import CANDIDATES, Hit, rank
from chat_app.abilities.knowledge.state import BaseState, Stage

log = logging.getLogger(__name__)


class KnowledgeBase:
    """`languages` are those of the documents to embed, or None for all. Bases share the lock."""

    def __init__(
        self,
        documents: DocumentSet,
        cache_folder: Path,
        embedder: CachingEmbedder | None,
        languages: frozenset[str] | None,
        one_at_a_time: asyncio.Lock,
    ) -> None:
        self._indexer = Indexer(documents, cache_folder)
        self._embedder, self._languages, self._one_at_a_time = embedder, languages, one_at_a_time
        self._reading: asyncio.Task[Indexed] | None = None
        self._indexed: Indexed | None = None
        self._embedding: asyncio.Task[None] | None = None
        self._embedded: Indexed | None = None
        self._meaning: MeaningIndex | None = None
        self._state = BaseState("starting" if embedder else "off")

    @property
    def state(self) -> BaseState:
        if self._embedding and self._state.is_busy and self._embedder:
            return self._embedder.download_state() or self._state
        return self._state

    async def refresh(self, on_document: OnDocument | None = None, *, force: bool = False) -> Indexed:
        """Reads what has changed, and starts to embed it. Callers share one reading, cancelled or not."""
        if force and self._reading:
            await asyncio.wait([self._reading])
        if not self._reading or self._reading.done():
            self._reading = asyncio.create_task(self._read(on_document, force))
        return await asyncio.shield(self._reading)

    async def last_read(self) -> Indexed:
        return self._indexed or await self.refresh()

    async def embedded(self) -> None:
        """Waits until all that was read has been embedded, or that has failed."""
        if self._embedding:
            await asyncio.shield(self._embedding)

    async def search(self, question: str, *, waits: bool) -> list[Hit]:
        indexed = await self.refresh()
        if waits:
            await self.embedded()
        if self._embedder and self._meaning and question.strip():
            try:
                [vector] = await self._embedder.embed([question])
                return await asyncio.to_thread(_by_meaning, indexed, question, self._meaning, vector)
            except EmbeddingError as error:
                log.warning("Searching by words alone. %s", error)
        return await asyncio.to_thread(_by_words, indexed, question)

    async def aclose(self) -> None:
        self._indexer.stopping.set()
        if self._reading:
            await asyncio.gather(self._reading, return_exceptions=True)
        if self._embedding:
            self._embedding.cancel()
            await asyncio.gather(self._embedding, return_exceptions=True)

    async def _read(self, on_document: OnDocument | None, force: bool) -> Indexed:
        self._indexed = indexed = await asyncio.to_thread(self._indexer.refresh, on_document, force=force)
        is_idle = not self._embedding or self._embedding.done()
        if self._embedder and is_idle and self._embedded is not indexed:
            if not self._state.is_fault:
                self._state = BaseState("starting" if self._to_embed(indexed) else self._idle_stage(indexed))
            self._embedding = asyncio.create_task(self._embed(self._embedder))
        return indexed

    async def _embed(self, embedder: CachingEmbedder) -> None:
        try:
            while (indexed := self._indexed) and indexed is not self._embedded:
                if reports := self._to_embed(indexed):
                    await embedder.load()
                    async with self._one_at_a_time:
                        self._meaning = await embed_documents(
                            reports, indexed.snapshot, embedder, self._meaning, self._note_progress
                        )
                else:
                    self._meaning = None
                self._embedded, self._state = indexed, BaseState(self._idle_stage(indexed))
        except EmbeddingError as error:
            if self._embedded and not self._state.is_fault:  # At start-up, the command prints it.
                log.warning("Searching by words alone. %s", error)
            self._state = BaseState("failed", problem=str(error))

    def _to_embed(self, indexed: Indexed) -> list[DocumentReport]:
        return [
            report
            for report in indexed.reports.values()
            if report.passages and (self._languages is None or report.language in self._languages)
        ]

    def _idle_stage(self, indexed: Indexed) -> Stage:
        embedded = sum(report.passages for report in self._to_embed(indexed))
        return "other_language" if 2 * embedded < len(indexed.snapshot) else "ready"

    def _note_progress(self, done: int, total: int) -> None:
        if done or not self._state.is_fault:
            self._state = BaseState("embedding", done, total)


def _by_words(indexed: Indexed, question: str) -> list[Hit]:
    return rank(indexed.snapshot.matches(question, CANDIDATES), {}, indexed)


def _by_meaning(indexed: Indexed, question: str, meaning: MeaningIndex, vector: Vectors) -> list[Hit]:
    similarity = meaning.compare(vector)
    matches = indexed.snapshot.matches(question, CANDIDATES, meaning.nearest(similarity, CANDIDATES))
    return rank(matches, meaning.closeness(similarity, matches, indexed.reports), indexed)
