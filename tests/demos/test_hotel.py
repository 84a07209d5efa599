"""The hotel's own rules, by calling its tools directly. Its conversations are in its scenarios."""

import json
import re
from datetime import date, datetime, time

import pytest

from chat_app import Context, ToolError
from chat_app.desk.access import OWNER
from chat_app.desk.api import open_team
from chat_app.engine.steps import walk
from chat_app.workspace.definitions import Person
from chat_app.workspace.folders import bundled
from chat_app.workspace.loader import load_workspace

HOTEL = bundled("agents") / "hotel"
FRIDAY = date(2030, 5, 17)


@pytest.fixture(scope="module")
def hotel():
    return load_workspace(HOTEL)


@pytest.fixture
def data(hotel):
    return {name: json.loads(seed) for name, seed in hotel.seeds.items()}


@pytest.fixture
def call(hotel, data):
    def call(tool, *arguments, guest="alex", now=datetime(2030, 5, 15, 15), **named):
        ctx = Context(Person(id=guest, name=guest), "thread", "step", now, {}, data, str)
        return hotel.tools[tool](ctx, *arguments, **named)

    return call


def refusal(call, *arguments, **named):
    with pytest.raises(ToolError) as refused:
        call(*arguments, **named)
    return refused.value.code


def test_the_only_suite_can_be_extended_but_not_into_another_guests_stay(call, data):
    call("book_room", "Lighthouse Suite", FRIDAY, 2)
    call("book_room", "Lighthouse Suite", date(2030, 5, 20), 1, guest="priya")

    assert call("change_booking", "HB-2001", nights=3)["total_cents"] == 87000
    assert refusal(call, "change_booking", "HB-2001", nights=4) == "sold_out"
    assert {key: stay["nights"] for key, stay in data["bookings"].items()} == {"HB-2001": 3, "HB-2002": 1}


def test_a_stay_that_has_begun_can_be_extended(call):
    call("book_room", "Courtyard", FRIDAY, 2)

    assert call("change_booking", "HB-2001", nights=4, now=datetime(2030, 5, 18))["total_cents"] == 48000


def test_only_its_guest_changes_a_booking_and_only_while_it_stands(call):
    call("book_room", "Courtyard", FRIDAY, 2)

    assert refusal(call, "change_booking", "HB-2001", nights=3, guest="priya") == "not_found"
    assert refusal(call, "change_booking", "HB-2001", nights=2) == "nothing_to_change"
    call("cancel_booking", "HB-2001")
    assert refusal(call, "change_booking", "HB-2001", nights=3) == "already_cancelled"


def test_a_booking_stored_without_a_number_of_rooms_is_for_one(call, data):
    stay = {"room": "Courtyard", "arrival": "2030-05-17", "nights": 2}
    data["bookings"]["HB-2001"] = {"guest": "alex", "state": "confirmed", **stay}

    assert call("change_booking", "HB-2001", nights=3)["total_cents"] == 36000


def test_a_party_must_fit_its_rooms(call):
    assert refusal(call, "check_room", "Courtyard", FRIDAY, 1, guests=3) == "too_many_guests"
    assert call("check_room", "Courtyard", FRIDAY, 3, rooms=2, guests=3)["total_cents"] == 72000
    assert refusal(call, "check_room", "Lighthouse Suite", FRIDAY, 1, rooms=2) == "sold_out"


def test_a_table_needs_a_sitting_that_is_ahead_and_has_seats(call):
    assert refusal(call, "book_table", FRIDAY, time(17), 2) == "invalid_time"
    assert refusal(call, "book_table", date(2030, 5, 15), time(13), 2) == "in_the_past"
    for _ in range(4):
        call("book_table", FRIDAY, time(20), 12)
    assert refusal(call, "book_table", FRIDAY, time(21), 1) == "sold_out"
    assert "21:00" in call("change_table", "TB-3001", time=time(21))["table"]


def test_a_treatment_ends_by_closing_time_and_needs_a_free_therapist(call):
    assert refusal(call, "book_treatment", "Massage", FRIDAY, time(19, 30)) == "invalid_time"
    assert call("book_treatment", "Massage", FRIDAY, time(10), people=3)["total_cents"] == 18000
    assert refusal(call, "book_treatment", "Facial", FRIDAY, time(10, 45)) == "sold_out"
    assert call("book_treatment", "Facial", FRIDAY, time(10, 50))["reference"] == "SP-4002"


