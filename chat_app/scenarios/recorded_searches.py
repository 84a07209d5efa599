"""A search's passages, recorded so that the marks in a replayed answer cite what they cited then."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from chat_app.abilities.knowledge.blocks import Unreadable
from chat_app.abilities.knowledge.documents import DocumentReport, DocumentSet, load, read_passages
from chat_app.abilities.knowledge.formats.plain import text_of
from chat_app.engine.steps import Source
from chat_app.text.normalize import fold
from chat_app.workspace.workspace import Workspace


class Search(BaseModel, extra="forbid"):
    turn: int
    agent: str
    query: str
    found: list[Source] = []
    digests: dict[str, str] = {}
    """Of each document that a passage came from. Format 1 had none."""


def digests_of(found: Sequence[Source], workspace: Workspace, bases: Sequence[str]) -> dict[str, str]:
    names = sorted({source.document for source in found})
    return {name: _digest(list(_files(name, workspace, bases))) for name in names}


def first_changed(search: Search, workspace: Workspace, bases: Sequence[str]) -> Source | None:
    """A recorded passage that the author has since edited or removed."""
    for name in dict.fromkeys(source.document for source in search.found):
        files = list(_files(name, workspace, bases))
        if search.digests.get(name) == _digest(files):
            continue
        texts = [passage.text for data in files for passage in read_passages(DocumentReport(name), data)]
        for source in (each for each in search.found if each.document == name):
            if not (source.quote in texts if search.digests else _still_said(source.quote, texts, files)):
                return source
    return None


def _still_said(quote: str, texts: Sequence[str], files: Sequence[bytes]) -> bool:
    """With no digest, an edit cannot be told from a change of reader, so only the words are compared."""
    whole = "".join(texts)
    for data in files:
        with suppress(Unreadable):
            whole += text_of(data)
    whole = _letters(whole)
    return all(_letters(re.sub(r"^\d+\. ", "", piece)) in whole for piece in re.split(r"\n|; ", quote))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))


def _files(name: str, workspace: Workspace, bases: Sequence[str]) -> Iterator[bytes]:
    """The document of that name in each base that has one."""
    for base in bases:
        uploads = workspace.uploads and workspace.uploads / base
        if file := DocumentSet(workspace.folder / "knowledge" / base, uploads).documents().get(name):
            with suppress(Unreadable):
                yield load(Path(file.path), file.stamp[0])


def _digest(files: Sequence[bytes]) -> str:
    # Git may check a file out with either line ending.
    return hashlib.sha256(b"".join(files).replace(b"\r\n", b"\n")).hexdigest()[:16]
