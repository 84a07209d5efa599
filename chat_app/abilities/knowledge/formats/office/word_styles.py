"""What Word's styles and numbering definitions make of a paragraph or a run."""

import re
from collections.abc import Iterable, Sequence

from chat_app.abilities.knowledge.formats.office.numbering import numeral
from chat_app.abilities.knowledge.formats.office.runs import WHITE, Font
from chat_app.abilities.knowledge.formats.office.text_flow import BULLET, TITLE_LEVEL
from chat_app.abilities.knowledge.formats.package import Element, is_on, is_true, value

_DEEPEST_STYLE = 20
"""Styles can be based on each other in a circle."""
_LEAST_SHIFT = 5
"""In half points. Less only lines text up."""
_BLACK = "000000"
_HIGHLIGHTS = {"black": _BLACK, "white": WHITE}
_SHIFTS = {"superscript": 1, "subscript": -1}
_NUMERALS = {
    "none": "",
    "decimalZero": "01",
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
    "decimalEnclosedCircle": "①",
    "decimalEnclosedCircleChinese": "①",
    **dict.fromkeys(
        ("chineseCounting", "chineseCountingThousand", "japaneseCounting", "taiwaneseCountingThousand"), "一"
    ),
}
_Settings = dict[str, Element]


class Styles:
    def __init__(self, styles: Element) -> None:
        self._by_id = {style.get("styleId"): style for style in styles.iterfind("style")}
        defaults = (
            name
            for name, s in self._by_id.items()
            if s.get("type") == "paragraph" and is_true(s.get("default"))
        )
        self._default = next(defaults, None)
        self._defaults = _settings(styles.iterfind("docDefaults/rPrDefault/rPr"))
        self._fonts: dict[str | None, _Settings] = {}
        self._shaded: dict[Element, bool] = {}

    def chain(self, name: str | None) -> list[Element]:
        """A style, and those that it is based on."""
        found: list[Element] = []
        while name in self._by_id and len(found) < _DEEPEST_STYLE:
            found.append(self._by_id[name])
            name = value(found[-1], "basedOn")
        return found

    def of(self, paragraph: Element) -> str | None:
        return value(paragraph, "pPr/pStyle") or self._default

    def heading_level(self, paragraph: Element) -> int:
        """0 for body text."""
        for each in (paragraph, *self.chain(self.of(paragraph))):
            name = (value(each, "name") or "").lower()
            if name == "title":
                return TITLE_LEVEL
            if numbered := re.fullmatch(r"heading (\d)", name):
                return TITLE_LEVEL + int(numbered[1])
            if outline := value(each, "pPr/outlineLvl"):
                return 0 if outline == "9" else TITLE_LEVEL + 1 + int(outline)
        return 0

    def is_contents(self, paragraph: Element) -> bool:
        name = value(self._by_id.get(self.of(paragraph)), "name") or ""
        return bool(re.fullmatch(r"toc (\d|heading)", name, re.IGNORECASE))

    def font(self, properties: Element | None, paragraph_style: str | None, page: str = "") -> Font:
        """`page` is the page's colour, if nothing else can lie behind the text."""
        direct = _settings([] if properties is None else [properties])
        styled = [self._font_of(paragraph_style), self._font_of(value(properties, "rStyle"))]

        def switch(name: str) -> bool:
            # Set in both the paragraph's style and the run's, a switch is off again.
            in_paragraph, in_run = (is_on(each.get(name), ".") for each in styled)
            return is_on(direct[name], ".") if name in direct else in_paragraph != in_run

        settings = self._defaults | styled[0] | styled[1] | direct
        position = re.match(r"-?\d+", value(settings.get("position"), ".") or "")
        height = int(position[0]) if position and abs(int(position[0])) >= _LEAST_SHIFT else 0
        shift = _SHIFTS.get(value(settings.get("vertAlign"), ".") or "", (height > 0) - (height < 0))
        face = value(settings.get("rFonts"), ".", "ascii") or ""
        half_points = value(settings.get("sz"), ".") or ""
        colour = (value(settings.get("color"), ".") or "").upper().replace("AUTO", "")
        if (highlight := value(settings.get("highlight"), ".") or "none") != "none":
            colour, fill = colour or _BLACK, _HIGHLIGHTS.get(highlight, "")
        else:
            fill = colour and self._fill(settings.get("shd"), properties, paragraph_style, page)
        return Font(
            switch("b"),
            switch("strike") or switch("dstrike"),
            switch("vanish"),
            shift,
            face,
            int(half_points) / 2 if half_points.isdecimal() else 0,
            colour,
            fill,
        )

    def _fill(self, own: Element | None, properties: Element | None, style: str | None, page: str) -> str:
        """The nearest shading behind a run. Empty where a shape or a table's style may paint it."""
        shades = [own]
        for around in () if properties is None else properties.iterancestors("p", "tc", "tbl", "txbxContent"):
            if around.tag == "p":
                shades += (each.find("pPr/shd") for each in (around, *self.chain(style)))
            elif around.tag == "tc":
                shades.append(around.find("tcPr/shd"))
            elif around.tag == "txbxContent" or self._is_shaded(around):
                page = ""
                break
        for shade in (each for each in shades if each is not None):
            if shade.get("val") not in ("clear", "nil", None):  # A pattern of two colours.
                return ""
            if (fill := shade.get("fill", "auto").upper()) != "AUTO":
                return str(fill)
        return "" if properties is None else page

    def _is_shaded(self, table: Element) -> bool:
        if table not in self._shaded:
            styles = self.chain(value(table, "tblPr/tblStyle"))
            self._shaded[table] = bool(table.xpath("tblPr/shd | tr/tblPrEx/shd")) or any(
                style.find(".//shd") is not None for style in styles
            )
        return self._shaded[table]

    def marks_first_row(self, table: Element) -> bool:
        """Whether the table's style draws its first row as a header."""
        look = table.find("tblPr/tblLook")
        if look is not None and not (is_true(look.get("firstRow")) or int(look.get("val", "0"), 16) & 0x20):
            return False
        styles = self.chain(value(table, "tblPr/tblStyle"))
        return any(style.find("tblStylePr[@type='firstRow']") is not None for style in styles)

    def _font_of(self, name: str | None) -> _Settings:
        if name not in self._fonts:
            self._fonts[name] = _settings(
                p for style in reversed(self.chain(name)) for p in style.iterfind("rPr")
            )
        return self._fonts[name]


