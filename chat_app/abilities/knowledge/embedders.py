"""The `embeddings:` setting as an Embedder, with a cache on disk keyed by each text's content."""

import asyncio
import hashlib
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing, nullcontext, suppress
from pathlib import Path

import numpy as np

from chat_app.abilities.knowledge.embedding import UNRELATED, EmbeddingError, Vectors, baseline_of
from chat_app.abilities.knowledge.local_model import LocalModel
from chat_app.abilities.knowledge.remote_model import RemoteModel
from chat_app.abilities.knowledge.state import BaseState
from chat_app.engine.spending import OverBudget
from chat_app.models.endpoints import find_endpoint
from chat_app.models.prices import (
    TURN_PAYER,
    EmbeddingCall,
    WorkspacePayer,
    embedding_rates_for,
    is_self_hosted,
)
from chat_app.workspace.workspace import Workspace

Source = LocalModel | RemoteModel
_BATCH = 32
_COOLDOWN_SECONDS = 20
"""No calls are made for this long after a failure, so that a dead server does not delay every question."""


def source_for(name: str, workspace: Workspace) -> Source:
    provider, _, model = name.partition(":")
    if provider == "local":
        return LocalModel(model, workspace.folder / model)
    return RemoteModel(name, find_endpoint(name, workspace))


class CachingEmbedder:
    def __init__(
        self,
        name: str,
        source: Source,
        cache_folder: Path,
        workspace: Workspace,
        pay: WorkspacePayer | None,
        also_pay: WorkspacePayer | None = None,
        *,
        waits: bool,
    ) -> None:
        """Unless it `waits`, it raises EmbeddingError while a local model is on its way."""
        self.name = name
        self._waits = waits
        self.workspace = workspace
        """Whose prices and caps apply."""
        self._pay, self._also_pay = pay, also_pay
        self._source = source
        self._cache_folder = cache_folder
        self._unrelated: Vectors | None = None
        self._failure = ""
        self._cooldown_until = 0.0

    async def embed(self, texts: Sequence[str], *, keep: bool = False) -> Vectors:
        known = await asyncio.to_thread(self._read_cache, texts) if keep else {}
        missing = [text for text in dict.fromkeys(texts) if text not in known]
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            fresh = dict(zip(batch, await self._compute(batch, keep), strict=True))
            known |= fresh
            if keep:
                await asyncio.to_thread(self._write_cache, fresh)
        if (
            len({*map(len, known.values()), *map(len, () if self._unrelated is None else self._unrelated)})
            > 1
        ):
            raise EmbeddingError(f"{self.name} now gives vectors of another size. Delete {self._file()}.")
        return np.array([known[text] for text in texts], np.float32)

    async def baseline(self) -> float:
        return baseline_of(await self._unrelated_vectors())

    async def dimensions(self) -> int:
        return int((await self._unrelated_vectors()).shape[1])

    async def load(self) -> None:
        """Waits for a local model to be downloaded and opened. Raises EmbeddingError."""
        if isinstance(self._source, LocalModel):
            await self._source.load()

    def download_state(self) -> BaseState | None:
        if isinstance(self._source, LocalModel) and (progress := self._source.downloaded()):
            return BaseState("downloading", *progress)
        return None

    async def aclose(self) -> None:
        if isinstance(self._source, RemoteModel):
            await self._source.aclose()

    async def _unrelated_vectors(self) -> Vectors:
        if self._unrelated is None:
            self._unrelated = await self.embed(UNRELATED, keep=True)
        return self._unrelated

    async def _compute(self, texts: Sequence[str], keep: bool) -> Vectors:
        if not self._waits and isinstance(self._source, LocalModel) and self._source.is_loading():
            raise EmbeddingError(f"{self.name} is not ready yet.")
        if time.monotonic() < self._cooldown_until:
            raise EmbeddingError(self._failure)
        try:
            if isinstance(self._source, RemoteModel):
                vectors = await self._paid_for(self._source, texts, keep)
            else:
                vectors = await self._source.vectors(texts)
        except OverBudget as over:
            raise EmbeddingError(f"{self.name} was not called. {over}") from None
        except EmbeddingError as error:
            if isinstance(self._source, RemoteModel):
                self._failure, self._cooldown_until = str(error), time.monotonic() + _COOLDOWN_SECONDS
            raise
        unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        return unit

    async def _paid_for(self, source: RemoteModel, texts: Sequence[str], keep: bool) -> Vectors:
        """Cached vectors serve everyone, so they are charged to the workspace rather than to a turn."""
        call = EmbeddingCall(
            self.name, embedding_rates_for(self.name, self.workspace), source.tokens_in(texts)
        )
        if call.rates is None and is_self_hosted(self.name):
            return (await source.vectors(texts))[0]  # Free, like a `local:` model.
        if not keep and (turn_pays := TURN_PAYER.get()):
            payment = turn_pays(call)
        else:
            payment = self._pay(self.workspace, call) if self._pay else nullcontext()
        async with self._also_pay(self.workspace, call) if self._also_pay else nullcontext(), payment:
            vectors, call.usage = await source.vectors(texts)
        return vectors

    def _file(self) -> Path:
        return self._cache_folder / f"vectors-{_digest(self._source.identity()).hex()[:16]}.sqlite"

    def _connect(self) -> sqlite3.Connection:
        self._cache_folder.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self._file(), timeout=30)
        database.execute("PRAGMA synchronous = OFF")
        database.execute("CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB)")
        return database

    def _read_cache(self, texts: Sequence[str]) -> dict[str, Vectors]:
        select = "SELECT vector FROM vectors WHERE digest = ?"
        try:
            with closing(self._connect()) as database:
                rows = {text: database.execute(select, [_digest(text)]).fetchone() for text in texts}
        except sqlite3.OperationalError:  # Busy or read-only: the vectors are computed again.
            return {}
        except sqlite3.DatabaseError:
            self._file().unlink(missing_ok=True)
            return {}
        return {text: np.frombuffer(row[0], np.float32) for text, row in rows.items() if row}

    def _write_cache(self, vectors: dict[str, Vectors]) -> None:
        rows = [(_digest(text), vector.astype(np.float32).tobytes()) for text, vector in vectors.items()]
        with suppress(sqlite3.DatabaseError), closing(self._connect()) as database, database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()
