import pytest

from chat_app.abilities.knowledge.blocks import Unreadable
from chat_app.abilities.knowledge.formats.tables import Cell, table_blocks


def lines(rows, **options):
    """Rows may be one text: `/` between rows, `|` between cells, `*` before bold ones."""
    if isinstance(rows, str):
        rows = [[Cell(c.lstrip("*"), bold=c[:1] == "*") for c in row.split("|")] for row in rows.split(" / ")]
    return [
        f"{table.caption} > {table.line(row)}" if table.caption else table.line(row)
        for table in table_blocks(rows, **options)
        for row in table.rows
    ]


@pytest.mark.parametrize(
    ("rows", "last"),
    [
        ("Check-in|from 15:00 / Parking|12 euros", "Parking: 12 euros"),
        ("Wifi|Free / Breakfast|9 euros / Parking|12 euros", "Parking: 12 euros"),
        ("Owner|Ana Ruiz / Town|Vigo", "Town: Vigo"),
        ("*Pets|Welcome / *Floors|3", "Floors: 3"),
        ("*Term|*Meaning / Berth|A bed", "Term: Berth; Meaning: A bed"),
        ("Meal|Limit / Lunch|12", "Meal: Lunch; Limit: 12"),
        ("Name:|Ana|Room:|12 / Arrives:|Monday|Leaves:|Friday", "Leaves: Friday"),
        ("Monday|9:00|17:00 / Friday|9:00|14:00", "Friday | 9:00 | 14:00"),
        ("Loft|90|255|560 / Cabin|60||380", "Cabin | 60 |  | 380"),
        ("Tent|20|55|120 / Cabin|60|170|380", "Cabin | 60 | 170 | 380"),
        ("Nights|1|3|7 / Cabin|60|170|380", "Nights: Cabin; 1: 60; 3: 170; 7: 380"),
        ("Size|38|40|42 / Chest|88|93|97", "Size: Chest; 38: 88; 40: 93; 42: 97"),
        ("Units|10|50|500 / Mug|4|3|2", "Units: Mug; 10: 4; 50: 3; 500: 2"),
        ("Plan|2029|2030 / Basic|10|12", "Plan: Basic; 2029: 10; 2030: 12"),
        ("Zone|2 kg|5 kg / North|€4|€7", "Zone: North; 2 kg: €4; 5 kg: €7"),
        ("|Adult|Child / Ferry|18|", "Ferry; Adult: 18"),
        ("Room|Low||High| / |Adult|Child|Adult|Child / Loft|9|4|12|6", None),
    ],
)
def test_a_first_row_names_the_columns_only_if_it_is_a_header(rows, last):
    two_rows = "Room: Loft; Low Adult: 9; Low Child: 4; High Adult: 12; High Child: 6"
    assert lines(rows)[-1] == (last or two_rows)


def test_what_the_format_says_of_a_header_comes_first():
    assert lines("Kg|5|8 / Box|9|7", header_rows=1) == ["Kg: Box; 5: 9; 8: 7"]
    assert lines("Meal|Limit / Lunch|12", header_rows=0) == ["Meal: Limit", "Lunch: 12"]
    assert lines([[Cell("Pets", header=True), "Yes"], [Cell("Floors", header=True), "3"]])[1] == "Floors: 3"


@pytest.mark.parametrize(
    ("table", "second"),
    [
        ("Check-in|from 15:00 / Parking|12 euros / Pets|no", "Parking: 12 euros"),
        ("Adult|18 / Child|9", "Child: 9"),
        ("Fee|2030 / Adult|14 / Child|7", "Fee: Child; 2030: 7"),
        ("Tea|Price per 100 g / Green|4.50 / Black|3.90", "Tea: Black; Price per 100 g: 3.90"),
    ],
)
def test_a_label_beside_its_value_is_no_header_though_it_is_marked_as_one(table, second):
    assert lines(table, header_rows=1)[1] == second


@pytest.mark.parametrize(
    "table",
    [
        "Monday|Closed|Closed / Tuesday|9:00|17:00 / Friday|9:00|20:00",
        "Check-in|from 15:00|At the desk / Parking|12 euros|Per night / Pets|no|Guide dogs welcome",
        "Mug|Free|In stock / Cap|$5|In stock / Bag|$9|Sold out",
        "Name|Ana Ruiz|Team|Sales / Phone|555 0101|Office|Madrid",
        "Name|Ana Ruiz|Team|Sales / Phone|555 0101|Office|Madrid / Role|Buyer|Since|2019",
    ],
)
def test_a_first_row_of_values_in_words_names_no_column(table):
    assert lines(table) == [row.replace("|", " | ") for row in table.split(" / ")]


def test_prices_beside_labels_need_no_header():
    assert lines("Wifi|Free / Parking|$12 / Breakfast|$9") == ["Wifi: Free", "Parking: $12", "Breakfast: $9"]


def test_merged_cells_count_for_all_that_they_cover():
    rows = [
        [Cell("Fares", columns=4)],
        [Cell("Boat", rows=2), Cell("Zone", rows=2), Cell("Fare", columns=2)],
        ["Adult", "Child"],
        [Cell("Winter", columns=4)],
        [Cell("Express", rows=2), "Bay", "9", "4"],
        ["Isles", Cell("29", columns=2)],
    ]
    assert lines(rows) == [
        "Fares › Winter > Boat: Express; Zone: Bay; Fare Adult: 9; Fare Child: 4",
        "Fares › Winter > Boat: Express; Zone: Isles; Fare Adult: 29; Fare Child: 29",
    ]


def test_a_wide_name_over_values_is_no_second_header():
    assert lines([[Cell("Name", columns=2), "Age"], ["Ana", "Ruiz", "30"], ["Li", "Wei", "41"]]) == [
        "Name: Ana; Name: Ruiz; Age: 30",
        "Name: Li; Name: Wei; Age: 41",
    ]


def test_a_merged_cell_cannot_stand_for_a_huge_text():
    with pytest.raises(Unreadable, match="far larger than the file"):
        lines([[Cell("long " * 50_000, columns=1000)]])
