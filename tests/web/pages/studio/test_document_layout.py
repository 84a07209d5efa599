"""Where the Studio puts a document in its list, and a heading among the pages."""

from chat_app.abilities.knowledge.blocks import Document, Heading, OcrPage, Paragraph
from chat_app.desk.studio import documents


def texts(screen, selector):
    return [each.get_text().strip() for each in screen.soup.select(selector)]


async def test_a_heading_is_shown_on_the_page_of_the_text_under_it(visit, monkeypatch):
    blocks = [Heading("Hours"), Paragraph("From 9.", 1), Heading("Returns"), Heading("Sale", 2)]
    blocks += [Paragraph("None.", 2), OcrPage(3), Heading("Repairs"), Paragraph("Free.", 3)]
    monkeypatch.setattr(documents, "read_document", lambda name, data: Document("", None, "", (), blocks))

    shown = texts(await visit("/document", base="rules", name="returns.md"), "article > *")

    assert " | ".join(shown) == (
        "page 1 | Hours | From 9. | page 2 | Returns | Sale | None. | page 3 read by OCR | Repairs | Free."
    )


async def test_a_base_counts_its_documents_and_lists_the_unreadable_first(folder, visit):
    (folder / "knowledge/rules/zoo.pdf").write_bytes(b"Not a PDF.")

    design = await visit("/agents/rules")

    assert texts(design, "#piece-knowledge h3") == ["2 documents in rules"]
    assert texts(design, ".st-documents a")[0] == "zoo.pdf"
