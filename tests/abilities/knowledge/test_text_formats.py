import io
import json
import zipfile
from email.message import EmailMessage

import pytest

from chat_app.abilities.files.uploads import Upload, receive
from chat_app.abilities.knowledge.blocks import Heading, OcrPage, Omission, Paragraph, Table, Unreadable
from chat_app.abilities.knowledge.passages import split
from chat_app.abilities.knowledge.readers import as_text, read_document


def read(name, content):
    return read_document(name, content.encode() if isinstance(content, str) else content)


def passages(name, content):
    return [(passage.trail, passage.text) for passage in split(read(name, content).blocks)]


def epub(chapters, others=None, doctype="", title="Guide"):
    items = "".join(f'<item id="c{n}" href="{name}"/>' for n, name in enumerate(chapters))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in range(len(chapters)))
    files = {
        "META-INF/container.xml": '<container><rootfile full-path="b/a.opf"/></container>',
        "b/a.opf": f"{doctype}<package><metadata><title>{title}</title></metadata><manifest>{items}"
        f'<item id="toc" href="toc.ncx"/></manifest><spine>{spine}</spine></package>',
        **{f"b/{name}": text for name, text in sorted(chapters.items()) if text},
        **(others or {}),
    }
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as book:
        for name, text in files.items():
            book.writestr(name, text)
    return buffer.getvalue()


def mail(text, **options):
    message = EmailMessage()
    message["Subject"], message["From"] = "Tarifas del año", "ana@shop.example"
    message.set_content(text, **options)
    return message


def test_restructured_text_is_read_with_sphinxs_additions():
    text = """\
Fees
====

.. role:: strike

.. Cost: 2

Now :strike:`25` 15\\ :sup:`99` for 20*30*40, see :ref:`the rules <rules>` [1]_.

.. [1] Not in May.

.. note:: Bring a coat.

Trips
-----

.. versionchanged:: 2.0
   Cars pay **more**.

.. code-block:: sh
   :caption: Book

   book <trip>

===== ===== ===
Trip  Child Car
===== ===== ===
Quay        55
===== ===== ===

c. Pay.
d. Board.
"""
    assert read("a.rst", text).title == "Fees"
    assert passages("a.rst", text) == [
        ("Fees", "Now 15⁹⁹ for 20*30*40, see the rules (Not in May.).\nNote: Bring a coat."),
        (
            "Fees › Trips",
            "Changed in 2.0\nCars pay more.\nbook <trip>\nTrip: Quay; Car: 55\nc. Pay.\nd. Board.",
        ),
    ]


@pytest.mark.parametrize(
    "directive",
    ["include:: {}", "literalinclude:: {}", "raw:: html\n   :file: {}", "csv-table::\n   :file: {}"],
)
def test_restructured_text_opens_no_other_file_and_says_so(tmp_path, directive):
    (other := tmp_path / "other.txt").write_text("Private")
    document = read("a.rst", f"Hello\n\n.. {directive.format(other)}\n")
    assert [type(block) for block in document.blocks] == [Paragraph, Omission]
    assert "Private" not in as_text(document)


def test_a_book_is_read_in_its_order_with_its_styles_and_chapter_titles():
    book = epub(
        {
            "z.xhtml": '<head><title/><script src="a.js"/><link rel="stylesheet" href="a.css"/></head>'
            '<body><h1>Fees</h1><p><a id="top"/>Now <span class="old">25</span>15.</p></body></html>',
            "a.xhtml": "<p>Dogs are welcome.</p>",
        },
        {
            "b/a.css": ".old {text-decoration: line-through}",
            "b/toc.ncx": '<navPoint><navLabel>Pets</navLabel><content src="a.xhtml"/></navPoint>',
        },
    )
    assert read("a.epub", book).title == "Guide"
    assert passages("a.epub", book) == [("Fees", "Now 15."), ("Pets", "Dogs are welcome.")]


def test_a_book_opens_nothing_outside_itself(tmp_path):
    (other := tmp_path / "other.html").write_text("Private")
    document = read("a.epub", epub({"a.xhtml": "Hello", str(other): ""}))
    assert [type(block) for block in document.blocks] == [Paragraph, Omission]
    book = epub(
        {"a.xhtml": "Hello"}, doctype=f'<!DOCTYPE p [<!ENTITY a SYSTEM "{other}">]>', title="Guide &a;"
    )
    assert read("a.epub", book).title == "Guide"


