import pytest
from docx.shared import Pt

from chat_app.abilities.knowledge.passages import split
from chat_app.abilities.knowledge.readers import read_document
from tests.support.documents import word
from tests.support.office import opendocument, rtf, text_style

PLANS = [("Basic", 16), ("Refunds", 13), ("Within 14 days.", 0)]
PLANS += [("Business", 16), ("Refunds", 13), ("Within 60 days.", 0)]


def write_plans(document):
    for text, points in PLANS:
        run = document.add_paragraph().add_run(text)
        run.bold, run.font.size = bool(points), Pt(points or 11)


def joined(bold, plain):
    return "".join((bold if points else plain).format(text, points, 2 * points) for text, points in PLANS)


FILES = {
    "a.docx": lambda: word(write_plans),
    "a.rtf": lambda: rtf(joined(r"{{\b\fs{2} {0}\par}}", r"{0}\par ")),
    "a.html": lambda: joined('<p><b style="font-size:{1}pt">{0}</b>', "<p>{0}").encode(),
    "a.odt": lambda: opendocument(
        "text",
        joined('<text:p text:style-name="P{1}">{0}</text:p>', "<text:p>{0}</text:p>"),
        "".join(
            text_style(f"P{n}", f'fo:font-weight="bold" fo:font-size="{n}pt"', "paragraph") for n in (13, 16)
        ),
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_bold_lines_are_headings_that_rank_by_their_size(name):
    assert [(each.trail, each.text) for each in split(read_document(name, FILES[name]()).blocks)] == [
        ("Basic › Refunds", "Within 14 days."),
        ("Business › Refunds", "Within 60 days."),
    ]


def test_a_statement_in_bold_is_no_heading():
    page = b"## Plans\n\n**Business**\n\n**Only $9 a month**\n\n**Do not share it.**\n\nRefunds take a week."
    assert [(each.trail, each.text) for each in split(read_document("a.md", page).blocks)] == [
        ("Plans › Business", "Only $9 a month\nDo not share it.\nRefunds take a week.")
    ]
