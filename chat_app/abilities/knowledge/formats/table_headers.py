"""Tells whether a row names the columns below it: by its formatting, else by the shapes of its values.

A header read as a row loses little, but a row read as a header gives every value a wrong name.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

SAMPLE_ROWS = 40
"""How many rows below are enough to judge by."""
_MOST_HEADER_ROWS = 4
_FEW_ROWS = 10
_LONGEST_NAME = 60
_NUMBER = re.compile(r"[-−]?\d+(?:[.,'\s]\d+)*")
_YEAR = re.compile(r"(?:19|20)\d\d(?:[-–/]\d{2,4})?")


@dataclass(slots=True, eq=False)
class Cell:
    """In a grid, a merged cell is the same object in each place that it covers."""

    text: str
    columns: int = 1
    rows: int = 1
    header: bool = False
    """The format calls it one, as HTML does with th."""
    bold: bool = False


Row = Sequence[Cell]
EMPTY = Cell("")


def filled(row: Row) -> list[Cell]:
    """The cells with text, a merged one once."""
    return [cell for cell in dict.fromkeys(row) if cell.text]


def is_figure(text: str) -> bool:
    """A number, price, date or measure, rather than words that mention one."""
    return len(text) <= 30 and any(map(str.isdecimal, text)) and len(_NUMBER.sub("", text).split()) <= 3


def holds_figures(rows: Sequence[Row], column: int) -> bool:
    texts = _column(rows, column)
    return 2 * sum(map(is_figure, texts)) > len(texts)


def header_depth(rows: Sequence[Row], *, is_expected: bool) -> int:
    """How many of the first rows are the header. A spreadsheet is expected to have one."""
    top, body = rows[0], rows[1 : SAMPLE_ROWS + 1]
    if not body:
        return 0
    depth = 1
    while depth < min(_MOST_HEADER_ROWS, len(rows) - 1) and (
        _divides(rows[depth - 1], rows[depth : depth + SAMPLE_ROWS])
        or all(map(_is_marked, (top, rows[depth])))
    ):
        depth += 1
    if depth > 1 and _is_marked(rows[depth]):  # Every cell is marked, which says nothing.
        depth = 1
    if depth == 1 and opens_with_a_value(rows):
        return 0
    if depth == 1 and not is_set_apart(top, body) and not _reads_as_header(top, body, is_expected):
        return 0
    return depth + _gives_units(rows[depth], rows[depth + 1 : depth + SAMPLE_ROWS])


def opens_with_a_value(rows: Sequence[Row]) -> bool:
    """Labels beside values, as `Check-in | from 15:00`, whose first row a style or Markdown made a header."""
    if len(rows[0]) != 2 or len(rows) > _FEW_ROWS or not rows[0][0].text:
        return False
    first, values = rows[0][1].text, _column(rows[1:], 1)
    if not is_figure(first) or _YEAR.search(first) or holds_figures(rows[1:], 0):
        return False
    # "Price per 100 g" is a name, since it stands over values of one kind that are unlike it.
    return _is_like(first, values) or len(_kinds(values)) > 1 or len(values) == 1


def is_second_header(rows: Sequence[Row], at: int) -> bool:
    """Whether a row inside a table gives the columns new names. A bold row of totals does not."""
    row, above, below = rows[at], rows[at - 1], rows[at + 1]
    is_styled = is_set_apart(row, [below]) and not is_set_apart(above, [below])
    if not is_styled and filled(above):
        return False
    names = [cell.text for cell in filled(row)]
    if len(set(names)) < max(len(names), 2 if is_styled else 3) or any(map(is_figure, names)):
        return False
    is_repeated = any(
        names == [cell.text for cell in filled(top)] for top in rows[: min(at, _MOST_HEADER_ROWS)]
    )
    has_values_above = any(is_figure(cell.text) for each in rows[max(1, at - 3) : at] for cell in each)
    return not is_repeated and has_values_above and (_is_marked(row) or names_over_figures(row, [below]))


def is_set_apart(row: Row, others: Sequence[Row]) -> bool:
    """Whether it is marked as a header, or bold, while the other rows are not."""
    values = filled(row[1:])
    if not values or values[0] is row[0]:
        return False
    if _is_marked(row):
        return not all(map(_is_marked, others))
    below = [cell for other in others for cell in filled(other[1:])]
    is_bold = all(cell.bold for cell in values) and (row[0].bold or not row[0].text)
    return is_bold and 2 * sum(cell.bold for cell in below) < len(below)


def names_over_figures(row: Row, body: Sequence[Row]) -> bool:
    """Whether it has words wherever the body has figures, and the body has some."""
    texts = [cell.text for n, cell in enumerate(row) if cell.text and holds_figures(body, n)]
    return bool(texts) and all(
        not _is_like(cell.text, _column(body, n)) and (any(map(str.isalpha, cell.text)) or len(texts) > 1)
        for n, cell in enumerate(row)
        if cell.text and holds_figures(body, n)
    )


def is_label(cell: Cell) -> bool:
    return cell.header or cell.bold or cell.text.endswith((":", "："))


def names_groups(rows: Sequence[Row]) -> bool:
    """Whether the first row names groups of the second's columns without merging them: Low, , High, ."""
    upper, lower, *body = rows[:SAMPLE_ROWS]
    starts = [n for n, cell in enumerate(upper) if cell.text]
    # A title starts at the left and has no gaps.
    if len(filled(upper)) < max(len(starts), 2) or starts[-1] < len(starts):
        return False
    if any(is_figure(upper[n].text) and not _YEAR.fullmatch(upper[n].text) for n in starts):
        return False
    unnamed = [n for n in range(starts[0], len(upper)) if not upper[n].text and lower[n].text]
    return any(holds_figures(body, n) for n in unnamed) and names_over_figures(lower, body)


