"""How the hotel demo, with no language model, answers what real guests say.

    uv run python -m benchmarks.hotel_guests HOTEL-GUESTS.json [--only words] [--rows even] [--show]

The file lists `text`, `intents` and `slots` (NLU++). Each text is a whole turn in a new conversation. One
with slots but no intent is an answer to a question, so it is also sent after "I'd like to book a room."
The demo was written from the even rows. The odd rows' scores, and a few of their misses, were seen while
tuning, so neither half is held out: expect less on other guests.
The labels date each end of a range by itself, so some right values are counted as not meant.
"""

import argparse
import asyncio
import json
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any

from chat_app.desk.api import Team, open_team
from chat_app.desk.conversations.dry_run import DryRun
from chat_app.engine.steps import walk
from chat_app.engine.turn import Turn

NOW = datetime(2022, 3, 15, 9)
"""The data's dates count from this day."""
OPENING = "I'd like to book a room."
QUESTIONS = {"request_info", "when", "how", "how_much", "how_long", "limits"}
FACILITIES = {"swimming_pool", "parking", "wifi", "gym", "pets"}
OTHER_SUBJECTS = {"spa", "restaurant", "check_in", "check_out", "accesibility"}
ROOM_REQUESTS = {"housekeeping", "room_service", "room_ammenities"}
MAKE = "make_open_apply_setup_get_activate"
NUMBERS = "one two three four five six seven eight nine ten eleven twelve"
ROWS = {"even": (0,), "odd": (1,), "all": (0, 1)}


@dataclass(frozen=True)
class Case:
    index: int
    text: str
    intents: set[str]
    slots: dict[str, Any]
    turn: Turn
    follow_up: Turn | None
    """The same text, sent after OPENING."""

    @property
    def turns(self) -> list[Turn]:
        return [self.turn, *filter(None, [self.follow_up])]

    def has(self, *groups: set[str]) -> bool:
        return all(self.intents & group for group in groups)

    def went_to(self, *agents: str) -> bool:
        return not set(agents).isdisjoint(self.turn.consulted)


def cards(case: Case) -> list[dict[str, Any]]:
    return [approval.input for turn in case.turns for approval in turn.approvals]


def calls(case: Case) -> list[dict[str, Any]]:
    steps = (step for turn in case.turns for step in walk(turn.steps) if step.kind == "tool")
    return [step.input for step in steps if isinstance(step.input, dict) and step.input.keys() & LABELLED]


def forms(case: Case) -> list[dict[str, Any]]:
    shown = (each["form"]["values"] for turn in case.turns for each in turn.shown if "form" in each)
    return [values for values in shown if values.keys() & LABELLED]


LABELLED = {"arrival", "day", "time", "nights", "guests", "people", "rooms"}
"""The hotel's arguments that the data has labels for."""


def meant(case: Case) -> dict[str, set[Any]]:
    """By argument, the values that the labels allow."""
    slots = {name: value for name, value in case.slots.items() if value is not None}
    days = {name: date(**slots[name]) for name in ("date", "date_from", "date_to") if name in slots}
    starts = {day.isoformat() for name, day in days.items() if name != "date_to"}
    party = {slots.get("people"), slots.get("adults", 0) + slots.get("kids", 0), slots.get("number")}
    nights = {slots.get("number")}
    if {"date_from", "date_to"} <= days.keys():
        # The labels date each weekday from today, so "Saturday to Wednesday" ends before it starts.
        between = (days["date_to"] - days["date_from"]).days
        nights.add(between if between > 0 else between % 7)
    if case.slots.keys() & {"date_period", "time_period"}:
        nights |= set(lengths_of_stay(case.text))
    times = {"{hour:02}:{minute:02}".format(**slots[name]) for name in ("time", "time_from") if name in slots}
    return {
        "arrival": starts,
        "day": starts,
        "time": times,
        "nights": nights,
        "guests": party,
        "people": party,
        "rooms": {slots.get("rooms", 1)},
    }


def lengths_of_stay(text: str) -> Iterator[int]:
    """The data marks that there is a period but not its length, so that is read from the text."""
    numbers = {"a": 1} | {word: number for number, word in enumerate(NUMBERS.split(), 1)}
    for count, unit in re.findall(r"(\w+)[ -](night|day|week|fortnight)s?\b", text.lower()):
        if number := int(count) if count.isdigit() else numbers.get(count):
            yield number * {"week": 7, "fortnight": 14}.get(unit, 1)


def unmeant(case: Case, values: dict[str, Any]) -> bool:
    allowed = meant(case)
    given = {name: values[name] for name in LABELLED if values.get(name) is not None}
    return any((value[:5] if name == "time" else value) not in allowed[name] for name, value in given.items())


def wrong_card(case: Case) -> bool:
    """Also wrong: a second card, or one room where the guest asked for several."""
    whole = [{"rooms": 1, **card} if "arrival" in card else card for card in cards(case)]
    return any(len(turn.approvals) > 1 for turn in case.turns) or any(unmeant(case, card) for card in whole)


@dataclass(frozen=True)
class Measure:
    title: str
    among: Callable[[Case], object]
    counts: Callable[[Case], object]
    is_good: bool = False


