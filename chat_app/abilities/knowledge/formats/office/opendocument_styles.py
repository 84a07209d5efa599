"""What OpenDocument's styles make of text, and how its lists are numbered."""

import re
from collections.abc import Iterator

from chat_app.abilities.knowledge.formats.office.numbering import numeral
from chat_app.abilities.knowledge.formats.office.runs import WHITE, Font
from chat_app.abilities.knowledge.formats.office.text_flow import BULLET
from chat_app.abilities.knowledge.formats.package import Element, value

_DEEPEST_STYLE = 20
"""Styles can be based on each other in a circle."""
_FILLED = ("text-properties", "paragraph-properties", "table-cell-properties")
_BACKDROPS = (
    "//conditional-format | //style[@family='table-cell']/map | //background-image[@href or *]"
    " | //graphic-properties[@run-through='background'] | //drawing-page-properties[@fill!='none']"
    " | //*[self::page-layout-properties or self::section-properties or self::table-properties"
    " or self::table-row-properties or self::header-footer-properties][@background-color!='transparent']"
    " | //paragraph-properties[@fill!='none' and @fill!='solid']"
)
"""What may paint the space behind text, besides its own, its paragraph's and its cell's colour."""


class Styles:
    def __init__(self, *roots: Element) -> None:
        """A later root's style replaces an earlier one of the same name."""
        groups = [group for root in roots for group in root.iterchildren("styles", "automatic-styles")]
        self._styles = {
            (s.get("family"), s.get("name")): s for group in groups for s in group.iterfind("style")
        }
        self._fonts: dict[tuple[str, str | None, Font], Font] = {}
        self.lists = {s.get("name"): s for group in groups for s in group.iterfind("list-style")}
        self.outline = next((s for group in groups for s in group.iterfind("outline-style")), None)
        self.page_colour = "" if any(root.xpath(_BACKDROPS) for root in roots) else WHITE

    def chain(self, family: str, name: str | None) -> Iterator[Element]:
        """A style, and those that it is based on."""
        for _ in range(_DEEPEST_STYLE):
            if (style := self._styles.get((family, name))) is None:
                return
            yield style
            name = style.get("parent-style-name")

    def setting(self, family: str, name: str | None, path: str, attribute: str) -> str | None:
        found = (value(style, path, attribute) for style in self.chain(family, name))
        return next((each for each in found if each is not None), None)

    def font(self, family: str, name: str | None, around: Font) -> Font:
        if (key := (family, name, around)) not in self._fonts:
            self._fonts[key] = self._font(*key)
        return self._fonts[key]

    def _font(self, family: str, name: str | None, around: Font) -> Font:
        settings: dict[str, str] = {}
        for style in self.chain(family, name):
            for properties in style.iterfind("text-properties"):
                settings = dict(properties.items()) | settings
        font = around._replace(name=settings.get("font-name", around.name))
        if size := re.fullmatch(r"(\d+(?:\.\d+)?)pt", settings.get("font-size", "")):
            font = font._replace(points=float(size[1]))
        if settings.get("use-window-font-color") == "true":
            font = font._replace(colour="")
        elif colour := settings.get("color"):
            font = font._replace(colour=colour[1:].upper())
        fills = (self.setting(family, name, path, "background-color") for path in _FILLED)
        if fill := next((each for each in fills if each and each != "transparent"), None):
            font = font._replace(fill=self.page_colour and fill[1:].upper())
        if weight := settings.get("font-weight"):
            font = font._replace(bold=weight in ("bold", "600", "700", "800", "900"))
        if line := settings.get("text-line-through-style") or settings.get("text-line-through-type"):
            font = font._replace(struck=line != "none")
        if display := settings.get("display"):
            font = font._replace(hidden=display == "none")
        if position := settings.get("text-position"):
            is_level = re.match(r"-?0+(\.0+)?%", position)
            font = font._replace(shift=0 if is_level else -1 if position.startswith(("sub", "-")) else 1)
        return font


def next_marker(style: Element | None, counts: dict[int, int], depth: int, start: str | None = None) -> str:
    """Counts one more item at `depth`, from 1, and gives its bullet or number."""
    levels = {} if style is None else {int(level.get("level", 1)): level for level in style}
    starts = {n: int(level.get("start-value", 1)) for n, level in levels.items()}
    counts[depth] = int(start) if start else counts[depth] + 1 if depth in counts else starts.get(depth, 1)
    for deeper in [n for n in counts if n > depth]:
        del counts[deeper]
    if (level := levels.get(depth)) is None or level.tag.endswith(("bullet", "image")):
        return BULLET
    numbers = {
        n: numeral(counts.setdefault(n, starts[n]), levels[n].get("num-format", "").partition(",")[0])
        for n in levels
        if n <= depth
    }
    if pattern := level.get("num-list-format"):
        return re.sub(r"%(\d+)%", lambda place: numbers.get(int(place[1]), ""), pattern).strip()
    first = depth - int(level.get("display-levels", 1))
    number = (
        ".".join(numbers[n] for n in sorted(numbers) if n > first and numbers[n]) if numbers[depth] else ""
    )
    return f"{level.get('num-prefix', '')}{number}{level.get('num-suffix', '')}".strip()
