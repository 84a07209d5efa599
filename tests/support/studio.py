"""A small shop for the Studio's tests, and editing it at the desk or through its pages."""

import asyncio

from bs4 import BeautifulSoup

from chat_app.desk.studio import documents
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


def write_shop(folder, scenarios=None, **settings):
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
        **{f"scenarios/{name}.yaml": each for name, each in (scenarios or {"paid": SCENARIO}).items()},
    }
    return write_workspace(folder / "shop", agents, TOOLS, files, people=PEOPLE, **settings)


async def passes(candidate):
    return []


async def edit(desk, agent_id, **fields):
    seen = (await desk.definitions.refresh("shop")).written[agent_id]
    await desk.drafts.save(desk.person("shop", "bea"), "shop", seen, fields)


async def upload(desk, base, sent, content, new=False):
    uploads = documents.Uploads(base, new, {await documents.checked_name(sent, content): content})
    await desk.documents.upload(desk.person("shop", "bea"), "shop", uploads)


async def publish(desk, *agent_ids, gate=passes, person="bea", **options):
    return await desk.releases.publish(desk.person("shop", person), "shop", agent_ids, gate, **options)


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.02)


class Screen:
    """A page in a browser without scripts."""

    def __init__(self, client, response):
        self.client = client
        self.status = response.status_code
        self.soup = BeautifulSoup(response.text, "html.parser")
        self.text = " ".join(self.soup.main.get_text(" ").split())

    def value(self, name):
        return self._fields(self.soup.main).get(name, [None])[0]

    def error(self, name):
        return self.soup.find(id=f"{name}-error").get_text()

    async def press(self, label, typed=None, files=None):
        buttons = self.soup.main.find_all("button")
        button = next(each for each in buttons if label in (each.get_text().strip(), each.get("aria-label")))
        form = self.soup.find(id=button["form"]) if button.has_attr("form") else button.find_parent("form")
        pressed = {button["name"]: button["value"]} if button.has_attr("name") else {}
        data = self._fields(form) | pressed | (typed or {})
        action = button.get("formaction", form["action"])
        return Screen(self.client, await self.client.post(action, data=data, files=files))

    def _fields(self, form):
        fields, outside = {}, self.soup.select(f':is(input, select)[form="{form.get("id")}"]')
        for field in form.select("input[name]:not([type=file]), textarea[name], select[name]") + outside:
            if field.name == "select":
                value = (field.find("option", selected=True) or field.option)["value"]
            else:
                value = field.get_text().removeprefix("\n") if field.name == "textarea" else field["value"]
            if field.get("type") not in ("checkbox", "radio") or field.has_attr("checked"):
                fields.setdefault(field["name"], []).append(value)
        return fields
