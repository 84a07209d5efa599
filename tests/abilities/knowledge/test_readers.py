import random
import unicodedata
import zipfile
from datetime import datetime

import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given, settings
from hypothesis import strategies as st

from chat_app.abilities.knowledge.blocks import Paragraph, Unreadable
from chat_app.abilities.knowledge.passages import MOST_TOKENS, split
from chat_app.abilities.knowledge.readers import FORMATS, read_document
from chat_app.text.tokens import estimate_tokens
from tests.support.documents import PICTURE, excel, pdf, saved, word

SPANISH = (
    "# Política\n\n## Cancelación\n\nLa cancelación es gratuita hasta el día anterior; después cuesta 30 €.\n"
)
CHINESE = (
    "# 书店须知\n\n## 退货\n\n购书后七天内，凭小票可以退货。拆封的图书不能退款，但有质量问题的可以更换。\n"
)
TOO_MANY_BYTES = 51 * 2**20
RATES = 'Sala,Precio,Notas\nÑandú,25,"Café, té y agua"\nReunión,80,Proyección incluida\n'
RATE_ROWS = [
    ("Ñandú", "Sala: Ñandú; Precio: 25; Notas: Café, té y agua"),
    ("Reunión", "Sala: Reunión; Precio: 80; Notas: Proyección incluida"),
]


def passages(name, content):
    data = content.encode() if isinstance(content, str) else content
    document = read_document(name, data)
    return [(passage.section, passage.text) for passage in split(document.blocks, document.title)]


def test_markdown_is_split_at_headings_and_loses_its_markup():
    text = (
        "---\ntitle: Terms\n---\n# Terms\n\n## Payment\n\nPay by **card** or [cash](http://example.com):\n\n"
        "1. Ask.\n2. Pay.\n\n```\n# not a heading\n```\n\n"
        "Rates\n-----\n\n| Room | Price |\n|--|--|\n| Loft | 90 |\n"
    )
    assert passages("terms.md", text) == [
        ("Payment", "Pay by card or cash:\n1. Ask.\n2. Pay.\n# not a heading"),
        ("Rates", "Room: Loft; Price: 90"),
    ]


def test_html_keeps_its_content_and_drops_its_furniture():
    page = """<html><head><title>Visit</title><style>p {}</style></head><body><nav>Home</nav>
        <script>track()</script><p>Doors open<br>at <b>nine</b>.</p><p hidden>Draft</p><h2>Fees</h2>
        <table><tr><th>Day<th>Who<th>Fee
        <tr><td rowspan=2>Monday<td>Adult<td>&euro;8<tr><td>Child<td>€3</table>"""
    assert passages("visit.html", page) == [
        ("Visit", "Doors open at nine."),
        ("Fees", "Day: Monday; Who: Adult; Fee: €8\nDay: Monday; Who: Child; Fee: €3"),
    ]


def test_plain_text_is_unwrapped_and_its_titles_are_found():
    text = (
        "RETURNS\n\nYou may return any item within thirty days, as long as you\nstill have the receipt.\n\n"
        "Contact\n=======\n\nPhone: 555 0100\n\nWe answer within a day.\n"
    )
    assert passages("notes.txt", text) == [
        ("RETURNS", "You may return any item within thirty days, as long as you still have the receipt."),
        ("Contact", "Phone: 555 0100\nWe answer within a day."),
    ]


def test_lines_that_only_look_like_titles_can_still_be_found():
    text = "Towels are free\n\nParking is behind\n\nAsk at the desk."
    assert passages("list.txt", text) == [("", "Towels are free"), ("Parking is behind", "Ask at the desk.")]
    assert passages("list.md", "# Closed on Sundays\n\n# Open on Mondays") == [
        ("", "Closed on Sundays"),
        ("", "Open on Mondays"),
    ]


def test_word_gives_headings_tables_and_accepted_changes():
    def build(document):
        document.add_heading("Leave", 1)
        changed = document.add_paragraph("You have ")._p
        changed.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>20</w:delText></w:r></w:del>"))
        changed.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>25 days.</w:t></w:r></w:ins>"))
        document.add_paragraph().add_run("Allowances").bold = True
        table = document.add_table(2, 2)
        for cell, text in zip(table._cells, ["Meal", "Limit", "Lunch", "12"], strict=True):
            cell.text = text

    assert passages("staff.docx", word(build)) == [
        ("Leave", "You have 25 days."),
        ("Allowances", "Meal: Lunch; Limit: 12"),
    ]


def test_a_pdf_gives_pages_and_headings_without_its_running_footer():
    pages = [
        ["Read this before you sign."],
        [("Daños", 16), "El granizo está cubierto."],
        ["Floods are not."],
    ]
    found = list(split(read_document("policy.pdf", pdf(*pages, footer="- {} -")).blocks))
    assert [(each.section, each.page, each.text) for each in found] == [
        ("p. 1", 1, "Read this before you sign."),
        ("Daños", 2, "El granizo está cubierto."),
        ("Daños", 3, "Floods are not."),
    ]


