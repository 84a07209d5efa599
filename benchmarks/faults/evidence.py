"""What people were told, what the outside saw and what the database holds, gathered for the checks."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from sqlalchemy import func, select

from benchmarks.faults.errands import ticket_in
from benchmarks.faults.ledger import Write
from chat_app.engine.steps import walk
from chat_app.store import data, handoffs, spending, threads, turns, webhooks
from chat_app.store.database import database_url, make_engine

_SPENDERS = {
    "everyone": spending.Spenders("bank"),
    "guests": spending.Spenders("bank", guests=True),
    "visitors": spending.Spenders("bank", visitors=True),
}


@dataclass
class Evidence:
    said: list
    writes: list
    """Those that reached the outside, and the entries in the workspace's own books."""
    bills: list
    notices: list
    turns: list
    charges: dict
    """By step, the dollars that caps and the usage page count."""
    spent: dict
    """By kind of shared cap, the dollars that it is checked against."""
    busy_threads: list
    hand_offs: list
    deliveries: dict
    """By id, the state of each stored webhook event."""

    def steps(self, kind):
        """Each step of that kind, with its turn's ticket."""
        for turn in self.turns:
            yield from ((ticket_in(turn.message), step) for step in walk(turn.steps) if step.kind == kind)

    def save(self, folder):
        """One JSON object to a line, so that a search for a ticket finds its whole story."""
        lines = {name: map(asdict, getattr(self, name)) for name in ("said", "writes", "bills", "notices")}
        lines["turns"] = (
            {"message": turn.message, "rating": turn.rating} | turn.to_json() for turn in self.turns
        )
        lines["charges"] = ({"step": step, "usd": usd} for step, usd in self.charges.items())
        lines["deliveries"] = ({"id": id, "state": state} for id, state in self.deliveries.items())
        for name, objects in lines.items():
            with (folder / f"{name}.jsonl").open("w", encoding="utf-8") as file:
                file.writelines(json.dumps(each, default=str) + "\n" for each in objects)


def engine_for(url):
    return make_engine(database_url(url, Path()))


def is_settled(connection):
    """Whether no turn runs, and no webhook waits to be sent."""
    return not (turns.running(connection) or webhooks.counts(connection, "bank", "tickets").get("pending"))


def gather(connection, said, ledger):
    everyone = connection.execute(select(threads.threads.c.id, threads.threads.c.running_turn)).all()
    charged, sent = spending.charges.c, webhooks.deliveries.c
    charges = select(charged.step_id, func.coalesce(charged.nano_usd, charged.assumed_nano_usd))
    books = json.loads(data.read(connection, "bank", None)[1]["books"])
    return Evidence(
        said=said,
        writes=[*ledger.writes, *(Write(ticket, "books", at=0) for ticket in books)],
        bills=list(ledger.bills),
        notices=list(ledger.notices),
        turns=[turn for thread, _ in everyone for turn in turns.of_thread(connection, thread)],
        charges={step: nano * spending.NANO for step, nano in connection.execute(charges)},
        spent={name: spending.spent(connection, who, 0) for name, who in _SPENDERS.items()},
        busy_threads=[thread for thread, running in everyone if running],
        hand_offs=list(connection.scalars(select(handoffs.handoffs.c.id))),
        deliveries=dict(connection.execute(select(sent.id, sent.state)).all()),
    )
