"""Chunks blocks into passages: a paragraph or a few, never across a heading or a page."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby

from chat_app.abilities.knowledge.blocks import Block, Heading, OcrPage, Paragraph, Table
from chat_app.text.tokens import estimate_tokens

USUAL_TOKENS = 200
"""Neighbouring paragraphs are joined up to this size."""
MOST_TOKENS = 500
"""A paragraph longer than this is cut between its sentences."""
OCR_LABEL = "[OCR] "
"""Opens a passage that was read from a picture, so that the model and people see it wherever it is quoted."""
_SENTENCE = re.compile(r".{1,400}?(?:[.!?]\s+|[。！？]+[”」]?|\n|$)|.{1,400}\s|.{1,400}", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    headings: tuple[str, ...] = ()
    """The path from the top, which is searched with it."""
    section: str = ""
    """The nearest heading, else the page, the row's label or the document's title."""
    page: int | None = None

    @property
    def trail(self) -> str:
        return " › ".join(self.headings)


def split(blocks: Iterable[Block], title: str = "") -> Iterator[Passage]:
    scanned: set[int | None] = set()
    for headings, content in _sections(blocks):
        scanned.update(block.page for block in content if isinstance(block, OcrPage))
        readable = (block for block in content if isinstance(block, Paragraph | Table))
        for page, group in groupby(readable, lambda block: block.page):
            for passage in _passages(group, headings):
                section = passage.section or (f"p. {page}" if page else title)
                label = OCR_LABEL if page in scanned else ""
                yield Passage(label + passage.text, passage.headings, section, page)


def _sections(blocks: Iterable[Block]) -> Iterator[tuple[tuple[str, ...], list[Block]]]:
    """Each heading path with the blocks right under it. A heading with nothing under it is a paragraph."""
    above: list[Heading] = []
    latest = Heading("")
    content: list[Block] = []
    for block in chain(blocks, [Heading("", 0)]):
        if not isinstance(block, Heading):
            content.append(block)
            continue
        path = tuple(heading.text for heading in above)
        yield path, content
        is_bare = not any(isinstance(each, Paragraph | Table) for each in content)
        if is_bare and above and above[-1] is latest and block.level <= latest.level:
            yield path[:-1], [Paragraph(latest.text)]
        above = [heading for heading in above if heading.level < block.level] + [block] * bool(block.text)
        latest, content = block, []


def _passages(blocks: Iterable[Paragraph | Table], headings: tuple[str, ...]) -> Iterator[Passage]:
    section = headings[-1] if headings else ""
    texts: list[str] = []
    for block in blocks:
        if isinstance(block, Paragraph):
            texts.append(block.text)
        elif not block.is_records and not block.caption:
            texts += map(block.line, block.rows)
        else:
            yield from (Passage(text, headings, section) for text in _sized(texts))
            texts = []
            yield from _table_passages(block, headings, section)
    yield from (Passage(text, headings, section) for text in _sized(texts))


def _table_passages(table: Table, headings: tuple[str, ...], section: str) -> Iterator[Passage]:
    """The caption is a heading to every row."""
    path = (*headings, table.caption) if table.caption else headings
    if not table.is_records:
        yield from (Passage(text, path, section) for text in _sized(map(table.line, table.rows)))
        return
    for row in table.rows:
        label = next((cell for cell in row if any(map(str.isalpha, cell))), "")
        for text in _sized([table.line(row)]):
            yield Passage(text, path, section or (label if len(label) <= 80 else ""))


def _sized(texts: Iterable[str]) -> Iterator[str]:
    return _join_short([piece for text in texts if text for piece in _split_long(text)])


def _split_long(text: str) -> Iterator[str]:
    tokens = estimate_tokens(text)
    if tokens <= MOST_TOKENS:
        yield text
        return
    share = tokens / math.ceil(tokens / (0.7 * MOST_TOKENS))
    held = ""
    for sentence in _SENTENCE.findall(text):
        if held.strip() and (
            estimate_tokens(held) >= share or estimate_tokens(held + sentence) > MOST_TOKENS
        ):
            yield held.strip()
            held = ""
        held += sentence
    if held.strip():
        yield held.strip()


def _join_short(texts: Sequence[str]) -> Iterator[str]:
    held = ""
    for text in texts:
        # What introduces a list or an example stays with it.
        room = MOST_TOKENS if held.endswith((":", "：")) or len(held) < 40 else USUAL_TOKENS
        if held and estimate_tokens(held) + estimate_tokens(text) > room:
            yield held
            held = ""
        held = f"{held}\n{text}" if held else text
    if held:
        yield held
