"""A small shop for the Studio's tests, and the desk's side of editing it."""

import asyncio

from chat_app.desk.studio import editing, publishing
from tests.support.workspaces import write_workspace

TOOLS = '''
    @tool(says="Invoice {number} is {state}.")
    def find_invoice(ctx: Context, number: int):
        """Look an invoice up by its number."""
        return {"state": ctx.data["invoices"][str(number)]}

    @tool(needs_approval="operator", local=True, says="Invoice {number} is refunded.")
    def refund_invoice(ctx: Context, number: int):
        """Refund an invoice."""
        ctx.data["invoices"][str(number)] = f"refunded to {ctx.user.id}"
'''
PEOPLE = {
    "ana": {"name": "Ana"},
    "omar": {"name": "Omar", "role": "operator"},
    "bea": {"name": "Bea", "role": "builder"},
    "adam": {"name": "Adam", "role": "admin"},
}
BILLING = """\
# Keep this comment.
name: Billing
description: Invoices, payments and refunds.  # And this one.
tools: [find_invoice, refund_invoice]
"""
SCENARIO = {
    "title": "Invoice 88 is paid",
    "turns": [{"user": "Is invoice 88 paid?", "expect": {"consults": ["billing"], "says": ["paid"]}}],
}


def write_shop(folder, **settings):
    agents = {
        "front": {"collaborators": ["billing"]},
        "billing": {},
        "rules": {"description": "Returns and warranties.", "knowledge": ["rules"]},
        "old": {"archived": True},
    }
    files = {
        "billing.yaml": BILLING,
        "data/invoices.json": {"88": "paid"},
        "knowledge/rules/returns.md": "# Returns\n\nYou may return a kettle within 30 days.",
        "scenarios/paid.yaml": SCENARIO,
    }
    return write_workspace(folder / "shop", agents, TOOLS, files, people=PEOPLE, **settings)


async def passes(candidate):
    return []


async def edit(desk, agent_id, **fields):
    seen = (await desk.definitions.refresh("shop")).written[agent_id]
    await editing.save(desk, desk.person("shop", "bea"), "shop", seen, fields)


async def publish(desk, *agent_ids, gate=passes, person="bea", **options):
    return await publishing.publish(desk, desk.person("shop", person), "shop", agent_ids, gate, **options)


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)