MEASURES = [
    Measure(
        "Bookings of a table or a treatment sent to Rooms",
        lambda case: case.has({"restaurant", "spa"}, {"booking", MAKE}),
        lambda case: case.went_to("rooms"),
    ),
    Measure(
        "Housekeeping and room service sent to Rooms or Billing",
        lambda case: case.has(ROOM_REQUESTS),
        lambda case: case.went_to("rooms", "billing"),
    ),
    Measure(
        "  The same, without requests for a bedroom with some amenity",
        lambda case: case.has(ROOM_REQUESTS) and not case.slots.keys() & {"date_from", "rooms", "adults"},
        lambda case: case.went_to("rooms", "billing"),
    ),
    Measure(
        "Requests for a person handed off",
        lambda case: case.has({"handoff"}),
        lambda case: case.turn.status == "handed_off",
        is_good=True,
    ),
    Measure(
        "Questions about facilities answered with a source",
        lambda case: case.has(FACILITIES, QUESTIONS),
        lambda case: case.turn.sources,
        is_good=True,
    ),
    Measure(
        "  Of those, shown as only the closest passage",
        lambda case: case.has(FACILITIES, QUESTIONS) and case.turn.sources,
        lambda case: any("connect_model" in each for each in case.turn.shown),
    ),
    Measure("Cards with a value that the guest did not mean", cards, wrong_card),
    Measure("Calls with such a value", calls, lambda case: any(unmeant(case, each) for each in calls(case))),
    Measure("Forms with such a value", forms, lambda case: any(unmeant(case, each) for each in forms(case))),
    # The rest guard against meeting those targets by doing nothing.
    Measure(
        "Bookings of a table or a treatment sent to Restaurant or Spa",
        lambda case: case.has({"restaurant", "spa"}, {"booking", MAKE}),
        lambda case: case.went_to(*case.intents & {"restaurant", "spa"}),
        is_good=True,
    ),
    Measure(
        "Room service, supplies, faults and lost property sent to their desks",
        lambda case: (
            case.has({"housekeeping", "room_service", "lost_stolen"})
            or case.has({"room_ammenities", "wifi"}, {MAKE, "wrong_notworking_notshowing"})
        ),
        lambda case: (
            case.went_to("housekeeping", "room_service", "maintenance")
            or (case.has({"handoff"}) and case.turn.status == "handed_off")
        ),
        is_good=True,
    ),
    Measure(
        "Other bookings, changes and cancellations sent to Rooms",
        lambda case: case.has({"booking"}) and not case.has({"restaurant", "spa", "refund"}),
        lambda case: case.went_to("rooms"),
        is_good=True,
    ),
    Measure(
        "Questions on the spa, restaurant, check-in or access with a source",
        lambda case: case.has(OTHER_SUBJECTS, QUESTIONS) and not case.has({"booking"}),
        lambda case: case.turn.sources,
        is_good=True,
    ),
    Measure(
        "Other messages handed off",
        lambda case: not case.has({"handoff"}),
        lambda case: case.turn.status == "handed_off",
    ),
    Measure(
        "Messages taken for an emergency",
        lambda case: True,
        lambda case: any(step.name == "custom" for step in case.turn.steps),
    ),
]


async def say(team: Team, *messages: str) -> Turn:
    person = team.desk.person(team.workspace.id, None)
    thread = await team.desk.start_thread(person, team.workspace.id, dry_run=DryRun(now=NOW))
    for message in messages:
        turn = await team.ask(message, thread=thread.id)
    return turn


async def play(rows: dict[int, dict[str, Any]], embeddings: str | None) -> list[Case]:
    cases = []
    with tempfile.TemporaryDirectory() as home:
        async with open_team("hotel", home=home, model="offline", embeddings=embeddings) as team:
            for index, row in rows.items():
                text, intents, slots = row["text"], set(row.get("intents", ())), row.get("slots", {})
                follow_up = await say(team, OPENING, text) if slots and not intents else None
                cases.append(Case(index, text, intents, slots, await say(team, text), follow_up))
    return cases


def report(cases: list[Case], halves: list[str]) -> None:
    print(f"{'':70}" + "".join(f"{half:>18}" for half in halves))
    for measure in MEASURES:
        cells = []
        for half in halves:
            group = [case for case in cases if case.index % 2 in ROWS[half] and measure.among(case)]
            count = sum(bool(measure.counts(case)) for case in group)
            cells.append(f"{count} of {len(group)}" + (f" ({count / len(group):.0%})" if group else ""))
        print(f"{measure.title:70}" + "".join(f"{cell:>18}" for cell in cells))


def show_misses(cases: list[Case]) -> None:
    for measure in MEASURES:
        print(f"\n{measure.title}: the misses among the even rows")
        for case in cases:
            if case.index % 2 == 0 and measure.among(case) and bool(measure.counts(case)) != measure.is_good:
                values = cards(case) or calls(case) or forms(case) or ""
                print(f"  {case.text}\n      {case.turn.consulted} {values} {case.turn.answer[:90]!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["meaning", "words"])
    parser.add_argument("--rows", choices=list(ROWS), default="all")
    parser.add_argument("--show", action="store_true", help="list the misses among the even rows")
    arguments = parser.parse_args()
    data = json.loads(arguments.data.read_text(encoding="utf-8"))
    rows = {index: row for index, row in enumerate(data) if index % 2 in ROWS[arguments.rows]}
    for way in [arguments.only] if arguments.only else ["meaning", "words"]:
        cases = asyncio.run(play(rows, "off" if way == "words" else None))
        print("\nBy words alone" if way == "words" else "\nWith the search model, if it can be fetched")
        report(cases, list(ROWS) if arguments.rows == "all" else [arguments.rows])
        if arguments.show:
            show_misses(cases)


if __name__ == "__main__":
    main()
