"""Turns built by hand, for testing views without an engine."""

from dataclasses import asdict
from decimal import Decimal
from pathlib import Path

from chat_app.engine.steps import STEP_TYPES, Source
from chat_app.engine.turn import Turn
from chat_app.models.money import Rates, Usage, charge_for
from chat_app.workspace.definitions import Agent, Collaborator, Person, WorkspaceSettings
from chat_app.workspace.workspace import Workspace

NOON = 1_778_846_400.0  # 15 May 2026, in UTC
NOOR = Person(id="noor", name="Noor")
RATES = Rates(Decimal(3), Decimal(15), Decimal("0.3"))
TERMS = Source("terms.md", "Payment", "Invoices are due in 30 days.", "billing")
PETS = Source("rules.pdf", "Pets", "Dogs under 10 kg are welcome.", "rules", page=3)


def agent(id, *consults, **fields):
    links = [Collaborator(agent=other) for other in consults]
    return Agent(
        **{"id": id, "name": id.title(), "description": f"About {id}.", "collaborators": links} | fields
    )


def workspace(*agents, **settings):
    agents = agents or (agent("concierge", "billing", "rules"), agent("billing"), agent("rules"))
    given = {
        "entry": agents[0].id,
        "title": "Harbour",
        "timezone": "UTC",
        "people": {"noor": NOOR},
    } | settings
    return Workspace("harbour", Path(), WorkspaceSettings(**given), {each.id: each for each in agents})


def step(kind, name, by="concierge", at=0.0, seconds=0.4, **fields):
    """`details` are as in the JSON."""
    common = {"name": name, "agent": by, "status": "completed", "started_at": NOON + at, "seconds": seconds}
    details = fields.pop("details", {})
    return STEP_TYPES[kind].from_details(details, **common | fields)


def model_call(by="concierge", usage=(900, 80, 0), rates=RATES, simulated_as=None, **fields):
    charge = charge_for(Usage(*usage), rates, simulated_as=simulated_as)
    fields = {"output": {"text": "Done.", "tool_calls": []}} | fields
    return step("model", "openai-chat:house", by, charge=charge, **fields)


def turn(*steps, **fields):
    given = {"status": "completed", "started_at": NOON, "seconds": 2.6, "steps": list(steps)} | fields
    return Turn("thread1", "harbour", NOOR, "concierge", **given)


def consulting_turn(**fields):
    """Two specialists at once: one uses a tool, and one searches its documents."""
    lookup = step(
        "tool", "find_invoice", "billing", 0.9, 0.3,
        input={"invoice_number": 88},
        output={"state": "paid", "total_cents": 136000, "overdue": False},
        details={"says": "Invoice 88 is paid."},
    )  # fmt: skip
    passage = {"cite": "[1]", "document": PETS.document, "section": PETS.section, "text": PETS.quote}
    search = step(
        "tool", "search_docs", "rules", 0.9, 0.1, input={"query": "dog"}, output={"passages": [passage]}
    )
    reply = model_call("billing", (1100, 31, 768), at=1.2, seconds=0.8)
    billing = step(
        "agent", "billing", at=0.5, seconds=1.5,
        input={"question": "Is invoice 88 paid?"},
        output="It is paid, within terms [1].",
        details={"sources": [asdict(TERMS)]},
        steps=[model_call("billing", at=0.5), lookup, reply],
    )  # fmt: skip
    rules = step(
        "agent", "rules", at=0.5, seconds=0.9,
        input={"question": "Are dogs allowed?"},
        output="Small dogs are [1].",
        details={"sources": [asdict(PETS)]},
        steps=[model_call("rules", (433, 17, 0), at=0.5), search],
    )  # fmt: skip
    asks = [{"name": f"ask_{each.name}", "arguments": each.input} for each in (billing, rules)]
    context = {"instructions": 400, "tools": 300, "history": 200, "window": 8000}
    first = model_call(seconds=0.5, output={"text": "", "tool_calls": asks}, details={"context": context})
    said = {
        "message": "Is invoice 88 paid, and can I bring my dog?",
        "answer": "Invoice 88 is **paid** [1], and small dogs are welcome [2].",
        "sources": [TERMS, PETS],
    }
    return turn(first, billing, rules, model_call(at=2.0, seconds=0.6), **said | fields)
