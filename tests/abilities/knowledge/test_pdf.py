"""PDFs are read as their pages show them. The pages are drawn here, operator by operator."""

import io

import pypdfium2 as pdfium
import pytest
from pypdf import PdfWriter
from pypdf.annotations import FreeText
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, NumberObject, TextStringObject

from chat_app.abilities.knowledge.blocks import BlankPage, Heading, OcrPage, Paragraph, Table, Unreadable
from chat_app.abilities.knowledge.formats import ocr
from chat_app.abilities.knowledge.formats.pdf import read_pdf
from chat_app.abilities.knowledge.passages import split
from chat_app.abilities.knowledge.readers import read_document
from chat_app.text.catalogue import t
from tests.support.documents import PICTURE, pdf, saved

FARES = [["Route", "Adult", "Child", "Car"], ["Harbour", "12", "6", "40"], ["Lighthouse", "18", "", "55"]]
FARE_LINES = ["Route: Harbour; Adult: 12; Child: 6; Car: 40", "Route: Lighthouse; Adult: 18; Car: 55"]
XS = [72, 200, 280, 360, 440]
needs_ocr = pytest.mark.skipif(not ocr.is_installed(), reason="The ocr extra is not installed.")


def text(x, y, words, size=10, state=""):
    return f"q BT /F {size} Tf {state} {x} {y} Td ({words}) Tj ET Q\n".encode("cp1252")


def line(x0, y0, x1, y1):
    return f"{x0} {y0} m {x1} {y1} l S\n".encode()


def table(rows, top=650, *, by_column=False):
    places = [(r, c) for r in range(len(rows)) for c in range(len(rows[0])) if rows[r][c]]
    places.sort(key=lambda place: place[by_column])
    return b"".join(text(XS[c] + 4, top - 14 - 20 * r, rows[r][c]) for r, c in places)


def level_rules(*rows, top=650, left=XS[0]):
    return b"".join(line(left, top - 20 * row, XS[-1], top - 20 * row) for row in rows)


def upright_rules(xs, rows, top=650):
    return b"".join(line(x, top, x, top - 20 * rows) for x in xs)


def lines_of(data):
    lines = []
    for block in read_pdf(data):
        if isinstance(block, Table):
            lines += map(block.line, block.rows)
        elif isinstance(block, Heading | Paragraph):
            lines.append(block.text)
    return lines


def edited(data, change):
    writer = PdfWriter(io.BytesIO(data))
    change(writer)
    return saved(writer.write)


@pytest.fixture
def no_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)


@pytest.mark.parametrize("by_column", [False, True])
@pytest.mark.parametrize(
    "rules",
    [
        b"",
        level_rules(0, 1, 3),
        level_rules(0, 1, 2, 3) + upright_rules(XS, 3),
        level_rules(1, 2) + upright_rules(XS[1:-1], 3),
        level_rules(0, 1, 3) + upright_rules(XS, 3),
        level_rules(0, 1, 2, 3) + upright_rules(XS, 1) + upright_rules([XS[0], XS[-1]], 3),
        level_rules(0, 1, 2, 3, left=XS[1]) + upright_rules(XS[1:], 3),
    ],
    ids=["unruled", "three rules", "grid", "inner lines", "columns only", "header only", "labels outside"],
)
def test_a_value_stays_in_its_column_beside_an_empty_cell(rules, by_column):
    assert lines_of(pdf(table(FARES, by_column=by_column) + rules)) == FARE_LINES


@pytest.mark.parametrize("rotate", [0, 90, 180])
@pytest.mark.parametrize("turn", ["0 1 -1 0 700 0", "-1 0 0 -1 612 792", "0 -1 1 0 -200 700"])
def test_a_turned_page_is_read_upright(turn, rotate):
    data = pdf(f"{turn} cm\n".encode() + table(FARES) + level_rules(0, 1, 3))
    assert lines_of(edited(data, lambda writer: writer.pages[0].rotate(rotate))) == FARE_LINES