def test_the_price_lists_that_guests_read_are_what_the_tools_charge(hotel, data):
    spa = (HOTEL / "knowledge/spa/treatments.md").read_text(encoding="utf-8")
    listed = re.findall(r"## (.+)\n\n.* costs €(\d+) and takes (\d+) minutes", spa)
    assert {name: {"minutes": int(m), "cents": int(e) * 100} for name, e, m in listed} == data["treatments"]
    menu = (HOTEL / "knowledge/room_service/room-service.md").read_text(encoding="utf-8")
    dishes = {name.lower(): int(euros) * 100 for name, euros in re.findall(r"(\w[\w ]+) €(\d+)", menu)}
    assert dishes == {name.lower(): cents for name, cents in data["dishes"].items()}
    assert hotel.tools["order_food"].schema["properties"]["dish"]["enum"] == [*data["dishes"]]
    assert hotel.tools["book_treatment"].schema["properties"]["treatment"]["enum"] == [*data["treatments"]]


EMERGENCIES = """
FIRE!!
HELP
somebody help me, quick
112
she isnt breathing
my brother is unresponsive
our daughter has gone missing
the curtains are on fire, where is the fire exit
There’s smoke coming under the door
my room is filling with smoke
smoke in the corridor
the fire alarm is going off
I can smell gas
something is burning on our floor
my wife can't breathe
I think he's having a heart attack
a man has collapsed in the lobby
I cut my hand and it won't stop bleeding
my baby is choking
someone is drowning in the pool
we need an ambulance
someone is trying to break into my room
I was attacked in the car park
we're stuck in the lift
This is an emergency
my mum has fallen down the stairs
we have lost our toddler near the quay
I think I broke my wrist
the kettle is smoking
¡Fuego!
房间着火了
"""
EVERYDAY = """
Is there a fireplace?
Can you help me with a booking?
The thermostat is unresponsive
There is blood on the towels
Is smoke allowed on the terrace?
My laundry is an emergency
Is smoking permitted?
I'm stuck in a queue at the airport
Does the lounge have an open fire?
Can we see the fireworks from the roof?
Where is the fire exit?
What should I do in case of fire?
When is the fire alarm tested?
Can I smoke on the balcony?
Is it OK for us to smoke in the room?
The room smells of cigarette smoke
Is the hotel smoke-free?
Do you serve smoked salmon?
Is the pizza wood-fired?
You should fire the chef
Can I plug in my Fire TV stick?
I have to cancel because of a family emergency
It's not an emergency, but the tap drips
The view is breathtaking
Can you send up a bath bomb?
Is the spa a fit for teenagers?
Can I get a steak with a knife and fork?
Do you have sparkling water?
I lost my son's toy
My daughter is missing her teddy
My wife fell in love with the suite
Is the juice blood orange?
The smoke alarm battery is flat
"""


@pytest.mark.parametrize("text", EMERGENCIES.strip().splitlines())
def test_an_emergency_is_recognised(hotel, text):
    assert not hotel.functions["no_emergency"](text)


@pytest.mark.parametrize("text", EVERYDAY.strip().splitlines())
def test_an_alarming_word_alone_is_no_emergency(hotel, text):
    assert hotel.functions["no_emergency"](text)


async def test_a_guest_who_waits_for_staff_gets_the_instructions_and_staff_read_the_message():
    async with open_team(HOTEL) as team:
        thread = (await team.ask("I want to talk to a person")).thread
        turn = await team.ask("There is smoke in my room", thread=thread)

        assert "Call 112 now" in turn.answer
        assert await team.desk.hand_offs.current(OWNER, thread)
        assert (await team.desk.threads.read_turns(OWNER, thread))[-1].message == "There is smoke in my room"


async def test_the_closest_passage_is_called_that_and_offers_a_real_model():
    async with open_team(HOTEL) as team:
        sure, closest = await team.ask("Is the pool heated?"), await team.ask("Can I park a motorhome?")

    assert sure.sources and closest.sources
    assert "closest passage" in closest.answer and "closest passage" not in sure.answer
    assert [any("connect_model" in each for each in turn.shown) for turn in (sure, closest)] == [False, True]


@pytest.mark.parametrize(
    "text", ["What is this 40 euro charge?", "my massage tomorrow", "Please book a helicopter"]
)
async def test_a_tool_that_cannot_use_the_message_is_not_its_answer(text):
    async with open_team(HOTEL) as team:
        turn = await team.ask(text)

    assert not any(step.name.startswith("list_") for step in walk(turn.steps))
    assert not any(each.get("form", {}).get("tool") == "book_room" for each in turn.shown)
