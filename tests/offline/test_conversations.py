"""Whole conversations, mostly on workspaces that give no examples, titles or descriptions of arguments."""

import pytest

from tests.support.workspaces import steps_of


def calls(turn):
    return [(step.name, *step.input.values()) for step in steps_of(turn, "tool")]


def shown(turn, kind):
    return next((each[kind] for each in turn.shown if kind in each), None)


@pytest.mark.parametrize(
    ("workspace", "messages", "expected"),
    [
        ("shop", ["Track W1001"], [("find_order", "W1001")]),
        ("shop", ["Track\u00a0Ｗ１００１\u200b\r\n"], [("find_order", "W1001")]),
        ("shop", ["Where is my order W1001?", "and W1002?"], [("find_order", "W1002")]),
        ("shop", ["Do you have toasters in stock?", "what about kettles?"], [("check_stock", "kettles")]),
        ("shop", ["Is the desk lamp in stock?"], [("check_stock", "desk lamp")]),
        (
            "shop",
            ["How much to ship 2.5 kg to New York?", "express?", "and to Oslo?"],
            [("shipping_cost", "Oslo", 2.5, "express")],
        ),
        (
            "shop",
            ["Where is order W1002?", "refund it", "it arrived broken"],
            [("find_order", "W1002"), ("refund_order", "W1002", "it arrived broken")],
        ),
        (
            "shop",
            ["Please change the address of order W1002", "12 High Street, Leeds"],
            [("change_address", "W1002", "12 High Street, Leeds")],
        ),
        (
            "clinica",
            ["Quiero una cita con el cardiólogo", "el martes", "a las 4 de la tarde", "juan pérez"],
            [("book_appointment", "cardiología", "2030-05-21T16:00", "juan pérez")],
        ),
        (
            "clinica",
            ["Reserva dermatología el 3 de marzo a las 09:30 para Eva Soto", "cancélala"],
            [("cancel_appointment", "C-77")],
        ),
        (
            "clinica",
            ["¿Hay lugar con el pediatra mañana?", "¿y el viernes?"],
            [("free_slots", "pediatría", "2030-05-17")],
        ),
        ("wuye", ["地下车位三个月多少钱？", "地上的呢？"], [("parking_fee", "地上", 3)]),
        ("wuye", ["我家水管漏水了，要报修", "1203", "进度怎么样了？"], [("ticket_status", "T2048")]),
        (
            "hotel",
            ["I want to book a room", "can I bring my cat?", "Courtyard, June 5, two nights"],
            [("check_room", "Courtyard", "2030-06-05", 2), ("book_room", "Courtyard", "2030-06-05", 2)],
        ),
        (
            "hotel",
            ["how much is the suite?", "12 to 15 June", "book it"],
            [
                ("check_room", "Lighthouse Suite", "2030-06-12", 3),
                ("book_room", "Lighthouse Suite", "2030-06-12", 3),
            ],
        ),
        (
            "reservo",
            ["¿Cuánto sale el estudio por tres horas?", "básica", "resérvalo", "a mi nombre"],
            [("get_quote", "Studio", "basic", 3), ("book_room", "Studio", "basic", 3, "Ana Ruiz")],
        ),
        (
            "bookshop",
            ["Python入门有货吗", "买两本呢"],
            [("lookup", "python-book"), ("quote", "python-book", 2)],
        ),
    ],
)
async def test_a_conversation_ends_in_the_calls_that_were_meant(talk, workspace, messages, expected):
    assert calls(await talk(workspace, *messages)) == expected


@pytest.mark.parametrize(
    ("workspace", "message", "specialists"),
    [
        ("shop", "Is order W1001 shipped and do gift cards expire?", ["orders", "policies"]),
        ("wuye", "地下车位12个月多少钱？另外小区养狗有什么规定？", ["fees", "rules"]),
        ("hotel", "Tell me the check-in time and whether invoice 1043 is paid", ["house_rules", "billing"]),
        ("reservo", "Quiero reservar Studio pro 2h. ¿Cuánto cuesta Focus basic 1h?", ["booking", "pricing"]),
        ("reservo", "Reserva Focus pro 3h para Ana y dime la política de cancelación", ["booking", "policy"]),
        ("hotel", "Please refund invoice 1044, because the car never came.", ["billing"]),
        ("hotel", "Are invoices 1042 and 1044 paid?", ["billing"]),
    ],
)
async def test_a_message_is_split_only_where_it_asks_two_things(talk, workspace, message, specialists):
    turn = await talk(workspace, message)
    assert turn.consulted == specialists
    assert len({step.batch for step in steps_of(turn, "agent")}) == 1


async def test_a_list_of_objects_is_left_to_the_form_or_a_real_model(talk):
    turn = await talk("shop", "I want to buy 2 kettles and one toaster, gift wrapped", "me@example.com")
    assert shown(turn, "form")["values"] == {"email": "me@example.com", "gift_wrap": True}
    assert shown(turn, "connect_model") and not calls(turn)


async def test_an_unrelated_question_carries_nothing_of_the_one_before(talk):
    turn = await talk("shop", "Where is my order W1001?", "Do gift cards expire?")
    assert steps_of(turn, "agent")[0].input == {"question": "Do gift cards expire?"}


async def test_a_comparison_names_the_cheapest_and_the_difference_in_the_tools_own_currency(talk):
    turn = await talk("shop", "Compare shipping 3kg to Lisbon and Paris")
    assert turn.answer.endswith("The cheapest is Paris: $3.00 less than Lisbon.")