@pytest.mark.parametrize("is_ruled", [False, True])
@pytest.mark.parametrize("repeated", [[], FARES[:1]])
def test_a_table_keeps_its_header_on_the_next_page(repeated, is_ruled):
    def page(rows):
        return table(rows) + (level_rules(*range(len(rows) + 1)) + upright_rules(XS, len(rows))) * is_ruled

    data = pdf(page(FARES), page([*repeated, ["Reef", "", "9", "70"]]))
    assert lines_of(data) == [*FARE_LINES, "Route: Reef; Child: 9; Car: 70"]
    assert [block.page for block in read_pdf(data) if isinstance(block, Table)] == [1, 2]


def test_another_table_on_the_next_page_has_its_own_header():
    other = [["Extra", "Day", "Week", "Deposit"], ["Kayak", "20", "90", "350"], ["Bike", "8", "40", "200"]]
    assert "Extra: Kayak; Day: 20; Week: 90; Deposit: 350" in lines_of(pdf(table(FARES), table(other)))


@pytest.mark.parametrize("is_ruled", [False, True])
def test_a_merged_cell_counts_for_each_of_its_rows(is_ruled):
    rows = [["Zone", "Service", "Small", "Large"], ["", "Standard", "9", "14"], ["", "Express", "29", "35"]]
    rules = level_rules(0, 1, 3) + level_rules(2, left=XS[1]) + upright_rules(XS, 3)
    assert lines_of(pdf(table(rows) + text(76, 606, "Islands") + rules * is_ruled)) == [
        "Zone: Islands; Service: Standard; Small: 9; Large: 14",
        "Zone: Islands; Service: Express; Small: 29; Large: 35",
    ]


def test_a_header_over_two_columns_names_both():
    rows = [["Route", "Adult", "Child", "Car"], ["Harbour", "12", "6", "40"], ["Reef", "18", "9", "55"]]
    page = text(236, 656, "Summer") + line(200, 651, 320, 651) + table(rows)
    assert lines_of(pdf(page))[1] == "Route: Reef; Summer Adult: 18; Summer Child: 9; Car: 55"


def test_labels_and_values_have_no_header_and_a_wrapped_value_stays_whole():
    rows = [["Arrival", "from 15:00"], ["Parking", "12 euros"], ["Pets", "Welcome in all rooms on the"]]
    assert lines_of(pdf(table(rows) + text(204, 584, "ground floor"))) == [
        "Arrival: from 15:00",
        "Parking: 12 euros",
        "Pets: Welcome in all rooms on the ground floor",
    ]


@pytest.mark.parametrize(
    ("mark", "expected"),
    [
        (line(124, 603, 135, 603), "A day costs 15 euros."),
        (b"124 602.5 11 0.6 re f", "A day costs 15 euros."),
        (line(124, 599, 135, 607), "A day costs 15 euros."),
        (line(124, 598.5, 135, 598.5), "A day costs 25 15 euros."),
        (line(20, 603, 500, 603), "A day costs 25 15 euros."),
    ],
    ids=["line", "thin box", "slash", "underline", "a chart's line"],
)
def test_a_struck_out_price_is_left_out(mark, expected):
    page = text(69.5, 600, "A day costs 25 15 euros.")
    assert lines_of(pdf(page + mark)) == [expected]


def test_raised_and_lowered_digits_do_not_join_the_number():
    def small(digits, rise):
        return f"/F 6 Tf {rise} Ts ({digits}) Tj /F 10 Tf 0 Ts"

    page = f"BT /F 10 Tf 72 600 Td ($19) Tj {small(99, 4)} ( for 40) Tj {small(1, 4)}"
    page += f" ( kg of CO) Tj {small(2, -2)} ET"
    assert lines_of(pdf(page.encode())) == ["$19⁹⁹ for 40¹ kg of CO₂"]


