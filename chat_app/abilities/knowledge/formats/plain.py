"""Plain text, whose structure is in its blank lines and short lines."""

import re
from collections.abc import Iterator, Sequence

from chat_app.abilities.knowledge.blocks import (
    SENTENCE_ENDS,
    Block,
    Heading,
    Paragraph,
    Unreadable,
    reads_as_heading,
    tidy,
    visible,
)
from chat_app.text.encoding import decode

_ITEM = re.compile(r"(?:[-*•·▪◦]|\d{1,3}[.)])\s|\d{1,3}、")
_RULE = re.compile(r"([=\-~^*_#])\1{2,}")
_MARKED_HEADING = re.compile(r"(#{1,6})\s+(.+)")
_UNDERLINES = "=-~^*_#"


def text_of(data: bytes) -> str:
    try:
        text = decode(data)
    except UnicodeError as error:
        raise Unreadable("knowledge.not_text") from error
    if "\x00" in text:
        raise Unreadable("knowledge.not_text")
    return re.sub("\r\n?", "\n", visible(text)).replace("\xa0", " ")


def read_text(data: bytes) -> Iterator[Block]:
    groups = [
        lines
        for group in re.split(r"\n\s*\n", text_of(data))
        if (lines := [line for line in map(tidy, group.split("\n")) if line])
    ]
    for lines, following in zip(groups, [*groups[1:], []], strict=False):
        heading, rest = _opening_heading(lines, following)
        if heading:
            yield heading
        yield from map(Paragraph, unwrap([line for line in rest if not _RULE.fullmatch(line)]))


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
    # "Phone: 555 0100" is short too, but it is something to be found.
    if not reads_as_heading(first) or re.search(r"[:：]|\d{3}|\d$", first):
        return None, lines
    if rest:
        is_title = first.isupper() or (len(first) < 0.5 * len(rest[0]) and not rest[0][0].islower())
    else:
        is_title = bool(following)
    return (Heading(first, 2 if first.isupper() else 3), rest) if is_title else (None, lines)