def test_words_that_a_typesetter_only_moved_apart_stay_apart():
    typeset = b"BT /F 11 Tf 72 700 Td [(Hail)-250(is)-250(co)20(vered.)] TJ ET"
    assert passages("policy.pdf", pdf(typeset)) == [("p. 1", "Hail is covered.")]


def test_a_pdf_locked_only_against_editing_is_read():
    assert passages("policy.pdf", pdf(["Hail is covered."], password="")) == [("p. 1", "Hail is covered.")]


def test_excel_cells_read_as_they_are_shown():
    rows = [
        ["Rates for 2030"],
        [],
        ["Room", "From", "Price", "Tax"],
        ["Loft", datetime(2030, 5, 1), 90.5, 0.07],
    ]
    book = excel({"Summer": rows}, {"C4": "#,##0.00 [$€-C0A]", "D4": "0%"})
    assert passages("rates.xlsx", book) == [
        ("Summer", "Room: Loft; From: 2030-05-01; Price: 90.50 €; Tax: 7%")
    ]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("gb18030" if "书" in text else "cp1252"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: unicodedata.normalize("NFD", text),
    ],
)
@pytest.mark.parametrize(
    ("name", "text"), [("a.md", SPANISH), ("a.md", CHINESE), ("a.txt", SPANISH), ("a.csv", RATES)]
)
def test_a_file_reads_the_same_however_it_was_saved(name, text, resave):
    assert passages(name.upper(), resave(text)) == passages(name, text)


@pytest.mark.parametrize(
    "text",
    [
        RATES,
        "Sala;Precio;Notas\nÑandú;25;Café, té y agua\nReunión;80;Proyección incluida\n",
        "Sala\tPrecio\tNotas\nÑandú\t25\tCafé, té y agua\nReunión\t80\tProyección incluida\n",
        "sep=|\nSala|Precio|Notas\nÑandú|25|Café, té y agua\nReunión|80|Proyección incluida\n",
        f"```csv\n{RATES}---,---,---\n```\n",
        "Tarifas, en euros\n\n" + RATES,
        "Tarifas,,\nActualizado:,2030-01-31,\n" + RATES,
        "Tarifas;;\n;;\nSala;Precio;Notas\nÑandú;25;Café, té y agua\n;;\nReunión;80;Proyección incluida\n",
    ],
)
def test_a_table_gives_its_rows_whatever_its_separator_or_title(text):
    assert passages("rates.csv", text) == RATE_ROWS


def test_decimal_commas_are_not_taken_for_separators():
    assert passages("a.csv", "Sala;Precio, EUR\nFocus;25,50\n") == [
        ("Focus", "Sala: Focus; Precio, EUR: 25,50")
    ]


def _zip(size):
    def write(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("word/document.xml", bytes(size))

    return saved(write)


@pytest.mark.parametrize(
    ("name", "make", "reason"),
    [
        ("a.pdf", lambda: pdf(PICTURE), "scanned"),
        ("a.pdf", lambda: pdf(["Secret."], password="pw"), "encrypted"),
        ("a.pdf", lambda: pdf(["Cut short."])[:200], "corrupt"),
        ("a.pdf", lambda: pdf(b" " * TOO_MANY_BYTES), "too large once unpacked"),
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "is encrypted"),
        ("a.docx", lambda: _zip(TOO_MANY_BYTES), "too large once unpacked"),
        ("a.xlsx", lambda: _zip(10), "corrupt"),
        ("a.xls", lambda: b"\xd0\xcf\x11\xe0", "old Office format"),
        ("a.txt", lambda: bytes(TOO_MANY_BYTES), "too large: the limit is 50 MB"),
        ("a.txt", lambda: random.Random(1).randbytes(4000), "binary"),
        ("a.md", lambda: b" \n", "empty"),
        ("a.exe", lambda: b"MZ", "cannot be read"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(name, make, reason):
    with pytest.raises(Unreadable, match=reason):
        read_document(name, make())


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.sampled_from(sorted(FORMATS)), st.text('<>/"|,;#-\n ab退1').map(str.encode) | st.binary())
def test_any_bytes_give_text_or_a_reason(suffix, data):
    try:
        assert all(text.strip() for _, text in passages(f"a{suffix}", data))
    except Unreadable as why:
        assert why.sentence("es") != why.sentence("en")


@pytest.mark.parametrize("sentence", ["The ferry leaves at nine. ", "渡轮九点出发。", "x", "渡"])
def test_a_long_paragraph_is_cut_to_size_and_nothing_is_lost(sentence):
    texts = [passage.text for passage in split([Paragraph(sentence * 3000)])]
    assert max(map(estimate_tokens, texts)) <= MOST_TOKENS
    assert "".join(texts).replace(" ", "") == sentence.replace(" ", "") * 3000
    assert all(text.endswith(sentence.strip()) for text in texts)
