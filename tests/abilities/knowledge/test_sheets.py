from datetime import date, time

import openpyxl
import pytest
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from chat_app.abilities.knowledge.blocks import Unreadable
from chat_app.abilities.knowledge.formats.office.number_formats import as_shown
from tests.support.documents import excel, saved
from tests.support.office import edited, lines, omissions, strict

PRICES = [["Item", "Cost", "Price"], ["Lantern", 17.35, 49], ["Prototype", 1, 2], ["Stove", 30, 80]]


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book, book.active


@pytest.mark.parametrize(
    ("number", "pattern", "shown"),
    [
        (0.15, "0%", "15%"),
        (15, '0"%"', "15%"),
        (1200.5, "[$R$-416] #,##0.00", "R$ 1,200.50"),
        (-5, "#,##0.00_);(#,##0.00)", "(5.00)"),
        (-5, "0;[Red]0", "-5"),
        (12.5, "0.00 USD", "12.50 USD"),
        (1500, "0.0E+00", "1.5E+03"),
        (8001, "00000", "08001"),
        (8412345678905, "General", "8412345678905"),
        (0.058499999999999996, "0.0%", "5.9%"),
        (0.1 + 0.2, "General", "0.3"),
        (1.5, "[h]:mm", "36:00"),
        (47604, "d mmm yyyy", "1 May 2030"),
        (47604, '[$-411]ggge"年"m"月"d"日"', "2030-05-01"),
        (17.35, ";;;", ""),
    ],
)
def test_a_number_reads_as_its_format_shows_it(number, pattern, shown):
    assert as_shown(number, pattern) == shown


def test_dates_and_times_read_the_same_in_every_kind_of_workbook():
    book, sheet = workbook([["Trip", "Day", "Leaves"], ["Isles", date(2030, 5, 1), time(9, 30)]])
    sheet["B2"].number_format, sheet["C2"].number_format = "mm-dd-yy", "h:mm"  # The first follows the locale.
    usual = saved(book.save)
    book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904
    from_1904 = saved(book.save)
    book.iso_dates = True

    for data in (usual, from_1904, strict(saved(book.save), "spreadsheetml")):
        assert lines("a.xlsm", data) == ["Trip: Isles; Day: 2030-05-01; Leaves: 9:30"]


def test_hidden_rows_columns_and_sheets_are_left_out():
    book, sheet = workbook(PRICES)
    sheet.column_dimensions["B"].hidden = sheet.row_dimensions[3].hidden = True
    secret = book.create_sheet("Margins")
    secret["A1"], secret.sheet_state = "Nine in ten", "veryHidden"

    assert lines("a.xlsx", saved(book.save)) == ["Item: Lantern; Price: 49", "Item: Stove; Price: 80"]


def test_struck_and_raised_text_in_cells_reads_as_shown():
    price = CellRichText(
        TextBlock(InlineFont(strike=True), "25"), "15", TextBlock(InlineFont(vertAlign="superscript"), "99")
    )
    book, sheet = workbook([["Item", "Was", "Price"], ["Pass", 30, price]])
    sheet["B2"].font = Font(strike=True)

    assert lines("a.xlsx", saved(book.save)) == ["Item: Pass; Price: 15⁹⁹"]


def test_merged_cells_and_a_two_row_header_name_every_value():
    book, sheet = workbook(
        [
            ["Zone", "Boat", "Fare"],
            [None, None, "Adult", "Child"],
            ["Isles", "Slow", 9, 4],
            [None, "Fast", 29],
        ]
    )
    for area in ("A1:A2", "B1:B2", "C1:D1", "A3:A4"):
        sheet.merge_cells(area)

    assert lines("a.xlsx", saved(book.save)) == [
        "Zone: Isles; Boat: Slow; Fare Adult: 9; Fare Child: 4",
        "Zone: Isles; Boat: Fast; Fare Adult: 29",
    ]


def test_a_bold_row_starts_another_table_unless_it_is_a_total():
    book, sheet = workbook(
        [["Room", "Night"], ["Loft", 90], ["Total", 90], ["Gift", 0], ["Extra", "Deposit"], ["Kayak", 350]]
    )
    for cell in (*sheet[1], *sheet[3], *sheet[5]):
        cell.font = Font(bold=True)

    assert lines("a.xlsx", saved(book.save))[2:] == ["Room: Gift; Night: 0", "Extra: Kayak; Deposit: 350"]


