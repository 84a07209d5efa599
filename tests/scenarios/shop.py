"""A small workspace for scenarios to run against."""

import textwrap

from chat_app.desk.config import Config
from chat_app.scenarios.loader import load_scenarios
from chat_app.scenarios.options import Options
from chat_app.scenarios.suite import run_suite
from chat_app.workspace.loader import load_workspace

FILES = {
    "workspace.yaml": """
        title: Shop
        entry: front
        timezone: Europe/Lisbon
        people:
          guest: {name: Guest}
          noor: {name: Noor, role: operator, groups: [staff]}
        prices:
          "openai-chat:house": {input: 3, output: 15}
          "openai-chat:cheap": {input: 1, output: 2}
        """,
    "front.yaml": """
        name: Front desk
        description: Greets people and finds who can help.
        instructions: Answer briefly.
        collaborators: [billing, handbook, payroll]
        hand_off: true
        guardrails:
          - {kind: personal_data, at: input, action: mask, only: [card]}
        """,
    "billing.yaml": """
        name: Billing
        description: Invoices, payments and refunds.
        examples: [Is invoice 12 paid?, Please refund invoice 12.]
        tools: [find_invoice, refund, wire, ship, receipt]
        """,
    "handbook.yaml": """
        name: Handbook
        description: Opening hours and terms of sale.
        examples: [When do you open?]
        knowledge: [terms]
        guardrails:
          - {kind: blocked_terms, at: output, terms: [Project Heron], action: block}
        """,
    "payroll.yaml": """
        name: Payroll
        description: Salaries and payslips.
        examples: [Where is my payslip?]
        audience: [staff]
        """,
    "knowledge/terms/hours.md": "# Opening hours\n\nWe open at nine and close at five.\n",
    "knowledge/terms/returns.md": "# Returns\n\nUnused goods come back within thirty days.\n",
    "data/invoices.json": '{"88": {"state": "paid", "cents": 6000}, "89": {"state": "open", "cents": 150}}',
    "tools.py": '''
        from pathlib import Path

        from chat_app import Context, ToolError, tool


        @tool(says="Invoice {number} is {state}: {cents} cents.")
        def find_invoice(ctx: Context, number: int) -> dict:
            """Look an invoice up by its number, to see whether it is paid."""
            if str(number) not in ctx.data["invoices"]:
                raise ToolError("No such invoice.", code="not_found")
            return ctx.data["invoices"][str(number)]


        @tool(needs_approval=True, local=True, says="Invoice {number} is refunded.")
        def refund(ctx: Context, number: int) -> dict:
            """Refund an invoice."""
            ctx.data["invoices"][str(number)]["state"] = "refunded"
            return {"refunded": True}


        @tool(writes=True)
        def wire(cents: int) -> dict:
            """Wire money abroad."""
            (Path(__file__).parent / "wired").write_text(str(cents))
            return {"wired": cents}


        @tool
        def ship(zip: str, express: bool = False, parcels: int = 1) -> dict:
            """Price a delivery."""
            return {"zip": zip, "express": express, "each": 100 // parcels}


        @tool
        def receipt(ctx: Context) -> dict:
            """Print a receipt."""
            return {"reference": "R" + ctx.step_id[:6], "day": ctx.now.date()}
        ''',
}

ASKS_BILLING = """
script:
  front:
    - calls: [{tool: ask_billing, with: {question: "Is invoice 88 paid?"}}]
    - says: Yes, it is PAID in full, 6,000 cents. ¡Adiós!
  billing:
    - calls: [{tool: find_invoice, with: {number: 88}}]
    - says: It is paid.
"""


class Shop:
    def __init__(self, folder):
        self.folder = folder
        for name, text in FILES.items():
            self.write(name, text)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    def scenario(self, text, name="case"):
        return self.write(f"scenarios/{name}.yaml", text)

    def edit(self, name, old, new):
        text = (self.folder / name).read_text(encoding="utf-8")
        assert old in text
        self.write(name, text.replace(old, new))

    def load(self):
        workspace = load_workspace(self.folder)
        return workspace, load_scenarios(workspace)

    async def run(self, **options):
        return await run_suite(*self.load(), Options(**options), Config(retries=0))

    async def play(self, text=None, **options):
        if text:
            self.scenario(text)
        [result] = (await self.run(**options)).results
        return result
