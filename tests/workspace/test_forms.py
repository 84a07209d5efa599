import json
import random
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, AwareDatetime, BaseModel, Field

from chat_app import tool
from chat_app.workspace.definitions import WorkspaceSettings
from chat_app.workspace.tools.forms import Form
from chat_app.workspace.tools.tool import Tool


class Seat(Enum):
    INSIDE = "inside"
    TERRACE = "terrace"


class Address(BaseModel):
    street: str
    floor: int | None = None


def even(number):
    if number % 2:
        raise ValueError("Glasses come in pairs.")
    return number


@tool(title="Plan a party", writes=True)
def plan_party(
    day: Annotated[date, Field(description="The day it is held")],
    guests: Annotated[int, Field(ge=2, le=40, description="The guests")],
    seat: Seat,
    cake: bool,
    start: time | None = None,
    pick_up: datetime | None = None,
    call_at: AwareDatetime | None = None,
    budget: Annotated[Decimal, Field(gt=0)] | None = None,
    tip_cents: Annotated[int, Field(le=5000)] = 0,
    extras: list[Literal["music", "flowers, cut"]] = ["music"],  # noqa: B006
    names: list[str] | None = None,
    code: Annotated[str, Field(pattern=r"^P-\d+$", examples=["P-12"], title="Voucher")] | None = None,
    note: Annotated[str, Field(max_length=500)] = "",
    address: Address | None = None,
    stops: list[Address] | None = None,
    glasses: Annotated[int, AfterValidator(even)] | None = None,
):
    """Plan a party."""


def form_of(tool, **settings):
    return Form.of(tool, WorkspaceSettings(entry="desk", timezone="Europe/Madrid", **settings))


def written(properties, **schema):
    return Tool("save_item", "Save.", {"type": "object", "properties": properties, **schema}, print)


PARTY = form_of(plan_party)
LEAST = {"day": ["2031-05-04"], "guests": ["6"], "seat": ["terrace"], "cake": ["false"]}


def submit(language="en", **entries):
    return PARTY.submit(LEAST | {name: [text] for name, text in entries.items()}, language)


def test_each_argument_gets_the_control_for_its_type():
    assert [(each.label, each.kind + "s" * each.many, each.required) for each in PARTY.fields] == [
        ("Day", "date", True),
        ("Guests", "integer", True),
        ("Seat", "choice", True),
        ("Cake", "boolean", True),
        ("Start", "time", False),
        ("Pick up", "date-time", False),
        ("Call at", "date-time", False),
        ("Budget", "number", False),
        ("Tip", "cents", False),
        ("Extras", "choices", False),
        ("Names", "texts", False),
        ("Voucher", "text", False),
        ("Note", "long_text", False),
        ("Address › Street", "text", False),
        ("Address › Floor", "integer", False),
        ("Stops", "json", False),
        ("Glasses", "integer", False),
    ]
    assert [each.help for each in PARTY.fields[:2]] == ["The day it is held", ""]


def test_labels_are_the_workspaces_and_outside_english_short_descriptions():
    form = form_of(plan_party, language="es", labels={"seat": "Lugar"})

    assert [each.label for each in form.fields[:3]] == ["The day it is held", "The guests", "Lugar"]


def test_the_message_reads_as_a_person_would_write_it():
    values = submit(extras="music", names="Ana\n\nLi ", tip_cents="12.5", pick_up="2031-05-04T23:30").values

    assert PARTY.message(values, "en").splitlines() == [
        "Plan a party",
        "Day: 2031-05-04",
        "Guests: 6",
        "Seat: terrace",
        "Cake: no",
        "Pick up: 2031-05-04 23:30",
        "Tip: 12.50",
        "Extras: music",
        "Names: Ana, Li",
    ]
    assert values["tip_cents"] == 1250


@pytest.mark.parametrize(
    ("name", "text", "error"),
    [
        ("day", " ", "Fill this in."),
        ("day", "2031-02-30", "Enter a date that exists, with its day, month and year."),
        ("guests", "2.5", "Enter a whole number, such as 3."),
        ("guests", "1,000", "Enter a whole number, such as 3."),
        ("guests", "41", "Enter 40 or less."),
        ("budget", "nan", "Enter a number, such as 12."),
        ("budget", "0", "Enter more than 0."),
        ("tip_cents", "50.01", "Enter 50.00 or less."),
        ("seat", "roof", "Choose from the options."),
        ("code", "12", "Write it as in P-12."),
        ("note", "x" * 501, "Write at most 500 characters."),
        ("stops", "[{", "This is not valid JSON. Check its brackets, quotes and commas."),
        ("stops", '[{"street": 4}]', "Check this part: 0 › street."),
        (
            "stops",
            '[{"street": "\\ud800"}]',
            "This is not valid JSON. Check its brackets, quotes and commas.",
        ),
        ("glasses", "3", "Glasses come in pairs."),
    ],
)
def test_a_wrong_entry_gets_its_own_error(name, text, error):
    assert submit(**{name: text}).errors == {name: error}


