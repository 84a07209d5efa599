"""A search's passages, recorded so that the marks in a replayed answer cite what they cited then."""

import hashlib
import html
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from chat_app.abilities.files.contents import AS_WRITTEN, suffix_of
from chat_app.abilities.knowledge.blocks import Unreadable
from chat_app.abilities.knowledge.documents import DocumentReport, DocumentSet, load, read_passages
from chat_app.abilities.knowledge.formats.plain import text_of
from chat_app.engine.steps import Source
from chat_app.text.normalize import fold
from chat_app.workspace.workspace import Workspace

_MARKUP = re.compile(r"(?:!\[[^\[\]]*)?\](?:\((?:[^()\n]|\([^()\n]*\))*\)|\[[^\[\]]*\])|<[^<>]*>")
"""Pictures, the targets of links, and tags."""
_ADDED_TO_A_QUOTE = re.compile(r"\n|; |(?m:^\d+\. )|███|\[\w+\]")
"""Separators, the numbers of a list, and masks."""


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
            if not (source.quote in texts if search.digests else _still_said(source, texts, files)):
                return source
    return None


def _still_said(source: Source, texts: Sequence[str], files: Sequence[bytes]) -> bool:
    """With no digest, an edit cannot be told from a change of reader, so only the words are compared.

    In a text file they must keep their order. In any other, a reader's idea of the layout decides that.
    """
    readings, pieces = list(texts), _ADDED_TO_A_QUOTE.split(source.quote)
    for data in files:
        with suppress(Unreadable):
            raw = text_of(data)
            readings += [raw, html.unescape(_MARKUP.sub("", raw))]
    if suffix_of(source.document) not in AS_WRITTEN:
        pieces = " ".join(pieces).split()
    whole = _letters("".join(readings))
    return all(_letters(piece) in whole for piece in pieces)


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
