import io

import pptx
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Cm

from chat_app.abilities.knowledge.passages import split
from chat_app.abilities.knowledge.readers import read_document
from tests.support.documents import saved
from tests.support.office import lines, omissions, strict

TITLE_SLIDE, TITLE_AND_BODY, BLANK = 0, 1, 6


def add_slide(deck, layout=BLANK, title=None, body=None):
    slide = deck.slides.add_slide(deck.slide_layouts[layout])
    if title:
        slide.shapes.title.text, slide.placeholders[1].text = title, body
    return slide


def add_box(shapes, text, left=1, top=1):
    box = shapes.add_textbox(Cm(left), Cm(top), Cm(5), Cm(1))
    box.text_frame.text = text
    return box


def test_slides_come_in_the_order_shown_with_their_titles_and_numbers():
    deck = pptx.Presentation()
    add_slide(deck, TITLE_AND_BODY, "Returns", "Bring the receipt.")
    add_slide(deck, TITLE_SLIDE, "Shop guide", "For 2030")
    order = deck.slides._sldIdLst
    order.append(order[0])

    for data in (saved(deck.save), strict(saved(deck.save), "presentationml", "drawingml")):
        document = read_document("a.pptx", data)
        assert document.title == "Shop guide"
        assert [(each.section, each.page, each.text) for each in split(document.blocks)] == [
            ("Shop guide", 1, "For 2030"),
            ("Returns", 2, "- Bring the receipt."),
        ]


def test_what_the_audience_does_not_see_is_left_out():
    deck = pptx.Presentation()
    slide = add_slide(deck)
    add_box(slide.shapes, "Entry is 5.")
    add_box(slide.shapes, "Off the slide", left=40)
    add_box(slide.shapes, "Hidden shape")._element.nvSpPr.cNvPr.set("hidden", "1")
    slide.notes_slide.notes_text_frame.text = "Go down to 3 if they ask."
    add_slide(deck, TITLE_AND_BODY, "Margins", "Nine in ten")._element.set("show", "0")

    assert lines("a.pptx", saved(deck.save)) == ["Entry is 5."]


def test_struck_raised_and_numbered_text_reads_as_shown():
    deck = pptx.Presentation()
    frame = add_box(add_slide(deck).shapes, "Pass \nPlan 19").text_frame
    for line, text, setting in [
        (0, "25", {"strike": "sngStrike"}),
        (0, "15", {}),
        (1, "99", {"baseline": "30000"}),
    ]:
        run = frame.paragraphs[line].add_run()
        run.text = text
        run._r.get_or_add_rPr().attrib.update(setting)
    for paragraph in frame.paragraphs:
        settings = paragraph._p.get_or_add_pPr()
        number = settings.makeelement(
            settings.tag.replace("pPr", "buAutoNum"), type="alphaLcParenR", startAt="3"
        )
        settings.append(number)

    assert lines("a.pptx", saved(deck.save)) == ["c) Pass 15", "d) Plan 19⁹⁹"]


def test_a_price_stays_with_the_name_above_it_also_in_a_group():
    deck = pptx.Presentation()
    shapes = add_slide(deck).shapes.add_group_shape().shapes
    for text, left, top in [("20 euros", 12, 3), ("Basic", 1, 1), ("Plus", 12, 1), ("10 euros", 1, 3)]:
        add_box(shapes, text, left, top)

    assert lines("a.pptx", saved(deck.save)) == ["Basic", "10 euros", "Plus", "20 euros"]


def test_tables_and_charts_give_their_values():
    deck = pptx.Presentation()
    table = add_slide(deck).shapes.add_table(3, 3, 0, 0, Cm(9), Cm(3)).table
    texts = ["Zone", "Service", "Price", "Isles", "Post", "14", "", "Express", "29"]
    for cell, text in zip(table.iter_cells(), texts, strict=True):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    values = CategoryChartData(number_format="0%")
    values.categories = ["May", "June"]
    values.add_series("On time", [None, 0.97])
    add_slide(deck).shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, Cm(9), Cm(9), values)

    assert lines("a.pptx", saved(deck.save))[1:] == [
        "Zone: Isles; Service: Express; Price: 29",
        "June; On time: 97%",
    ]


def test_a_slide_that_is_only_a_picture_is_reported():
    deck = pptx.Presentation()
    add_slide(deck, TITLE_AND_BODY, "Prices", "See the next slide.")
    picture = saved(lambda file: Image.new("L", (4, 4)).save(file, "PNG"))
    add_slide(deck).shapes.add_picture(io.BytesIO(picture), 0, 0)

    assert omissions("a.pptx", saved(deck.save))[0].startswith("Slide 2 has only a picture")
