"""One knowledge base, searched without blocking the event loop."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from chat_app.abilities.knowledge.documents import Holdings
from chat_app.abilities.knowledge.embedding import Embedder, EmbeddingError
from chat_app.abilities.knowledge.index import Address, Match, Snapshot
from chat_app.abilities.knowledge.indexing import Indexed, Indexer
from chat_app.abilities.knowledge.ranking import CANDIDATES, Hit, rank

if TYPE_CHECKING:
    from chat_app.abilities.knowledge.meanings import Meanings

log = logging.getLogger(__name__)
OnProgress = Callable[[str, int, int], None]
"""Given `reading` or `embedding`, how many are done, and of how many."""


class Base:
    def __init__(self, holdings: Holdings, cache_folder: Path, embedder: Embedder | None) -> None:
        self._indexer = Indexer(holdings, cache_folder)
        self._embedder = embedder
        self._meanings: Meanings | None = None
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
        if self._meanings and self._meanings.snapshot is snapshot and question.strip():
            try:
                closeness = await self._meanings.closeness(question, matches.keys(), CANDIDATES)
            except EmbeddingError as error:
                self._go_without_embeddings(error)
            matches |= await asyncio.to_thread(_unmatched, snapshot, closeness.keys() - matches.keys())
        return rank(matches, closeness)

    async def aclose(self) -> None:
        self._indexer.stopping.set()
        if self._refreshing:
            await asyncio.gather(self._refreshing, return_exceptions=True)

    async def _refresh(self, on_progress: OnProgress | None, force: bool) -> Indexed:
        tell = on_progress or (lambda *_: None)
        indexed = await asyncio.to_thread(self._indexer.refresh, partial(tell, "reading"), force=force)
        if self._embedder and not (self._meanings and self._meanings.snapshot is indexed.snapshot):
            from chat_app.abilities.knowledge.meanings import embed_passages

            try:
                self._meanings = await embed_passages(
                    indexed.snapshot, self._embedder, partial(tell, "embedding"), self._indexer.stopping
                )
                self.embedding_problem = None
            except EmbeddingError as error:
                self._go_without_embeddings(error)
        return indexed

    def _go_without_embeddings(self, error: EmbeddingError) -> None:
        if self.embedding_problem != str(error):
            log.warning("Searching by words alone. %s", error)
        self.embedding_problem = str(error)


def _unmatched(snapshot: Snapshot, addresses: set[Address]) -> dict[Address, Match]:
    return {address: Match(snapshot.entry(address), 0, 0) for address in addresses}
