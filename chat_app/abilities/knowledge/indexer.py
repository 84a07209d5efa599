"""Keeping a base's index in step with its folder.

The index is a cache: delete it at any time. A manifest beside it holds each document's digest, so that
only new content is read. Processes that share a cache take turns under a file lock.
"""

import hashlib
import json
import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path

import tantivy
from filelock import FileLock

from chat_app.abilities.knowledge.blocks import Unreadable
from chat_app.abilities.knowledge.document_language import language_of
from chat_app.abilities.knowledge.documents import (
    DocumentFile,
    DocumentReport,
    DocumentSet,
    load,
    read_passages,
)
from chat_app.abilities.knowledge.formats import ocr
from chat_app.abilities.knowledge.index import Snapshot, add_passages, schema
from chat_app.abilities.knowledge.site_import.record import imported_links

OnDocument = Callable[[int, int], None]
_WRITER_BYTES = 64_000_000
_SCAN_TIME_SHARE = 0.02
"""The share of its time that a busy base may spend looking for changes."""
_QUICK_SCAN_SECONDS = 0.002


@dataclass
class IndexedDocument(DocumentReport):
    language: str = ""
    """As `language_of` gives it."""


@dataclass(frozen=True)
class Indexed:
    snapshot: Snapshot
    reports: dict[str, IndexedDocument]
    imported_links: dict[str, str]

    @cached_property
    def languages(self) -> Counter[str]:
        """How many passages are in each language."""
        counts: Counter[str] = Counter()
        for report in self.reports.values():
            counts[report.language] += report.passages
        return counts


class Indexer:
    """Its methods block: call them off the event loop, one at a time."""

    def __init__(self, documents: DocumentSet, cache_folder: Path) -> None:
        self._document_set = documents
        self._live = cache_folder / hashlib.sha256(bytes(documents.folder.resolve())).hexdigest()[:24]
        # Every process searches the live index, so a candidate has its own, which goes with its documents.
        self._home = documents.staged / ".index" if documents.staged else self._live
        self._manifest = self._home / "manifest.json"
        self._indexed: Indexed | None = None
        self._next_scan_at = 0.0
        self.stopping = threading.Event()

    def refresh(self, on_document: OnDocument | None = None, *, force: bool = False) -> Indexed:
        if self._indexed and not force and time.monotonic() < self._next_scan_at:
            return self._indexed
        started = time.thread_time()
        found = self._document_set.documents()
        spent = time.thread_time() - started
        self._next_scan_at = time.monotonic() + (
            spent / _SCAN_TIME_SHARE if spent > _QUICK_SCAN_SECONDS else 0
        )
        if not self._indexed or _stamps(found) != _stamps(self._indexed.reports):
            self._home.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{self._home}.lock"):
                self._indexed = self._update(self._document_set.documents(), on_document)
        return self._indexed

    def _update(self, found: dict[str, DocumentFile], on_document: OnDocument | None) -> Indexed:
        if self._document_set.staged and not self._home.exists() and self._live.exists():
            with FileLock(f"{self._live}.lock"):
                shutil.copytree(self._live, self._home)  # So that only the staged documents are read.
        index, reports = self._open()
        changed = [name for name in found if name not in reports or reports[name].stamp != found[name].stamp]
        gone = reports.keys() - found.keys()
        if changed or gone:
            with index.writer(_WRITER_BYTES, 1) as writer:
                # Without its manifest an index is rebuilt, so a crash from here on leaves nothing stale.
                self._manifest.unlink(missing_ok=True)
                for name in gone:
                    writer.delete_documents_by_term("document", name)
                    del reports[name]
                for done, name in enumerate(changed):
                    if self.stopping.is_set():
                        break
                    if on_document:
                        on_document(done, len(changed))
                    reports[name] = _index_document(writer, name, found[name], reports.get(name))
            manifest = {
                "recipe": _code_version(),
                "documents": [asdict(report) for report in reports.values()],
            }
            self._manifest.write_text(json.dumps(manifest), encoding="utf-8")
            if on_document and changed:
                on_document(len(changed), len(changed))
        languages: Counter[str] = Counter()
        for report in reports.values():
            languages.update(report.languages)
        snapshot = Snapshot(index, [language for language, _ in languages.most_common()])
        return Indexed(snapshot, dict(sorted(reports.items())), imported_links(self._document_set.folder))

    def _open(self) -> tuple[tantivy.Index, dict[str, IndexedDocument]]:
        try:
            manifest = json.loads(self._manifest.read_bytes())
            reports = {fields["document"]: IndexedDocument(**fields) for fields in manifest["documents"]}
            index = tantivy.Index.open(str(self._home))
            passages = sum(report.passages for report in reports.values())
            if manifest["recipe"] == _code_version() and index.searcher().num_docs == passages:
                return index, reports
        except (OSError, ValueError, KeyError, TypeError):
            pass
        shutil.rmtree(self._home, ignore_errors=True)
        self._home.mkdir(exist_ok=True)
        return tantivy.Index(schema(), str(self._home), reuse=False), {}


def _index_document(
    writer: tantivy.IndexWriter, name: str, found: DocumentFile, before: IndexedDocument | None
) -> IndexedDocument:
    report = IndexedDocument(name, size=found.stamp[0], stamp=found.stamp)
    try:
        data = load(Path(found.path), report.size)
    except Unreadable as why:
        report.refuse(why)
    else:
        report.digest = hashlib.sha256(data).hexdigest()
        if before and before.digest == report.digest and before.problem_key != "knowledge.gave_up":
            return replace(before, stamp=found.stamp)
    if before:
        writer.delete_documents_by_term("document", name)
    if report.digest:
        passages = read_passages(report, data)
        report.language, report.languages = language_of(passages), add_passages(writer, report, passages)
    return report


def _stamps(documents: dict[str, DocumentFile] | dict[str, IndexedDocument]) -> dict[str, list[int]]:
    return {name: document.stamp for name, document in documents.items()}


@cache
def _code_version() -> str:
    """Changes with the code that reads and analyses documents, so that an upgrade rebuilds the index."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    installed = (
        f"{version('tantivy')} {ocr.is_installed()}"  # With OCR, refused scans are worth reading again.
    )
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources)) + installed.encode()).hexdigest()
