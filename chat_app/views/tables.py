"""Any JSON value as a small table."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, islice
from typing import Any

from chat_app.views.dates import worded_date
from chat_app.views.guests import with_guest_labels
from chat_app.views.reader import Reader
from chat_app.workspace.tools.form_fields import in_words

MAX_ROWS = 30
MAX_COLUMNS = 8
MAX_CELL = 400
_MAX_INDENTED_CHARACTERS = 100_000


@dataclass(frozen=True)
class Table:
    header: list[str]
    """Empty when each row is a name and its value."""
    rows: list[list[str]]
    note: str = ""
    """Says how many rows were left out."""
    levels: list[int] = field(default_factory=list)
    """In a cost table, each row's indentation level. The last row is the total."""


def as_table(value: Any, reader: Reader, max_rows: int = MAX_ROWS) -> Table | None:
    """None for an empty value, or one that is a single word or number."""
    if isinstance(value, Mapping) and len(value) == 1 and _is_records(only := next(iter(value.values()))):
        value = only
    if not value or not isinstance(value, Mapping | list | tuple):
        return None
    columns = list(dict.fromkeys(chain.from_iterable(value))) if _is_records(value) else []
    if 0 < len(columns) <= MAX_COLUMNS:
        header = [label(key, reader) for key in columns]
        rows = [[cell(row.get(key), reader, key) for key in columns] for row in value[:max_rows]]
        left_out = len(value) - len(rows)
    else:
        header, left_out = [], _count_leaves(value, is_top=True) - max_rows
        rows = [
            [" › ".join(label(key, reader) for key in path), cell(leaf, reader, path[-1])]
            for path, leaf in islice(_flattened(value, ()), max_rows)
        ]
    return Table(header, rows, reader.t("step.more_rows", count=left_out) if left_out > 0 else "")


def label(key: object, reader: Reader) -> str:
    """A key's label: unchanged in the Detailed view, and as words in the Simple view."""
    name = str(key)
    return name if reader.detailed else reader.labels.get(name) or in_words(name.removesuffix("_cents"))


def cell(value: Any, reader: Reader, key: object = "") -> str:
    return shortened(with_guest_labels(_format(value, reader, str(key)), reader), MAX_CELL)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def raw(value: Any) -> str:
    """The value as JSON. A huge one is not indented, since `json` is ten times slower when it indents."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return (
        text
        if len(text) > _MAX_INDENTED_CHARACTERS
        else json.dumps(value, indent=2, ensure_ascii=False, default=str)
    )


def _format(value: Any, reader: Reader, key: str) -> str:
    match value:
        case None | [] | "":
            return "—"
        case bool():
            return reader.t("step.yes" if value else "step.no")
        case int() if key.endswith("_cents") and not reader.detailed:
            return reader.number(Decimal(value).scaleb(-2), 2)
        # Whole numbers stay as they are: a year or an invoice's number takes no separator.
        case float() if math.isfinite(value) and abs(value) < 1e15 and (not value or abs(value) > 1e-9):
            return reader.number(Decimal(f"{value:.15g}"))
        case str():
            return worded_date(value, reader)
        case Mapping():
            pairs = (
                f"{label(name, reader)}: {_format(item, reader, str(name))}" for name, item in value.items()
            )
            return _join_within_cell("; ", pairs) or "—"
        case list() | tuple():
            return _join_within_cell(" · ", (_format(item, reader, key) for item in value))
    return str(value)


def _join_within_cell(separator: str, parts: Iterable[str]) -> str:
    """Joins the parts, and stops consuming them once a cell is full."""
    kept, length = [], -len(separator)
    for part in parts:
        kept.append(part)
        if (length := length + len(separator) + len(part)) > MAX_CELL:
            break
    return separator.join(kept)


def _count_leaves(value: Any, *, is_top: bool = False) -> int:
    """How many pairs `_flattened` gives."""
    if isinstance(value, Mapping) and value:
        value = value.values()
    elif not (is_top or _is_records(value)):
        return 1
    return sum(1 if isinstance(item, (str, int, float)) else _count_leaves(item) for item in value)


def _is_records(value: Any) -> bool:
    return isinstance(value, list | tuple) and bool(value) and all(isinstance(row, Mapping) for row in value)


def _flattened(value: Any, path: tuple[object, ...]) -> Iterator[tuple[tuple[object, ...], Any]]:
    if isinstance(value, Mapping) and value:
        for key, item in value.items():
            yield from _flattened(item, (*path, key))
    elif _is_records(value) or not path:
        for number, item in enumerate(value, 1):
            yield from _flattened(item, (*path, number))
    else:
        yield path, value
