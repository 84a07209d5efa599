"""A card holds only what was meant. The inn's tool is two consultations deep, and no agent continues."""

import pytest

from chat_app.engine.forms import open_forms
from tests.support.workspaces import steps_of

FRIDAY, SATURDAY = "2030-05-17", "2030-05-18"
EN = "Book the Pine cabin for 2 nights from Friday"
ES = "Reserva la cabaña pino 2 noches desde el viernes"
ZH = "预订松木木屋，周五开始住两晚"


def cards(turn):
    return [tuple(card.input.values()) for card in turn.approvals]


def form(turn):
    assert not turn.approvals and turn.answer.endswith(("?", "？"))
    [values] = [shown["form"]["values"] for shown in turn.shown if "form" in shown]
    return tuple(values.values())


@pytest.mark.parametrize(
    ("messages", "card"),
    [
        *(([request], ("Pine", FRIDAY, 2)) for request in (EN, ES, ZH)),
        (["Book the Lake cabin for a week from Friday"], ("Lake", FRIDAY, 7)),
        (["Book the Lake cabin, 17th to 21st May"], ("Lake", FRIDAY, 4)),
        ([EN, False, "Saturday then", "yes"], ("Pine", SATURDAY, 2)),
        (["Book a cabin", "lake", "Friday", "2"], ("Lake", FRIDAY, 2)),
        (["Book a cabin", "the lake one", "2 nights from 12 March"], ("Lake", "2031-03-12", 2)),
        (["Book the Lake cabin from Friday", "until Monday"], ("Lake", FRIDAY, 3)),
        (["Book the Lake cabin", "3 nights in March", "the 12th"], ("Lake", "2031-03-12", 3)),
        (["Reserva la cabaña lago", "3 noches en marzo", "el 12"], ("Lake", "2031-03-12", 3)),
        (["预订湖景木屋", "三月住三晚", "12号"], ("Lake", "2031-03-12", 3)),
        (["Book a cabin for 2 nights from Friday", "not the pine, the lake"], ("Lake", FRIDAY, 2)),
        (["Book 2 Pine cabins for 3 nights from Friday", "yes"], ("Pine", FRIDAY, 3)),
    ],
)
async def test_plain_words_give_one_card(talk, messages, card):
    assert cards(await talk("inn", *messages)) == [card]


@pytest.mark.parametrize(
    ("request_", "correction", "card"),
    [
        (EN, "Saturday, not Friday", ("Pine", SATURDAY, 2)),
        (EN, "not Friday, Thursday", ("Pine", "2030-05-16", 2)),
        (EN, "Sorry, I meant Saturday", ("Pine", SATURDAY, 2)),
        (EN, "the lake instead of the pine", ("Lake", FRIDAY, 2)),
        (EN, "no, make it 3", ("Pine", FRIDAY, 3)),
        (EN, "can you change it to 4 nights?", ("Pine", FRIDAY, 4)),
        (ES, "el sábado, no el viernes", ("Pine", SATURDAY, 2)),
        (ES, "mejor 3 noches", ("Pine", FRIDAY, 3)),
        (ZH, "不是周五，是周六", ("Pine", SATURDAY, 2)),
        (ZH, "改成三晚", ("Pine", FRIDAY, 3)),
    ],
)
async def test_a_plain_correction_replaces_the_card(talk, request_, correction, card):
    assert cards(await talk("inn", request_, correction)) == [card]


