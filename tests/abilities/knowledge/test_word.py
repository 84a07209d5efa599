import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from chat_app.abilities.knowledge.blocks import Unreadable
from chat_app.abilities.knowledge.readers import read_document
from tests.support.documents import word
from tests.support.office import edited, lines, omissions, strict

NAMESPACES = (
    f'{nsdecls("w", "m")} xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
    'xmlns:v="urn:schemas-microsoft-com:vml"'
)


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(code, result, form=""):
    mark = '<w:r><w:fldChar w:fldCharType="{}">{}</w:fldChar></w:r>'.format
    instruction = f"<w:r><w:instrText>{code}</w:instrText></w:r>"
    return mark("begin", form) + instruction + mark("separate", "") + run(result) + mark("end", "")


def with_paragraphs(*contents, prepare=lambda document: None):
    def build(document):
        prepare(document)
        for content in contents:
            document.element.body.insert(-1, parse_xml(f"<w:p {NAMESPACES}>{content}</w:p>"))

    return word(build)


BOX = (
    f"<w:pict><v:shape><w:txbxContent><w:p>{run('Free on Sundays')}</w:p></w:txbxContent></v:shape></w:pict>"
)
HALF = "<m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f>"


@pytest.mark.parametrize(
    ("content", "read"),
    [
        (run("25", "<w:strike/>") + run("15"), "15"),
        (run("25", "<w:dstrike/>") + run("15", '<w:strike w:val="0"/>'), "15"),
        (run("17", '<w:vanish w:val="true"/>') + run("49"), "49"),
        (run("19") + run("99", '<w:vertAlign w:val="superscript"/>'), "19⁹⁹"),
        (run("19") + run("99", '<w:position w:val="8"/>'), "19⁹⁹"),
        (run("CO") + run("2", '<w:vertAlign w:val="subscript"/>'), "CO₂"),
        (run("90") + "<w:r><w:tab/></w:r>" + run("255"), "90 | 255"),
        (f"<w:moveFrom>{run('Old')}</w:moveFrom><w:moveTo>{run('New')}</w:moveTo>", "New"),
        (f"<w:sdt><w:sdtContent>{run('Vigo')}</w:sdtContent></w:sdt>", "Vigo"),
        (
            f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{run('Click')}</w:sdtContent></w:sdt>",
            "",
        ),
        (field("REF price", "15"), "15"),
        (field("TOC", "Prices 3"), ""),
        (field("FORMCHECKBOX", "", "<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>"), "☒"),
        ('<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>', "✓"),
        (f"<m:oMath>{HALF}</m:oMath>", "1/2"),
    ],
)
def test_a_line_reads_as_word_shows_it(content, read):
    assert lines("a.docx", with_paragraphs(run("Is ") + content)) == [f"Is {read}".strip()]


def test_styles_strike_and_hide_too():
    def build(document):
        old = document.styles.add_style("Old", WD_STYLE_TYPE.CHARACTER)
        old.font.strike = True
        document.styles.add_style("Older", WD_STYLE_TYPE.CHARACTER).base_style = old
        document.styles.add_style("Internal", WD_STYLE_TYPE.PARAGRAPH).font.hidden = True
        price = document.add_paragraph("Costs ")
        price.add_run("25", "Older")
        price.add_run("15.")
        document.add_paragraph("Our margin is 9.", "Internal")

    assert lines("a.docx", word(build)) == ["Costs 15."]


def test_automatic_numbers_count_by_level_and_restart_where_told():
    def define(document):
        numbering = document.part.numbering_part.element
        level = '<w:lvl w:ilvl="{}"><w:start w:val="1"/><w:numFmt w:val="{}"/><w:lvlText w:val="{}"/></w:lvl>'
        levels = level.format(0, "upperRoman", "Part %1") + level.format(1, "lowerLetter", "%1(%2)")
        restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride>'
        numbering.insert(
            0, parse_xml(f'<w:abstractNum {NAMESPACES} w:abstractNumId="70">{levels}</w:abstractNum>')
        )
        for name, override in ((71, ""), (72, restart)):
            entry = f'<w:num {NAMESPACES} w:numId="{name}"><w:abstractNumId w:val="70"/>{override}</w:num>'
            numbering.append(parse_xml(entry))

    def item(name, level, mark=""):
        numbered = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{name}"/></w:numPr>'
        return f"<w:pPr>{numbered}<w:rPr>{mark}</w:rPr></w:pPr>" + ("" if mark else run("x"))

    items = [
        item(71, 0),
        item(71, 1),
        item(71, 1),
        item(71, 0, "<w:del/>"),
        item(71, 0),
        item(71, 1),
        item(72, 0),
    ]
    assert lines("a.docx", with_paragraphs(*items, prepare=define)) == [
        "Part I x",
        "I(a) x",
        "I(b) x",
        "Part II x",
        "II(a) x",
        "Part IX x",
    ]


