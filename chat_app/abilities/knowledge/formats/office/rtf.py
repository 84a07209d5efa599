"""Rich Text Format, with tracked changes taken as accepted and comments left out."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from chat_app.abilities.knowledge.blocks import Block, Metadata
from chat_app.abilities.knowledge.formats.office.rtf_groups import Group, Word, parse
from chat_app.abilities.knowledge.formats.office.runs import PLAIN, WHITE, Font, Run, shown
from chat_app.abilities.knowledge.formats.office.text_flow import (
    BULLET,
    EMBEDDED_OBJECT,
    INDEX_FIELDS,
    PAGE_FIELDS,
    PAGE_NUMBER,
    TITLE_LEVEL,
    Box,
    Part,
    blocks_of,
    footnote,
    margin_blocks,
    metadata,
    paragraph,
    table,
)

_CHARACTERS = {
    **dict.fromkeys(("nbsp", "emspace", "enspace", "qmspace"), " "),
    "tab": "\t",
    "line": "\n",
    "nbhyphen": "-",
    "emdash": "—",
    "endash": "–",
    "bullet": "•",
    "lquote": "‘",
    "rquote": "’",
    "ldblquote": "“",
    "rdblquote": "”",
    "nestcell": " | ",
    "nestrow": "; ",
}
_CODE_PAGES = {
    2: "latin-1",
    77: "mac-roman",
    128: "cp932",
    129: "cp949",
    134: "gbk",
    136: "cp950",
    161: "cp1253",
    162: "cp1254",
    163: "cp1258",
    177: "cp1255",
    178: "cp1256",
    186: "cp1257",
    204: "cp1251",
    222: "cp874",
    238: "cp1250",
}
"""By a font's character set."""
_LEFT_OUT = {
    *("fonttbl", "colortbl", "stylesheet", "info", "pict", "nonshppict", "shprslt", "sp", "nonesttables"),
    *("annotation", "xe", "tc", "listtable", "listoverridetable", "revtbl", "pn", "NeXTGraphic"),
}
_WRAPPERS = {"shpinst", "do", "ud"}
"""Optional groups that hold something to read."""
_MARGINS = {"header", "headerr", "headerl", "headerf", "footer", "footerr", "footerl", "footerf"}
_NO_CHOICE = 25
_LEAST_SHIFT = 5
_SAME_EDGE = 60
"""In twentieths of a point."""


def read_rtf(data: bytes) -> Iterator[Block | Metadata]:
    root = parse(data)
    reader = _Reader(root)
    parts = reader.story(root)
    titles = (reader.text(title) for info in root.groups("info") for title in _titles(info))
    yield metadata(parts, next(titles, ""))
    yield from blocks_of(parts)
    yield from margin_blocks(reader.margins)


def _titles(info: Group) -> Iterator[Group]:
    yield from (
        title for both in info.groups("upr") for wide in both.groups("ud") for title in wide.groups("title")
    )
    yield from info.groups("title")


def _colours(table: Group) -> Iterator[str]:
    """Each entry ends with a semicolon. An empty one is the automatic colour."""
    colour = ""
    for item in table:
        if isinstance(item, Word) and item.name in ("red", "green", "blue"):
            colour += f"{item.number or 0:02X}"
        elif isinstance(item, bytearray):
            for _ in range(item.count(b";")):
                yield colour
                colour = ""


@dataclass
class _State:
    """What control words set, until their group ends."""

    font: Font = PLAIN
    is_deleted: bool = False
    encoding: str = "cp1252"
    substitutes: int = 1
    """How many characters follow a Unicode one, for programs that cannot show it."""
    level: int = 0
    is_listed: bool = False
    in_table: bool = False
    is_nested: bool = False
    paper: str = ""
    """The colour behind the paragraph, where that is sure."""


@dataclass
class _Row:
    cells: list[list[Part]] = field(default_factory=list)
    edges: list[tuple[int, set[str]]] = field(default_factory=list)
    """Each cell's right edge, and the words that describe it."""
    left: int = 0
    is_header: bool = False


