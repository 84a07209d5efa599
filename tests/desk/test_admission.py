"""Which messages start a turn, wait or hear "busy". The clock and the process's delay are the test's."""

import asyncio
import threading
from collections import Counter
from contextlib import aclosing

import pytest

from chat_app.desk.access import Member
from chat_app.desk.config import Config, Mode
from chat_app.desk.conversations.admission import BEHIND_SECONDS, BURST, FLOOR, Pace, delays
from chat_app.desk.desk import Desk
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.workspace.definitions import Person
from tests.support.load import BEHIND, CALM, TICK, controlled
from tests.support.workspaces import converse, write_workspace

TOOLS = '''
@tool(needs_approval=True, local=True)
def pay() -> str:
    """Pay."""
    return "paid"
'''


@pytest.fixture
async def load(desk):
    async with controlled(desk) as load:
        yield load


@pytest.fixture
def firm(tmp_path):
    return write_workspace(tmp_path / "firm", {"front": {"tools": ["pay"]}}, TOOLS)


def states(messages):
    return Counter(message.state for message in messages)


async def test_a_burst_is_not_all_let_in_on_a_calm_signal(load):
    burst = await load.arrive(500)
    assert states(burst) == {"admitted": FLOOR + BURST, "waiting": 500 - FLOOR - BURST}

    await load.run(CALM, 1.1)

    assert FLOOR + BURST < states(burst)["admitted"] < 100
    assert states(burst)["busy"] == 500 - states(burst)["admitted"]


async def test_hundreds_of_turns_that_only_wait_are_admitted_at_once_as_they_come(load):
    messages = []
    for _ in range(200):
        messages += await load.arrive(2)
        await load.tick(CALM)
    assert {(message.state, message.waited) for message in messages} == {("admitted", 0)}


async def test_one_stall_costs_nobody_a_wait_even_with_many_turns_running(load):
    await load.fill()
    await load.run(CALM, 1)
    await load.arrive()

    await load.tick(delay=5, seconds=5)

    assert states(await load.arrive(BURST - 1)) == {"admitted": BURST - 1}


async def test_a_process_that_stays_behind_takes_no_burst(load):
    await load.arrive(FLOOR + 1)
    await load.run(BEHIND, 0.5)

    assert await load.fill() == 1


async def test_after_a_long_slow_spell_the_usual_load_gets_in_again_at_once(load):
    await load.fill()
    await load.run(BEHIND, 10)
    await load.fill()

    messages = []
    for _ in range(20):
        await load.tick(CALM)
        messages += await load.arrive()

    assert {(message.state, message.waited) for message in messages} == {("admitted", 0)}


async def test_a_process_that_is_always_behind_still_runs_a_few_turns(load):
    await load.fill()
    await load.tick(BEHIND)
    await load.empty()

    assert await load.fill() == FLOOR


async def test_a_wait_ends_in_a_turn_if_the_process_catches_up_and_is_shown_only_if_long(load):
    shown = []

    async def show():
        shown.append(load.now)

    await load.fill()
    [brief] = await load.arrive(on_wait=show)
    await load.tick(CALM)
    assert (brief.state, shown) == ("admitted", [])

    await load.fill()
    [long] = await load.arrive(on_wait=show, seconds=2)
    await load.run(BEHIND, 0.4)
    assert (long.state, len(shown)) == ("waiting", 1)
    await load.tick(CALM)
    assert (long.state, len(shown)) == ("admitted", 1)


@pytest.mark.parametrize(
    "flooder",
    [
        lambda n: Person(id="eve", name="Eve"),
        lambda n: Member(id=f"guest{n}", name="Guest", workspace="firm", address="192.0.2.1"),
    ],
    ids=["one person", "new guests at one address"],
)
async def test_a_flood_delays_only_its_sender(load, flooder):
    await load.fill()
    [other] = await load.arrive()
    await load.tick(BEHIND)
    flood = [(await load.arrive(person=flooder(n)))[0] for n in range(100)]

    await load.tick(CALM)

    assert other.state == "admitted" and states(flood)["waiting"] > 90


