"""What stands side by side, or one under another, is a table only if it was drawn as one."""

import pytest

from chat_app.abilities.knowledge.readers import read_document
from tests.abilities.knowledge.test_pdf import edited, level_rules, lines_of, table, text, upright_rules
from tests.support.documents import pdf


def block(x, *rows, top=650, step=16):
    """Rows such as "Loft|90", drawn one after another."""
    return b"".join(
        text(x + 70 * column, top - step * number, cell)
        for number, row in enumerate(rows)
        for column, cell in enumerate(row.split("|"))
        if cell
    )


def test_two_tables_side_by_side_each_stay_under_their_own_heading():
    summer = text(72, 670, "Summer", 14) + block(72, "Room|Night|Week", "Loft|90|500", "Cabin|70|")
    winter = text(330, 670, "Winter", 14) + block(330, "Room|Night|Week", "Loft|60|300", "Cabin||250")
    assert lines_of(pdf(summer + winter)) == [
        *("Summer", "Room: Loft; Night: 90; Week: 500", "Room: Cabin; Night: 70"),
        *("Winter", "Room: Loft; Night: 60; Week: 300", "Room: Cabin; Week: 250"),
    ]


def test_a_menu_in_four_quarters_is_read_a_quarter_at_a_time():
    quarters = [
        block(72, "Espresso|2.20", "Latte|3.10", "Mocha|3.40"),
        block(330, "Green|2.00", "Chai|2.90"),
        block(72, "Brownie|2.80", "Scone|2.10", top=595),
        block(330, "Cheese|4.00", "Ham|4.50", top=595),
    ]
    assert lines_of(pdf(b"".join(quarters))) == [
        *("Espresso: 2.20", "Latte: 3.10", "Mocha: 3.40", "Green: 2.00", "Chai: 2.90"),
        *("Brownie: 2.80", "Scone: 2.10", "Cheese: 4.00", "Ham: 4.50"),
    ]


@pytest.mark.parametrize("between", ["|", ": "])
def test_an_address_is_no_label_for_the_fields_beside_it(between):
    address = ["Acme Ltd", "Dock Road", "Hull"]
    fields = [("Invoice", "A-1042"), ("Date", "3 May"), ("Due", "2 June")]
    page = block(72, *address) + block(330, *map(between.join, fields))
    assert lines_of(pdf(page)) == [*address, *map(": ".join, fields)]


def test_names_in_one_text_box_keep_the_prices_in_another():
    page = block(72, "Soup", "Paella", "Steak") + block(300, "6 euros", "18 euros", "26 euros")
    assert lines_of(pdf(page)) == ["Soup: 6 euros", "Paella: 18 euros", "Steak: 26 euros"]


def test_a_first_value_in_words_is_no_header():
    rows = [["Monday", "Closed"], ["Tuesday", "10-17"], ["Saturday", "10-20"], ["Sunday", "11-16"]]
    assert lines_of(pdf(table(rows))) == [": ".join(row) for row in rows]


def test_names_that_come_again_show_which_columns_a_group_covers():
    groups = text(205, 666, "Summer") + text(345, 666, "Winter")
    rows = block(72, "Room|Adult|Child|Adult|Child", "Loft|90|45|60|30", "Cabin|70||50|25")
    assert (
        lines_of(pdf(groups + rows))[1] == "Room: Cabin; Summer Adult: 70; Winter Adult: 50; Winter Child: 25"
    )


def test_a_cell_with_wide_line_spacing_stays_in_one_row():
    page = (
        block(72, "Treatment||Minutes|Price", top=690)
        + block(72, "Scalp massage with warm", "oils and herbs", step=20, top=665)
        + block(212, "45|30", top=655)
        + block(72, "Gloss||20|25", "Keratin||90|120", step=20, top=620)
    )
    assert (
        lines_of(pdf(page))[0] == "Treatment: Scalp massage with warm oils and herbs; Minutes: 45; Price: 30"
    )


def test_a_tall_first_row_is_no_part_of_the_header():
    page = (
        block(72, "Room|Night|Notes", top=680)
        + block(72, "Loft|90", top=638)
        + block(212, "Towels and linen", "are included in", "the price", step=12)
        + block(72, "Cabin|70|No pets", "Tent|20|Bring pegs", top=604, step=22)
    )
    assert (
        lines_of(pdf(page))[0] == "Room: Loft; Night: 90; Notes: Towels and linen are included in the price"
    )


def test_groups_in_a_band_with_no_lines_name_the_columns_that_they_are_centred_over():
    xs = [72, 140, 210, 280, 350, 440]
    rules = level_rules(-1, 0, 1, 2, 3) + upright_rules(xs, 3) + upright_rules([72, 440], 1, top=670)
    rows = block(76, "Room|Adult|Child|Adult|Child", "Loft|90|45|60|30", "Cabin|70||50|25", top=636, step=20)
    page = text(191, 656, "Summer") + text(345, 656, "Winter") + rows + rules
    assert lines_of(pdf(page))[1] == "Room: Cabin; Summer Adult: 70; Winter Adult: 50; Winter Child: 25"


def test_a_dot_leader_is_the_gap_between_two_cells():
    rows = [
        ["Dish", "Tapa", "Plate"],
        ["Tortilla" + "." * 35, "3.00", "10.00"],
        ["Squid" + "." * 65, "", "14.00"],
    ]
    assert lines_of(pdf(table(rows))) == [
        "Dish: Tortilla; Tapa: 3.00; Plate: 10.00",
        "Dish: Squid; Plate: 14.00",
    ]


def test_the_name_of_an_empty_column_does_not_join_its_neighbour():
    header = block(72, "Room|Night|Extra bed|Member", "|||price", step=12, top=680)
    assert (
        lines_of(pdf(header + block(72, "Loft|90||80", "Cabin|70||60")))[0]
        == "Room: Loft; Night: 90; Member price: 80"
    )


def test_a_wine_list_by_rising_price_is_no_table_of_contents():
    wines = ["Rioja", "Ribera", "Toro", "Priorat", "Bierzo", "Jumilla", "Rueda"]
    page = block(72, *(f"{wine} {'.' * 40} {20 + 3 * n}" for n, wine in enumerate(wines)))
    assert "Toro: 26" in lines_of(pdf(*([f"Dish {name}."] for name in "ABCD"), page))


@pytest.mark.parametrize("stated", ["(anonymous)", "Microsoft Word - Document1"])
def test_what_a_program_writes_for_a_missing_title_is_none(stated):
    data = edited(pdf(["Dogs are welcome."]), lambda writer: writer.add_metadata({"/Title": stated}))
    assert read_document("pets.pdf", data).title == ""