class Numbering:
    """Counts paragraphs, which must be given in order."""

    def __init__(self, numbering: Element, styles: Styles) -> None:
        self._styles = styles
        self._lists = {each.get("numId"): each for each in numbering.iterfind("num")}
        self._definitions = {each.get("abstractNumId"): each for each in numbering.iterfind("abstractNum")}
        self._counts: dict[Element, dict[int, int]] = {}  # Lists with one definition count together.
        self._begun: set[tuple[str | None, int]] = set()

    def marker(self, paragraph: Element) -> str:
        sources = [paragraph, *self._styles.chain(self._styles.of(paragraph))]
        name = _first(sources, "pPr/numPr/numId")
        if (definition := self._definition(name)) is None:
            return ""
        overrides = {int(each.get("ilvl")): each for each in self._lists[name].iterfind("lvlOverride")}
        levels = {int(each.get("ilvl")): each for each in definition.iterfind("lvl")}
        levels |= {n: level for n, each in overrides.items() for level in each.iterfind("lvl")}
        style_names = [style.get("styleId") for style in sources[1:]]
        linked = next(
            (n for s in style_names for n, level in levels.items() if value(level, "pStyle") == s), 0
        )
        depth = int(_first(sources, "pPr/numPr/ilvl") or linked)
        if depth not in levels:
            return ""
        starts = {
            n: int(value(overrides.get(n), "startOverride") or value(levels[n], "start") or 0) for n in levels
        }
        counts = self._counts.setdefault(definition, {})
        if (name, depth) not in self._begun and value(overrides.get(depth), "startOverride"):
            counts.pop(depth, None)
        self._begun.add((name, depth))
        counts[depth] = counts[depth] + 1 if depth in counts else starts[depth]
        for n, level in levels.items():
            if n < depth:
                counts.setdefault(n, starts[n])
            elif n > depth and depth < int(value(level, "lvlRestart") or n):
                counts.pop(n, None)
        return _marker(levels, depth, starts | counts)

    def _definition(self, name: str | None) -> Element | None:
        definition = self._definitions.get(value(self._lists.get(name), "abstractNumId"))
        if shared := value(definition, "numStyleLink"):
            name = _first(self._styles.chain(shared), "pPr/numPr/numId")
            return self._definitions.get(value(self._lists.get(name), "abstractNumId"))
        return definition


def _marker(levels: dict[int, Element], depth: int, counts: dict[int, int]) -> str:
    if value(levels[depth], "numFmt") == "bullet":
        return BULLET

    def written(place: re.Match[str]) -> str:
        level = int(place[1]) - 1
        style = (
            "1"
            if is_on(levels[depth], "isLgl")
            else _NUMERALS.get(value(levels.get(level), "numFmt") or "", "1")
        )
        return numeral(counts.get(level, 1), style)

    return re.sub(r"%(\d)", written, value(levels[depth], "lvlText") or "").strip()


def _first(sources: Sequence[Element], path: str) -> str | None:
    return next(filter(None, (value(source, path) for source in sources)), None)


def _settings(properties: Iterable[Element]) -> _Settings:
    return {setting.tag: setting for each in properties for setting in each}