def test_a_book_of_pictures_says_that_they_were_left_out():
    book = epub({"a.xhtml": "Hello", **{f"{n}.xhtml": '<img src="a.png"/>' for n in range(4)}})
    assert read("a.epub", book).blocks[-1] == Omission("knowledge.mostly_pictures")


def test_a_book_with_drm_is_refused():
    lock = {"META-INF/encryption.xml": '<encryption><CipherReference URI="b/a.xhtml"/></encryption>'}
    with pytest.raises(Unreadable, match="encrypted"):
        read("a.epub", epub({"a.xhtml": "x9f"}, lock))


def test_a_message_is_read_once_as_it_is_shown_and_names_its_attachments():
    message = mail("Now 2515.")
    message.add_alternative("<p>Now <s>25</s>15.</p>", subtype="html")
    message.add_attachment(b"%PDF", "application", "pdf", filename="fees.pdf")
    document = read("a.eml", bytes(message))
    assert document.title == "Tarifas del año"
    assert passages("a.eml", bytes(message)) == [("Tarifas del año", "From: ana@shop.example\nNow 15.")]
    assert document.blocks[-1] == Omission("knowledge.attachments_left_out", {"names": "fees.pdf"})


@pytest.mark.parametrize(
    ("text", "charset"), [("Año: 5 €", "iso-8859-15"), ("退货须知", "gb2312"), ("Цена", "koi8-r")]
)
def test_a_forwarded_message_is_read_in_its_own_charset(text, charset):
    message = mail("See below.")
    message.add_attachment(mail(text, charset=charset, cte="base64"))
    assert as_text(read("a.eml", bytes(message))).endswith(text)


def test_json_keeps_each_value_with_its_key_and_its_record():
    text = """{"plans": [{"name": "Home", "price": {"month": 19.90}, "tags": ["a", "b"], "old": null},
        {"name": "Business", "extras": [{"name": "Phone", "fee": 5}], "note": "<p>Now <s>25</s>15</p>"}],
        "open": true, "flags": [{"a": 1, "b": 1, "c": 1}]}"""
    assert passages("a.json", text) == [
        ("plans", "name: Home; price month: 19.90; tags: a, b"),
        ("plans › Business", "name: Business"),
        ("plans › Business › extras", "name: Phone; fee: 5"),
        ("plans › Business", "note: Now 15"),
        ("", "open: true"),
        ("flags", "a: 1; b: 1; c: 1"),
    ]


def test_broken_json_names_its_line():
    with pytest.raises(Unreadable, match="line 3, column 1"):
        read("a.json", '{\n"a": 1\n"b": 2}')


@pytest.mark.parametrize(
    "table",
    [
        "Trip     Child   Car\n-----    -----   ---\nOld quay         55\nCape     9       60",
        "Trip\tChild\tCar\nOld quay\t\t55\nCape\t9\t60",
        "| Trip | Child | Car |\n|--|--|--|\n| Old quay | | 55 |\n| Cape | 9 | 60 |",
    ],
)
def test_a_table_in_plain_text_keeps_its_columns(table):
    assert passages("a.txt", f"Fares are:\n{table}") == [
        ("", "Fares are:\nTrip: Old quay; Car: 55\nTrip: Cape; Child: 9; Car: 60")
    ]


def test_short_lines_of_plain_text_stay_apart():
    assert passages("a.txt", "Flat 12\n300 Quay St") == [("", "Flat 12\n300 Quay St")]


def test_a_passage_has_its_heading_path_its_caption_and_its_ocr_label():
    fares = Table(["Trip", "Car"], [["Quay", "55"]], "Summer", page=2)
    blocks = [Heading("Ferry"), Heading("Fares", 2), Paragraph("Pay aboard.", 1), OcrPage(2), fares]
    assert [(each.headings, each.page, each.text) for each in split(blocks)] == [
        (("Ferry", "Fares"), 1, "Pay aboard."),
        (("Ferry", "Fares", "Summer"), 2, "[OCR] Trip: Quay; Car: 55"),
    ]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.epub", epub({"a.xhtml": "Dogs are welcome."})),
        ("a.eml", bytes(mail("Dogs are welcome."))),
        ("a.rst", b"Dogs are *welcome*."),
        ("a.mdx", b"<Note>Dogs are welcome.</Note>"),
        ("a.json", json.dumps(["Dogs are welcome."]).encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_person_can_attach_each_format_in_the_chat(name, data):
    assert "Dogs are welcome." in receive(Upload(name, data), []).text
