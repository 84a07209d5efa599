"""Break the hotel in different ways: its own scenarios catch each, and the message names the cause."""

import re
import shutil

import pytest

from chat_app.desk.config import Config
from chat_app.scenarios.loader import load_scenarios
from chat_app.scenarios.options import Options
from chat_app.scenarios.suite import run_suite
from chat_app.workspace.folders import bundled
from chat_app.workspace.loader import load_workspace
from chat_app.workspace.mistakes import WorkspaceError

# The file, a pattern in it and what replaces that, a scenario that notices, and what it must say.
BREAKS = {
    "a tool taken from its agent": (
        ("billing.yaml", "find_invoice, (list_invoices), refund_invoice", r"\1"),
        ("two-specialists-at-once", "No agent lists find_invoice under `tools`"),
    ),
    "a price changed": (
        ("data/rooms.json", "16500", "17500"),
        ("booking", "total_cents is 35000, not 33000"),
    ),
    "a collaborator dropped": (
        ("concierge.yaml", "  - house_rules\n", ""),
        ("two-specialists-at-once", '"house_rules" is not among the `collaborators` in'),
    ),
    "an audience narrowed": (
        ("rooms.yaml", "icon:", "audience: [staff]\nicon:"),
        ("booking", 'The audience of "rooms" is ["staff"]'),
    ),
    "a guardrail weakened": (
        ("concierge.yaml", "card, iban", "iban"),
        ("card-number-is-masked", 'only: ["iban"]'),
    ),
    "an approval removed": (
        ("desks/rooms.py", "    needs_approval=True,\n    preview=_booking_card,\n", ""),
        ("booking", "book_room asked for no approval"),
    ),
    "an argument renamed": (
        ("desks/billing.py", r"\bnumber\b", "invoice_id"),
        ("refund", 'no argument of refund_invoice is named "number"'),
    ),
    "a tool that crashes": (
        ("desks/rooms.py", r'kind\["count"\]', 'kind["stock"]'),
        ("compare-rooms", "KeyError: 'stock'"),
    ),
    "a document edited": (
        ("knowledge/house_rules/house-rules.md", "€15", "€25"),
        ("two-specialists-at-once", "€25"),
    ),
    "a knowledge base swapped": (
        ("house_rules.yaml", r"knowledge: \[house_rules\]", "knowledge: [billing]"),
        ("two-specialists-at-once", "No agent lists its base, house_rules, under `knowledge`"),
    ),
    "a limit lowered": (
        ("workspace.yaml", "entry:", "limits: {model_calls: 3}\nentry:"),
        ("compare-rooms", "budget_exhausted"),
    ),
    "a write no longer local": (
        ("desks/billing.py", "preview=_refund_card,\n    local=True,", "preview=_refund_card,"),
        ("refund", "refund_invoice writes, so it did not run"),
    ),
}


@pytest.mark.parametrize(("change", "caught"), BREAKS.values(), ids=BREAKS)
async def test_a_broken_demo_is_caught_and_explained(tmp_path, change, caught):
    (file, old, new), (scenario, cause) = change, caught
    folder = shutil.copytree(bundled("agents") / "hotel", tmp_path / "hotel")
    broken, changes = re.subn(old, new, (folder / file).read_text(encoding="utf-8"))
    assert changes
    (folder / file).write_text(broken, encoding="utf-8")
    try:
        workspace = load_workspace(folder)
        [result] = (
            await run_suite(workspace, load_scenarios(workspace, [scenario]), Options(), Config())
        ).results
    except WorkspaceError as mistakes:
        message = str(mistakes)
    else:
        assert result.outcome == "failed"
        message = "\n".join([result.explanation(), *result.notes])
    print(message)
    assert cause in message