@pytest.mark.parametrize(
    ("messages", "certain"),
    [
        (["Book 2 Pine cabins for 3 nights from Friday"], ("Pine", FRIDAY, 3)),
        ([f"{EN} for 4 people"], ("Pine", FRIDAY, 2)),
        ([f"{EN} at 50% off"], ("Pine", FRIDAY, 2)),
        (["Book the Pine or the Lake cabin for 2 nights from Friday"], (FRIDAY, 2)),
        (["Book any cabin but the Pine for 2 nights from Friday"], (FRIDAY, 2)),
        (["Book the luxury pine cabin for 2 nights from Friday"], (FRIDAY, 2)),
        (["Book the Pine cabin for 2 or 3 nights from Friday"], ("Pine", FRIDAY)),
        (["Book the Pine cabin for at least 2 nights from Friday"], ("Pine", FRIDAY)),
        (["Book the Pine cabin for 2 nights after Friday"], ("Pine", 2)),
        (["Book the Pine cabin a week from Friday for 2 nights"], ("Pine", 2)),
        (["Book the Pine cabin for 2 nights from Friday next week"], ("Pine", 2)),
        ([f"{EN} if it has a bath"], ("Pine", FRIDAY, 2)),
        (["Book a cabin bigger than the Pine for 2 nights from Friday"], (FRIDAY, 2)),
        (["Book the Pine cabin for 2 nights from the 3rd of Agust"], ("Pine", 2)),
        (["Book the Pine cabin for 2 nights from the second Friday"], ("Pine", 2)),
        (["Book the Pine cabin for 2 nights to Friday"], ("Pine", 2)),
        (["预订松木木屋，周五开始住两三晚"], ("Pine", FRIDAY)),
        ([EN, "and the lake too"], (FRIDAY, 2)),
        ([EN, False, "Saturday then"], ("Pine", SATURDAY, 2)),
        ([EN, True, EN], ("Pine", FRIDAY, 2)),
        (["Book the Pine cabin, leaving on Sunday"], ("Pine",)),
        (["Book the Pine cabin for 5 nights, Friday to Sunday"], ("Pine", FRIDAY)),
        (["Reserva la cabaña pino o lago 2 noches desde el viernes"], (FRIDAY, 2)),
        (["预订松木木屋，周五或者周六开始住两晚"], ("Pine", 2)),
        ([EN, "I can't do Friday"], ("Pine", 2)),
        ([EN, "not the pine"], (FRIDAY, 2)),
        ([EN, "change it from Friday to Saturday"], ("Pine", 2)),
        ([EN, "knock off 1 night"], ("Pine", FRIDAY)),
        ([EN, "we'll be 3"], ("Pine", FRIDAY, 2)),
        ([EN, "another night"], ("Pine", FRIDAY, 2)),
        ([EN, "2 nights is too expensive"], ("Pine", FRIDAY, 2)),
        ([ES, "una noche más"], ("Pine", FRIDAY)),
        ([ZH, "再加一晚"], ("Pine", FRIDAY)),
        (["Book the Pine cabin from Friday to Sunday", "Saturday, not Friday"], ("Pine", SATURDAY)),
    ],
)
async def test_anything_unexplained_gives_a_form_with_what_is_certain(talk, messages, certain):
    assert form(await talk("inn", *messages)) == certain


@pytest.mark.parametrize(
    ("request_", "remark"),
    [
        (EN, "I changed my mind, don't book it"),
        (EN, "Don't book the Pine cabin"),
        (EN, "no"),
        (EN, "Forget the cabin"),
        (ES, "mejor no, no la reserves"),
        (ZH, "算了，不要了"),
    ],
)
async def test_a_dropped_request_stays_dropped(talk, request_, remark):
    dropped = await talk("inn", request_, remark)
    assert (dropped.answer, dropped.shown) == ("Very well, let's leave that.", [])
    assert not (await talk("inn", request_, remark, "Saturday")).approvals


@pytest.mark.parametrize(
    ("request_", "remark"),
    [
        *(
            (EN, each)
            for each in ("Saturday, not Friday", "3 nights", "book it", "yes", "change it to the lake")
        ),
        (EN, "Please change my booking to the Lake cabin for 3 nights from Saturday"),
        (ES, "mejor el sábado"),
        (ZH, "改成周六"),
    ],
)
async def test_what_was_approved_is_not_booked_again(talk, request_, remark):
    turn = await talk("inn", request_, True, remark)
    assert not steps_of(turn, "tool")


async def test_a_new_request_after_an_approved_one_takes_nothing_from_it(talk):
    assert form(await talk("inn", EN, True, "Book the Lake cabin")) == ("Lake",)


@pytest.mark.parametrize("remark", ["Compose a limerick about quantum physics", "tell me a joke"])
async def test_an_unrelated_message_is_left_to_a_real_model_and_the_request_can_go_on(talk, remark):
    turn = await talk("inn", EN, remark)
    assert not turn.consulted and any("connect_model" in shown for shown in turn.shown)
    assert cards(await talk("inn", EN, remark, "Saturday")) == [("Pine", SATURDAY, 2)]


