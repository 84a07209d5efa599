"""A chart in a Word or PowerPoint file, as a table of the values that it draws."""

from collections.abc import Iterator

from chat_app.abilities.knowledge.blocks import Table, tidy
from chat_app.abilities.knowledge.formats.office.number_formats import as_shown
from chat_app.abilities.knowledge.formats.package import Element, is_on
from chat_app.abilities.knowledge.formats.tables import Allowance


def chart_tables(space: Element) -> Iterator[Table]:
    from_1904 = is_on(space, "date1904")
    axes = space.xpath("chart/plotArea/valAx/title")
    caption = ", ".join(filter(None, map(_title, [*space.iterfind("chart/title"), *axes])))
    # Series over the same categories share a table.
    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
    for series in space.iterfind("chart/plotArea/*/ser"):
        labels = _points(next(series.iterchildren("cat", "xVal"), None), from_1904)
        values = _points(next(series.iterchildren("val", "yVal"), None), from_1904)
        name = tidy(" ".join(series.xpath("tx//v/text()")))
        tables.setdefault(tuple(labels.items()), []).append((name, values))
    allowance = Allowance()
    for categories, columns in tables.items():
        labels = dict(categories)
        points = sorted({point for _, values in columns for point in values})
        allowance.spend(len(points) * len(columns))
        rows = [[labels.get(n, ""), *(values.get(n, "") for _, values in columns)] for n in points]
        yield Table(["", *(name for name, _ in columns)], rows, caption)


def _title(title: Element) -> str:
    return tidy(" ".join("".join(each.xpath(".//t/text() | text()")) for each in title.iter("p", "v")))


def _points(source: Element | None, from_1904: bool) -> dict[int, str]:
    if source is None:
        return {}
    if levels := source.findall(".//lvl"):
        points, *outer = [_points(level, from_1904) for level in levels]
        for groups in outer:  # A group's name is stored at its first point.
            group = ""
            for point in sorted(points):
                group = groups.get(point, group)
                points[point] = f"{group} {points[point]}".strip()
        return points
    pattern = source.findtext(".//formatCode", "")
    is_numeric = bool(source.xpath("numRef | numLit"))
    return {
        int(point.get("idx")): as_shown(float(text), point.get("formatCode", pattern), from_1904)
        if is_numeric and text[-1].isdigit()
        else text
        for point in source.iter("pt")
        if (text := tidy(point.findtext("v", ""))) and text != "#N/A"
    }
