import pytest

from chat_app.abilities.knowledge.blocks import Unreadable
from tests.support.office import edited, lines, omissions, opendocument, text_style

STYLES = (
    text_style("old", 'style:text-line-through-style="solid"')
    + text_style("up", 'style:text-position="super 58%"')
    + text_style("hidden", 'text:display="none"')
    + text_style("gone", 'style:text-line-through-style="solid"', "table-cell")
    + '<style:style style:name="secret" style:family="table"><style:table-properties table:display="false"/>'
    '</style:style><text:list-style style:name="clauses">'
    '<text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="." '
    'text:start-value="3"/>'
    '<text:list-level-style-number text:level="2" style:num-format="a" text:display-levels="2"/>'
    "</text:list-style>"
)


def p(text):
    return f"<text:p>{text}</text:p>"


def span(style, text):
    return f'<text:span text:style-name="{style}">{text}</text:span>'


def cell(text, attributes=""):
    return f"<table:table-cell {attributes}>{p(text) if text else ''}</table:table-cell>"


def row(*cells, attributes=""):
    contents = "".join(each if each.startswith("<table:") else cell(each) for each in cells)
    return f"<table:table-row {attributes}>{contents}</table:table-row>"


def table(*contents, attributes=""):
    return f'<table:table table:name="Sheet1" {attributes}>{"".join(contents)}</table:table>'


def test_text_reads_as_it_is_shown():
    note = f"<text:note><text:note-citation>1</text:note-citation><text:note-body>{p('Not in May')}"
    comment = f"<office:annotation>{p('Too low?')}</office:annotation>"
    body = (
        f"<text:tracked-changes><text:deletion>{p('Deleted')}</text:deletion></text:tracked-changes>"
        '<text:h text:outline-level="1">Prices</text:h>'
        + p(f"Pass {span('old', 25)}15, plan 19{span('up', 99)}{span('hidden', ', cost 7')}")
        + p(f"Entry 40{note}</text:note-body></text:note>{comment}")
        + f'<text:section text:display="none">{p("Draft")}</text:section>'
        + p(f"<draw:frame><draw:text-box>{p('Free on Sundays')}</draw:text-box></draw:frame>")
    )
    assert lines("a.odt", opendocument("text", body, STYLES)) == [
        "## Prices",
        "Pass 15, plan 19⁹⁹",
        "Entry 40 (Not in May)",
        "Free on Sundays",
    ]


def test_lists_are_numbered_and_continued():
    inner = f"<text:list><text:list-item>{p('Card')}</text:list-item></text:list>"
    body = "".join(
        f'<text:list text:style-name="clauses" {more}><text:list-item>{item}</text:list-item></text:list>'
        for more, item in [
            ("", p("Pay") + inner),
            ('text:continue-numbering="true"', p("Go")),
            ("", p("Anew")),
        ]
    )
    assert lines("a.odt", opendocument("text", body, STYLES)) == ["3. Pay", "3.a Card", "4. Go", "3. Anew"]


@pytest.mark.parametrize(("name", "kind"), [("a.odt", "text"), ("a.ods", "spreadsheet")])
def test_a_merged_cell_counts_for_each_of_its_rows(name, kind):
    body = table(
        row("Zone", "Service", "Price"),
        row(cell("Isles", 'table:number-rows-spanned="2"'), "Post", "14"),
        row("<table:covered-table-cell/>", "Express", "29"),
    )
    assert lines(name, opendocument(kind, body))[-1] == "Zone: Isles; Service: Express; Price: 29"


def test_a_spreadsheet_leaves_out_what_is_hidden_or_struck_and_reports_errors():
    collapsed = 'table:visibility="collapse"'
    shown = table(
        f"<table:table-column/><table:table-column {collapsed}/>",
        row("Item", "Cost", "Was", "Price", "Tax"),
        row(
            "Lantern",
            "17.35",
            cell("60", 'table:style-name="gone"'),
            "49,00 €",
            cell("#REF!", 'table:formula="of:=1"'),
        ),
        row("Prototype", "1", "2", "3", attributes=collapsed),
        row(
            cell("", 'table:number-columns-repeated="16384"'),
            attributes='table:number-rows-repeated="1048000"',
        ),
    )
    data = opendocument(
        "spreadsheet", shown + table(row("Margins"), attributes='table:style-name="secret"'), STYLES
    )

    assert lines("a.ods", data) == ["Item: Lantern; Price: 49,00 €"]
    assert "Sheet1!E2" in omissions("a.ods", data)[0]


@pytest.mark.parametrize(("name", "kind"), [("a.odt", "text"), ("a.ods", "spreadsheet")])
def test_a_cell_that_is_repeated_without_end_is_refused(name, kind):
    repeated = row(
        cell("x", 'table:number-columns-repeated="16000"'), attributes='table:number-rows-repeated="999999"'
    )
    with pytest.raises(Unreadable, match="far larger than the file"):
        lines(name, opendocument(kind, table(repeated)))


def test_a_file_with_a_password_says_so():
    manifest = {"META-INF/manifest.xml": "<manifest><file-entry><encryption-data/></file-entry></manifest>"}
    with pytest.raises(Unreadable, match="is encrypted"):
        lines("a.odt", edited(opendocument("text", ""), {}, manifest))