@pytest.mark.parametrize(
    "hidden",
    [
        text(72, 500, "Cost 17.35", state="1 g"),
        text(72, 500, "Cost 17.35", state="3 Tr"),
        text(72, 500, "Cost 17.35", size=0.5),
        text(900, 500, "Cost 17.35"),
        text(72, 500, "Cost 17.35") + b"70 495 80 16 re f",
        b"q 0 0 10 10 re W n " + text(72, 500, "Cost 17.35") + b"Q ",
        text(72, 600, "Lantern 17.35") + b"q 1 g 70 595 80 16 re f Q ",
    ],
    ids=["white", "unpainted", "tiny", "off the page", "blacked out", "clipped", "overwritten"],
)
def test_text_that_the_page_does_not_show_is_left_out(hidden):
    assert lines_of(pdf(hidden + b"\n" + text(72, 600, "Lantern 49"))) == ["Lantern 49"]


def test_white_text_on_a_dark_box_is_read():
    assert lines_of(pdf(b"70 595 80 16 re f " + text(72, 600, "Lantern 49", state="1 g"))) == ["Lantern 49"]


@pytest.mark.parametrize("across", [False, True], ids=["drawn down", "drawn across"])
def test_two_columns_are_read_one_after_the_other(across):
    columns = [
        [f"the {side} column goes on and on in line {n} of it" for n in "abcdefg"] for side in ("one", "two")
    ]
    places = sorted(((c, r) for c in range(2) for r in range(7)), key=lambda place: place[across])
    page = b"".join(text(72 + 230 * c, 600 - 12 * r, columns[c][r]) for c, r in places)
    assert " ".join(lines_of(pdf(page))) == " ".join(columns[0] + columns[1])


def test_a_heading_that_was_drawn_last_still_comes_first_and_is_the_title():
    data = pdf(text(72, 600, "Refunds take five days to arrive.") + text(72, 640, "Refunds", size=18))
    data = edited(data, lambda writer: writer.add_metadata({"/Title": "Microsoft Word - final2.doc"}))
    document = read_document("a.pdf", data)
    assert document.title == "Refunds"
    assert [type(block) for block in document.blocks] == [Heading, Paragraph]


def test_a_hyphen_at_the_end_of_a_line_stays_only_if_it_belongs_to_the_word():
    rows = [
        "A non-refundable fare has no cancel-",
        "lation, and a voucher is just as non-",
        "refundable: see form KL-",
        "44.",
    ]
    page = b"".join(text(72, 600 - 12 * n, row) for n, row in enumerate(rows))
    assert lines_of(pdf(page)) == [
        "A non-refundable fare has no cancellation, and a voucher is just as non-refundable: see form KL-44."
    ]


def with_glyph_names(data, *names):
    """Renames the glyphs of the codes from "a" on."""

    def change(writer):
        font = writer.pages[0]["/Resources"]["/Font"]["/F"]
        differences = ArrayObject([NumberObject(ord("a")), *map(NameObject, names)])
        font[NameObject("/Encoding")] = DictionaryObject({NameObject("/Differences"): differences})

    return edited(data, change)


def test_a_ligature_is_spelt_out():
    assert lines_of(with_glyph_names(pdf(["anish"]), "/fi")) == ["finish"]


def test_a_font_that_does_not_name_its_letters_is_refused_with_the_cause(no_ocr):
    data = with_glyph_names(pdf(["abc cab bca"]), "/uniE001", "/uniE002", "/uniE003")
    _, omission = read_pdf(data)
    assert "font does not say which letters" in t(omission.key, "en", **omission.values)


