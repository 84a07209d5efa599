"""The files of a local embedding model: from a folder, or downloaded once from Hugging Face."""

import hashlib
import io
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chat_app.abilities.knowledge.embedding import DEFAULT_MODEL, MULTILINGUAL_MODEL, EmbeddingError

OnProgress = Callable[[int, int], None]
"""Called with the megabytes of a file that have come, and its size."""
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_SAFETENSORS = "model.safetensors"
_PATIENCE_SECONDS = 8
_NEEDED = "Name a folder, or a model on Hugging Face, that has tokenizer.json and model.onnx."


@dataclass(frozen=True)
class Pin:
    revision: str
    sha256: Mapping[str, str]


PINS = {
    DEFAULT_MODEL.removeprefix("local:"): Pin(
        "751bff37182d3f1213fa05d7196b954e230abad9",
        {
            "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
            "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
        },
    ),
    MULTILINGUAL_MODEL.removeprefix("local:"): Pin(
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        {
            "tokenizer.json": "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
            "config.json": "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
            "model.safetensors": "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        },
    ),
}


@dataclass(frozen=True)
class ModelFiles:
    tokenizer: Path
    weights: Path
    config: Path | None
    """Only with safetensors weights, which do not describe their network."""


def model_files(model: str, on_progress: OnProgress) -> ModelFiles:
    """`model` is an absolute folder or a repository. What is on disk is used without asking the network."""
    if Path(model).is_absolute():
        files = _assemble(lambda name: path if (path := Path(model, name)).is_file() else None)
    else:
        repository = _Repository(model, on_progress)
        files = _assemble(repository.cached) or repository.download()
    if not files:
        raise EmbeddingError(f'The embedding model "{model}" lacks a file. {_NEEDED}')
    return files


def is_on_disk(model: str) -> bool:
    """Whether `model_files` would find it without a download."""
    return Path(model).is_absolute() or bool(_assemble(_Repository(model, lambda *_: None).cached))


def _assemble(find: Callable[[str], Path | None]) -> ModelFiles | None:
    if not (tokenizer := find("tokenizer.json")):
        return None
    if weights := next(filter(None, map(find, _WEIGHTS)), None):
        return ModelFiles(tokenizer, weights, None)
    if (config := find("config.json")) and (weights := find(_SAFETENSORS)):
        return ModelFiles(tokenizer, weights, config)
    return None


class _Repository:
    def __init__(self, name: str, on_progress: OnProgress) -> None:
        self._name, self._on_progress = name, on_progress
        self._pin = PINS.get(name)
        self._revision = self._pin.revision if self._pin else None

    def cached(self, file: str) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        path = try_to_load_from_cache(self._name, file, revision=self._revision)
        return Path(path) if isinstance(path, str) and self._is_intact(file, Path(path)) else None

    def download(self) -> ModelFiles | None:
        from huggingface_hub import get_hf_file_metadata, hf_hub_url

        try:
            # A download retries for half a minute where there is no network. This asks once.
            address = hf_hub_url(self._name, "tokenizer.json", revision=self._revision)
            get_hf_file_metadata(address, timeout=_PATIENCE_SECONDS)
            return _assemble(lambda file: self.cached(file) or self._download(file))
        except EmbeddingError:
            raise
        except Exception as error:  # The hub's, its HTTP client's and the disk's share no base class.
            cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
            raise EmbeddingError(
                f'The embedding model "{self._name}" could not be downloaded: {cause}. '
                f'With a network, run "frontdesk fetch-model local:{self._name}".'
            ) from error

    def _download(self, file: str) -> Path | None:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from huggingface_hub.errors import EntryNotFoundError

        if self._pin and file not in self._pin.sha256:
            return None
        is_damaged = isinstance(try_to_load_from_cache(self._name, file, revision=self._revision), str)
        with suppress(*([] if self._pin else [EntryNotFoundError])):
            path = hf_hub_download(
                self._name,
                file,
                revision=self._revision,
                force_download=is_damaged,
                tqdm_class=_reporting_to(self._on_progress),
            )
            if not self._is_intact(file, Path(path)):
                raise EmbeddingError(
                    f'{file} of the embedding model "{self._name}" does not have the expected SHA-256, '
                    "so it was not used. Check HF_ENDPOINT, and any proxy."
                )
            return Path(path)
        return None

    def _is_intact(self, file: str, path: Path) -> bool:
        if not self._pin:
            return True
        if file not in self._pin.sha256:
            return False
        with path.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest() == self._pin.sha256[file]


def _reporting_to(on_progress: OnProgress) -> Any:
    """The hub reports progress only to a class of progress bar."""
    from tqdm import tqdm

    class Unseen(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"file": io.StringIO(), "disable": False})

        def display(self, *_: Any, **__: Any) -> None:
            on_progress(math.ceil(self.n / 1e6), math.ceil((self.total or 0) / 1e6))

    return Unseen
