"""The paragraphs, notes and tables of word processors and slides, before they become blocks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from chat_app.abilities.knowledge.blocks import (
    Block,
    Heading,
    Metadata,
    Omission,
    Paragraph,
    Table,
    bold_line_level,
    lines_of,
    reads_as_heading,
)
from chat_app.abilities.knowledge.formats.office.runs import Font, Run, is_bold, joined, shown
from chat_app.abilities.knowledge.formats.table_headers import filled, is_figure
from chat_app.abilities.knowledge.formats.tables import Allowance, Cell, table_blocks

TITLE_LEVEL = 1
"""A document's first level of headings is the next."""
BULLET = "-"
EMBEDDED_OBJECT = Omission("knowledge.embedded_object")
PAGE_FIELDS = ("PAGE", "NUMPAGES", "SECTIONPAGES")
INDEX_FIELDS = ("TOC", "INDEX")
"""A table of contents would match every question."""
_PAGE_NUMBER = "\ue000"
_NOTE_FONT = Font(name="note")
PAGE_NUMBER: Run = (_PAGE_NUMBER, Font())
"""Stands for a page's number in a header or footer."""
_DEFAULT_TITLE = re.compile(
    r".*(PowerPoint|Microsoft Word).*|(word document|document|presentation|slide|book|untitled|title) ?\d*",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Line:
    """A paragraph."""

    text: str
    level: int = 0
    """As a heading."""
    bold: bool = False
    points: float = 0
    cells: tuple[str, ...] = ()
    """Its text cut at tabs, where they set out three columns or more."""


Part = Line | Table | Omission


@dataclass(slots=True)
class Box:
    """A table's cell."""

    parts: list[Part]
    columns: int = 1
    rows: int = 1


def paragraph(runs: Sequence[Run], marker: str = "", level: int = 0) -> Iterator[Line]:
    """`marker` is its bullet or automatic number."""
    notes = [text for text, font in runs if font is _NOTE_FONT]
    words = [run for run in runs if run[1] is not _NOTE_FONT]
    if text := shown(words if level else runs):
        marker = "" if level and marker == BULLET else marker
        points = max((font.points for text, font in words if text.strip()), default=0)
        yield Line(
            f"{marker} {text}".strip(),
            level,
            is_bold(words) and marker != BULLET,
            points,
            () if marker or level else _cut_at_tabs(runs),
        )
    if level:
        yield from (Line(text.strip()) for text in notes)


def footnote(parts: Iterable[Part]) -> Run:
    """A note is read where it is referred to, so that it stays with what it qualifies."""
    text = _text(parts)
    return f" ({text})" if text else "", _NOTE_FONT


def table(
    rows: Sequence[Sequence[Box]], header_rows: int = 0, expects_header: bool = False
) -> Iterator[Part]:
    rows = list(_one_line_a_row(rows))
    boxes = [box for row in rows for box in row]
    lines = [part for box in boxes for part in box.parts if isinstance(part, Line)]
    has_tables = any(isinstance(part, Table) for box in boxes for part in box.parts)
    has_sections = any(
        len(box.parts) > 1 and isinstance(first := box.parts[0], Line) and first.level for box in boxes
    )
    is_narrow = all(sum(bool(box.parts) for box in row) < 2 for row in rows)
    only_lays_out = (
        has_sections or (has_tables and len(rows) < 3) or (len(rows) == 1 and len(lines) > len(boxes))
    )
    if only_lays_out or (is_narrow and not header_rows and all(box.rows == 1 for box in boxes)):
        yield from (part for box in boxes for part in box.parts)
        return
    cells = (
        [Cell(_text(box.parts), box.columns, box.rows, bold=_is_bold(box.parts)) for box in row]
        for row in rows
    )
    # Authors mark a title alone, or every row, to be repeated on each page.
    is_declared = 0 < header_rows < len(rows) and all(sum(bool(b.parts) for b in row) > 1 for row in rows[:1])
    yield from _as_parts(
        table_blocks(cells, header_rows=header_rows if is_declared else None, expects_header=expects_header)
    )
    yield from (part for box in boxes for part in box.parts if isinstance(part, Omission))


def blocks_of(parts: Iterable[Part], page: int | None = None) -> Iterator[Block]:
    for part in _with_tabbed_tables(parts):
        if isinstance(part, Table):
            yield replace(part, page=page)
        elif isinstance(part, Omission):
            yield part
        elif part.level or (part.bold and page is None and reads_as_heading(part.text)):
            yield Heading(part.text, part.level or bold_line_level(part.points))
        else:
            yield Paragraph(part.text, page)


def margin_blocks(parts: Iterable[Part]) -> Iterator[Block]:
    """Headers and footers, once each and under no heading. Page numbers are left out."""
    texts = dict.fromkeys(
        " ".join(words)
        for line in _lines(parts)
        if len(words := line.replace(_PAGE_NUMBER, " ").split()) > 3 * (_PAGE_NUMBER in line)
    )
    if texts:
        yield Heading("", TITLE_LEVEL + 1)
        yield from map(Paragraph, texts)


def metadata(parts: Iterable[Part], title: str, keywords: Iterable[str] = ()) -> Metadata:
    """A title on the page comes first: the one in a file's properties is often left from a template."""
    opening = [part for part in parts if isinstance(part, Line)][:10]
    written = next((line.text for line in opening if line.level == TITLE_LEVEL), "")
    stored = "" if _DEFAULT_TITLE.fullmatch(title.strip()) else title
    return Metadata(written or stored, keywords=tuple(keywords))


def _cut_at_tabs(runs: Sequence[Run]) -> tuple[str, ...]:
    cells: list[list[Run]] = [[]]
    for text, font in runs:
        first, *rest = [text] if font.hidden else text.split("\t")
        cells[-1].append((first, font))
        cells += [[(piece, font)] for piece in rest]
    return tuple(map(shown, cells)) if len(cells) > 2 else ()


def _with_tabbed_tables(parts: Iterable[Part]) -> Iterator[Part]:
    """Lines with as many tabs each are a table. Run together, a value would slide into an empty place."""
    for _, group in groupby(parts, lambda part: len(part.cells) if isinstance(part, Line) else 0):
        run = list(group)
        rows = [[Cell(text, bold=line.bold) for text in line.cells] for line in run if isinstance(line, Line)]
        is_table = len(rows) > 1 and len(filled(rows[0])) > 1 and any(len(filled(row)) > 2 for row in rows)
        yield from _as_parts(table_blocks(rows)) if is_table else run


def _as_parts(blocks: Iterable[Block]) -> Iterator[Part]:
    return (block if isinstance(block, Table) else Line(" ".join(lines_of(block))) for block in blocks)


def _one_line_a_row(rows: Sequence[Sequence[Box]]) -> Iterator[Sequence[Box]]:
    """Some authors type several rows into one, a line for each in every cell."""
    has_tall_cells = any(box.rows > 1 for row in rows for box in row)
    for row in rows:
        columns = [[_text([part]) for part in box.parts] for box in row if box.parts]
        count = min(map(len, columns), default=0) if len(columns) > 1 else 0
        figures = [lines for lines in columns if all(map(is_figure, lines[-count:]))]
        # A column of figures may open with its unit.
        is_even = all(
            len(lines) == count or (lines in figures and not is_figure(lines[-count - 1]))
            for lines in columns
        )
        if count > (2 if row is rows[0] else 1) and figures and is_even and not has_tall_cells:
            yield [Box(box.parts[:-count], box.columns) for box in row]
            yield from (
                [Box(box.parts[-count:][n : n + 1], box.columns) for box in row] for n in range(count)
            )
        else:
            yield row


def _lines(parts: Iterable[Part]) -> Iterator[str]:
    allowance = Allowance()
    for part in parts:
        if isinstance(part, Line):
            yield part.text
        elif isinstance(part, Table):
            yield from [part.caption] if part.caption else []
            for row in part.rows:
                allowance.spend(0, len(line := part.line(row)))
                yield f"{line};"


def _text(parts: Iterable[Part]) -> str:
    return joined(_lines(parts)).removesuffix(";")


def _is_bold(parts: Sequence[Part]) -> bool:
    return bool(parts) and all(isinstance(part, Line) and (part.bold or part.level) for part in parts)
