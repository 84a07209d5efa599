"""An invented history for a shop: a few dozen real turns, stored many times under other words and people."""

import logging
import time
from collections import defaultdict
from dataclasses import replace
from itertools import accumulate, product
from pathlib import Path
from random import Random

from sqlalchemy import Connection, insert, select

from benchmarks.stored_turns import FILES
from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from chat_app.engine.steps import new_id
from chat_app.engine.turn import Turn
from chat_app.store import threads, turns
from chat_app.store.threads import Thread
from chat_app.workspace.definitions import Person

WEEKS = 26
RARE_WORD, COMMON_WORD = "zeppelin", "please"
"""The first is in three conversations at any size, and the second in about half."""
SHARES = {"answered": 82, "unanswered": 12, "failed": 2, "blocked": 1, "handed_off": 3}
TOPICS = "returns warranty delivery vouchers sizes repairs membership parking recycling engraving".split()  # noqa: SIM905
THINGS = """
    kettle ladder hammock saddle telescope blender mattress lantern trumpet wallet drone aquarium helmet
    printer canoe blanket compass toaster scooter mirror backpack chisel umbrella projector wheelbarrow
    stroller keyboard perfume sandals microscope curtain barbecue doorbell necklace snorkel heater puzzle
    tripod wardrobe skateboard thermos violin router candle fridge razor tent carpet binoculars piano
""".split()  # noqa: SIM905
DEEDS = """
    rent insure paint assemble donate sharpen export test swap wrap lease clean register reserve resell
    calibrate store collect customise waterproof
""".split()  # noqa: SIM905
PLACES = ["", " in Norway", " at a wedding", " for a school", " on a ship"]
FRAMES = ["Can I {} a {}{}?", "How do I {} my {}{}", "I would like to {} the {}{}.", "any way to {} a {}{}"]
QUESTIONS = list(product(DEEDS, THINGS, PLACES))
Random(0).shuffle(QUESTIONS)
_POPULARITY = list(accumulate(1 / rank for rank in range(1, len(QUESTIONS) + 1)))
_SYLLABLES = [consonant + vowel for consonant, vowel in product("bdklmnrstv", "aeiou")]
Played = dict[str, list[tuple[Turn, list[dict]]]]
"""By outcome, real turns with the rows of their steps."""


def write_shop(parent: Path) -> Path:
    files = FILES | {
        "workspace.yaml": "entry: front\nreviewer: admin\ntimezone: UTC\nmodel: offline\n"
        "people: {person0: Ada}",
        "front.yaml": "name: Front\ndescription: The shop.\ncollaborators: [billing, policies]\n"
        "hand_off: true\nguardrails: [{kind: blocked_terms, at: input, action: block, terms: [forbidden]}]",
        "billing.yaml": "name: Billing\ndescription: Invoices.\ntools: [find_invoice, trace_payment]",
        "policies.yaml": f"name: Policies\ndescription: Rules on {', '.join(TOPICS)}.\nknowledge: [rules]",
        "tools.py": FILES["tools.py"] + "@tool\ndef trace_payment(number: int) -> str:\n"
        "    'Trace a payment.'\n    raise ConnectionError\n",
        **{f"knowledge/rules/{it}.md": f"# {it}\n\nThe rule on {it} is thirty days." for it in TOPICS},
    }
    for name, content in files.items():
        (path := parent / "shop" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
    return parent / "shop"


async def play(shop: Path, home: Path) -> Played:
    messages = [f"What is the rule on {topic}?" for topic in TOPICS]
    messages += [f"Is invoice {number} paid?" for number in range(80, 85)]
    messages += ["Do you have a sauna?", "Trace payment 7", "A forbidden word", "I want to talk to a person"]
    played = defaultdict(list)
    logging.getLogger("chat_app.engine").setLevel(logging.CRITICAL)  # One tool fails on purpose.
    async with Desk.open(Config(home=home, database_url=None, scratch=True), Mode(local=True)) as desk:
        await desk.add_workspace(shop)
        for message in messages:
            thread = await desk.start_thread(desk.person("shop"), "shop")
            turn = await desk.ask(desk.person("shop"), thread.id, message)
            played[turn.outcome].append((turn, await desk.db.read(_step_rows, turn.id)))
    assert played.keys() == SHARES.keys(), list(played)
    return played


def _step_rows(connection: Connection, turn_id: str) -> list[dict]:
    rows = connection.execute(select(turns.steps).where(turns.steps.c.turn_id == turn_id))
    return [dict(row) for row in rows.mappings()]


def add_turns(connection: Connection, played: Played, count: int, among: int, seed: int) -> None:
    """Conversations of one to five turns, in a store that will hold `among` turns. None is summarised."""
    random, rare, steps = Random(seed), 3 if seed == 0 else 0, []
    while count:
        length = min(count, random.choice([1, 1, 2, 2, 3, 5]))
        outcomes = random.choices(list(SHARES), list(SHARES.values()), k=length)
        person = customer(int(among / 5 * random.random() ** 2))
        thread_id, began = new_id(), time.time() - 3600 - random.random() * WEEKS * 7 * 86_400
        said = [_message(random) for _ in outcomes]
        if rare:
            said[0], rare = f"{said[0]} It came by {RARE_WORD}.", rare - 1
        ended = began + 40 * (length - 1)
        thread = Thread(thread_id, "shop", person.id, "front", said[0], updated_at=ended, turn_count=length)
        threads.add(connection, thread)
        for place, (outcome, message) in enumerate(zip(outcomes, said, strict=True)):
            own = {"id": new_id(), "thread": thread_id, "number": place + 1, "person": person}
            original, rows = random.choice(played[outcome])
            turn = replace(original, message=message, started_at=began + 40 * place, **own)
            turns.add(connection, turn, None)
            steps += [row | {"turn_id": turn.id} for row in rows]
            if (chance := random.random()) < 0.1:
                comment = f"Nothing on the {random.choice(THINGS)}." if chance < 0.01 else None
                turns.rate(connection, turn.id, int(chance > 0.03), comment, turn.started_at + 20)
        count -= length
    connection.execute(insert(turns.steps), steps)


def customer(number: int) -> Person:
    name = "".join(Random(number).choices(_SYLLABLES, k=4)).title()
    return Person(id=f"customer{number}", name=f"{name[:4]} {name[4:].title()}son")


def _message(random: Random) -> str:
    """A few questions are asked often, and thousands seldom."""
    question = random.choice(FRAMES).format(*random.choices(QUESTIONS, cum_weights=_POPULARITY)[0])
    order = f" Order {random.randrange(10**6)}." if random.random() < 0.3 else ""
    return f"{question}{order}{f' {COMMON_WORD}' * (random.random() < 0.3)}"
