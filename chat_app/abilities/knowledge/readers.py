"""Reads a file's bytes into a document, with the reader for its format and within size limits."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import PurePath
from urllib.parse import urlsplit

from chat_app.abilities.knowledge.blocks import (
    BlankPage,
    Block,
    Document,
    Heading,
    Metadata,
    OcrPage,
    Omission,
    Paragraph,
    Table,
    Unreadable,
    lines_of,
    tidy,
)
from chat_app.abilities.knowledge.child_process import ChildLost, call_in_child
from chat_app.abilities.knowledge.formats import Format
from chat_app.text.catalogue import t

MAX_MEGABYTES = 50
MAX_BYTES = MAX_MEGABYTES * 1024 * 1024
MOST_CHARACTERS = 200_000_000
MOST_CHARACTERS_PER_BYTE = 100
"""Both limits count a heading or a column's name each time that it is repeated."""
_CHARACTERS_ALWAYS_ALLOWED = 5_000_000
_READ_IN_PROCESS_BYTES = 100_000
"""A larger text is read in a child too: a thread would hold the GIL and stall the server."""
_TIMEOUT_MINUTES = 5
_LONGEST_TITLE, _LONGEST_DESCRIPTION, _MOST_KEYWORDS = 300, 2000, 100
_OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"


_MARKDOWN = Format("Markdown", "markdown.reader", "read_markdown")
_HTML = Format("HTML", "html.reader", "read_html")
_CSV = Format("CSV", "delimited", "read_csv")
_EXCEL = Format("Excel", "office.excel", "read_xlsx", is_text=False, zipped=True)
FORMATS = {
    ".md": _MARKDOWN,
    ".markdown": _MARKDOWN,
    ".mdx": Format("MDX", "markdown.reader", "read_mdx"),
    # Always in a child, since docutils keeps a document's roles in global state.
    ".rst": Format("reStructuredText", "rst", "read_rst", is_text=False),
    ".txt": Format("text", "plain", "read_text"),
    ".pdf": Format("PDF", "pdf", "read_pdf", is_text=False),
    ".html": _HTML,
    ".htm": _HTML,
    ".xhtml": _HTML,
    ".epub": Format("EPUB", "epub", "read_epub", is_text=False, zipped=True),
    ".eml": Format("EML", "mail", "read_eml"),
    ".json": Format("JSON", "json_data", "read_json"),
    ".docx": Format("Word", "office.word", "read_docx", is_text=False, zipped=True),
    ".odt": Format("OpenDocument", "office.opendocument", "read_odt", is_text=False, zipped=True),
    ".rtf": Format("RTF", "office.rtf", "read_rtf", is_text=False),
    ".pptx": Format("PowerPoint", "office.slides", "read_pptx", is_text=False, zipped=True),
    ".xlsx": _EXCEL,
    ".xlsm": _EXCEL,
    ".xls": Format("Excel", "office.excel_binary", "read_xls", is_text=False),
    ".ods": Format("OpenDocument", "office.opendocument_sheets", "read_ods", is_text=False, zipped=True),
    ".csv": _CSV,
    ".tsv": _CSV,
}


def format_of(name: str) -> Format:
    suffix = PurePath(name).suffix.lower()
    if suffix not in FORMATS:
        raise Unreadable("knowledge.old_office" if suffix in (".doc", ".ppt") else "knowledge.unsupported")
    return FORMATS[suffix]


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Unreadable("knowledge.too_large", limit=MAX_MEGABYTES)


def check_unpacked(size: int) -> None:
    if size > MAX_BYTES:
        raise Unreadable("knowledge.too_large_unpacked", limit=MAX_MEGABYTES)


