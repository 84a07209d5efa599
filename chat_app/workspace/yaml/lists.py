"""Reads comma-separated text as a list: `a, b` is two items, unless the comma is clearly part of one."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from chat_app.workspace.mistakes import Mistake, shorten
from chat_app.workspace.yaml.document import Node, YamlFile

ListKind = Literal["names", "phrases", "sentences"]

_COMMAS = ",，、､"
_SEPARATORS = _COMMAS + ";；\n"
_OPENING, _CLOSING = "([{（【《「", ")]}）】》」"
_QUOTES = ('""', "“”", "''")
_SENTENCE_ENDS = tuple(".!?…。！？")
_IN_QUOTES = r""""(?:[^"]|"")*+"|“[^“”]*+”|'[^']*+'"""
_NUMBER = r"(?<![\w,.])\d{1,3}(?:(?:,\d{3})++|,\d{1,2})(?!\d|,\d)"
# The comma of `CN=Staff,OU=Groups`, and one that a regular expression escapes or repeats.
_LITERAL_COMMA = r"\\.|,(?=[A-Za-z]{1,10}=|[?*]|\+(?!\d))"
_TOKEN = re.compile(
    rf"(?:^|(?<=[\s{_SEPARATORS}]))(?:{_IN_QUOTES})(?= *+(?:[{_SEPARATORS}]|$))|{_NUMBER}|{_LITERAL_COMMA}"
    rf"|(?P<mark>[{re.escape(_SEPARATORS + _OPENING + _CLOSING)}])"
)


def split_items(text: str, separators: str = _SEPARATORS) -> list[str]:
    """Splits at separators outside quotes, brackets and numbers, and unquotes each item."""
    cuts: list[int] = []
    opened: list[int] = []
    for token in _TOKEN.finditer(text):
        if not (mark := token["mark"]):
            continue
        if mark in _OPENING:
            opened.append(len(cuts))
        elif mark in _CLOSING and opened:
            del cuts[opened.pop() :]
        elif mark in separators:
            cuts.append(token.start())
    parts = (text[start + 1 : end].strip() for start, end in zip([-1, *cuts], [*cuts, None], strict=True))
    return [_unquoted(part) for part in parts if part]


def quote_item(item: str) -> str:
    """Quotes the item if `split_items` would otherwise split or change it."""
    return item if split_items(item) == [item] else '"' + item.replace('"', '""') + '"'


def items_of(file: YamlFile, node: Node, kind: ListKind) -> list[Node]:
    """The items of what was written where a list is expected. A guess is added to the file's warnings."""
    if node.items is None:
        alone = replace(node, key=None)
        if kind == "sentences":
            return _split_sentences(file, alone)
        # Always split: as one term, "a, b" would match nothing and a guardrail would let both through.
        items = _split(alone)
        if len(items) > 1 and node.quoted and "\n" not in (node.text or ""):
            _warn_ambiguous(file, alone, len(items))
        return items
    if kind == "sentences":
        # Between brackets, YAML has already cut at every comma but a Chinese one.
        return (
            _split_sentences(file, node.items[0]) if node.bracketed and len(node.items) == 1 else node.items
        )
    return [
        each
        for item in node.items
        for each in _split_list_item(file, item, kind == "names" or node.bracketed)
    ]


def unclear_number(file: YamlFile, node: Node) -> Mistake | None:
    """`747,737` may be one number or two, and a wrong guess would match neither."""
    text = node.text or ""
    if node.quoted or not re.fullmatch(_NUMBER, text):
        return None
    fix = f'For several, write [{text.replace(",", ", ")}]. For one, write ["{text}"].'
    return file.mistake_at(node, f"{text} could be one number or several.", fix)


def _split_list_item(file: YamlFile, item: Node, cut: bool) -> Iterator[Node]:
    items = [item] if item.quoted else _split(item)
    if len(items) > 1 and not cut:
        _warn_ambiguous(file, item, 1)
    yield from items if cut else [item]


def _split_sentences(file: YamlFile, node: Node) -> list[Node]:
    items = [node] if node.quoted else _split(node, _COMMAS)
    if all((item.text or "").endswith(_SENTENCE_ENDS) for item in items[:-1]):
        return items
    if (node.text or "").endswith(_SENTENCE_ENDS):
        items = [node]
    _warn_ambiguous(file, node, len(items))
    return items


def _split(node: Node, separators: str = _SEPARATORS) -> list[Node]:
    text = node.text or ""
    if not any(mark in text for mark in separators) or not (parts := split_items(text, separators)):
        return [node]
    on_one_line = node.end is not None and node.end - node.start == len(text)
    items, after = [], 0
    for part in parts:
        item = replace(node, text=part, quoted=True)
        if on_one_line and (found := text.find(part, after, after + len(part) + 100)) >= 0:
            after = found + len(part)
            item.start, item.end = node.start + found, node.start + after
        items.append(item)
    return items


def _unquoted(part: str) -> str:
    if part[0] + part[-1] in _QUOTES and re.fullmatch(_IN_QUOTES, part):
        return part[1:-1].replace('""', '"') if part[0] == '"' else part[1:-1]
    return part


def _warn_ambiguous(file: YamlFile, node: Node, count: int) -> None:
    text = shorten(node.text or "")
    problem = f'"{text}" is read as ' + ("one item." if count == 1 else f"{count} items.")
    fix = 'Write each item on a line of its own, after "- ", and put quotes round one that holds a comma.'
    file.warnings.append(replace(file.mistake_at(node, problem, fix), code="comma_in_list"))
