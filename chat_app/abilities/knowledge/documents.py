"""The documents of a base: finding them, reading one, and the report on how that went."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any

from chat_app.abilities.knowledge.blocks import BlankPage, Omission, Unreadable, visible
from chat_app.abilities.knowledge.passages import Passage, split
from chat_app.abilities.knowledge.readers import check_size, format_of, read_document
from chat_app.text.catalogue import t
from chat_app.workspace.workspace import REMOVED_LIST, Workspace

Stamp = list[int]
_JUNK_FILES = ("thumbs.db", "desktop.ini", "__macosx")


@dataclass
class DocumentReport:
    document: str
    """Its path within the base."""
    size: int = 0
    format: str = ""
    passages: int = 0
    languages: dict[str, int] = field(default_factory=dict)
    """How many of its passages were stemmed in each language."""
    problem_key: str | None = None
    problem_values: dict[str, Any] = field(default_factory=dict)
    digest: str = ""
    stamp: Stamp = field(default_factory=list)
    title: str = ""
    link: str | None = None
    description: str = ""
    keywords: list[str] = field(default_factory=list)

    def problem(self, language: str = "en") -> str | None:
        """Why it, or a part of it, could not be read, and what to do."""
        return t(self.problem_key, language, **self.problem_values) if self.problem_key else None

    def refuse(self, why: Unreadable) -> None:
        self.problem_key, self.problem_values = why.key, why.values


@dataclass(frozen=True, slots=True)
class DocumentFile:
    path: str
    stamp: Stamp
    """The size, mtime and ctime, used to detect changes."""


def find_documents(
    folder: Path, may_follow: Callable[[str], bool] = lambda link: True
) -> dict[str, DocumentFile]:
    return dict(sorted(_walk(str(folder), "", {os.path.realpath(folder)}, may_follow), key=itemgetter(0)))


@dataclass(frozen=True)
class DocumentSet:
    """A base's documents: its folder, plus the Studio's uploads and minus its removals."""

    folder: Path
    uploads: Path | None = None
    staged: Path | None = None
    """A candidate's documents, which override both."""

    @classmethod
    def of(cls, workspace: Workspace, base: str) -> "DocumentSet":
        staged = workspace.staged / base if workspace.staged and (workspace.staged / base).is_dir() else None
        return cls(
            workspace.folder / "knowledge" / base, workspace.uploads and workspace.uploads / base, staged
        )

    def documents(self) -> dict[str, DocumentFile]:
        found = find_documents(self.folder)
        for layer in filter(None, (self.uploads, self.staged)):
            with suppress(FileNotFoundError):
                for name in (layer / REMOVED_LIST).read_text(encoding="utf-8").splitlines():
                    found.pop(name, None)
            found |= find_documents(layer)
        return found


def load(path: Path, size: int) -> bytes:
    format_of(path.name)
    check_size(size)
    try:
        return path.read_bytes()
    except OSError as error:
        raise Unreadable("knowledge.cannot_open", cause=error.strerror) from error


def read_passages(report: DocumentReport, data: bytes) -> list[Passage]:
    """Splits a document into passages, and records its metadata and the outcome in `report`."""
    report.format = format_of(report.document).name
    try:
        document = read_document(report.document, data)
    except Unreadable as why:
        report.refuse(why)
        return []
    if document.is_draft:
        report.refuse(Unreadable("knowledge.draft"))
        return []
    report.title, report.link = document.title, document.link
    report.description, report.keywords = document.description, list(document.keywords)
    if omission := next((block for block in document.blocks if isinstance(block, Omission)), None):
        report.refuse(Unreadable(omission.key, **omission.values))
    elif blank := [str(block.page) for block in document.blocks if isinstance(block, BlankPage)]:
        pages = ", ".join(blank[:12]) + ("…" if blank[12:] else "")
        report.refuse(Unreadable("knowledge.partly_scanned", pages=pages, count=len(blank)))
    passages = list(split(document.blocks, document.title))
    report.passages = len(passages)
    return passages


def _walk(
    folder: str, prefix: str, above: set[str], may_follow: Callable[[str], bool]
) -> Iterator[tuple[str, DocumentFile]]:
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        # What editors and file managers leave beside documents.
        if (
            entry.name.startswith((".", "~$"))
            or entry.name.endswith("~")
            or entry.name.lower() in _JUNK_FILES
        ):
            continue
        name = prefix + visible(entry.name)
        try:
            if entry.is_symlink() and not may_follow(entry.path):
                continue
            if entry.is_file():
                stat = entry.stat()
                yield name, DocumentFile(entry.path, [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns])
            elif entry.is_dir():
                if (real := os.path.realpath(entry.path)) not in above:
                    yield from _walk(entry.path, f"{name}/", above | {real}, may_follow)
            elif entry.is_symlink() and not Path(entry.path).exists():
                yield name, DocumentFile(entry.path, [0])
        except (OSError, RuntimeError):  # It went while we looked, or is a link to itself.
            continue
