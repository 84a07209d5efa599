"""JSON: each value beside its key, a passage for each record, and a section for what is nested."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from chat_app.abilities.knowledge.blocks import Block, Heading, Paragraph, Table, Unreadable, lines_of, tidy
from chat_app.abilities.knowledge.formats.html.reader import html_blocks
from chat_app.abilities.knowledge.formats.plain import text_of
from chat_app.abilities.knowledge.formats.tables import table_blocks

_NAMES = ("title", "name", "question", "subject", "label", "heading")
_HTML = re.compile(r"</(?:p|div|li|h\d|td|a|b|i|s|del|strong|em|span|sup|sub)>|<br ?/?>")
_LONGEST_RECORD = 1000
_LONGEST_LABEL = 200


@dataclass(frozen=True)
class _Object:
    """Not a dict, which would lose the value of a repeated key."""

    pairs: list[tuple[str, "_Value"]]


_Value = _Object | list["_Value"] | str | bool | None


def read_json(data: bytes) -> Iterator[Block]:
    if not (text := text_of(data)).strip():
        return
    try:
        # Numbers stay as they are written: 19.90, not 19.9.
        value = json.loads(
            text, object_pairs_hook=_Object, parse_float=str, parse_int=str, parse_constant=str, strict=False
        )
    except json.JSONDecodeError as error:
        raise Unreadable("knowledge.bad_json", line=error.lineno, column=error.colno) from None
    yield from _blocks(value, 1)


def _blocks(value: _Value, level: int) -> Iterator[Block]:
    if isinstance(value, _Object):
        yield from _fields(value, level)
    elif isinstance(value, list):
        yield from _items(value, level)
    elif isinstance(value, str) and _HTML.search(value):
        for block in html_blocks(value):
            yield replace(block, level=block.level + level) if isinstance(block, Heading) else block
    elif text := _line(value):
        yield Paragraph(text)


def _fields(value: _Object, level: int) -> Iterator[Block]:
    for key, each in value.pairs:
        line = _line(each)
        if line is None or (isinstance(each, str) and len(each) > _LONGEST_RECORD and _HTML.search(each)):
            yield from _section(tidy(key), each, level)
        elif line:
            yield Paragraph(f"{tidy(key)}: {line}")


def _items(items: list[_Value], level: int) -> Iterator[Block]:
    rows = [[_line(cell) for cell in item] for item in items if isinstance(item, list)]
    if len(rows) == len(items) and not any(None in row for row in rows):
        yield from table_blocks([cell or "" for cell in row] for row in rows)
        return
    for number, item in enumerate(items, 1):
        if not isinstance(item, _Object):
            yield from _blocks(item, level)
        elif (fields := _record(item)) is None:
            yield from _section(_label(item) or str(number), item, level)
        elif fields:
            yield Table([key for key, _ in fields], [[text for _, text in fields]], is_records=True)


def _section(title: str, value: _Value, level: int) -> Iterator[Block]:
    if blocks := list(_blocks(value, level + 1)):
        yield from [Heading(title, level), *blocks, Heading("", level)]


def _record(value: _Object, prefix: str = "") -> list[tuple[str, str]] | None:
    """Its fields, where they fit one passage."""
    fields = []
    for key, each in value.pairs:
        name = prefix + tidy(key)
        if isinstance(each, _Object) and (inner := _record(each, f"{name} ")) is not None:
            fields += inner
        elif (line := _line(each)) is None:
            return None
        elif line:
            fields.append((name, line))
    return fields if sum(len(key + text) for key, text in fields) <= _LONGEST_RECORD else None


def _label(value: _Object) -> str:
    texts = [
        (key.lower(), text)
        for key, each in value.pairs
        if isinstance(each, str) and len(each) <= _LONGEST_LABEL and (text := _line(each))
    ]
    return next((text for key, text in texts if key in _NAMES), texts[0][1] if texts else "")


def _line(value: _Value) -> str | None:
    """None for what is nested."""
    if isinstance(value, list):
        is_flat = not any(isinstance(each, _Object | list) for each in value)
        return ", ".join(filter(None, map(_line, value))) if is_flat else None
    if isinstance(value, _Object):
        return None
    if isinstance(value, str):
        return (
            " ".join(line for block in html_blocks(value) for line in lines_of(block))
            if _HTML.search(value)
            else tidy(value)
        )
    return "" if value is None else json.dumps(value)
