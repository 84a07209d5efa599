"""The columns of an unruled table, and their names."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from chat_app.abilities.knowledge.formats.pdf.page import Box, Word, edges
from chat_app.abilities.knowledge.formats.pdf.phrases import Phrase, Row, is_figure

_MOST_HEADER_LINES = 8
_YEAR_OR_NOTE = re.compile(r"(19|20)\d\d\b|\(")


@dataclass(slots=True, eq=False)
class Placed(Box):
    """A cell's lines."""

    lines: list[Phrase]
    first: int
    last: int
    """The columns that it covers."""


def header_lines(region: list[Row], rules: Sequence[Box]) -> int:
    """How many lines the first row takes up. More than one makes it a header."""
    count = _lines_above_values(region, rules)
    # The first lines of a tall cell may stand above its row's label, but are drawn after it.
    label, last_row = region[count][0].order, region[-1][0].order
    is_later = [all(label < phrase.order < last_row for phrase in row) for row in region[:count]]
    return is_later.index(True) if any(is_later) and not is_later[0] else count


def _lines_above_values(region: list[Row], rules: Sequence[Box]) -> int:
    whole = Box(*edges(phrase for row in region for phrase in row))
    margin = min(row[0].right for row in region)
    labels = Box(*edges(row[0] for row in region if row[0].left <= margin))
    labelled = [row[0].left < margin or row[0].right < labels.right for row in region]
    if labelled[0] and any(is_figure(p.text) and not _is_name(p) for p in region[0][1:]):
        return 1
    values = (n for n in range(1, len(region)) if _holds_values(region[n], is_labelled=labelled[n]))
    end = min(next(values, len(region) - 1), _MOST_HEADER_LINES)
    starts = [n for n in range(1, end + 1) if labelled[n] and any(labelled[:n])]
    for at in starts:
        above, row = region[at - 1], region[at]
        between = (rule for rule in rules if above[0].baseline < rule.y < row[0].baseline)
        was_bold = all(phrase.bold for each in region[:at] for phrase in each)
        is_ruled = sum(max(0, rule.x_overlap(whole)) for rule in between) > 0.8 * whole.width
        if is_ruled or (was_bold and (len(row) == 1 or not all(phrase.bold for phrase in row))):
            return at
    # With no rule or type to go by, it ends before the second label in the first column.
    second_label = (at for at in starts if not region[at][0].text[0].islower())
    return next(
        second_label,
        end if _holds_values(region[end], is_labelled=labelled[end]) or not any(labelled[:end]) else 1,
    )


def _holds_values(row: Row, *, is_labelled: bool) -> bool:
    figures = [phrase for phrase in row[is_labelled:] if is_figure(phrase.text)]
    return any(is_labelled or not _is_name(phrase) for phrase in figures)


def _is_name(figure: Phrase) -> bool:
    return figure.bold or bool(_YEAR_OR_NOTE.match(figure.text))


def find_columns(region: list[Row], head: int) -> list[Box]:
    """The fullest rows set the columns. A phrase that bridges two is a merged cell, and moves neither."""
    columns: list[Box] = []
    for row in sorted(region[head:], key=len, reverse=True):
        _add(row, columns)
    for row in reversed(region[:head]):
        columns.sort(key=lambda column: column.left)
        # Higher lines name groups, unless they have more names than there are columns with values.
        if row is region[head - 1] or len(row) > len(columns):
            _add_names(row, columns)
    return sorted(columns, key=lambda column: column.left)


def _add(row: Row, columns: list[Box]) -> None:
    for phrase in row:
        under = [column for column in columns if phrase.x_overlap(column) > 0]
        if not under:
            columns.append(Box(*edges([phrase])))
        elif len(under) == 1:
            under[0].include(phrase)


def _add_names(row: Row, columns: list[Box]) -> None:
    """A name may miss its column's values, as when it is set left and they are set right."""
    for phrase in row:
        under = [column for column in columns if phrase.x_overlap(column) > 0]
        if len(under) == 1:
            under[0].include(phrase)
        elif not under:
            before = [column for column in columns if column.x < phrase.x][-1:]
            beside = before + [column for column in columns if column.x > phrase.x][:1]
            unnamed = [each for each in beside if not any(each.x_overlap(other) > 0 for other in row)]
            if unnamed:
                max(unnamed, key=phrase.x_overlap).include(phrase)
            else:
                columns.append(Box(*edges([phrase])))
                columns.sort(key=lambda column: column.left)


def place(row: Row, columns: list[Box], *, by_word: bool = False) -> list[Placed]:
    cells: list[Placed] = []
    for phrase in (part for each in row for part in _parted(each, columns, by_word)):
        under = [n for n, column in enumerate(columns) if phrase.x_overlap(column) > 0]
        under = under or [max(range(len(columns)), key=lambda n: phrase.x_overlap(columns[n]))]
        if cells and under[0] <= cells[-1].last < under[-1]:
            under = [n for n in under if n > cells[-1].last]
        if cells and under[0] <= cells[-1].last:
            cells[-1].lines = [Phrase.of(cells[-1].lines[0].words + phrase.words)]
            cells[-1].include(phrase)
        else:
            cells.append(Placed(*edges([phrase]), [phrase], under[0], under[-1]))
    return cells


