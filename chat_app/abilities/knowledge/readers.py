"""Reads a file's bytes into blocks of text, with the reader for its format and within size limits."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath

from chat_app.abilities.knowledge.blocks import BlankPage, Block, Heading, Record, Unreadable
from chat_app.abilities.knowledge.child_process import ChildLost, call_in_child

MAX_MEGABYTES = 50
MAX_BYTES = MAX_MEGABYTES * 1024 * 1024
MOST_CHARACTERS = 200_000_000
MOST_CHARACTERS_PER_BYTE = 100
"""Both limits count a heading or a column's name each time that it is repeated."""
_CHARACTERS_ALWAYS_ALLOWED = 5_000_000
_READ_IN_PROCESS_BYTES = 100_000
"""A larger text is read in a child too: a thread would hold the GIL and stall the server."""
_TIMEOUT_MINUTES = 5
_OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Format:
    name: str
    module: str
    reader: str
    is_text: bool = True
    zipped: bool = False


_MARKDOWN = Format("Markdown", "markup", "read_markdown")
_HTML = Format("HTML", "markup", "read_html")
_CSV = Format("CSV", "sheets", "read_csv")
FORMATS = {
    ".md": _MARKDOWN,
    ".markdown": _MARKDOWN,
    ".txt": Format("text", "plain", "read_text"),
    ".pdf": Format("PDF", "pdf", "read_pdf", is_text=False),
    ".docx": Format("Word", "word", "read_docx", is_text=False, zipped=True),
    ".html": _HTML,
    ".htm": _HTML,
    ".csv": _CSV,
    ".tsv": _CSV,
    ".xlsx": Format("Excel", "sheets", "read_xlsx", is_text=False, zipped=True),
}


def format_of(name: str) -> Format:
    suffix = PurePath(name).suffix.lower()
    if suffix in (".doc", ".xls"):
        raise Unreadable("knowledge.old_office")
    if suffix not in FORMATS:
        raise Unreadable("knowledge.unsupported")
    return FORMATS[suffix]


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Unreadable("knowledge.too_large", limit=MAX_MEGABYTES)


def check_unpacked(size: int) -> None:
    if size > MAX_BYTES:
        raise Unreadable("knowledge.too_large_unpacked", limit=MAX_MEGABYTES)


def read_blocks(name: str, data: bytes) -> list[Block]:
    """Raises Unreadable, and nothing else, whatever the bytes are."""
    form = format_of(name)
    check_size(len(data))
    if not data:
        raise Unreadable("knowledge.empty")
    is_quick = form.is_text and len(data) <= _READ_IN_PROCESS_BYTES
    try:
        blocks = _parse(form, data) if is_quick else call_in_child(60 * _TIMEOUT_MINUTES, _parse, form, data)
    except ChildLost:
        raise Unreadable("knowledge.gave_up", minutes=_TIMEOUT_MINUTES) from None
    if isinstance(blocks, tuple):
        raise Unreadable(blocks[0], **blocks[1])
    if all(isinstance(block, BlankPage) for block in blocks):
        raise Unreadable("knowledge.scanned" if blocks else "knowledge.empty")
    return blocks


def as_text(blocks: list[Block]) -> str:
    """The whole document as one text, with Markdown headings."""
    return "\n\n".join(
        f"{'#' * min(block.level, 6)} {block.text}" if isinstance(block, Heading) else block.text
        for block in blocks
        if not isinstance(block, BlankPage)
    )


def _parse(form: Format, data: bytes) -> list[Block] | tuple[str, dict[str, object]]:
    """The blocks, or the message key and values of an Unreadable, which cannot be pickled."""
    read = getattr(import_module(f"chat_app.abilities.knowledge.formats.{form.module}"), form.reader)
    try:
        size = _unpacked_size(data) if form.zipped else len(data)
        allowance = min(MOST_CHARACTERS, _CHARACTERS_ALWAYS_ALLOWED + MOST_CHARACTERS_PER_BYTE * size)
        return list(_limited(allowance, read(data)))
    except Unreadable as error:
        return error.key, error.values
    except Exception:  # Parsers raise anything at all on a damaged file.
        return "knowledge.corrupt", {"format": form.name}


def _limited(allowance: int, blocks: Iterable[Block]) -> Iterator[Block]:
    above: dict[int, int] = {}  # By level, the length of each heading that passages will repeat.
    for block in blocks:
        if isinstance(block, Heading):
            above = {level: length for level, length in above.items() if level < block.level}
            above[block.level] = len(block.text)
        elif not isinstance(block, BlankPage):
            allowance -= len(block.text) + (len(block.caption) if isinstance(block, Record) else 0)
        if (allowance := allowance - sum(above.values())) < 0:
            raise Unreadable("knowledge.too_repetitive")
        yield block


def _unpacked_size(data: bytes) -> int:
    if data.startswith(_OLD_OFFICE_SIGNATURE):
        # Office wraps a file that has a password in its old container.
        locked = "EncryptedPackage".encode("utf-16-le") in data
        raise Unreadable("knowledge.encrypted" if locked else "knowledge.old_office")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
    if any(part.flag_bits & 1 for part in parts):
        raise Unreadable("knowledge.encrypted")
    # zipfile never unpacks more than a part declares, so the declared sizes can be trusted.
    check_unpacked(size := sum(part.file_size for part in parts))
    return size