@pytest.mark.parametrize("remark", ["thanks", "yes", "ok do it", "that one", "hmm"])
async def test_a_vague_remark_never_repeats_a_write(talk, remark):
    turn = await talk("clinica", "Reserva dermatología el 3 de marzo a las 09:30 para Eva Soto", remark)
    assert not steps_of(turn, "tool", "book_appointment")


@pytest.mark.parametrize("message", ["Don't refund order W1001", "What is your refund policy?"])
async def test_speaking_of_a_write_does_not_start_it(talk, message):
    turn = await talk("shop", message)
    assert "orders" not in turn.consulted


async def test_a_task_can_be_dropped(talk):
    turn = await talk("hotel", "I'd like to book the Courtyard.", "never mind", "two nights from Friday")
    assert not turn.approvals


async def test_a_value_out_of_range_goes_to_the_tool_and_can_be_corrected(talk):
    request = "Book the courtyard for 30 nights from tomorrow"
    refused = await talk("hotel", request)
    assert steps_of(refused, "tool")[0].error.code == "invalid_nights"
    assert refused.answer.startswith("I can't use “30” as the number of nights. Enter 21 or less.")
    assert shown(refused, "form")["values"] == {"room": "Courtyard", "arrival": "2030-05-16"}
    assert (await talk("hotel", request, "make it 3 nights")).approvals[0].input["nights"] == 3


async def test_a_rejection_is_said_plainly(talk):
    turn = await talk("shop", "Refund order W1001 because it leaks", False)
    assert turn.answer == "That was not approved, so nothing was changed."


async def test_a_missing_choice_is_asked_for_in_words_and_with_a_form(talk):
    turn = await talk("reservo", "¿Cuánto cuesta Focus 2 horas?")
    assert turn.answer == "¿Me indica la tarifa (basic o pro)?"
    assert shown(turn, "form")["values"] == {"room": "Focus", "hours": 2}


async def test_when_unsure_it_offers_only_the_specialists_that_the_person_may_use(talk):
    turn = await talk("shop", "Who won the cup final?")
    assert turn.consulted == []
    assert shown(turn, "choices") == ["Orders", "Products", "Policies"] and shown(turn, "connect_model")
    assert "Payroll" not in (await talk("shop", "What can you do?")).answer


async def test_pressing_a_specialists_button_sends_it_the_question(talk):
    turn = await talk("shop", "Who won the cup final?", "Policies")
    assert steps_of(turn, "agent", "policies")[0].input == {"question": "Who won the cup final?"}
    assert (turn.answer, turn.sources) == ("The documents I have do not cover that.", [])


async def test_it_points_back_to_what_was_last_asked_of_the_documents(talk):
    turn = await talk("hotel", "Can I bring my cat?", "How much does it cost?")
    assert "€15" in turn.answer
    assert [source.section for source in turn.sources] == ["Pets"]


@pytest.mark.parametrize(
    ("workspace", "message"),
    [("shop", "can I speak to someone"), ("litoral", "pasame con alguien"), ("wuye", "转人工")],
)
async def test_asking_for_a_person_hands_off(talk, workspace, message):
    assert (await talk(workspace, message)).status == "handed_off"


async def test_a_question_with_a_subject_of_its_own_is_not_joined_to_the_last_for_saying_it(talk):
    turn = await talk("hotel", "Can I bring my cat?", "Is it far to the airport?")
    assert calls(turn) == [("search_docs", "Is it far to the airport?")]


async def test_a_subject_that_nobody_on_offer_deals_with_goes_to_nobody(talk):
    assert (await talk("litoral", "¿Cuántos días de vacaciones tengo?")).consulted == []


async def test_with_no_hand_off_it_says_so(talk):
    turn = await talk("clinica", "Quiero hablar con una persona")
    assert (turn.status, turn.answer) == ("completed", "Desde este chat no puedo pasarle con una persona.")


@pytest.mark.parametrize(
    ("message", "said"),
    [
        ("What does the customer report say about warranty?", "Warranty claims were steady."),
        ("What files are there?", "- sales-report.md"),
        ("Write a file called todo.md: call the supplier", "I saved this as todo.md."),
        ("How should a board summary be laid out?", "board summary fits on one page"),
    ],
)
async def test_it_uses_files_and_skills(talk, message, said):
    assert said in (await talk("analyst", message)).answer


async def test_a_date_that_reads_two_ways_is_asked_about_before_anything_runs(talk):
    request = "Book the Courtyard from 6/8 to 9/8"
    turn = await talk("hotel", request)
    assert calls(turn) == []
    assert shown(turn, "form")["values"] == {"room": "Courtyard"}
    assert calls(await talk("hotel", request, "6 to 9 August"))[0] == (
        "check_room",
        "Courtyard",
        "2030-08-06",
        3,
    )


async def test_a_price_asked_without_a_verb_is_not_lost_beside_a_question(talk):
    turn = await talk("reservo", "Precio de Boardroom basic 1h y ¿cuál es la política de cancelación?")
    assert turn.consulted == ["pricing", "policy"]


@pytest.mark.parametrize(
    ("message", "product"),
    [("Is KX-200 in stock now?", "KX-200"), ("Is the Galaxy S24 in stock?", "Galaxy S24")],
)
async def test_a_code_fills_a_text_argument_unless_it_is_part_of_a_name(talk, message, product):
    assert calls(await talk("shop", message)) == [("check_stock", product)]