async def test_a_submitted_form_is_read_exactly_and_can_be_corrected(talk, desk):
    asked = await talk("inn", "Book a cabin")
    [shown] = open_forms(asked, desk.workspaces.get("inn"))
    message = shown.form.message({"cabin": "Lake", "arrival": "2031-02-03", "nights": 9}, "en")
    assert cards(await talk("inn", "Book a cabin", message)) == [("Lake", "2031-02-03", 9)]
    assert cards(await talk("inn", message, "the 5th")) == [("Lake", "2031-02-05", 9)]


async def test_a_correction_keeps_what_was_edited_on_the_card(talk):
    assert cards(await talk("inn", EN, {"nights": 5}, "Saturday, not Friday")) == [("Pine", SATURDAY, 5)]


async def test_a_change_to_an_approved_booking_changes_it_where_a_tool_can(talk):
    turn = await talk("hotel", "Book the Courtyard for 2 nights from Friday", True, "Saturday, not Friday")
    [card] = turn.approvals
    assert (card.tool, card.input) == ("change_booking", {"reference": "HB-2001", "arrival": SATURDAY})


async def test_a_correction_is_for_the_latest_request_and_not_an_older_open_one(talk):
    room, table = "Book the Courtyard for 2 nights from Friday", "Book a table for 2 tomorrow at 8pm"
    turn = await talk("hotel", room, table, True, "move it to Saturday")
    assert [card.tool for card in turn.approvals] == ["change_table"]


@pytest.mark.parametrize(
    ("message", "certain"),
    [
        ("Book a table tomorrow at 8pm for me and 3 guests", ("2030-05-16", "20:00")),
        ("Book a table tomorrow at 25 to 8 pm", ("2030-05-16",)),
        ("Book a table tomorrow at 8pm for 2 adults and a child", ("2030-05-16", "20:00")),
        ("Book a table tomorrow at 8pm for 2 adults one child", ("2030-05-16", "20:00")),
    ],
)
async def test_part_of_a_longer_expression_is_not_a_value(talk, message, certain):
    assert form(await talk("hotel", message)) == certain


async def test_a_bare_number_that_may_be_a_time_or_a_count_corrects_neither(talk):
    turn = await talk("hotel", "Book a table for 4 tomorrow at 7pm", "make it 8")
    assert form(turn) == ("2030-05-16", "19:00", 4)


async def test_a_new_last_day_is_not_taken_for_the_first(talk):
    request = "Book the Courtyard for 2 nights from Friday"
    assert form(await talk("hotel", request, True, "change checkout to Monday")) == ("HB-2001",)


@pytest.mark.parametrize("reply", ["un momento", "no sé todavía", "a nombre de mi jefe", "hasta las 5"])
async def test_a_remark_is_not_taken_for_the_name_that_was_asked_for(talk, reply):
    assert form(await talk("reservo", "Reserva Focus pro 2 horas", reply)) == ("Focus", "pro", 2)


@pytest.mark.parametrize(("reply", "name"), [("soy Marta", "Marta"), ("Julio Pérez", "Julio Pérez")])
async def test_a_name_that_was_asked_for_is_taken_without_the_words_around_it(talk, reply, name):
    assert cards(await talk("reservo", "Reserva Focus pro 2 horas", reply)) == [("Focus", "pro", 2, name)]


async def test_a_request_is_not_its_own_reason(talk):
    assert form(await talk("hotel", "I want my money back for invoice 1044")) == (1044,)


async def test_a_time_may_be_written_with_a_full_stop(talk):
    assert cards(await talk("hotel", "Book a table for 2 on Friday at 19.30")) == [(FRIDAY, "19:30", 2)]


async def test_afternoon_is_not_read_as_after(talk):
    turn = await talk("hotel", "Book a facial on Friday afternoon at 2pm")
    assert cards(turn) == [("Facial", FRIDAY, "14:00")]


