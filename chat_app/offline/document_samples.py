"""Samples an agent's documents, to learn their topics and vocabulary."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from chat_app.abilities.knowledge.blocks import Unreadable
from chat_app.abilities.knowledge.documents import DocumentReport, find_documents, load, read_passages
from chat_app.offline.words import ASPECTS, entries, pattern, spaced, stems, terms
from chat_app.text.normalize import fold
from chat_app.text.numbers import fold_in_place

SAMPLED_BYTES = 400_000
SAMPLED_PASSAGES = 400
"""How much of each knowledge base is sampled, smallest files first. Search covers all of it."""


@dataclass(frozen=True)
class DocumentSample:
    passages: Sequence[frozenset[str]] = ()
    wording: Mapping[str, str] = field(default_factory=dict)
    """For each concept, the documents' usual word."""

    def reword(self, query: str) -> str:
        """A search finds only the documents' own words, so "puppy" may have to become "pets"."""
        for name in self.wording:
            for match in reversed(list(pattern("concepts", name).finditer(fold_in_place(query)))):
                if not any(set(stems(match[0])) <= passage for passage in self.passages):
                    query = query[: match.start()] + self.wording[name] + query[match.end() :]
        return query


def sample_documents(folder: Path, bases: Sequence[str]) -> DocumentSample:
    texts = [text for base in dict.fromkeys(bases) for text in _texts(folder / "knowledge" / base)]
    whole = fold("\n".join(texts))
    wording = {
        name: Counter(pattern("concepts", name).findall(whole)).most_common(1)[0][0]
        for name in entries("concepts", whole)
        if f"#{name}" not in ASPECTS
    }
    return DocumentSample([terms(text) for text in texts], wording)


def _texts(base: Path) -> Iterator[str]:
    documents = find_documents(base)
    room = SAMPLED_BYTES
    read: list[str] = []
    for name, found in sorted(documents.items(), key=lambda item: item[1].stamp[0]):
        if (room := room - found.stamp[0]) < 0 or len(read) > SAMPLED_PASSAGES:
            break
        try:
            passages = read_passages(DocumentReport(name), load(Path(found.path), found.stamp[0]))
        except Unreadable:
            continue  # `check` and the Studio report it.
        read += [f"{passage.trail}\n{passage.text}" for passage in passages]
    yield from read[:: len(read) // SAMPLED_PASSAGES + 1]
    yield from (spaced(Path(name).stem) for name in list(documents)[:SAMPLED_PASSAGES])
