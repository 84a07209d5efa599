"""Text in the colour of its background is left out, and kept wherever something else may lie behind it."""

import openpyxl
import pptx
import pytest
import xlwt
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import RGBColor
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Color, Font, PatternFill
from pptx.dml.color import RGBColor as SlideColour

from tests.support.documents import saved, word
from tests.support.office import lines, opendocument, rtf, text_style

NAVY = "1F3864"


def is_read(name, data):
    text = " ".join(lines(name, data))
    assert "Lamp" in text
    return "Margin" in text


@pytest.mark.parametrize(
    ("page", "is_seen"),
    [
        ('<font color="#FFF">Margin</font>', False),
        ('<div style="background:navy"><p style="color:#000080"><b>Margin</b></div>', False),
        ('<link rel=stylesheet href=a.css><p style="color:white;background-color:#fff">Margin', False),
        ('<table bgcolor=navy><tr><td style="color:white">Margin</table>', True),
        ('<link rel=stylesheet href=a.css><p style="color:white">Margin', True),
        ('<div class=hero><p style="color:white">Margin</div>', True),
        ('<div style="background:#fff url(sea.jpg)"><p style="color:white">Margin</div>', True),
        ('<img src=sea.jpg><p style="position:absolute;color:white">Margin', True),
    ],
)
def test_a_web_page(page, is_seen):
    assert is_read("a.html", f"<p>Lamp</p>{page}".encode()) == is_seen


@pytest.mark.parametrize("place", ["page", "plain cell", "navy cell", "styled table", "navy page"])
def test_word(place):
    def build(document):
        paragraph = document.add_paragraph("Lamp ")
        if place == "navy page":
            document.element.insert(0, parse_xml(f'<w:background {nsdecls("w")} w:color="{NAVY}"/>'))
        elif place != "page":
            style = "Medium Shading 1" if place == "styled table" else "Table Grid"
            cell = document.add_table(1, 1, style).cell(0, 0)
            paragraph = cell.paragraphs[0]
            if place == "navy cell":
                cell._tc.tcPr.append(parse_xml(f'<w:shd {nsdecls("w")} w:val="clear" w:fill="{NAVY}"/>'))
        paragraph.add_run("Margin").font.color.rgb = RGBColor(255, 255, 255)

    assert is_read("a.docx", word(build)) == (place not in ("page", "plain cell"))


@pytest.mark.parametrize("white", ["FFFFFF", Color(theme=0)], ids=["rgb", "theme"])
@pytest.mark.parametrize("backdrop", ["none", "fill", "rule"])
def test_excel(white, backdrop):
    book = openpyxl.Workbook()
    sheet, navy = book.active, PatternFill("solid", fgColor=NAVY)
    sheet.append(["Lamp", "Margin"])
    sheet["B1"].font = Font(color=white)
    if backdrop == "fill":
        sheet["B1"].fill = navy
    elif backdrop == "rule":
        sheet.conditional_formatting.add("B1", CellIsRule("notEqual", ["0"], fill=navy))
    assert is_read("a.xlsx", saved(book.save)) == (backdrop != "none")


@pytest.mark.parametrize("fill", ["", "pattern: pattern solid, fore_colour dark_blue"])
def test_old_excel(fill):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    sheet.write(0, 0, "Lamp")
    sheet.write(0, 1, "Margin", xlwt.easyxf(f"font: colour white; {fill}"))
    assert is_read("a.xls", saved(book.save)) == bool(fill)


@pytest.mark.parametrize("fill", ["transparent", f"#{NAVY}"])
def test_opendocument(fill):
    style = text_style("T", f'fo:color="#ffffff" fo:background-color="{fill}"')
    line = '<text:p>Lamp <text:span text:style-name="T">Margin</text:span></text:p>'
    row = f"<table:table-row><table:table-cell>{line}</table:table-cell></table:table-row>"
    sheet = f"<table:table>{row}</table:table>"
    assert is_read("a.odt", opendocument("text", line, style)) == (fill != "transparent")
    assert is_read("a.ods", opendocument("spreadsheet", sheet, style)) == (fill != "transparent")


@pytest.mark.parametrize("shading", ["", r"\cbpat2", r"\highlight2"])
def test_rtf(shading):
    colours = r"{\colortbl;\red255\green255\blue255;\red0\green0\blue128;}"
    assert is_read("a.rtf", rtf(rf"{colours}Lamp\par\pard{shading}\cf1 Margin\par")) == bool(shading)


@pytest.mark.parametrize("fill", ["FFFFFF", NAVY])
def test_a_slide(fill):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, box = "Lamp", slide.placeholders[1]
    box.text = "Margin"
    box.text_frame.paragraphs[0].runs[0].font.color.rgb = SlideColour(255, 255, 255)
    box.fill.solid()
    box.fill.fore_color.rgb = SlideColour.from_string(fill)
    slide.shapes.add_textbox(0, 0, 99, 99).text = "In stock"
    assert is_read("a.pptx", saved(deck.save)) == (fill == NAVY)