class _Story:
    """Collects the paragraphs and tables of the body, a note, a text box or a header."""

    def __init__(self, is_margin: bool) -> None:
        self.is_margin = is_margin
        self.runs: list[Run] = []
        self.marker = self._latest_marker = ""
        self.anchored: list[Part] = []
        self._parts: list[Part] = []
        self._cell: list[Part] = []
        self._cell_words: set[str] = set()
        self._row = _Row()
        self._rows: list[_Row] = []

    def end_paragraph(self, state: _State, in_table: bool) -> None:
        if not in_table:
            self._end_table()
        # Writers give each item's number as text; a few give only the first.
        number = re.fullmatch(r"(\d{1,9})(\D*)", self._latest_marker) if state.is_listed else None
        marker = self.marker or (f"{int(number[1]) + 1}{number[2]}" if number else BULLET * state.is_listed)
        self._latest_marker = marker
        (self._cell if in_table else self._parts).extend(
            [*paragraph(self.runs, marker, state.level), *self.anchored]
        )
        self.runs, self.marker, self.anchored = [], "", []

    def table_word(self, word: Word, state: _State) -> None:
        row = self._row
        match word.name:
            case "trowd":
                self._row = _Row(row.cells)
            case "trleft":
                row.left = word.number or 0
            case "trhdr":
                row.is_header = True
            case "clvmrg" | "clmrg":
                self._cell_words.add(word.name)
            case "cellx":
                row.edges.append((word.number or 0, self._cell_words))
                self._cell_words = set()
            case "cell":
                self.end_paragraph(state, in_table=True)
                row.cells.append(self._cell)
                self._cell = []
            case "row":
                self._rows.append(row)
                self._row = replace(row, cells=[], edges=list(row.edges))

    def finish(self, state: _State) -> list[Part]:
        self.end_paragraph(state, in_table=False)
        return self._parts

    def _end_table(self) -> None:
        rows = [*self._rows, self._row] if self._row.cells else self._rows
        if rows:
            header_rows = next((n for n, row in enumerate(rows) if not row.is_header), 0)
            self._parts += table(_boxes(rows), header_rows)
        self._parts += self._cell
        self._rows, self._cell, self._row = [], [], replace(self._row, cells=[])


def _boxes(rows: list[_Row]) -> list[list[Box]]:
    """RTF has no columns, only the edges of cells: a cell spans the edges that other rows have within it."""
    lines: list[int] = []
    for edge in sorted({edge for row in rows for edge in (row.left, *(right for right, _ in row.edges))}):
        lines += [edge] * (not lines or edge - lines[-1] > _SAME_EDGE)
    is_regular = len({len(row.cells) for row in rows}) == 1
    result, above = [], dict[int, Box]()
    for row in rows:
        column = 0 if is_regular else bisect_left(lines, row.left - _SAME_EDGE)
        boxes, here = [Box([], column)] if column else [], {}
        for number, parts in enumerate(row.cells):
            right, words = row.edges[number] if number < len(row.edges) else (0, set())
            span = 1 if is_regular else max(bisect_left(lines, right - _SAME_EDGE) - column, 1)
            if "clvmrg" in words and column in above:
                here[column] = above[column]
                here[column].rows += 1
            elif "clmrg" in words and boxes:
                boxes[-1].columns += span
            else:
                boxes.append(here.setdefault(column, Box(parts, span)))
            column += span
        result.append(boxes)
        above = here
    return result


