"""What is on a page, and where. Units are points, with the text upright and y growing downwards."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

Space = Literal["", "typed", "gap", "jump", "bridge"]
"""What parts a glyph from the one before: nothing, a space character, distance, distance and a new run of
text (as between cells), or text that was left out."""


@dataclass(slots=True, eq=False)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def x_overlap(self, other: "Box") -> float:
        """Negative for a gap."""
        # Called for every glyph, and much quicker than min and max.
        right = self.right if self.right < other.right else other.right
        return right - (self.left if self.left > other.left else other.left)

    def y_overlap(self, other: "Box") -> float:
        bottom = self.bottom if self.bottom < other.bottom else other.bottom
        return bottom - (self.top if self.top > other.top else other.top)

    def holds(self, other: "Box") -> bool:
        """Whether the other's centre is inside."""
        return self.left <= other.x < self.right and self.top <= other.y < self.bottom

    def include(self, other: "Box") -> None:
        self.left, self.top = min(self.left, other.left), min(self.top, other.top)
        self.right, self.bottom = max(self.right, other.right), max(self.bottom, other.bottom)


def edges(boxes: Iterable[Box]) -> tuple[float, float, float, float]:
    """Of the smallest box around them all."""
    lefts, tops, rights, bottoms = zip(*((b.left, b.top, b.right, b.bottom) for b in boxes), strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


@dataclass(slots=True, eq=False)
class Word(Box):
    text: str
    size: float
    baseline: float
    bold: bool = False
    space_before: Space = "gap"
    is_turned: bool = False
    """It runs in another direction than most of the page."""
    mark: int = -1
    """The marked-content id by which the page's tags name it."""
    order: int = 0
    """Its place in the order of drawing, which is nearly always the order of reading."""


@dataclass(frozen=True)
class TaggedCell:
    marks: list[int]
    columns: int
    rows: int
    is_header: bool


@dataclass
class Page:
    number: int
    box: Box
    words: list[Word] = field(default_factory=list)
    rules: list[Box] = field(default_factory=list)
    """Level and upright lines."""
    tagged_tables: list[list[list[TaggedCell]]] = field(default_factory=list)
    tagged_headings: dict[int, int] = field(default_factory=dict)
    """The level, by mark."""
    dot_leaders: int = 0
    is_ocr: bool = False
    problem: Literal["", "scanned", "unmapped", "ocr_time", "no_text"] = ""
    """Why some of what it shows is not among its words."""


@dataclass(frozen=True)
class Frame:
    """Turns PDF coordinates into ours."""

    quarter_turns: int
    """How far the text is turned anticlockwise."""

    def point(self, x: float, y: float) -> tuple[float, float]:
        return ((x, -y), (y, x), (-x, y), (-y, -x))[self.quarter_turns]

    def box(self, x0: float, y0: float, x1: float, y1: float) -> Box:
        if not self.quarter_turns and x0 <= x1 and y0 <= y1:
            return Box(x0, -y1, x1, -y0)
        (x0, y0), (x1, y1) = self.point(x0, y0), self.point(x1, y1)
        return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
