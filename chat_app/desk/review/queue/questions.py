"""A customer's message in the form that grouping compares: its words, and a vector if there is a model."""

import asyncio
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from chat_app.abilities.knowledge import search_terms
from chat_app.abilities.knowledge.embedding import DEFAULT_MODEL, UNRELATED, Vectors, baseline_of
from chat_app.abilities.knowledge.library import Library
from chat_app.abilities.knowledge.local_model import Encoder
from chat_app.desk.review.queue.question_words import Term, Wording, wording_of
from chat_app.text.normalize import fold
from chat_app.workspace.workspace import Workspace

_MOST_CHARACTERS = 1000
# Not the search's threads, so that a chat never waits behind a backlog.
_worker = ThreadPoolExecutor(1, "review-questions")


@dataclass(frozen=True, slots=True, eq=False)
class Question:
    terms: tuple[Term, ...]
    model: str = ""
    """The model that was present when it was read, whether or not it knows the question's language."""
    vector: "Vectors | None" = None
    baseline: float = 0
    """The cosine that the model gives to unrelated texts."""
    frame: str = ""

    def to_bytes(self) -> bytes:
        words = json.dumps(
            [self.model, self.baseline, self.frame, self.terms], separators=(",", ":")
        ).encode()
        return words + b"\n" + (b"" if self.vector is None else self.vector.astype("<f2").tobytes())

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        words, _, packed = bytes(stored).partition(b"\n")
        model, baseline, frame, terms = json.loads(words)
        vector = np.frombuffer(packed, "<f2").astype(np.float32) if packed else None
        return cls(tuple(Term(*term) for term in terms), model, vector, baseline, frame)


@dataclass(frozen=True, slots=True)
class SearchModel:
    name: str
    encoder: Encoder


async def search_model(library: Library, workspace: Workspace) -> SearchModel | None:
    """The workspace's model, if it is local and on disk. Review pays for nothing and downloads nothing."""
    if (model := library.local_model(workspace)) and (encoder := await model.load_if_present()):
        return SearchModel(model.identity(), encoder)
    return None


async def read_questions(library: Library, workspace: Workspace, texts: Sequence[str]) -> list[Question]:
    if not texts:
        return []
    model = await search_model(library, workspace)
    business = f"{workspace.id} {workspace.settings.title or ''}"
    questions = (read_question(text, model, business) for text in texts)
    return await asyncio.wrap_future(_worker.submit(list, questions))


def read_question(text: str, model: SearchModel | None = None, business: str = "") -> Question:
    text, name = text[:_MOST_CHARACTERS], model.name if model else ""
    wording = wording_of(text, business)
    if not wording.subject or not wording.terms:  # With nothing to go on, it is like the same text only.
        whole = " ".join(search_terms.words_of(fold(wording.text)) or fold(text).split())
        return Question((Term(f" {whole}", 1),), name)
    if not model or (is_default_model(name) and not _is_english(wording, model.encoder)):
        return Question(wording.terms, name)
    encode = model.encoder.encode
    # Whole, "is there a sauna" is close to "is there a gym". Its subject alone loses what is asked about it.
    vector = _unit(_unit(encode(wording.text)) + _unit(encode(wording.subject)))
    return Question(wording.terms, name, vector, _baseline(model.encoder), wording.frame)


def is_default_model(name: str) -> bool:
    return f"local:{name.partition('@')[0]}" == DEFAULT_MODEL


def _is_english(wording: Wording, encoder: Encoder) -> bool:
    """To the default model, all texts in one other language mean much the same."""
    words = [word for word in search_terms.words_of(fold(wording.text)) if word.isalpha()]
    if wording.language != "english" or 2 * sum(map(str.isascii, words)) <= len(words):
        return False
    return len(words) == 1 or 2 * sum(map(encoder.knows, words)) > len(words)


@lru_cache(maxsize=8)
def _baseline(encoder: Encoder) -> float:
    return round(baseline_of(np.array([_unit(encoder.encode(text)) for text in UNRELATED])), 3)


def _unit(vector: Vectors) -> Vectors:
    unit: Vectors = vector / max(float(np.linalg.norm(vector)), 1e-9)
    return unit
