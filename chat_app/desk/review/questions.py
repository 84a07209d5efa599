"""A customer's message in the form that grouping compares: its words, and a vector if there is a model."""

import asyncio
import json
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from chat_app.abilities.knowledge import search_terms
from chat_app.abilities.knowledge.embedding import DEFAULT_MODEL, Vectors
from chat_app.abilities.knowledge.library import Library
from chat_app.abilities.knowledge.local_model import Encoder
from chat_app.text.normalize import fold
from chat_app.workspace.workspace import Workspace

_MOST_CHARACTERS = 600
# Not the search's threads, so that a chat never waits behind a backlog.
_worker = ThreadPoolExecutor(1, "review-questions")


class Term(NamedTuple):
    word: str
    stem: str
    weight: float


@dataclass(frozen=True, slots=True, eq=False)
class Question:
    terms: tuple[Term, ...]
    model: str = ""
    """The model that was present when it was read, whether or not it knows the question's language."""
    vector: "Vectors | None" = None

    def to_bytes(self) -> bytes:
        words = json.dumps([self.model, self.terms], separators=(",", ":")).encode()
        return words + b"\n" + (b"" if self.vector is None else self.vector.astype("<f2").tobytes())

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        words, _, vector = bytes(stored).partition(b"\n")
        model, terms = json.loads(words)
        unit = np.frombuffer(vector, "<f2").astype(np.float32) if vector else None
        return cls(tuple(Term(*term) for term in terms), model, unit)


async def model_name(library: Library, workspace: Workspace) -> str:
    """What `Question.model` would be now: empty with no local model on disk."""
    model = library.local_model(workspace)
    return model.identity() if model and await model.load_if_present() else ""


async def read_questions(library: Library, workspace: Workspace, texts: Sequence[str]) -> list[Question]:
    model = library.local_model(workspace)
    encode = await model.load_if_present() if model and texts else None
    name = model.identity() if model and encode else ""
    english_only = model is not None and f"local:{model.name}" == DEFAULT_MODEL
    questions = (read_question(text, encode, name, english_only=english_only) for text in texts)
    return await asyncio.wrap_future(_worker.submit(list, questions))


def read_question(
    text: str, encode: Encoder | None = None, model: str = "", *, english_only: bool = False
) -> Question:
    text = text[:_MOST_CHARACTERS]
    words = search_terms.question_words(text, search_terms.UNKNOWN)
    terms = tuple(Term(stem := min(sorted(word.forms), key=len), stem, word.weight) for word in words)
    if not terms:
        whole = re.sub(r"\s+", " ", fold(text)).strip()
        return Question((Term(whole, whole, 1),), model)
    if not encode or (english_only and not _is_english(text)):
        return Question(terms, model)
    vector = encode(text)
    return Question(terms, model, (vector / np.linalg.norm(vector)).astype(np.float16).astype(np.float32))


def _is_english(text: str) -> bool:
    words = search_terms.words_of(text)
    votes = search_terms.language_votes(words)
    return all(map(str.isascii, words)) and votes["english"] >= max(votes.values(), default=0)