def test_a_text_box_is_read_once_after_its_paragraph():
    both = f"<mc:AlternateContent><mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback>"
    both += "</mc:AlternateContent>"
    assert lines("a.docx", with_paragraphs(f"<w:r>{both}</w:r>{run('Entry is 5.')}")) == [
        "Entry is 5.",
        "Free on Sundays",
    ]


def test_a_footnote_stays_with_what_it_qualifies():
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/footnotes"
    note = f'<w:footnotes {NAMESPACES}><w:footnote w:id="2"><w:p>{run("Not in May")}</w:p>'
    note += "</w:footnote></w:footnotes>"
    link = f'<Relationship Id="n" Type="{kind}" Target="notes.xml"/>'
    data = edited(
        with_paragraphs(run("Entry is 40") + '<w:r><w:footnoteReference w:id="2"/></w:r>'),
        {'Target="styles.xml"/>': f'Target="styles.xml"/>{link}'},
        {"word/notes.xml": note},
    )
    assert lines("a.docx", data) == ["Entry is 40 (Not in May)"]


def test_a_table_fills_its_merges_and_loses_its_deleted_rows():
    def build(document):
        table = document.add_table(4, 3)
        texts = ["Zone", "Service", "Price", "Isles", "Post", "14", "", "Express", "29", "Bay", "Post", "5"]
        for cell, text in zip(table._cells, texts, strict=True):
            cell.text = text
        table.cell(1, 0).merge(table.cell(2, 0))
        table.rows[3]._tr.get_or_add_trPr().append(parse_xml(f"<w:del {NAMESPACES}/>"))

    assert lines("a.docx", word(build)) == [
        "Zone: Isles; Service: Post; Price: 14",
        "Zone: Isles; Service: Express; Price: 29",
    ]


def test_rows_typed_into_one_are_taken_apart():
    def build(document):
        table = document.add_table(2, 2)
        for cell, texts in zip(
            table._cells, [["Meal"], ["Limit"], ["Lunch", "Dinner"], ["12", "20"]], strict=True
        ):
            for text in texts:
                cell.add_paragraph(text)

    assert lines("a.docx", word(build)) == ["Meal: Lunch; Limit: 12", "Meal: Dinner; Limit: 20"]


def test_a_footer_is_read_once_without_its_page_number():
    def prepare(document):
        footer = document.sections[0].footer
        footer.paragraphs[0].text = "Prices include tax."
        footer._element.append(parse_xml(f"<w:p {NAMESPACES}>{run('Page ')}{field('PAGE', '1')}</w:p>"))

    assert lines("a.docx", with_paragraphs(run("Entry is 5."), prepare=prepare)) == [
        "Entry is 5.",
        "Prices include tax.",
    ]


@pytest.mark.parametrize(
    ("stored", "written", "title"),
    [("Fares", "", "Fares"), ("Old template", "Fares", "Fares"), ("Word Document", "", "")],
)
def test_the_title_on_the_page_comes_before_the_stored_one(stored, written, title):
    def build(document):
        document.core_properties.title = stored
        document.add_heading(written, 0)
        document.add_paragraph("Entry is 5.")

    assert read_document("a.docx", word(build)).title == title


def test_a_strict_file_is_read():
    data = word(lambda document: document.add_paragraph("Pay first.", "List Number"))
    assert lines("a.docx", strict(data, "wordprocessingml")) == ["1. Pay first."]


def test_an_embedded_file_is_reported():
    data = with_paragraphs(run("See:") + "<w:r><w:object><v:OLEObject/></w:object></w:r>")
    assert "embedded file" in omissions("a.docx", data)[0]


def test_a_field_that_would_hide_the_rest_of_the_file_is_refused():
    with pytest.raises(Unreadable, match="corrupt"):
        lines(
            "a.docx",
            with_paragraphs(run("Read") + '<w:r><w:fldChar w:fldCharType="begin"/></w:r>', run("Lost")),
        )


def test_columns_that_are_set_out_with_tabs_are_a_table():
    rows = ["Route\tAdult\tChild\tCar", "Cape\t18\t\t55", "Bay\t10\t5\t30"]
    rows += ["Fares are one way.", "a)\t\tBe early.", "b)\t\tPay."]
    assert lines("a.docx", word(lambda document: list(map(document.add_paragraph, rows)))) == [
        "Route: Cape; Adult: 18; Car: 55",
        "Route: Bay; Adult: 10; Child: 5; Car: 30",
        "Fares are one way.",
        "a) Be early.",
        "b) Pay.",
    ]
