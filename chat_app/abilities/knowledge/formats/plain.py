"""Plain text, whose structure is in its blank lines and short lines."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from chat_app.abilities.knowledge.blocks import (
    SENTENCE_ENDS,
    WIDE,
    Block,
    Heading,
    Paragraph,
    Unreadable,
    reads_as_heading,
    tidy,
    visible,
)
from chat_app.abilities.knowledge.formats.tables import table_blocks
from chat_app.text.encoding import decode

_ITEM = re.compile(r"(?:[-*•·▪◦]|\d{1,3}[.)])\s|\d{1,3}、")
_RULE = re.compile(r"([=\-~^*_#])\1{2,}")
_MARKED_HEADING = re.compile(r"(#{1,6})\s+(.+)")
_GAP = re.compile(r"[ \u3000]{2}")
_WIDE = re.compile(f"[{WIDE}]")
_NARROWEST_MARGIN, _WIDEST_TABLE = 40, 300
_UNDERLINES = "=-~^*_#"


def text_of(data: bytes) -> str:
    try:
        text = decode(data)
    except UnicodeError as error:
        raise Unreadable("knowledge.not_text") from error
    if "\x00" in text:
        raise Unreadable("knowledge.not_text")
    return cleaned(text)


def cleaned(text: str) -> str:
    """With one kind of line break and of space, and no invisible characters."""
    return re.sub("\r\n?", "\n", visible(text)).replace("\xa0", " ")


def read_text(data: bytes) -> Iterator[Block]:
    return text_blocks(text_of(data))


def text_blocks(text: str) -> Iterator[Block]:
    groups = [
        lines
        for group in re.split(r"\n\s*?\n", text)
        if (lines := list(filter(str.strip, group.split("\n"))))
    ]
    for written, following in zip(groups, [*groups[1:], []], strict=False):
        lines = list(map(tidy, written))
        heading, rest = (None, lines) if _columns(written) else _opening_heading(lines, following)
        if heading:
            yield heading
        yield from _body(written[len(lines) - len(rest) :])


def _body(written: list[str]) -> Iterator[Block]:
    for start in (0, 1):  # A line may introduce a table.
        if rows := _columns(written[start:]):
            yield from (Paragraph(tidy(line)) for line in written[:start])
            yield from table_blocks(rows)
            return
    lines = [line for line in map(tidy, written) if not _RULE.fullmatch(line)]
    # No margin is so narrow: these are an address, or opening hours.
    if lines and max(map(len, lines)) < _NARROWEST_MARGIN and not any(map(_WIDE.search, lines)):
        yield Paragraph("\n".join(lines))
    else:
        yield from map(Paragraph, unwrap(lines))


def _columns(written: list[str]) -> list[list[str]]:
    """The cells of lines that are laid out with tabs, bars or spaces. Run together, a value would slide."""
    lines = [line for line in written if line.strip(" \t-=+|:_")]
    if len(lines) < 2 or any(_ITEM.match(line.lstrip()) for line in lines):
        return []
    for separator in "|\t":
        rows = [line.split(separator) for line in lines]
        if len(set(map(len, rows))) == 1 and any(separator in line.strip() for line in lines):
            return rows
    if not _GAP.search(lines[0].strip().replace("\t", "  ")) or max(map(len, lines)) > _WIDEST_TABLE:
        return []
    # A Chinese character takes two places.
    spread = [_WIDE.sub("\\g<0>\0", line.replace("\u3000", "  ")).expandtabs() for line in lines]
    solid = [re.sub(r"(?<=\S) (?=\S)", "x", line) for line in spread]
    inked = "".join(" " if set(place) == {" "} else "x" for place in zip_longest(*solid, fillvalue=" "))
    spans = [found.span() for found in re.finditer("x+", inked)]
    rows = [[line[start:end].strip() for start, end in spans] for line in spread]
    return rows if 2 * sum(sum(map(bool, row)) > 1 for row in rows) > len(rows) else []


def unwrap(lines: Sequence[str]) -> Iterator[str]:
    """Join lines that were broken only because they reached the margin."""
    margin = max(map(len, lines), default=0)
    held: list[str] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        held.append(line)
        ended = line.rstrip("\"'”’»)").endswith(SENTENCE_ENDS)
        short = len(line) < (0.8 if ended else 0.5) * margin and not following[:1].islower()
        # No margin is this wide: each line is a paragraph.
        if not following or short or _ITEM.match(following) or (ended and margin > 160):
            yield tidy(re.sub(r"(?<=[^\W\d])-\n(?=[a-zà-ÿ])", "", "\n".join(held)))
            held = []


def _opening_heading(lines: list[str], following: list[str]) -> tuple[Heading | None, list[str]]:
    if _RULE.fullmatch(lines[0]):
        lines = lines[1:]
    if not lines:
        return None, []
    first, *rest = lines
    if marked := _MARKED_HEADING.fullmatch(first):
        return Heading(marked[2], len(marked[1])), rest
    if rest and _RULE.fullmatch(rest[0]) and len(first) <= 120:
        return Heading(first, _UNDERLINES.index(rest[0][0]) + 1), rest
    # "Phone: 555 0100" is short too, but it is something to be found, as two sentences are.
    if not reads_as_heading(first) or re.search(r"[:：。]|\d{3}|\d$|[a-zà-ÿ]{3}[.!] ", first):
        return None, lines
    if rest:
        is_title = first.isupper() or (len(first) < 0.5 * len(rest[0]) and not rest[0][0].islower())
    else:
        is_title = bool(following)
    return (Heading(first, 2 if first.isupper() else 3), rest) if is_title else (None, lines)