class _Reader:
    def __init__(self, root: Group) -> None:
        self.margins: list[Part] = []
        self._settings = root.words()
        page = self._settings.get("ansicpg")
        self._encoding = (
            f"cp{page}".replace("cp10000", "mac-roman")
            if page
            else "mac-roman"
            if "mac" in self._settings
            else "cp1252"
        )
        self._fonts = dict(font for fonts in root.groups("fonttbl") for font in self._font_table(fonts))
        self._colours = dict(enumerate(each for group in root.groups("colortbl") for each in _colours(group)))
        has_backdrop = any(
            group.name in ("shp", "shpgrp", "do", "background") for group in root.descendants()
        )
        self._page_colour = "" if has_backdrop else WHITE
        self._levels = {
            style.words().get("s"): TITLE_LEVEL + int(name[1] or 0)
            for styles in root.groups("stylesheet")
            for style in styles.groups()
            if (name := re.fullmatch(r"title;|heading (\d)[;,].*", style.ascii().strip(), re.IGNORECASE))
        }

    def story(self, group: Group, is_margin: bool = False, around: _State | None = None) -> list[Part]:
        story, state = _Story(is_margin), self._start(around)
        self._read(group, state, story)
        return story.finish(state)

    def text(self, group: Group, around: _State | None = None) -> str:
        story = _Story(is_margin=False)
        self._read(group, self._start(around), story)
        return shown(story.runs)

    def _start(self, around: _State | None) -> _State:
        state = _State(substitutes=around.substitutes if around else 1, paper=self._page_colour)
        self._format(Word("plain"), state)
        return state

    def _font_table(self, group: Group) -> Iterator[tuple[int | None, tuple[str, str]]]:
        """Each font's name and encoding. Entries may or may not have braces of their own."""
        number, encoding = None, self._encoding
        for item in group:
            if isinstance(item, Group):
                yield from () if item.is_optional else self._font_table(item)
            elif isinstance(item, bytearray):
                if name := item.decode("latin-1").strip("; "):
                    yield number, (name, encoding)
            elif item.name == "f":
                number, encoding = item.number, self._encoding
            elif item.name == "fcharset":
                encoding = _CODE_PAGES.get(item.number or 0, self._encoding)

    def _read(self, group: Group, state: _State, story: _Story) -> None:
        skipped = 0
        wide = bytearray()  # An emoji is two Unicode words.
        for item in [*group, Word("")]:
            if isinstance(item, bytearray):
                item, skipped = item[skipped:], max(skipped - len(item), 0)
                if not item:
                    continue
            elif isinstance(item, Word) and item.name == "u":
                wide += ((item.number or 0) % 0x10000).to_bytes(2)
                skipped = state.substitutes
                continue
            elif isinstance(item, Word) and item.name == "uc":
                state.substitutes = item.number or 0
                continue
            _write(wide.decode("utf-16-be", "replace"), state, story)
            skipped, wide = 0, bytearray()
            if isinstance(item, bytearray):
                _write(item.decode(state.encoding, "replace"), state, story)
            elif isinstance(item, Group):
                self._group(item, state, story)
            else:
                self._word(item, state, story)

    def _group(self, group: Group, state: _State, story: _Story) -> None:
        name = group.name
        is_seen = not (state.font.hidden or state.font.struck or state.is_deleted)
        if name == "footnote":
            story.runs += [footnote(self.story(group, around=state))] * is_seen
        elif name in ("shptxt", "dptxbxtext"):
            story.anchored += self.story(group, story.is_margin, state) * is_seen
        elif name in _MARGINS:
            if {"f": "titlepg", "l": "facingp"}.get(name[6:], "rtf") in self._settings:
                self.margins += self.story(group, is_margin=True, around=state)
        elif name in ("listtext", "pntext"):
            marker = self.text(group, state)
            is_number = any(map(str.isalnum, marker)) and marker != "o" and marker.isprintable()
            story.marker = marker if is_number else BULLET * bool(marker)
        elif name in ("object", "mmath"):
            story.anchored += [EMBEDDED_OBJECT] * is_seen
        elif name == "field":
            self._field(group, state, story)
        elif name == "upr":  # The same text twice, the second time in Unicode.
            for wide in group.groups("ud"):
                self._group(wide, state, story)
        elif name == "nesttableprops":
            _write(_CHARACTERS["nestrow"], state, story)
        elif name not in _LEFT_OUT and (name in _WRAPPERS or not group.is_optional):
            self._read(group, replace(state), story)

    def _field(self, group: Group, state: _State, story: _Story) -> None:
        code = " ".join(self.text(each, state) for each in group.groups("fldinst"))
        kind = next(iter(code.upper().split()), "")
        if kind in PAGE_FIELDS and story.is_margin:
            story.runs.append(PAGE_NUMBER)
        elif symbol := re.match(r'SYMBOL (\d{1,4}) \\f "([^"]*)"', code):
            _write(chr(int(symbol[1])), replace(state, font=state.font._replace(name=symbol[2])), story)
        elif kind in ("FORMCHECKBOX", "FORMDROPDOWN"):
            _write(self._form_value(group), state, story)
        elif kind not in INDEX_FIELDS:
            self._read(group, replace(state), story)

    def _form_value(self, group: Group) -> str:
        """What a check box or drop-down list shows, which is stored with its field and not as text."""
        inside = list(group.descendants())
        words = {name: number for each in inside for name, number in each.words().items()}
        chosen = words.get("ffres")
        chosen = (words.get("ffdefres") if chosen in (None, _NO_CHOICE) else chosen) or 0
        if words.get("fftype") == 1:
            return "☒" if chosen else "☐"
        return "".join([self.text(each) for each in inside if each.name == "ffl"][chosen : chosen + 1])

    def _word(self, word: Word, state: _State, story: _Story) -> None:
        match word.name:
            case name if name in _CHARACTERS:
                _write(_CHARACTERS[name], state, story)
            case "par" | "sect" | "page":
                if state.is_nested:
                    _write("\n", state, story)
                elif not state.is_deleted:
                    story.end_paragraph(state, state.in_table)
            case "pard":
                state.level, state.is_listed, state.in_table, state.is_nested = 0, False, False, False
                state.paper = self._page_colour
            case "cbpat" | "shading":
                state.paper = "" if word.number else state.paper
            case "s":
                state.level = self._levels.get(word.number, 0)
            case "outlinelevel":
                state.level = state.level or (TITLE_LEVEL + 1 + (word.number or 0)) * (word.number != 9)
            case "ls":
                state.is_listed = bool(word.number)
            case "intbl":
                state.in_table, state.paper = True, ""
            case "itap":
                state.is_nested = (word.number or 0) > 1
            case "chpgn":
                story.runs += [PAGE_NUMBER] * story.is_margin
            case _:
                self._format(word, state)
                story.table_word(word, state)

    def _format(self, word: Word, state: _State) -> None:
        font, is_on = state.font, word.number != 0
        match word.name:
            case "plain":
                state.font, state.is_deleted = PLAIN, False
                self._format(Word("f", self._settings.get("deff")), state)
            case "f":
                name, state.encoding = self._fonts.get(word.number, ("", self._encoding))
                state.font = font._replace(name=name)
            case "deleted" | "mvf":
                state.is_deleted = is_on
            case "fs":
                state.font = font._replace(points=(word.number or 0) / 2)
            case "cf":
                state.font = font._replace(colour=self._colours.get(word.number or 0, ""))
            case "highlight" | "chcbpat" | "cb" if word.number:
                state.font = font._replace(fill=self._colours.get(word.number, ""))
            case "b":
                state.font = font._replace(bold=is_on)
            case "strike" | "striked":
                state.font = font._replace(struck=is_on)
            case "v":
                state.font = font._replace(hidden=is_on)
            case "super" | "sub" | "nosupersub":
                state.font = font._replace(shift={"super": 1, "sub": -1}.get(word.name, 0) * is_on)
            case "up" | "dn":
                is_shifted = word.number is None or word.number >= _LEAST_SHIFT
                state.font = font._replace(shift=(1 if word.name == "up" else -1) * is_shifted)


def _write(text: str, state: _State, story: _Story) -> None:
    if text and not state.is_deleted:
        story.runs.append((text, state.font._replace(fill=state.font.fill or state.paper)))
