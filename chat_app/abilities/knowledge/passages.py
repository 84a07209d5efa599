"""Chunks blocks into passages: a paragraph or a few, never across a heading or a page."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from chat_app.abilities.knowledge.blocks import Block, Heading, Paragraph, Record
from chat_app.text.tokens import estimate_tokens

USUAL_TOKENS = 200
"""Neighbouring paragraphs are joined up to this size."""
MOST_TOKENS = 500
"""A paragraph longer than this is cut between its sentences."""
_SENTENCE = re.compile(r".{1,400}?(?:[.!?]\s+|[。！？]+[”」]?|\n|$)|.{1,400}\s|.{1,400}", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    section: str = ""
    """The nearest heading, else the page."""
    page: int | None = None
    trail: str = ""
    """The headings above it, which are searched with it."""


def split(blocks: Iterable[Block]) -> Iterator[Passage]:
    above: list[Heading] = []
    bare = False  # Nothing has come under the latest heading yet.
    for _, group in groupby(blocks, lambda block: (type(block), getattr(block, "page", None))):
        paragraphs = []
        for block in group:
            if isinstance(block, Heading):
                if bare and block.level <= above[-1].level:
                    yield _passage(above[-1].text, above[:-1], None)
                above = [*(heading for heading in above if heading.level < block.level), block]
                bare = True
            elif isinstance(block, Record):
                for text in _split_long(block.text):
                    yield Passage(text, block.section, trail=f"{block.caption} {block.section}".strip())
            elif isinstance(block, Paragraph):
                paragraphs.append(block)
                bare = False
        for text in _join_short([piece for paragraph in paragraphs for piece in _split_long(paragraph.text)]):
            yield _passage(text, above, paragraphs[0].page)
    if bare:
        yield _passage(above[-1].text, above[:-1], None)


def _passage(text: str, above: Sequence[Heading], page: int | None) -> Passage:
    section = above[-1].text if above else f"p. {page}" if page else ""
    return Passage(text, section, page, " › ".join(heading.text for heading in above))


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