def _is_marked(row: Row) -> bool:
    cells = filled(row)
    return len(cells) > 1 and all(cell.header for cell in cells)


def _gives_units(row: Row, body: Sequence[Row]) -> bool:
    """Whether it has no label, and only such as € or kg, over columns of figures."""
    texts = {n: cell.text for n, cell in enumerate(row) if cell.text}
    return 0 not in texts and all(
        len(text) <= 12 and not any(map(str.isdecimal, text)) and holds_figures(body, n)
        for n, text in texts.items()
    )


def _divides(upper: Row, rows: Sequence[Row]) -> bool:
    """Whether the first of `rows` names the columns of the merged cells in `upper`."""
    lower, *body = rows
    groups: dict[Cell, list[Cell]] = {}
    for above, below in zip(upper, lower, strict=True):
        if above.text and below.text and above is not below:
            groups.setdefault(above, []).append(below)
    split = [cells for cells in groups.values() if len(set(cells)) > 1]
    if not split:
        return False
    if len(split) == len(groups) and (upper[0] is lower[0] or not upper[0].text or not lower[0].text):
        return not upper[0].text or not lower[0].text or len(filled(upper)) > 1
    names = [cell for cells in groups.values() for cell in cells]
    is_styled = all(cell.bold or cell.header for cell in names)
    if is_styled or (len(lower) > 2 and names_over_figures(lower, body)):
        return True
    years = [cell.text for cells in split for cell in cells]
    return all(map(_YEAR.fullmatch, years)) or (
        len(split) == len(groups) and not any(is_figure(cell.text) for cell in names)
    )


def _reads_as_header(top: Row, body: Sequence[Row], is_expected: bool) -> bool:
    labels = [row[0] for row in (top, *body) if len(filled(row)) > 1]
    if labels and all(cell.header for cell in labels) and not _is_marked(top):
        return False
    # Names do not run on into the values, nor stand mostly over several columns each.
    if any(cell.text and cell is below for cell, below in zip(top, body[0], strict=True)):
        return len(top) > 2 and names_over_figures(top, body) and top[0].bold
    if 2 * len(filled(top)) <= sum(bool(cell.text) for cell in top):
        return False
    if len(top) == 2:
        return _names_two_columns(top, body, labels, is_expected)
    if not top[0].text and all(cell.text for cell in top[1:]) and all(row[0].text for row in body):
        return True
    if top[0].text.endswith((":", "：")) and not top[1].text.endswith((":", "：")):
        return False
    alike = [n for n, cell in enumerate(top) if _is_like(cell.text, _column(body, n))]
    if alike:
        named = sum(bool(top[n].text) and holds_figures(body, n) for n in range(len(top)) if n not in alike)
        return (named > len(alike) and 0 not in alike) or _is_scale(top, body, alike)
    is_labelled = not is_expected and (_is_form(top, body) or _has_a_lone_value(top, body))
    if len(body) <= _FEW_ROWS and (is_labelled or _repeats_a_value(top, body)):
        return False
    if names_over_figures(top, body):
        return True
    return not _repeats_a_value(top, body) and (is_expected or all(map(_is_name, top)))


def _repeats_a_value(top: Row, body: Sequence[Row]) -> bool:
    """A name is not among its own values, nor over every column, as in `Monday | Closed | Closed`."""
    texts = [cell.text for cell in top]
    # A header may be repeated further down, whole or for the most part.
    rows = [
        row
        for row in body
        if 2 * sum(cell.text == text for cell, text in zip(row, texts, strict=True)) <= len(top)
    ]
    names = [cell.text for cell in filled(top[1:])]
    is_one_word = len(names) > 1 and len(set(names)) == 1
    return is_one_word or any(text in _column(rows, n) for n, text in enumerate(texts))


