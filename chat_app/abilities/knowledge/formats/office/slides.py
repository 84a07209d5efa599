"""PowerPoint, as the audience sees it: without hidden slides, speaker notes or what lies off the slide."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from chat_app.abilities.knowledge.blocks import Block, Heading, Metadata, Omission
from chat_app.abilities.knowledge.formats.office.drawings import graphic_parts, is_hidden, shape_lines
from chat_app.abilities.knowledge.formats.office.runs import joined
from chat_app.abilities.knowledge.formats.office.text_flow import (
    TITLE_LEVEL,
    Line,
    Part,
    blocks_of,
    margin_blocks,
    metadata,
)
from chat_app.abilities.knowledge.formats.package import Element, Package, is_true, value

_TITLES = ("title", "ctrTitle")
_PAGE_FURNITURE = ("sldNum", "dt", "ftr")
_Span = tuple[float, float]


@dataclass(frozen=True)
class _Shape:
    parts: list[Part]
    spans: tuple[_Span, _Span]
    """From top to bottom, and from left to right."""


def read_pptx(data: bytes) -> Iterator[Block | Metadata]:
    package = Package(data)
    main = package.main_part()
    presentation = package.xml(main)
    if presentation.tag != "presentation":
        raise ValueError("not a presentation")
    size = [float(value(presentation, "sldSz", side) or math.inf) for side in ("cy", "cx")]
    titles: list[Part] = []
    margins: list[Part] = []
    only_pictures = []
    for number, entry in enumerate(presentation.iterfind("sldIdLst/sldId"), 1):
        slide = _Slide(package, package.target(main, entry.get("rel-id")), size)
        if not is_true(slide.root.get("show", "1")):
            continue
        title, parts = slide.title(), slide.body()
        if not titles:
            titles.append(Line(title, TITLE_LEVEL if slide.placeholders("ctrTitle") else 0))
        yield Heading(title, TITLE_LEVEL + 1)
        yield from blocks_of(parts, number)
        margins += slide.margins()
        if not title and not parts and slide.root.find(".//blip") is not None:
            only_pictures.append(str(number))
    yield from margin_blocks(margins)
    yield metadata(titles, *package.properties())
    if only_pictures:
        yield Omission(
            "knowledge.picture_slides", {"count": len(only_pictures), "slides": ", ".join(only_pictures)}
        )


class _Slide:
    def __init__(self, package: Package, part: str, size: Sequence[float]) -> None:
        self._package, self._part, self._size = package, part, size
        self.root = package.xml(part)
        layout = next(iter(package.related(part, "slideLayout")), "")
        self._layout = package.optional_xml(layout)
        self._master = package.related_xml(layout, "slideMaster")

    def placeholders(self, *kinds: str) -> list[Element]:
        shapes = self.root.iterfind("cSld/spTree/sp")
        return [shape for shape in shapes if _kind(shape) in kinds and self._is_shown(shape)]

    def title(self) -> str:
        bodies = [shape.find("txBody") for shape in self.placeholders(*_TITLES)]
        return joined(line.text for body in bodies for line in shape_lines(body))

    def body(self) -> list[Part]:
        shapes = self.root.iterfind("cSld/spTree/*")
        return self._parts(
            [s for s in shapes if _kind(s) not in _TITLES + _PAGE_FURNITURE and self._is_shown(s)]
        )

    def margins(self) -> Iterator[Line]:
        """The footer, and fixed text that shows through from the layout and master."""
        shapes = self.placeholders("ftr")
        for above, sheet in pairwise((self.root, self._layout, self._master)):
            if not is_true(above.get("showMasterSp", "1")):
                break
            shapes += [s for s in sheet.iterfind("cSld/spTree/sp") if not _kind(s) and self._is_shown(s)]
        for shape in shapes:
            yield from shape_lines(shape.find("txBody"))

    def _is_shown(self, shape: Element) -> bool:
        spans = zip(self._spans(shape), self._size, strict=True)
        return not is_hidden(shape) and all(end >= 0 and start < size for (start, end), size in spans)

    def _parts(self, shapes: Sequence[Element]) -> list[Part]:
        placed = [_Shape(parts, self._spans(shape)) for shape in shapes if (parts := self._contents(shape))]
        return [part for shape in _in_reading_order(placed) for part in shape.parts]

    def _contents(self, shape: Element) -> list[Part]:
        if shape.tag == "grpSp":
            return self._parts([child for child in shape if not is_hidden(child)])
        if (graphic := shape.find("graphic/graphicData")) is not None:
            return list(graphic_parts(graphic, self._package, self._part))
        styles = [style for model in self._models(shape) for style in model.iterfind("txBody/lstStyle")]
        if _kind(shape):
            styles += self._master.iterfind("txStyles/bodyStyle")
        return list(shape_lines(shape.find("txBody"), styles))

    def _models(self, shape: Element) -> list[Element]:
        """The placeholders of the layout and master, from which it takes its place and style."""
        if not (kind := _kind(shape)):
            return []
        index = value(shape, "*/nvPr/ph", "idx")
        kind = "title" if kind in _TITLES else kind if kind in _PAGE_FURNITURE else "body"
        in_layout = [
            s
            for s in self._layout.iterfind("cSld/spTree/sp")
            if _kind(s) and value(s, "*/nvPr/ph", "idx") == index
        ]
        return in_layout[:1] + [s for s in self._master.iterfind("cSld/spTree/sp") if _kind(s) == kind][:1]

    def _spans(self, shape: Element) -> tuple[_Span, _Span]:
        for each in (shape, *self._models(shape)):
            for frame in each.xpath("(xfrm | spPr/xfrm | grpSpPr/xfrm)[off and ext]"):
                y, x = (float(frame.find("off").get(name)) for name in ("y", "x"))
                height, width = (float(frame.find("ext").get(name)) for name in ("cy", "cx"))
                return (y, y + height), (x, x + width)
        return (0, math.inf), (0, math.inf)


def _kind(shape: Element) -> str:
    """The kind of placeholder that it is, or empty."""
    placeholder = shape.find("*/nvPr/ph")
    return "" if placeholder is None else str(placeholder.get("type", "body"))


def _in_reading_order(shapes: Sequence[_Shape]) -> list[_Shape]:
    """Cuts the slide along its widest gaps, so that a price stays with the name that it is nearest to."""
    cuts = []
    for axis in (0, 1):
        ordered = sorted(shapes, key=lambda shape: shape.spans[axis][0])
        reach, gaps = -math.inf, list[float]()
        for shape in ordered:
            start, end = shape.spans[axis]
            gaps.append(start - reach if gaps else -math.inf)
            reach = max(reach, end)
        cuts.append((max(gaps, default=-math.inf), ordered, gaps))
    widest, ordered, gaps = max(cuts, key=lambda cut: cut[0])
    if widest < 0:  # They overlap, and the author's order is all there is.
        return list(shapes)
    edges = [0, *(n for n, gap in enumerate(gaps) if gap >= 0.8 * widest), len(ordered)]
    return [shape for start, end in pairwise(edges) for shape in _in_reading_order(ordered[start:end])]
