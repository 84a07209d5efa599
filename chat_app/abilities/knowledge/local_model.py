"""Embeddings from a sentence encoder that ONNX Runtime runs on this machine."""

import asyncio
import math
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from chat_app.abilities.knowledge.embedding import EmbeddingError, Vectors
from chat_app.abilities.knowledge.model_files import PINS, ModelFiles, is_on_disk, model_files

_MOST_TOKENS = 256
_MOST_CHARACTERS = 20 * _MOST_TOKENS
_RETRY_SECONDS = 300
_LANES = min(os.cpu_count() or 1, 4)
"""How many texts are encoded at once, each on one thread. Threads that share a text wait for each other."""
# Bases are embedded one at a time, so the extra worker is free for questions.
_workers = ThreadPoolExecutor(_LANES + 1, "embeddings")


@dataclass(frozen=True)
class Encoder:
    encode: Callable[[str], Vectors]
    knows: Callable[[str], bool]
    """Whether a word is whole in the model's vocabulary, as the common words of its languages are."""


class _Loading:
    """One attempt to download and open a model."""

    def __init__(self, model: str) -> None:
        self.encoder: Future[Encoder] = Future()
        self.encoder.set_running_or_notify_cancel()
        self.downloaded: tuple[int, int] | None = None
        self.retry_at = float("inf")
        # A daemon, so that a download never holds up the program's exit.
        threading.Thread(target=self._load, args=[model], name="model download", daemon=True).start()

    def _load(self, model: str) -> None:
        try:
            files = model_files(model, lambda *progress: setattr(self, "downloaded", progress))
            self.downloaded = None
            self.encoder.set_result(_workers.submit(_open, files).result())
        except Exception as error:  # ONNX Runtime's errors have no base class of their own.
            self.retry_at = time.monotonic() + _RETRY_SECONDS
            self.encoder.set_exception(
                error if isinstance(error, EmbeddingError) else _unusable(model, error)
            )


_loadings: dict[str, _Loading] = {}
"""A process holds each model once, whatever the number of workspaces."""


@dataclass(frozen=True)
class LocalModel:
    name: str
    """On Hugging Face, unless `folder` exists."""
    folder: Path

    def identity(self) -> str:
        model = self._model()
        return f"{model}@{PINS[model].revision}" if model in PINS else model

    def is_loading(self) -> bool:
        """Starts to load it, if nothing has."""
        return not self._loading().encoder.done()

    def downloaded(self) -> tuple[int, int] | None:
        """During a download, the megabytes of the present file that have come, and its size."""
        return self._loading().downloaded if self.is_loading() else None

    async def load(self) -> Encoder:
        return await asyncio.wrap_future(self._loading().encoder)

    async def load_if_present(self) -> Encoder | None:
        """None if it would have to be downloaded, or cannot be used."""
        loading = _loadings.get(self._model())
        is_open = loading and loading.encoder.done() and not loading.encoder.exception()
        if not is_open and not await asyncio.to_thread(is_on_disk, self._model()):
            return None
        try:
            return await self.load()
        except EmbeddingError:
            return None

    async def vectors(self, texts: Sequence[str]) -> Vectors:
        encode = (await self.load()).encode
        share = math.ceil(len(texts) / _LANES)
        # Not as a batch: a quantised model's vectors vary with what else is in it.
        lanes = (map(encode, texts[start : start + share]) for start in range(0, len(texts), share))
        try:
            done = await asyncio.gather(*(asyncio.wrap_future(_workers.submit(list, lane)) for lane in lanes))
        except Exception as error:
            raise _unusable(self.name, error) from error
        return np.concatenate(done)

    def _model(self) -> str:
        return str(self.folder.resolve()) if self.folder.is_dir() else self.name

    def _loading(self) -> _Loading:
        model = self._model()
        if model not in _loadings or time.monotonic() > _loadings[model].retry_at:
            _loadings[model] = _Loading(model)
        return _loadings[model]


def _open(files: ModelFiles) -> Encoder:
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(str(files.tokenizer)).compile()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    graph: Path | bytes = files.weights
    inputs: Callable[[Sequence[int]], dict[str, Any]] = _token_inputs
    if files.config:
        from chat_app.abilities.knowledge.bert import Bert

        bert = Bert(files.config, files.weights)
        graph, inputs = bert.graph(), bert.inputs
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    wanted = [given.name for given in session.get_inputs()]

    def encode(text: str) -> Vectors:
        valid = text[:_MOST_CHARACTERS].encode(errors="replace").decode()
        given = inputs(tokenizer.encode(valid, padding=None, truncation=Truncation(_MOST_TOKENS)).ids)
        output = session.run(None, {name: given[name] for name in wanted})[0]
        vector: Vectors = output.reshape(-1, output.shape[-1]).mean(axis=0, dtype=np.float32)
        return vector

    def knows(word: str) -> bool:
        return len(tokenizer.encode(word, padding=None).ids) <= one_word

    one_word = len(tokenizer.encode("a", padding=None).ids)
    return Encoder(encode, knows)


def _token_inputs(tokens: Sequence[int]) -> dict[str, Any]:
    ids = np.array([tokens], np.int64)
    return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}


def _unusable(model: str, error: Exception) -> EmbeddingError:
    cause = str(error).partition("\n")[0]
    return EmbeddingError(
        f'The embedding model "{model}" could not be used: {cause} '
        "Name a folder, or a model on Hugging Face, that has tokenizer.json and model.onnx."
    )
