"""The Studio shows a document as it was read, and what a question would find."""

import pytest

from chat_app.abilities.knowledge.blocks import BlankPage, Document, OcrPage, Omission, Paragraph
from chat_app.abilities.knowledge.library import Library
from chat_app.abilities.knowledge.readers import FORMATS
from chat_app.abilities.knowledge.state import BaseState
from chat_app.desk.studio import documents
from tests.support.studio import upload

FARES = b"""# Fares

## Ferry

#### Winter

Write `<script>` on the form.

| Route | Adult |
|---|---|
| Skye | 15 |
"""


def texts(screen, selector):
    return [each.get_text().strip() for each in screen.soup.select(selector)]


async def test_a_document_is_shown_with_its_headings_and_tables(desk, visit):
    await upload(desk, "rules", "f1.md", FARES)

    screen = await visit("/document", base="rules", name="f1.md")

    assert texts(screen, "h1") == ["Fares"]
    headings = screen.soup.select("article [id^=heading-]")
    assert [(each.name, each.get_text()) for each in headings] == [
        ("h2", "Fares"),
        ("h3", "Ferry"),
        ("h4", "Winter"),
    ]
    assert [each["href"] for each in screen.soup.select(".st-contents a")] == [
        f"#{h['id']}" for h in headings
    ]
    assert (texts(screen, "th"), texts(screen, "td")) == (["Route", "Adult"], ["Skye", "15"])
    assert "<script>" in screen.text and not screen.soup.select("article script")
    split = await visit("/document", base="rules", name="f1.md", view="passages")
    assert "Fares › Ferry › Winter" in split.text and "Route: Skye; Adult: 15" in split.text


async def test_a_long_table_goes_on_over_several_parts_under_its_header(desk, visit):
    rows = "".join(f"Pier {number},{number}\n" for number in range(1, 601))
    await upload(desk, "rules", "piers.csv", f"Name,Fee\n{rows}".encode())

    first, second, odd = [await visit("/document", base="rules", name="piers.csv", part=p) for p in "12x"]

    assert "Part 1 of 2" in first.text and "Part 1 of 2" in odd.text
    assert texts(second, "th") == ["Name", "Fee"]
    assert texts(first, "td:last-child") + texts(second, "td:last-child") == list(map(str, range(1, 601)))


async def test_scanned_pages_and_what_was_left_out_are_named_in_place(visit, monkeypatch):
    omission = Omission("knowledge.cannot_open", {"cause": "it is locked"})
    blocks = [Paragraph("Typed.", 1), OcrPage(2), Paragraph("Scanned.", 2), BlankPage(3), omission]
    monkeypatch.setattr(documents, "read_document", lambda name, data: Document("", None, "", (), blocks))

    shown = texts(await visit("/document", base="rules", name="returns.md"), "article > p")

    assert shown[:4] == ["page 1", "Typed.", "page 2 read by OCR", "Scanned."]
    assert shown[4] == "Left out: page 3 is a picture with no text."
    assert shown[5].startswith("Left out: ") and "it is locked" in shown[5]


async def test_a_file_that_cannot_be_read_says_why(folder, visit):
    (folder / "knowledge/rules/old.pdf").write_bytes(b"Not a PDF.")

    screen = await visit("/document", base="rules", name="old.pdf")

    assert screen.status == 200 and "PDF" in texts(screen, ".fd-notice")[0]
    assert (await visit("/document", base="rules", name="../../tools.py")).status == 404


async def test_a_question_finds_what_was_uploaded_to_a_base_that_is_not_saved_yet(visit):
    design = await visit("/agents/billing")
    assert all(ending in design.text for ending in FORMATS)
    design = await design.press("Upload", files=[("upload", ("f1.md", FARES))])

    found = await design.press("Search", {"query": "ferry to Skye"})

    link = found.soup.select_one(".st-passages a")
    assert link.get_text() == "Fares › Ferry › Winter"
    assert "Skye" in (await visit.client.get(link["href"])).text


@pytest.mark.parametrize(
    "state", [BaseState("embedding", 12, 414), BaseState("failed", problem="No network."), BaseState("ready")]
)
async def test_a_base_says_how_it_searches_and_is_followed_only_while_it_is_busy(visit, monkeypatch, state):
    monkeypatch.setattr(Library, "state", lambda self, workspace, base: state)

    design = await visit("/agents/rules")

    shown = design.soup.select_one(".st-index")
    assert shown.p.get_text() == state.sentence()
    assert shown.has_attr("data-poll") == bool(shown.progress) == state.is_busy
    if state.is_busy:
        assert 'value="12" max="414"' in (await visit.client.get(shown["data-poll"])).text


async def test_reasoning_effort_is_chosen_and_kept(desk, visit):
    saved = await (await visit("/agents/rules")).press("Save", {"reasoning_effort": "low"})
    await saved.press("Save", {"name": "Returns"})

    agent = desk.definitions.of("shop").written["rules"]
    assert (agent.name, agent.reasoning_effort) == ("Returns", "low")
