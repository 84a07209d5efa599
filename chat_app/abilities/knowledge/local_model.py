"""Embeddings from an ONNX sentence encoder on this machine. Needs the `embeddings` extra."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from chat_app.abilities.knowledge.embedding import EmbeddingError, Vectors

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MOST_TOKENS = 256
_worker = ThreadPoolExecutor(1, "embeddings")


@dataclass(frozen=True)
class LocalModel:
    name: str
    """On Hugging Face, unless `folder` exists."""
    folder: Path

    def identity(self) -> str:
        return str(self.folder.resolve()) if self.folder.is_dir() else self.name

    async def vectors(self, texts: Sequence[str]) -> Vectors:
        return await asyncio.get_running_loop().run_in_executor(_worker, self._vectors, texts)

    def _vectors(self, texts: Sequence[str]) -> Vectors:
        if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
            raise EmbeddingError(
                'Local embeddings need the "embeddings" extra. '
                "In Frontdesk's checkout, run: uv sync --extra embeddings"
            )
        try:
            # One at a time: a quantised model's vectors vary with what else is in the batch.
            return np.array(list(map(_encoder(self.identity()), texts)), np.float32)
        except Exception as error:  # ONNX Runtime's errors have no base class of their own.
            raise EmbeddingError(
                f'The embedding model "{self.name}" could not be used: {str(error).splitlines()[0]} '
                "Name a folder, or a model on Hugging Face, that has tokenizer.json and model.onnx."
            ) from error


@cache
def _encoder(model: str) -> Callable[[str], Vectors]:
    import onnxruntime
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(str(_find(model, ["tokenizer.json"]))).compile()
    weights = _find(model, _WEIGHTS)
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
    wanted = [given.name for given in session.get_inputs()]

    def encode(text: str) -> Vectors:
        encoding = tokenizer.encode(text, padding=None, truncation=Truncation(_MOST_TOKENS))
        ids = np.array([encoding.ids], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = session.run(None, {name: given[name] for name in wanted})[0][0]
        vector: Vectors = output if output.ndim == 1 else output.mean(axis=0)
        return vector

    return encode


def _find(model: str, names: Sequence[str]) -> Path:
    """The first of these files that the model has. What is on disk is used without asking the network."""
    if Path(model).is_absolute():
        for path in (Path(model) / name for name in names):
            if path.is_file():
                return path
    else:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError

        for on_disk in (True, False):
            for name in names:
                with suppress(EntryNotFoundError):
                    return Path(hf_hub_download(model, name, local_files_only=on_disk))
    raise FileNotFoundError(f"{names[0]} was not found, or could not be downloaded.")