def _parted(phrase: Phrase, columns: list[Box], always: bool) -> Iterator[Phrase]:
    """Parts neighbours that nearly touch, where the second lines up with its column."""
    words = [phrase.words[0]]
    for last, word in pairwise(phrase.words):
        column = next((each for each in columns if each.x_overlap(word) > 0), None)
        if column and column.x_overlap(last) <= 0 and any(each.x_overlap(last) > 0 for each in columns):
            is_flush = min(abs(word.left - column.left), abs(word.right - column.right)) < 0.5
            if always or word.left - last.right > 0.4 * word.size or (is_flush and is_figure(word.text)):
                yield Phrase.of(words)
                words = []
        words.append(word)
    yield phrase if len(words) == len(phrase.words) else Phrase.of(words)


def column_names(header: list[Row], columns: list[Box], rules: Sequence[Box]) -> list[list[Word]]:
    """Each column's words from a header of several lines, with those of the group that it belongs to."""
    stacks: list[list[Phrase]] = [[] for _ in columns]
    for row in reversed(header):
        is_lowest = row is header[-1]
        cells = place(row, columns, by_word=is_lowest)
        groups = [cell for cell in cells if cell.first]
        repeats = _repeats([stack[-1].text if stack else "" for stack in stacks], groups)
        for at, cell in enumerate(cells):
            line, below = cell.lines[0], stacks[cell.first][:1]
            if is_lowest or not cell.first:
                continue
            if span := repeats.get(cell) or _underlined(cell, cells, columns, rules):
                cell.first, cell.last = span
            elif below and not _wraps_onto(line, below[0]) and len(cells) <= (len(columns) + 1) / 2:
                cell.first, cell.last = _group_span(cells, at, columns)
        for cell in cells:
            for stack in stacks[cell.first : cell.last + 1]:
                stack.insert(0, cell.lines[0])
    return [[word for line in stack for word in line.words] for stack in stacks]


def _repeats(names: list[str], groups: list[Placed]) -> dict[Placed, tuple[int, int]]:
    """The columns of each group, where the same names come again under each: Adult, Child, Adult, Child."""
    for width in range(len(names) // 2, 1, -1) if len(groups) > 1 else ():
        for start in range(1, len(names) - width * len(groups) + 1):
            spans = {cell: (start + n * width, start + (n + 1) * width - 1) for n, cell in enumerate(groups)}
            if all(
                names[first : last + 1] == names[start : start + width] and first <= cell.first <= last
                for cell, (first, last) in spans.items()
            ):
                return spans
    return {}


def _wraps_onto(line: Phrase, below: Phrase) -> bool:
    is_close = below.top - line.bottom < 0.35 * line.size or not below.text[0].isupper()
    return is_close and is_aligned(line, below, 0.4 * line.size)


def is_aligned(a: Box, b: Box, tolerance: float) -> bool:
    return min(abs(a.left - b.left), abs(a.right - b.right), abs(a.x - b.x)) < tolerance


def _underlined(
    cell: Placed, row: list[Placed], columns: list[Box], rules: Sequence[Box]
) -> tuple[int, int] | None:
    """The columns of a group, where a short rule under its name shows them."""
    line = cell.lines[0]
    for rule in rules:
        if 0 < rule.y - line.baseline < line.size and [each for each in row if each.x_overlap(rule) > 0] == [
            cell
        ]:
            under = [n for n, column in enumerate(columns) if rule.left < column.x < rule.right]
            if len(under) > 1 and under[0] and abs(rule.x - line.x) < 0.15 * rule.width:
                return under[0], under[-1]
    return None


def _group_span(row: list[Placed], at: int, columns: list[Box]) -> tuple[int, int]:
    """The most columns that a group's name starts or is centred over, though it may touch only one."""
    cell = row[at]
    has_left, has_right = at > 0 and row[at - 1].first > 0, at + 1 < len(row)
    own = columns[cell.first]
    if abs(cell.left - own.left) < 1 < abs(cell.x - own.x):
        return cell.first, (row[at + 1].first if has_right else len(columns)) - 1
    left = (row[at - 1].x + cell.x) / 2 if has_left else columns[0].right
    right = (row[at + 1].x + cell.x) / 2 if has_right else float("inf")
    slack = 0.3 * own.width + 0.7 * cell.lines[0].size
    spans = [
        (first, last)
        for first in range(row[at - 1].last + 1 if at else 1, cell.first + 1)
        for last in range(cell.last, row[at + 1].first if has_right else len(columns))
        if left < columns[first].x
        and columns[last].x < right
        and abs((columns[first].left + columns[last].right) / 2 - cell.x) < slack
    ]
    return max(spans, key=lambda span: span[1] - span[0], default=(cell.first, cell.last))
