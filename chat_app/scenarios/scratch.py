"""A temporary desk for running scenarios, so that the real database is never opened."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from chat_app.abilities.knowledge.embedding import OFF
from chat_app.desk.config import Config, Mode
from chat_app.desk.conversations.dry_run import DryRun
from chat_app.desk.desk import Desk
from chat_app.scenarios.fake_model import FakeModel, says
from chat_app.scenarios.max_cost import RunBudget
from chat_app.workspace.workspace import Workspace


@asynccontextmanager
async def scratch_desk(
    workspace: Workspace, config: Config, budget: RunBudget | None = None
) -> AsyncIterator[Desk]:
    """Its own ledger is thrown away, so `budget` is what counts the embeddings that it pays for."""
    # An index is quick to build again. Embeddings cost time or money, so they share the real cache.
    embeds = (workspace.settings.embeddings or config.embeddings) != OFF
    cache = config.cache or (config.home / "cache" if embeds else None)
    with TemporaryDirectory(prefix="frontdesk-", ignore_cleanup_errors=True) as home:
        changes = {"home": Path(home), "database_url": None, "cache": cache, "scratch": True}
        async with Desk.open(config.model_copy(update=changes), Mode(local=True)) as desk:
            desk.toolset.library.also_pay = budget.embedding_within_limit if budget else None
            await desk.add_workspace(workspace)
            yield desk


async def list_offered_tools(desk: Desk, workspace: Workspace, *, with_mcp: bool = True) -> set[str]:
    """Asks each agent one scripted question, since some tool sources list their tools only when started."""
    bare: dict[str, list[str]] = {"guardrails": [], "collaborators": [], "audience": []}
    if not with_mcp:
        bare["mcp"] = []
    agents = {
        name: agent.model_copy(update=bare)
        for name, agent in workspace.agents.items()
        if not (agent.archived or agent.remote)
    }
    model = FakeModel({name: [says("Hello.")] for name in agents})
    dry_run = DryRun(models=model.for_agent, workspace=replace(workspace, agents=agents))
    person = desk.person(workspace.id)
    for name in agents:
        thread = await desk.start_thread(person, workspace.id, agent=name, dry_run=dry_run)
        await desk.ask(person, thread.id, "Hello.")
    return {tool.name for request in model.requests for tool in request.tools}
