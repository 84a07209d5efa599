"""DrawingML, in which Office stores the text of shapes, slides' tables, charts and SmartArt."""

import re
from collections.abc import Iterator, Sequence

from chat_app.abilities.knowledge.formats.office.charts import chart_tables
from chat_app.abilities.knowledge.formats.office.equations import equation
from chat_app.abilities.knowledge.formats.office.numbering import numeral
from chat_app.abilities.knowledge.formats.office.runs import PLAIN, Font, Run, shown
from chat_app.abilities.knowledge.formats.office.text_flow import (
    BULLET,
    EMBEDDED_OBJECT,
    Box,
    Line,
    Part,
    paragraph,
    table,
)
from chat_app.abilities.knowledge.formats.package import Element, Package, is_true, value

_NUMERALS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I", "circleNum": "①", "ea1": "一"}


def is_hidden(shape: Element) -> bool:
    return is_true(value(shape, "*/cNvPr", "hidden"))


def shape_lines(body: Element | None, inherited: Sequence[Element] = ()) -> Iterator[Line]:
    """`inherited` are the list styles of its layout and master, nearest first."""
    if body is None:
        return
    styles = [*body.iterfind("lstStyle"), *inherited]
    fill = _colour(body.find("../spPr")) or _colour(body.find("../tcPr"))
    counts: dict[int, tuple[tuple[str, int], int]] = {}  # By level: the scheme, and the latest number.
    for element in body.iterfind("p"):
        level = int(value(element, "pPr", "lvl") or 0)
        settings = [
            *element.iterfind("pPr"),
            *(s for style in styles for s in style.iterfind(f"lvl{level + 1}pPr")),
        ]
        runs = list(_runs(element, [font for each in settings for font in each.iterfind("defRPr")], fill))
        if not any(text.strip() for text, _ in runs):
            continue
        bullet = next(
            (b for each in settings for b in each.iterchildren("buNone", "buAutoNum", "buChar")), None
        )
        previous = counts.get(level)
        counts = {above: count for above, count in counts.items() if above < level}
        marker = "" if bullet is None or bullet.tag == "buNone" else BULLET
        if bullet is not None and bullet.tag == "buAutoNum":
            scheme = bullet.get("type", ""), int(bullet.get("startAt", 1))
            counts[level] = scheme, previous[1] + 1 if previous and previous[0] == scheme else scheme[1]
            marker = _number(scheme[0], counts[level][1])
        yield from paragraph(runs, marker)


def graphic_parts(graphic: Element, package: Package, part: str) -> Iterator[Part]:
    """What a <graphicData> holds, unless that is a picture or shapes."""
    for content in graphic:
        if content.tag == "tbl":
            yield from _table(content)
        elif content.tag == "chart":
            tables = [
                t
                for t in chart_tables(package.optional_xml(package.target(part, content.get("rel-id"))))
                if t.rows
            ]
            yield from tables
            if not tables:
                yield EMBEDDED_OBJECT
        elif content.tag == "relIds":
            yield from _smart_art(package.optional_xml(package.target(part, content.get("rel-dm"))))
        elif content.tag == "oleObj":
            yield EMBEDDED_OBJECT


def _runs(element: Element, defaults: Sequence[Element], fill: str) -> Iterator[Run]:
    for child in element:
        if child.tag == "br":
            yield "\n", PLAIN
        elif child.tag == "m":
            yield equation(child), PLAIN
        elif child.tag == "r" or (child.tag == "fld" and child.get("type") != "slidenum"):
            set_here = {
                k: v for font in reversed([*child.iterfind("rPr"), *defaults]) for k, v in font.items()
            }
            text = child.findtext("t", "")
            baseline = float(set_here.get("baseline", "0").rstrip("%"))
            face = value(child, "rPr/sym" if re.search("[\uf020-\uf0ff]", text) else "rPr/latin", "typeface")
            struck = set_here.get("strike", "noStrike") != "noStrike"
            font = Font(
                is_true(set_here.get("b")), struck, shift=(baseline > 0) - (baseline < 0), name=face or ""
            )
            yield text, font._replace(colour=_colour(child.find("rPr")), fill=fill)


def _colour(properties: Element | None) -> str:
    """Empty unless it is one plain colour: not tinted, see-through, outlined or highlighted."""
    if properties is None or properties.xpath("solidFill/*/* | highlight | self::rPr/ln/solidFill"):
        return ""
    return (value(properties, "solidFill/*") or "").upper()


def _number(scheme: str, number: int) -> str:
    text = numeral(number, next((style for name, style in _NUMERALS.items() if scheme.startswith(name)), "1"))
    if scheme.endswith("ParenBoth"):
        return f"({text})"
    return text + (")" if scheme.endswith("ParenR") else "." if scheme.endswith("Period") else "")


def _table(element: Element) -> Iterator[Part]:
    rows = [
        [
            Box(
                list(shape_lines(cell.find("txBody"))),
                int(cell.get("gridSpan", 1)),
                int(cell.get("rowSpan", 1)),
            )
            for cell in row.iterfind("tc")
            if not is_true(cell.get("hMerge")) and not is_true(cell.get("vMerge"))
        ]
        for row in element.iterfind("tr")
    ]
    # A new table has its header row switched on, whatever is then typed there.
    return table(rows, expects_header=is_true(value(element, "tblPr", "firstRow")))


def _smart_art(model: Element) -> Iterator[Line]:
    """Each point, followed by those under it."""
    points = {point.get("modelId"): point for point in model.iterfind("ptLst/pt")}
    below: dict[str, list[str]] = {}
    for link in sorted(model.iterfind("cxnLst/cxn"), key=lambda link: -int(link.get("srcOrd", 0))):
        if link.get("type", "parOf") == "parOf":
            below.setdefault(link.get("srcId"), []).append(link.get("destId"))
    waiting = [(name, 0) for name, point in points.items() if point.get("type") == "doc"]
    while waiting:
        name, depth = waiting.pop()
        if (point := points.pop(name, None)) is not None:
            if text := shown((f"{line.text}\n", PLAIN) for line in shape_lines(point.find("t"))):
                yield Line(f"{BULLET} {text}" if depth > 1 else text)
            waiting += [(child, depth + 1) for child in below.get(name, [])]