def read_document(name: str, data: bytes) -> Document:
    """Raises Unreadable, and nothing else, whatever the bytes are."""
    form = format_of(name)
    check_size(len(data))
    if not data:
        raise Unreadable("knowledge.empty")
    is_quick = form.is_text and len(data) <= _READ_IN_PROCESS_BYTES
    try:
        read = _parse(form, data) if is_quick else call_in_child(60 * _TIMEOUT_MINUTES, _parse, form, data)
    except ChildLost:
        raise Unreadable("knowledge.gave_up", minutes=_TIMEOUT_MINUTES) from None
    if isinstance(read, tuple):
        raise Unreadable(read[0], **read[1])
    if not any(isinstance(block, Table) or lines_of(block) for block in read.blocks):
        if omission := next((block for block in read.blocks if isinstance(block, Omission)), None):
            raise Unreadable(omission.key, **omission.values)
        has_pictures = any(isinstance(block, BlankPage | OcrPage) for block in read.blocks)
        raise Unreadable("knowledge.scanned" if has_pictures else "knowledge.empty")
    return read


def as_text(document: Document) -> str:
    """The whole document as one text, with Markdown headings and a note of what was not read as text."""
    parts = []
    for block in document.blocks:
        if isinstance(block, Heading) and block.text:
            parts.append(f"{'#' * min(max(block.level, 1), 6)} {block.text}")
        elif isinstance(block, Omission):
            parts.append(f"({t(block.key, 'en', **block.values)})")
        elif isinstance(block, OcrPage):
            parts.append(f"(Page {block.page} was read by OCR, and may hold mistakes.)")
        else:
            parts += lines_of(block)
    return "\n\n".join(parts)


def _parse(form: Format, data: bytes) -> Document | tuple[str, dict[str, object]]:
    """The document, or the message key and values of an Unreadable, which cannot be pickled."""
    read = getattr(import_module(f"chat_app.abilities.knowledge.formats.{form.module}"), form.reader)
    try:
        size = _unpacked_size(data) if form.zipped else len(data)
        allowance = min(MOST_CHARACTERS, _CHARACTERS_ALWAYS_ALLOWED + MOST_CHARACTERS_PER_BYTE * size)
        return _assemble(list(_limited(allowance, read(data))))
    except Unreadable as error:
        return error.key, error.values
    except Exception:  # Parsers raise anything at all on a damaged file.
        return "knowledge.corrupt", {"format": form.name}


def _assemble(parts: list[Block | Metadata]) -> Document:
    about = next((part for part in parts if isinstance(part, Metadata)), Metadata())
    blocks = [
        part
        for part in parts
        if not isinstance(part, Metadata) and not (isinstance(part, Table) and not part.rows)
    ]
    return Document(
        (tidy(about.title) or _top_heading(blocks))[:_LONGEST_TITLE],
        _public_link(about.link),
        tidy(about.description)[:_LONGEST_DESCRIPTION],
        tuple(
            dict.fromkeys(
                tidy(word)[:_LONGEST_TITLE] for word in about.keywords[:_MOST_KEYWORDS] if tidy(word)
            )
        ),
        blocks,
        about.is_draft,
    )


def _top_heading(blocks: list[Block]) -> str:
    shown = [block for block in blocks if isinstance(block, Heading | Paragraph | Table)]
    if not shown or not isinstance(first := shown[0], Heading):
        return ""
    is_sole = not any(isinstance(block, Heading) and block.level <= first.level for block in shown[1:])
    return first.text if is_sole else ""


def _public_link(link: str | None) -> str | None:
    link = (link or "").strip()
    try:
        parts = urlsplit(link)
    except ValueError:
        return None
    is_public = parts.scheme in ("http", "https") and parts.hostname and parts.username is None
    return link.replace(" ", "%20") if is_public and link.isprintable() else None


def _limited(allowance: int, blocks: Iterable[Block | Metadata]) -> Iterator[Block | Metadata]:
    above: dict[int, int] = {}  # By level, the length of each heading that passages will repeat.
    for block in blocks:
        if isinstance(block, Heading):
            above = {level: length for level, length in above.items() if level < block.level}
            above[block.level] = len(block.text)
        elif isinstance(block, Paragraph):
            allowance -= len(block.text)
        elif isinstance(block, Table):
            repeated = len(block.caption) + sum(above.values())
            for row in block.rows:
                if (allowance := allowance - repeated - len(block.line(row))) < 0:
                    break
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
