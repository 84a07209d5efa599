"""The workload on Frontdesk: the engine alone, and the whole desk with every step stored."""

import os
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.turns import heavy
from benchmarks.turns.workload import BILLING, CONCIERGE, QUESTION

MODEL = "loopback:house"
VARIANTS = {
    "compatible": MODEL,
    "openai": "openai:gpt-5.6-luna",
    "anthropic": "anthropic:claude-haiku-4-5",
    "heavy": MODEL,
}
"""Each one's model."""


def environment(url, variant):
    """Overrides the caller's own keys and addresses, so that no call leaves this machine."""
    env = {"FRONTDESK_MODEL": ""}
    for provider in ("OPENAI", "ANTHROPIC"):
        env |= {f"{provider}_BASE_URL": url, f"{provider}_API_KEY": "none"}
    return env | (heavy.environment() if variant == "heavy" else {})


def write_workspace(parent, url, variant="compatible"):
    """The variants besides the first also need their `environment`."""
    files = {
        "workspace.yaml": f"entry: concierge\nmodel: {VARIANTS[variant]}\n"
        f"providers: {{loopback: {{base_url: '{url}'}}}}\n"
        f"prices: {{'{MODEL}': {{input: 3, output: 15}}}}",
        "concierge.yaml": f"name: Concierge\ndescription: Helps guests.\ninstructions: {CONCIERGE}\n"
        "collaborators: [billing]",
        "billing.yaml": f"name: Billing\ndescription: Invoices and payments.\ninstructions: {BILLING}\n"
        "tools: [find_invoice, find_payment]",
        "tools.py": "from benchmarks.turns import workload\nfrom chat_app import tool\n"
        "find_invoice, find_payment = tool(workload.find_invoice), tool(workload.find_payment)",
    }
    folder = Path(parent) / "bench"
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text, "utf-8")
    if variant == "heavy":
        heavy.add_to(folder)
    return folder


class _Unstored:
    """A host that keeps nothing."""

    def __init__(self, model, data, tools):
        self._model, self._data, self._tools = model, data, tools

    def model(self, agent, name=None):
        return self._model

    def data(self, **wanted):
        return nullcontext(self._data({}))

    def guardrails(self, agent):
        return ()

    async def list_tools(self, agent):
        return self._tools[agent.id]

    def spend_limits(self):
        return ()

    async def stored(self):
        pass

    def report(self, *anything):
        pass

    accept = stream = report


async def engine(url, cleanup):
    from chat_app.engine.data import Data
    from chat_app.engine.run import RunConfig, TurnContext
    from chat_app.engine.runner import Incoming, run_turn
    from chat_app.engine.tool_source import ToolListing
    from chat_app.engine.transcript import Checkpoint
    from chat_app.engine.turn import Turn
    from chat_app.models.providers import Providers
    from chat_app.workspace.loader import load_workspace

    workspace = load_workspace(write_workspace(cleanup.enter_context(TemporaryDirectory()), url))
    providers = Providers(timeout=60)
    cleanup.push_async_callback(providers.aclose)
    tools = {
        agent.id: [ToolListing([workspace.tools[name] for name in agent.tools])]
        for agent in workspace.agents.values()
    }
    host = _Unstored(providers.model(MODEL, workspace), Data, tools)

    async def run():
        turn = Turn("thread", workspace.id, workspace.default_person, "concierge")
        await run_turn(TurnContext(turn, workspace, Checkpoint(), host, RunConfig()), Incoming(QUESTION))
        return turn.answer

    return run


async def stored(url, cleanup, variant="compatible"):
    from chat_app.desk.config import Config, Mode
    from chat_app.desk.desk import Desk

    os.environ.update(environment(url, variant))
    home = Path(cleanup.enter_context(TemporaryDirectory()))
    config = Config(home=home / "home", database_url=None, model=None, max_turns=1000)
    desk = await cleanup.enter_async_context(Desk.open(config, Mode(local=True)))
    workspace = await desk.add_workspace(write_workspace(home, url, variant))
    if variant == "heavy":
        await desk.db.write(heavy.fill_ledger)
        await desk.toolset.library.prepare_once(workspace)
    person = desk.person(workspace.id, None)

    async def run():
        thread = await desk.start_thread(person, workspace.id)
        return (await desk.ask(person, thread.id, QUESTION)).answer

    return run