def test_formulas_without_a_value_and_errors_are_left_out_and_reported():
    data = excel({"Rates": [["Item", "Net", "Gross"], ["Loft", 90, "=B2*2"], ["Tent", 9, "#DIV/0!"]]})

    assert lines("a.xlsx", data)[1:] == ["Item: Loft; Net: 90", "Item: Tent; Net: 9"]
    assert omissions("a.xlsx", data)[0].startswith("2 formulas (Rates!C2, Rates!C3) have no saved value")


@pytest.mark.parametrize(("value", "read"), [("180", "; Gross: 180"), ("0", "")])
def test_a_saved_value_is_read_unless_it_only_holds_the_place(value, read):
    data = excel({"Sheet1": [["Item", "Net", "Gross"], ["Loft", 90, "=B2*2"]]})
    assert lines("a.xlsx", edited(data, {"</f><v></v>": f"</f><v>{value}</v>"})) == [
        f"Item: Loft; Net: 90{read}"
    ]


def test_a_far_cell_and_a_merge_of_the_whole_sheet_are_cheap_or_refused():
    book, sheet = workbook([["Closed in May"]])
    sheet["XFD1048576"] = "Open in June"
    assert lines("a.xlsx", saved(book.save)) == ["Closed in May", "Open in June"]

    merge = '</sheetData><mergeCells><mergeCell ref="A1:XFC1048576"/></mergeCells>'
    with pytest.raises(Unreadable, match="far larger than the file"):
        lines("a.xlsx", edited(saved(book.save), {"</sheetData>": merge}))


def test_an_old_workbook_is_read_like_a_new_one():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    for column, name in enumerate(["Zone", "Cost", "Price", "Off"]):
        sheet.write(0, column, name)
    sheet.write_merge(1, 3, 0, 0, "Isles")
    sheet.write(1, 1, 17.35)
    sheet.write_rich_text(1, 2, [("25", xlwt.easyfont("struck_out on")), ("15", xlwt.Font())])
    sheet.write(2, 2, 1)
    sheet.write(3, 2, 1200.5, xlwt.easyxf(num_format_str="#,##0.00"))
    sheet.write(3, 3, 0.15, xlwt.easyxf(num_format_str="0%"))
    sheet.col(1).hidden = sheet.row(2).hidden = True
    secret = book.add_sheet("Margins")
    secret.write(0, 0, "Nine in ten")
    secret.visibility = 1

    assert lines("a.xls", saved(book.save)) == [
        "Zone: Isles; Price: 15",
        "Zone: Isles; Price: 1,200.50; Off: 15%",
    ]


def test_a_plain_row_of_words_after_a_gap_stays_under_a_bold_header():
    book, sheet = workbook([["Room", "Night"], ["Loft", 90], [], ["Suite", "On request"], ["Hut", 60]])
    for cell in sheet[1]:
        cell.font = Font(bold=True)

    assert lines("a.xlsx", saved(book.save))[-1] == "Room: Hut; Night: 60"


def test_an_old_workbook_that_was_never_calculated_says_so():
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    sheet.write(0, 0, 90)
    sheet.write(0, 1, xlwt.Formula("A1*2"))

    assert omissions("a.xls", saved(book.save))[0].startswith("The formula in B1 has no saved value")


def test_a_row_of_words_after_an_empty_row_is_no_header_if_it_repeats_a_value():
    rows = [
        ["Item", "Size", "Price"],
        ["Tea", "S", 2],
        ["Tea", "L", 3],
        [],
        ["Juice", "S", "ask"],
        ["Cake", "L", 5],
    ]
    assert lines("a.xlsx", excel({"Sheet1": rows}))[-1] == "Item: Cake; Size: L; Price: 5"


def test_a_remark_beside_a_row_leaves_the_header_its_place():
    rows = [["Item", "Colour", "Stocked"], ["Mug", "Blue", "Yes", "new"], ["Cap", "Red", "No"]]
    assert lines("a.xlsx", excel({"Sheet1": rows}))[0] == "Item: Mug; Colour: Blue; Stocked: Yes; new"