def test_form_values_and_ticks_stand_beside_their_labels():
    def change(writer):
        def field(kind, name, box, **values):
            entries = {"/Subtype": "/Widget", "/FT": kind} | {f"/{key}": v for key, v in values.items()}
            widget = DictionaryObject(
                {
                    NameObject(k): NameObject(v) if v[0] == "/" else TextStringObject(v)
                    for k, v in entries.items()
                }
            )
            widget[NameObject("/T")] = TextStringObject(name)
            widget[NameObject("/Rect")] = ArrayObject(map(NumberObject, box))
            return writer.add_annotation(0, widget).indirect_reference

        fields = [
            field("/Tx", "fee", (110, 596, 200, 610), V="35 euros"),
            field("/Btn", "pets", (60, 498, 70, 508)),
        ]
        writer.root_object[NameObject("/AcroForm")] = DictionaryObject(
            {NameObject("/Fields"): ArrayObject(fields)}
        )
        writer.add_annotation(0, FreeText(text="Closed in May", rect=(72, 400, 200, 414)))

    drawn = b"60 448 9 9 re S " + line(60, 448, 69, 457) + text(74, 450, "Smoking")
    data = edited(pdf(text(72, 600, "Fee:") + text(74, 500, "Pets") + drawn), change)
    assert lines_of(data) == ["Fee: 35 euros", "☐ Pets", "☑ Smoking", "Closed in May"]


def scanned(data, degrees=0):
    picture = pdfium.PdfDocument(data)[0].render(2).to_pil().crop((100, 200, 950, 480))
    picture = picture.rotate(degrees, expand=True, fillcolor="white", resample=2)
    return saved(lambda file: picture.save(file, "PDF", resolution=144))


def test_without_the_extra_a_scan_is_left_out_with_the_command_that_adds_it(no_ocr):
    stamped = b"q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \x80 EI Q " + text(72, 20, "Page 1")
    assert BlankPage(1) in read_pdf(pdf(stamped))
    assert BlankPage(1) in read_pdf(scanned(pdf(table(FARES))))
    assert "uv sync --extra ocr" in str(Unreadable("knowledge.scanned"))


def test_a_scanners_own_text_layer_is_read_and_labelled(no_ocr):
    _, *blocks = read_pdf(pdf(PICTURE + b"\n" + text(120, 500, "Hail is covered.", state="3 Tr")))
    assert blocks == [OcrPage(1), Paragraph("Hail is covered.", 1)]


@needs_ocr
@pytest.mark.parametrize("degrees", [1.5, 180])
def test_a_scan_is_read_by_ocr_and_labelled(degrees):
    (passage,) = split(read_document("a.pdf", scanned(pdf(table(FARES)), degrees)).blocks)
    assert passage.text.startswith("[OCR]")
    assert all(each in passage.text for each in FARE_LINES)


def test_text_cut_off_at_the_edge_of_its_cell_does_not_run_into_the_next():
    overlong = b"q 200 500 74 200 re W n " + text(204, 596, "18 if booked by 1 May 2031") + b"Q "
    rows = [*FARES[:2], ["Reef", "", "9", "55"]]
    assert (
        lines_of(pdf(table(rows) + overlong))[1] == "Route: Reef; Adult: 18 if booked by; Child: 9; Car: 55"
    )


def test_an_invoices_fields_are_no_part_of_the_table_below_them():
    fields = text(76, 656, "Date: 3 May") + text(284, 656, "Number: 88")
    assert lines_of(pdf(fields + table(FARES)))[-2:] == FARE_LINES


def test_thousands_stay_together_and_neighbouring_cells_apart():
    assert lines_of(pdf(text(72, 600, "It costs 1") + text(115, 600, "200 euros."))) == [
        "It costs 1 200 euros."
    ]
    # A spreadsheet sets figures right and words left, so they nearly touch.
    rows = [("Plan", "Discount", "Fee"), ("Annual", "15%", "R$ 120"), ("Weekly", "10%", "R$ 9")]
    page = b"".join(
        text(72, 600 - 13 * n, a) + text(151 if n else 132, 600 - 13 * n, b) + text(174, 600 - 13 * n, c)
        for n, (a, b, c) in enumerate(rows)
    )
    assert lines_of(pdf(page))[0] == "Plan: Annual; Discount: 15%; Fee: R$ 120"


def test_glyphs_that_are_only_numbered_in_order_of_use_are_not_indexed(no_ocr):
    _, omission = read_pdf(pdf(text(72, 600, r"""!"#$ %&' \(#\)*+ "#,, -#$% !&""")))
    assert omission.key == "knowledge.pdf_unmapped"
