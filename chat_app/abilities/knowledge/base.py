"""One knowledge base, searched without blocking the event loop."""

import asyncio
import logging
import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from chat_app.abilities.knowledge.documents import DocumentSet
from chat_app.abilities.knowledge.embedding import Embedder, EmbeddingError, Vectors
from chat_app.abilities.knowledge.index import Address, Match, Snapshot
from chat_app.abilities.knowledge.indexer import Indexed, Indexer
from chat_app.abilities.knowledge.ranking import CANDIDATES, Hit, rank

log = logging.getLogger(__name__)
OnProgress = Callable[[str, int, int], None]
"""Called with the phase (`reading` or `embedding`), the number done and the total."""
_BATCH = 128


class KnowledgeBase:
    def __init__(self, documents: DocumentSet, cache_folder: Path, embedder: Embedder | None) -> None:
        self._indexer = Indexer(documents, cache_folder)
        self._embedder = embedder
        self._vectors: PassageVectors | None = None
        self._refreshing: asyncio.Task[Indexed] | None = None
        self.embedding_problem: str | None = None

    async def refresh(self, on_progress: OnProgress | None = None, *, force: bool = False) -> Indexed:
        """Callers share one refresh, which goes on if they are cancelled."""
        if force and self._refreshing:
            await asyncio.wait([self._refreshing])
        if not self._refreshing or self._refreshing.done():
            self._refreshing = asyncio.create_task(self._refresh(on_progress, force))
        return await asyncio.shield(self._refreshing)

    async def search(self, question: str) -> list[Hit]:
        snapshot = (await self.refresh()).snapshot
        matches = await asyncio.to_thread(snapshot.matches, question, CANDIDATES)
        closeness: dict[Address, float] = {}
        if self._vectors and self._vectors.snapshot is snapshot and question.strip():
            try:
                closeness = await self._vectors.closeness(question, matches.keys(), CANDIDATES)
            except EmbeddingError as error:
                self._fall_back_to_keywords(error)
            matches |= await asyncio.to_thread(_unmatched, snapshot, closeness.keys() - matches.keys())
        return rank(matches, closeness)

    async def aclose(self) -> None:
        self._indexer.stopping.set()
        if self._refreshing:
            await asyncio.gather(self._refreshing, return_exceptions=True)

    async def _refresh(self, on_progress: OnProgress | None, force: bool) -> Indexed:
        report = on_progress or (lambda *_: None)
        indexed = await asyncio.to_thread(self._indexer.refresh, partial(report, "reading"), force=force)
        if self._embedder and not (self._vectors and self._vectors.snapshot is indexed.snapshot):
            try:
                self._vectors = await embed_passages(
                    indexed.snapshot, self._embedder, partial(report, "embedding"), self._indexer.stopping
                )
                self.embedding_problem = None
            except EmbeddingError as error:
                self._fall_back_to_keywords(error)
        return indexed

    def _fall_back_to_keywords(self, error: EmbeddingError) -> None:
        if self.embedding_problem != str(error):
            log.warning("Searching by words alone. %s", error)
        self.embedding_problem = str(error)


def _unmatched(snapshot: Snapshot, addresses: set[Address]) -> dict[Address, Match]:
    return {address: Match(snapshot.entry(address), 0, 0) for address in addresses}


@dataclass(frozen=True)
class PassageVectors:
    snapshot: Snapshot
    embedder: Embedder
    addresses: list[Address]
    rows: dict[Address, int]
    vectors: Vectors
    baseline: float

    async def closeness(self, question: str, also: Collection[Address], limit: int) -> dict[Address, float]:
        """Similarity of the nearest passages and those in `also`, scaled from 0 (unrelated) to 1."""
        asked = (await self.embedder.embed([question]))[0]
        if len(asked) != self.vectors.shape[1]:
            raise EmbeddingError(f"{self.embedder.name} now gives vectors of another size. Delete the cache.")
        return await asyncio.to_thread(self._closeness, asked, also, limit)

    def _closeness(self, asked: Vectors, also: Collection[Address], limit: int) -> dict[Address, float]:
        scaled = (self.vectors @ asked - self.baseline) / (1 - self.baseline)
        nearest = np.argpartition(-scaled, min(limit, len(scaled)) - 1)[:limit]
        rows = {*nearest.tolist(), *(self.rows[address] for address in also)}
        return {self.addresses[row]: max(float(scaled[row]), 0) for row in rows}


async def embed_passages(
    snapshot: Snapshot, embedder: Embedder, on_batch: Callable[[int, int], None], stopping: threading.Event
) -> PassageVectors | None:
    """The embedder's cache answers for every passage that it has seen before."""
    addresses = await asyncio.to_thread(snapshot.addresses)
    vectors = None
    for start in range(0, len(addresses), _BATCH):
        if stopping.is_set():
            return None
        texts = await asyncio.to_thread(_texts, snapshot, addresses[start : start + _BATCH])
        batch = await embedder.embed(texts, keep=True)
        if vectors is None:
            vectors = np.empty((len(addresses), batch.shape[1]), np.float32)
        vectors[start : start + _BATCH] = batch
        on_batch(start + len(texts), len(addresses))
    if vectors is None:
        return None
    rows = {address: row for row, address in enumerate(addresses)}
    return PassageVectors(snapshot, embedder, addresses, rows, vectors, await embedder.baseline())


def _texts(snapshot: Snapshot, addresses: Sequence[Address]) -> list[str]:
    passages = (snapshot.entry(address).passage for address in addresses)
    return [f"{passage.trail}\n{passage.text}".strip() for passage in passages]