def _has_a_lone_value(top: Row, body: Sequence[Row]) -> bool:
    """Whether its one figure is a label's value, as in `Check-in | from 15:00 | Ask at the desk`."""
    figures = [n for n, cell in enumerate(top) if is_figure(cell.text)]
    return figures == [1] and opens_with_a_value([row[:2] for row in (top, *body)])


def _is_form(top: Row, body: Sequence[Row]) -> bool:
    """Labels and values side by side, as `Name | Ana | Team | Sales`: no column holds one kind of figure."""
    if len(top) % 2:
        return False
    columns = [_column(body, n) for n in range(len(top))]
    if any(any(map(is_figure, labels)) or len(set(labels)) < len(body) for labels in columns[::2]):
        return False
    return len(body) == 1 or all(len(_kinds(values)) > 1 for values in columns[1::2])


def _names_two_columns(top: Row, body: Sequence[Row], labels: Sequence[Cell], is_expected: bool) -> bool:
    """Labels beside their values have no header, and are as common as two named columns."""
    name, values = top[1].text, _column(body, 1)
    if not top[0].text:
        return True
    if all(cell.text.endswith((":", "：")) for cell in top):
        return True
    if all(map(is_label, labels)) and not is_label(top[1]):
        return False
    if (
        not name
        or not values
        or name in values
        or _is_sentence(name)
        or not (is_expected or all(map(_is_name, top)))
    ):
        return False
    if _is_like(top[0].text, _column(body, 0)) or is_figure(name):
        return False
    if holds_figures(body, 0) and not any(map(str.isdecimal, top[0].text)):
        return True
    figures = [_shape(text) for text in values if is_figure(text)]
    # Values of several kinds, such as a time, a price and a name, belong to labels.
    is_one_kind = max(map(figures.count, figures), default=0) >= 0.75 * len(values)
    if is_expected and len(values) > _FEW_ROWS:
        return is_one_kind or len(figures) <= 0.25 * len(values)
    if figures:  # "12 euros" is clear without a name, and the first value may be "Free".
        has_unit = re.search(
            r"[^\W\d]" if is_expected or len(values) > _FEW_ROWS else r"[^\W\d]|[$€£¥]", "".join(figures)
        )
        return is_one_kind and not has_unit
    is_brief = " " not in top[0].text + name or 2 * len(name) * len(values) < sum(map(len, values))
    return is_expected and is_brief


def _is_name(cell: Cell) -> bool:
    return len(cell.text) <= _LONGEST_NAME and not _is_sentence(cell.text)


def _is_sentence(text: str) -> bool:
    return text.endswith("。") or (text.endswith(".") and text.count(" ") > 2)


def _is_scale(top: Row, body: Sequence[Row], columns: Sequence[int]) -> bool:
    """Whether figures name the columns, as years, nights or sizes do."""
    texts = [top[n].text for n in columns]
    if 0 in columns:
        return False
    if all(map(_YEAR.fullmatch, texts)) and len(set(texts)) == len(texts):
        return not any(all(map(_YEAR.fullmatch, _column(body, n))) for n in columns)
    scale = [_value(text) for text in texts]
    rows = [[_value(row[n].text) for n in columns] for row in body if all(row[n].text for n in columns)]
    if len(scale) < 2 or not rows or not _ascends(scale):
        return False
    if all(2 * scale[n] <= min(row[n] for row in rows) for n in range(len(scale))) and scale[0] <= 10:
        return True
    if len(scale) < 3:
        return False
    if _is_even(scale) and not any(map(_is_even, rows)):
        return True
    is_far = all(
        not min(column) / 2 < value < 2 * max(column) for value, *column in zip(scale, *rows, strict=True)
    )
    return (is_far or scale[0] == 1) and not any(map(_ascends, rows))


def _ascends(values: Sequence[float]) -> bool:
    return all(a < b for a, b in pairwise(values))


def _is_even(values: Sequence[float]) -> bool:
    return len({b - a for a, b in pairwise(values)}) == 1


def _value(text: str) -> float:
    """Roughly: it is only compared with others of its table."""
    number = re.search(r"\d{1,15}(?:\.\d+)?", re.sub(r"[,.\s](?=\d{3}\b)", "", text).replace(",", "."))
    return float(number[0]) if number else 0


def _is_like(text: str, column: Sequence[str]) -> bool:
    """Whether it is a figure of the same shape as one below it."""
    return is_figure(text) and _shape(text) in map(_shape, filter(is_figure, column))


def _kinds(values: Sequence[str]) -> set[str]:
    """Words are one kind of value, and each shape of figure another."""
    return {_shape(text) if is_figure(text) else "" for text in values}


def _shape(text: str) -> str:
    return _NUMBER.sub("9", text).rstrip("s")


def _column(rows: Sequence[Row], column: int) -> list[str]:
    return [row[column].text for row in rows if row[column].text]
