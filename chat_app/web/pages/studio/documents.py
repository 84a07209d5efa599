"""One document as it was read and as it was split, and the state of a base's index."""

import asyncio
from collections.abc import Iterable, Iterator
from dataclasses import replace

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from chat_app.abilities.knowledge.blocks import Block, Heading, OcrPage, Paragraph, Table
from chat_app.abilities.knowledge.passages import Passage
from chat_app.desk.errors import Refused
from chat_app.desk.review.fixes.candidate import read_answer
from chat_app.engine.steps import name_of_file
from chat_app.web.pages.studio.base import CurrentStudio

router = APIRouter()

PER_PART = 500
"""Passages, or paragraphs and table rows, on one page of a long document."""


@router.get("/studio/document")
async def document(studio: CurrentStudio) -> HTMLResponse:
    page = studio.page
    base, name = page.typed("base"), page.typed("name")
    read = await studio.desk.documents.read(page.person, studio.id, base, name)
    is_split = page.typed("view") == "passages"
    parts: list[list[Block]] | list[list[Passage]]
    if is_split:
        passages = await studio.desk.toolset.library.passages(studio.state.drafts, base, name)
        parts = [passages[at : at + PER_PART] for at in range(0, len(passages), PER_PART)]
    else:
        parts = list(_in_parts(read.document.blocks if read.document else ()))
    numbers = {str(number): number for number in range(1, len(parts) + 1)}
    part = numbers.get(page.typed("part"), 1)
    shown = parts[part - 1] if parts else []
    return studio.render(
        "document",
        base=base,
        report=read.report,
        document=read.document,
        link=read.link,
        is_answer=bool(await asyncio.to_thread(read_answer, studio.state.production, base, name)),
        title=read.report.title or name_of_file(name),
        is_split=is_split,
        shown=[(type(each).__name__, each) for each in shown],
        depths=_depths(shown),
        page_starts=_page_starts(shown),
        part=part,
        first_number=(part - 1) * PER_PART + 1,
        part_count=len(parts),
    )


@router.get("/studio/index-state")
async def index_state(studio: CurrentStudio) -> HTMLResponse:
    """A fragment, which the Design view fetches while a base is being indexed."""
    base, drafts = studio.page.typed("base"), studio.state.drafts
    if base not in drafts.folders_in("knowledge"):
        raise Refused("not_found", "studio.mistake_unknown_knowledge", name=base)
    library = studio.desk.toolset.library
    await library.documents(drafts, base)  # This replica may not have begun to index it.
    return studio.render("index_state", base=base, index=library.state(drafts, base))


def _in_parts(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """A table that goes on into the next part keeps its header."""
    part: list[Block] = []
    size = 0
    for block in blocks:
        pieces: Iterable[Block] = [block]
        if isinstance(block, Table):
            starts = range(0, len(block.rows), PER_PART)
            pieces = [replace(block, rows=block.rows[at : at + PER_PART]) for at in starts]
        for piece in pieces:
            # Never after a heading, which belongs with what follows it.
            if size >= PER_PART and not isinstance(part[-1], Heading):
                yield part
                part, size = [], 0
            part.append(piece)
            size += len(piece.rows) if isinstance(piece, Table) else 1
    if part:
        yield part


def _depths(shown: Iterable[object]) -> dict[int, int]:
    """By its place, how many headings stand above each heading: documents skip levels, and pages may not."""
    depths: dict[int, int] = {}
    above: list[int] = []
    for place, block in enumerate(shown):
        if isinstance(block, Heading):
            above = [level for level in above if level < block.level]
            if block.text:
                depths[place] = len(above)
                above.append(block.level)
    return depths


def _page_starts(shown: Iterable[object]) -> dict[int, int]:
    """By its place, the page that a block opens. A heading has no page, so it goes with the text under it."""
    starts: dict[int, int] = {}
    page, first_heading = None, 0
    for place, block in enumerate(shown):
        if isinstance(block, OcrPage):
            starts[place] = page = block.page
        elif isinstance(block, Paragraph | Table) and block.page and block.page != page:
            starts[first_heading] = page = block.page
        if not isinstance(block, Heading):
            first_heading = place + 1
    return starts