async def test_under_lasting_overload_those_who_get_in_have_hardly_waited(load):
    await load.fill()
    messages = []
    for _ in range(100):
        messages += await load.arrive(3)
        await load.tick(BEHIND)

    assert states(messages)["busy"] > 200
    assert max(each.waited for each in messages if each.state == "admitted") < 2 * TICK


async def test_a_caller_that_gives_up_keeps_no_place(load):
    await load.fill()
    gone = await load.arrive(3)
    for message in gone:
        await message.leave()
    assert load.admission.waiting == 0

    await load.empty()
    assert await load.fill() == FLOOR


async def test_shutting_down_sends_the_waiting_away_at_once(load, desk):
    await load.fill()
    waiting = await load.arrive(2)

    draining = asyncio.create_task(desk.running.drain())
    await asyncio.sleep(0)
    await load.tick(CALM)

    assert states(waiting + await load.arrive()) == {"busy": 3}
    await load.empty()
    await draining


async def test_an_admitted_message_counts_once_and_is_answered_even_if_shutdown_begins(desk, firm):
    release = asyncio.Event()
    chat = await converse(desk, firm, FakeModel(front=[says("Here.").but(wait=release.wait)]))
    async with desk.admission.admit(chat.person):
        draining = asyncio.create_task(desk.running.drain())
        await asyncio.sleep(0)
        turn = await chat.send("Go")
        assert desk.running.count == 1
    release.set()
    await draining
    assert (await desk.threads.read_turn(chat.person, turn.id)).answer == "Here."


async def test_at_the_ceiling_a_decision_and_a_caller_in_the_process_still_get_their_turn(firm):
    async with Desk.open(Config(max_turns=10), Mode(local=True)) as desk, controlled(desk) as load:
        release = asyncio.Event()
        slow = FakeModel(front=[says("At last.").but(wait=release.wait, repeats=True)])
        try:
            for _ in range(9):
                chat = await converse(desk, firm, slow)
                await chat.send("Go")
            refused = await load.arrive()
            await load.run(CALM, 1.1)
            assert states(refused) == {"busy": 1}

            payer = await converse(desk, firm, FakeModel(front=[calls("pay"), says("Paid.")]))
            [card] = (await payer.ask("Pay")).approvals
            assert (await desk.decide(payer.person, card.id, True)).answer == "Paid."
        finally:
            release.set()


@pytest.mark.parametrize("capacity", [5, 15, 60, 200])
@pytest.mark.parametrize("times", [0.7, 3])
def test_the_pace_finds_what_a_process_can_do(capacity, times):
    """A model of a process that finishes `capacity` turns a second, each of whose work comes in four parts
    during its first two seconds."""
    pace, backlog, due, waiting, admitted, backlogs = Pace(), 0.0, Counter(), 0.0, [], []
    for tick in range(1200):
        waiting = min(waiting + capacity * times * TICK, capacity * times)
        admitted.append(count := int(min(waiting, pace.tokens)))
        waiting, pace.tokens = waiting - count, pace.tokens - count
        for later in (0, 9, 18, 38):
            due[tick + later] += count / capacity / 4
        backlogs.append(backlog := max(backlog + due.pop(tick, 0) - TICK, 0))
        pace.observe(TICK, backlog)

    settled = slice(400, None)
    assert sum(admitted[settled]) / (800 * TICK) > 0.95 * min(times, 0.8) * capacity
    assert max(backlogs[settled]) < (1 if times > 1 else 0.1)


async def test_a_store_that_hangs_is_reported_as_a_delay_while_it_hangs(desk):
    release = threading.Event()
    # More than a pool has threads.
    hung = asyncio.gather(*(desk.db.write(lambda connection: release.wait()) for _ in range(40)))
    try:
        async with aclosing(delays(desk.db)) as measured:
            first, second = await anext(measured), await anext(measured)
        assert BEHIND_SECONDS <= first < second
    finally:
        release.set()
        await hung
