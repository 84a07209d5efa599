"""PDFs that Chromium prints, with real fonts and tags."""

import pytest

from chat_app.abilities.knowledge.readers import as_text, read_document

PAGE = """<style>td, th { padding: 4px 16px; vertical-align: top }</style>
<h1>Ferry guide</h1>
<p>A day pass is <s>25</s>15 euros, or $19<sup>99</sup>.<span style="color: white"> Cost 7.35</span>
<table>
<tr><th>Zone<th>Service<th>Adult<th>Car
<tr><td rowspan=2>Islands<td>Standard<td>9<td>40
<tr><td>Express<td><td>55
</table>"""


@pytest.mark.parametrize("tagged", [False, True])
def test_a_printed_web_page_reads_as_it_shows(browser, tagged):
    with browser.new_page() as page:
        page.set_content(PAGE)
        document = read_document("guide.pdf", page.pdf(tagged=tagged, print_background=True))
    text = as_text(document)
    assert document.title == "Ferry guide"
    assert "A day pass is 15 euros, or $19⁹⁹.\n" in text
    # With no lines, only the tags can say that a cell is merged.
    assert f"\n{'Zone: Islands; ' * tagged}Service: Express; Car: 55" in text


def printed(browser, content):
    with browser.new_page() as page:
        page.set_content(f"<!doctype html>{content}")
        return as_text(read_document("page.pdf", page.pdf()))


def test_centred_names_belong_to_values_that_are_set_left(browser):
    text = printed(
        browser,
        """<table width=100%>
        <tr><th rowspan=2>Zone<th colspan=2>Standard<th colspan=2>Express
        <tr><th>Small<th>Large<th>Small<th>Large
        <tr><td>City<td>4<td>8<td>9<td>15
        <tr><td>Islands<td>12<td><td>20<td>""",
    )
    assert "Zone: Islands; Standard Small: 12; Express Small: 20" in text


def test_lists_side_by_side_stay_under_their_own_headings(browser):
    text = printed(
        browser,
        """<body style="display: flex; gap: 200px">
        <div><b>Included</b><br>Guide<br>Lunch<br>Tickets</div><div><b>Not included</b><br>Drinks<br>Tips""",
    )
    assert " ".join(text.replace("#", "").split()) == "Included Guide Lunch Tickets Not included Drinks Tips"
