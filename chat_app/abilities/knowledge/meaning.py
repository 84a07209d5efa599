"""The vectors of a base's pages and passages, and how close each is to a question."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate, islice
from pathlib import PurePosixPath

import numpy as np

from chat_app.abilities.knowledge.documents import DocumentReport
from chat_app.abilities.knowledge.embedders import CachingEmbedder
from chat_app.abilities.knowledge.embedding import Vectors
from chat_app.abilities.knowledge.index import Place, Snapshot
from chat_app.abilities.knowledge.passages import Passage
from chat_app.abilities.knowledge.ranking import PAGE_WEIGHT, Closeness

_BATCH = 64
_LEAD_CHARACTERS = 400
_PAGE_ROWS = 2
"""A document's rows are its title, its title with its lead, and then its passages."""


def texts_to_embed(report: DocumentReport, passages: Sequence[Passage]) -> list[str]:
    title = report.title or " ".join(PurePosixPath(report.document).stem.replace("_", "-").split("-"))
    opening = [report.description, ", ".join(report.keywords), *(passage.text for passage in passages[:8])]
    lead = " ".join(filter(None, opening))[:_LEAD_CHARACTERS]
    paths = (dict.fromkeys(filter(None, [report.title, *passage.headings])) for passage in passages)
    bodies = (f"{' › '.join(path)}\n{each.text}".strip() for path, each in zip(paths, passages, strict=True))
    return [title, f"{title}\n{lead}", *bodies]


class MeaningIndex:
    """Holds documents as they were when it was built, so that it serves while a newer one is being built."""

    def __init__(self, reports: Sequence[DocumentReport], vectors: Vectors, baseline: float) -> None:
        self._reports, self._vectors, self._baseline = reports, vectors, baseline
        self._numbers = {report.document: number for number, report in enumerate(reports)}
        sizes = [_PAGE_ROWS + report.passages for report in reports]
        self._starts = np.array([0, *accumulate(sizes)][:-1])
        self._document_of_row = np.repeat(np.arange(len(reports)), sizes)

    def rows_of(self, report: DocumentReport) -> "Vectors | None":
        if (start := self._start_of(report)) is None:
            return None
        return self._vectors[start : start + _PAGE_ROWS + report.passages]

    def compare(self, question: Vectors) -> Vectors:
        """Each row's similarity to the question, scaled so that unrelated texts have 0."""
        # Not `@`: the threads of BLAS would go on spinning after each question.
        cosines: Vectors = np.einsum("ij,j->i", self._vectors, question)
        return (cosines - self._baseline) / (1 - self._baseline)

    def nearest(self, similarity: Vectors, limit: int) -> set[Place]:
        """The closest passages, both by themselves and with their pages."""
        pages = (similarity[self._starts] + similarity[self._starts + 1]) / 2
        alone = similarity.copy()
        alone[self._starts] = alone[self._starts + 1] = -np.inf
        blended = PAGE_WEIGHT * pages[self._document_of_row] + (1 - PAGE_WEIGHT) * alone
        best_of_page = blended == np.maximum.reduceat(blended, self._starts)[self._document_of_row]
        places = set()
        for scores in (alone, np.where(best_of_page, blended, -np.inf)):
            for row in np.argpartition(-scores, min(limit, len(scores)) - 1)[:limit]:
                if np.isfinite(scores[row]):
                    number = self._document_of_row[row]
                    places.add((self._reports[number].document, int(row - self._starts[number]) - _PAGE_ROWS))
        return places

    def closeness(
        self, similarity: Vectors, places: Iterable[Place], reports: Mapping[str, DocumentReport]
    ) -> dict[Place, Closeness]:
        """Leaves out the documents that it does not hold as they are now."""
        found = {}
        for document, position in places:
            if (start := self._start_of(reports[document])) is not None:
                page = similarity[start : start + _PAGE_ROWS].mean()
                passage = similarity[start + _PAGE_ROWS + position]
                found[document, position] = Closeness(float(passage), float(page))
        return found

    def _start_of(self, report: DocumentReport) -> int | None:
        if (number := self._numbers.get(report.document)) is None:
            return None
        held = self._reports[number]
        is_same = (held.digest, held.passages) == (report.digest, report.passages)
        return int(self._starts[number]) if is_same else None


async def embed_documents(
    reports: Sequence[DocumentReport],
    snapshot: Snapshot,
    embedder: CachingEmbedder,
    before: MeaningIndex | None,
    on_passages: Callable[[int, int], None],
) -> MeaningIndex:
    """What `before` holds is copied, and the embedder's cache answers for any other text that it has seen."""
    baseline = await embedder.baseline()
    starts = [0, *accumulate(_PAGE_ROWS + report.passages for report in reports)]
    kept = [before.rows_of(report) if before else None for report in reports]
    texts = (
        (start + offset, offset >= _PAGE_ROWS, text)
        for report, start, rows in zip(reports, starts, kept, strict=False)
        if rows is None
        for offset, text in enumerate(
            texts_to_embed(report, snapshot.passages(report.document, report.passages))
        )
    )
    done, total = 0, sum(report.passages for report, rows in zip(reports, kept, strict=True) if rows is None)
    vectors = np.empty((starts[-1], await embedder.dimensions()), np.float32)
    while batch := await asyncio.to_thread(lambda: list(islice(texts, _BATCH))):
        on_passages(done, total)
        numbers, are_passages, wanted = zip(*batch, strict=True)
        vectors[list(numbers)] = await embedder.embed(wanted, keep=True)
        done += sum(are_passages)
    for start, rows in zip(starts, kept, strict=False):
        if rows is not None:
            vectors[start : start + len(rows)] = rows
    return MeaningIndex(reports, vectors, baseline)