def test_errors_are_in_the_readers_language_and_all_come_at_once():
    assert submit("es", day="", guests="1").errors == {
        "day": "Complete este campo.",
        "guests": "Escriba 2 o más.",
    }


def test_an_optional_object_is_left_out_or_whole():
    assert "address" not in submit().values
    assert submit(**{"address.floor": "2"}).errors == {"address.street": "Fill this in."}
    assert submit(**{"address.street": "Mill Lane"}).values["address"] == {"street": "Mill Lane"}


def test_unticking_a_default_means_none_of_them():
    values = submit().values

    assert values["extras"] == []
    assert PARTY.read_message(PARTY.message(values, "en")) == values


def test_a_moment_that_needs_an_offset_gets_the_workspaces():
    assert submit(call_at="2031-05-04T10:00").values["call_at"] == "2031-05-04T10:00:00+02:00"
    assert PARTY.entries({"call_at": "2031-05-04T08:00:00Z"})["call_at"] == ["2031-05-04T10:00"]


def test_any_values_are_read_back_exactly():
    pieces = [
        "\n",
        "\n\n",
        "\r\n",
        "  ",
        ": ",
        ", ",
        ",",
        "Guests: 9",
        "\nCake: yes",
        "Plan a party",
        "不",
        "—",
    ]
    pieces += ["no", "a", "\t", "\u2028", "\\n", '"', "ñ"]
    pick = random.Random(4)

    def text():
        return "x" * pick.randrange(2) + "".join(pick.choices(pieces, k=pick.randrange(7)))

    for _ in range(300):
        entries = LEAST | {name: [text()] for name in ("note", "names", "address.street")}
        entries["extras"] = pick.sample(["music", "flowers, cut"], pick.randrange(3))
        entries["stops"] = [json.dumps([{"street": text()}])]
        entries |= {"budget": ["19.99"], "start": ["19:30"], "call_at": ["2031-01-04T10:00:07"]}
        language = pick.choice(["en", "es", "zh"])
        sent = PARTY.submit(entries, language)

        assert not sent.errors
        assert PARTY.read_message(PARTY.message(sent.values, language)) == sent.values


@pytest.mark.parametrize(
    "text",
    ["Plan a party", "Plan a party for 6", "Plan a party\nand a cake", "Plan a party\nColour: red", ""],
)
def test_other_text_is_not_taken_for_the_forms_message(text):
    assert PARTY.read_message(text) is None


def test_a_masked_number_is_left_out_of_what_is_read():
    assert PARTY.read_message("Plan a party\nGuests: [phone]\nSeat: inside") == {"seat": "inside"}


def test_only_values_that_fit_fill_a_form():
    sent = {"day": "Friday", "guests": 99, "seat": "inside", "colour": "red", "address": {"floor": 2}}

    assert PARTY.valid_part(sent) == {"seat": "inside", "address": {"floor": 2}}


def test_an_edit_changes_only_what_was_touched():
    before = submit().values | {"note": "  as typed ", "names": ["two\nlines"], "start": "19:30:00"}
    del before["extras"]

    edited = PARTY.submit(PARTY.entries(before) | {"guests": ["8"]}, "en", before)

    assert (edited.values, edited.errors) == (before | {"guests": 8}, {})


def test_a_schema_written_by_hand_gives_a_form_too():
    sizes = [{"const": 1, "title": "Small"}, {"const": 2, "title": "Large"}]
    properties = {
        "size": {"oneOf": sizes},
        "owner": {"type": ["string", "null"], "title": "Name: full"},
        "keeper": {"$ref": "#/$defs/code", "title": "Name full"},
        "anything": True,
    }
    code = {"type": "string", "pattern": "^[A-Z]+$"}
    form = form_of(written(properties, required=["size", "owner"], **{"$defs": {"code": code}}))

    sent = form.submit({"size": ["Large"], "keeper": ["AB"]}, "en")

    assert sent.values == {"size": 2, "owner": None, "keeper": "AB"}
    assert form.message(sent.values, "en") == "Save item\nSize: Large\nName full:\nName full (3): AB"
    assert form.read_message(form.message(sent.values, "en")) == sent.values
    assert list(form.submit({"size": ["Large"], "keeper": ["ab"]}, "en").errors) == ["keeper"]


def test_a_card_gets_the_forms_labels_except_where_a_key_has_two():
    pet = {"properties": {"name": {"title": "Answers to"}, "kg": {"title": "Weight"}}}

    form = form_of(written({"name": {"title": "Owner"}, "pet": pet}))

    assert form.labels == {"pet": "Pet", "kg": "Weight"}
