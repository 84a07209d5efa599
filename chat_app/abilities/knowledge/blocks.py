"""The neutral document that every format is read into, and the error for an unreadable file."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat

from chat_app.text.catalogue import t

WIDE = "\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef"
SENTENCE_ENDS = tuple(".!?…。！？")
_FIRST_BOLD_LEVEL, _USUAL_POINTS, _LARGEST_POINTS = 12, 11, 48
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u2060\ufeff\ud800-\udfff]")
_BREAK_IN_CHINESE = re.compile(f"(?<=[{WIDE}])\n(?=[{WIDE}])")


@dataclass(frozen=True, slots=True)
class Heading:
    """With no text, it only ends the sections at its level and below."""

    text: str
    level: int = 1


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str
    page: int | None = None


@dataclass(frozen=True, slots=True)
class Table:
    """Cells are as they are shown, and a merged one is repeated in each place that it covers."""

    header: Sequence[str]
    """Empty where the columns have no names."""
    rows: Sequence[Sequence[str]]
    caption: str = ""
    page: int | None = None
    is_records: bool = False
    """Each row is a passage by itself, as in a spreadsheet."""

    def line(self, row: Sequence[str]) -> str:
        """A row as text that stands alone: each value beside the name of its column."""
        values = [cell for cell in row if cell]
        if not any(self.header):
            if len(values) == 2 and all(row[:2]):
                return f"{values[0].rstrip(':： ')}: {values[1]}"
            # Empty cells keep their places, so that no value slides to another column.
            return " | ".join(row).rstrip(" |").lstrip() if len(values) > 1 else "".join(values)
        if len(self.header) > 2 and len(values) == 1 and row[0]:  # A note.
            return row[0]
        named = zip(chain(self.header, repeat("")), row, strict=False)
        return "; ".join(f"{name}: {value}" if name else value for name, value in named if value)


@dataclass(frozen=True, slots=True)
class BlankPage:
    """A page with a picture and no text, in a document that has text elsewhere."""

    page: int


@dataclass(frozen=True, slots=True)
class OcrPage:
    """Says that the blocks of this page, which follow it, were read from a picture."""

    page: int


@dataclass(frozen=True, slots=True)
class Omission:
    """A part that could not be read. `key` names a catalogue message that gives the cause and the fix."""

    key: str
    values: dict[str, object] = field(default_factory=dict)


Block = Heading | Paragraph | Table | BlankPage | OcrPage | Omission


@dataclass(frozen=True, slots=True)
class Metadata:
    """What a file says about itself. A reader may yield one among its blocks."""

    title: str = ""
    link: str | None = None
    description: str = ""
    keywords: tuple[str, ...] = ()
    is_draft: bool = False


@dataclass(frozen=True, slots=True)
class Document:
    title: str
    """From the metadata, else from a sole top heading that opens the document, else empty."""
    link: str | None
    """Its public address, always http or https."""
    description: str
    keywords: tuple[str, ...]
    blocks: Sequence[Block]
    is_draft: bool = False


def lines_of(block: Block) -> list[str]:
    if isinstance(block, Table):
        return list(filter(None, [block.caption, *map(block.line, block.rows)]))
    return [block.text] if isinstance(block, Heading | Paragraph) and block.text else []


def left_out(key: str, names: Sequence[str]) -> list[Omission]:
    """One omission that lists the first few names, if there are any."""
    distinct = [tidy(name)[:80] for name in dict.fromkeys(names)]
    return [Omission(key, {"names": ", ".join(distinct[:8]) + "…" * (len(distinct) > 8)})] if names else []


class Unreadable(Exception):
    """`key` names a catalogue message that gives the cause and the fix."""

    def __init__(self, key: str, /, **values: object) -> None:
        self.key = key
        self.values = values
        super().__init__(self.sentence("en"))

    def sentence(self, language: str) -> str:
        return t(self.key, language, **self.values)


def visible(text: str) -> str:
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def tidy(text: str) -> str:
    """The text as one normalized line, without invisible characters."""
    if not text.isascii():
        text = _BREAK_IN_CHINESE.sub("", text)
    return " ".join(visible(text).split())


def bold_line_level(points: float) -> int:
    """A bold line that serves as a heading ranks below the real ones, and by the size of its type."""
    return _FIRST_BOLD_LEVEL + max(0, _LARGEST_POINTS - round(points or _USUAL_POINTS))


def reads_as_heading(line: str) -> bool:
    """Short, and not a sentence or an item of a list."""
    limit = 30 if re.search(f"[{WIDE}]", line) else 80
    return (
        len(line) <= limit
        and any(char.isalpha() for char in line)
        and not line.endswith(tuple(".,;:!。，；：！"))
        and not line.startswith(tuple("-*•·"))
    )