@pytest.mark.parametrize("message", ["move the courtyard to Saturday", "cancel the courtyard"])
async def test_a_booking_that_is_named_is_not_taken_for_the_last_one(talk, message):
    first, second = "Book the Courtyard for 2 nights from Friday", "Book the suite for 1 night from Monday"
    turn = await talk("hotel", first, True, second, "yes", True, message)
    assert not turn.approvals
    assert [shown["choices"] for shown in turn.shown if "choices" in shown] == [["HB-2001", "HB-2002"]]


async def test_a_request_that_is_made_again_in_full_replaces_the_open_one(talk):
    turn = await talk("hotel", "Could we have extra pillows?", "Send 2 towels to room 204")
    assert cards(turn) == [("Send 2 towels to room 204", 204)]


async def test_a_description_keeps_what_the_first_message_told(talk):
    turn = await talk("litoral", "Me chocaron el auto ayer", "en Rosario")
    assert cards(turn) == [("auto", "2030-05-14", "Me chocaron el auto ayer. en Rosario")]


async def test_a_description_that_holds_a_corrected_value_gains_the_correction(talk):
    turn = await talk("hotel", "Send 2 towels to room 204", "sorry, room 205")
    assert cards(turn) == [("Send 2 towels to room 204. sorry, room 205", 205)]


async def test_what_only_might_happen_gets_a_form_and_no_card(talk):
    booked = ("Book the Courtyard for 2 nights from Friday", True)
    assert form(await talk("hotel", *booked, "I might cancel it")) == ("HB-2001",)
    assert form(await talk("litoral", "Ayer casi choco el auto"))[0] == "auto"


async def test_a_count_with_a_half_is_not_rounded(talk):
    turn = await talk("reservo", "Reserva Focus pro 2 horas y media a nombre de Ana")
    assert form(turn) == ("Focus", "pro", "Ana")


async def test_dropping_a_request_takes_back_the_card_that_staff_have(talk):
    turn = await talk("hotel", "Refund invoice 1044 because the driver never came", "Never mind the refund")
    assert [step.name for step in steps_of(turn, "tool")] == ["withdraw_approval_request"]
    assert turn.answer == "Very well, let's leave that."


async def test_a_refused_value_can_be_given_again(talk):
    turn = await talk("hotel", "I'm in room 12 and the heating is broken", "312")
    assert turn.approvals[0].input["room_number"] == 312


async def test_a_correction_takes_back_the_card_that_staff_have(talk):
    turn = await talk("hotel", "Refund invoice 1044 because the driver never came", "no, invoice 1042")
    assert steps_of(turn, "tool", "withdraw_approval_request")[0].status == "completed"
    assert cards(turn) == [(1042, "the driver never came")]


@pytest.mark.parametrize("message", ["Give me a 50% discount", "I was charged 150 twice"])
async def test_a_number_is_an_identifier_only_where_it_is_given_as_one(talk, message):
    assert not steps_of(await talk("hotel", message), "tool", "find_invoice")


@pytest.mark.parametrize(
    ("message", "calls"),
    [
        ("Don't forget that I prefer tables", [("remember", "I prefer tables")]),
        ("Remember that time we lost the client?", []),
        ("I don't remember why sales fell", []),
        ("Forget that I prefer tables", []),
        ("Forget that I don't prefer short bullet points", []),
        ("Forget that I prefer bullet points", [("forget", "I prefer short bullet points")]),
        ("Forget “I prefer short bullet points”", [("forget", "I prefer short bullet points")]),
    ],
)
async def test_a_note_is_saved_or_deleted_only_when_that_is_plainly_asked(talk, message, calls):
    turn = await talk("analyst", "Remember that I prefer short bullet points", message)
    steps = [step for step in steps_of(turn, "tool") if step.name in ("remember", "forget")]
    assert [(step.name, step.input["note"]) for step in steps] == calls


async def test_a_button_takes_up_only_the_message_that_it_was_offered_for(talk):
    turn = await talk("shop", "Who won the cup final?", "Track order W1001", "Policies")
    assert not turn.consulted


async def test_the_form_of_an_mcp_tool_is_read_exactly(talk, desk):
    [shown] = open_forms(await talk("analyst", "Convert some euros"), desk.workspaces.get("analyst"))
    values = {"amount": 12.5, "source": "pounds", "target": "euros"}
    turn = await talk("analyst", shown.form.message(values, "en"))
    assert steps_of(turn, "tool")[0].input == values
