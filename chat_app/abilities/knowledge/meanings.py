"""A base's passages as vectors."""

import asyncio
import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from chat_app.abilities.knowledge.embedding import Embedder, EmbeddingError, Vectors
from chat_app.abilities.knowledge.index import Address, Snapshot

_BATCH = 128


@dataclass(frozen=True)
class Meanings:
    snapshot: Snapshot
    embedder: Embedder
    addresses: list[Address]
    rows: dict[Address, int]
    vectors: Vectors
    baseline: float

    async def closeness(self, question: str, also: Collection[Address], limit: int) -> dict[Address, float]:
        """For the nearest passages and those in `also`: 0 is unrelated and 1 the same, in any model."""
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
) -> Meanings | None:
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
    return Meanings(snapshot, embedder, addresses, rows, vectors, await embedder.baseline())


def _texts(snapshot: Snapshot, addresses: Sequence[Address]) -> list[str]:
    passages = (snapshot.entry(address).passage for address in addresses)
    return [f"{passage.trail}\n{passage.text}".strip() for passage in passages]
