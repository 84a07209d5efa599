import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chat_app.views.dates import worded_message
from chat_app.views.reader import Reader
from chat_app.views.tables import MAX_CELL, MAX_ROWS, as_table


def test_records_become_columns_even_when_some_lack_a_field():
    table = as_table({"rooms": [{"roomName": "Focus", "rate": 1234.5}, {"roomName": "Studio"}]}, Reader("es"))
    assert (table.header, table.rows) == (["Room name", "Rate"], [["Focus", "1.234,5"], ["Studio", "—"]])


def test_nested_values_become_rows_and_whole_numbers_stay_as_written():
    table = as_table({"guest": {"born": 1984, "tags": ["vip", "late"]}}, Reader())
    assert table.rows == [["Guest › Born", "1984"], ["Guest › Tags", "vip · late"]]


def test_a_date_is_worded_in_simple_and_what_only_looks_like_one_stays_as_written():
    value = {"arrival": "2026-12-25", "code": "2026-13-45"}
    assert [row[1] for row in as_table(value, Reader("es")).rows] == ["25 dic 2026", "2026-13-45"]
    assert as_table(value, Reader(depth="detailed")).rows[0] == ["arrival", "2026-12-25"]


def test_a_workspaces_labels_replace_names_in_simple_alone():
    rows = [
        as_table({"room": 1}, Reader(depth=depth, labels={"room": "Sala"})).rows
        for depth in ("simple", "detailed")
    ]
    assert rows == [[["Sala", "1"]], [["room", "1"]]]


def test_a_long_table_says_what_it_left_out():
    table = as_table([{"n": n} for n in range(MAX_ROWS + 5)], Reader())
    assert (len(table.rows), table.note) == (MAX_ROWS, "5 more rows are not shown.")


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text() | st.just("a_cents"), inner),
    max_leaves=12,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(values, st.sampled_from(["simple", "detailed"]))
def test_any_json_value_gives_a_small_even_table_or_none(value, depth):
    if table := as_table(value, Reader(depth=depth)):
        assert {len(row) for row in table.rows} == {len(table.header) or 2}
        assert len(table.rows) <= MAX_ROWS
        assert all(len(row[-1]) <= MAX_CELL for row in table.rows)


@pytest.mark.parametrize(
    ("value", "worded"),
    [
        ("2031-03-12T20:30", "12 mar 2031, 20:30"),
        ("2031-03-12T23:30:05Z", "13 mar 2031, 0:30:05 GMT+01:00"),
        ("2031-03-12T25:00", "2031-03-12T25:00"),
    ],
)
def test_a_date_and_time_is_worded_in_the_workspaces_zone(value, worded):
    assert as_table({"at": value}, Reader("es", timezone="Europe/Madrid")).rows == [["At", worded]]


def test_only_the_date_fields_of_a_forms_message_are_worded():
    lines = [
        "Book",
        "Day: 2031-03-12",
        "Rest: 2031-03-13, 2031-03-14",
        "Note: by 2031-03-12",
        "  On: 2031-03-12",
    ]
    prose = "Hello\nDay: 2031-03-12\nis what the letter says"

    assert worded_message("\n".join(lines), Reader()).splitlines() == [
        "Book",
        "Day: Wed, Mar 12, 2031",
        "Rest: Thu, Mar 13, 2031 · Fri, Mar 14, 2031",
        *lines[3:],
    ]
    assert worded_message("订房\n入住: 2031-03-12", Reader("zh")) == "订房\n入住: 2031年3月12日周三"
    assert worded_message(prose, Reader()) == prose
