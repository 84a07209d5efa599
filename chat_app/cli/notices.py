"""Warnings and hints that are printed before a workspace starts answering."""

import sys
from collections.abc import Sequence

from chat_app.abilities.knowledge.library import bases_in_use
from chat_app.cli.progress import progress_bar
from chat_app.desk.desk import Desk
from chat_app.models.endpoints import key_hint
from chat_app.workspace.workspace import Workspace


async def prepare_workspace(desk: Desk, workspace: Workspace) -> None:
    """Indexes its documents and prints its warnings. A server leaves embedding to `prepare_meaning`."""
    library, warnings = desk.toolset.library, list(workspace.warnings)
    if bases_in_use(workspace):
        with progress_bar() as progress:
            warnings += await library.read(workspace, progress)
    for warning in warnings:
        print(f"{workspace.id}: {warning.headline}", file=sys.stderr)
    if library.waits:
        await prepare_meaning(desk, [workspace])
    for name in desk.definitions.changed_seeds[workspace.id]:
        print(
            f"{workspace.id}: data/{name}.json has changed since it seeded ctx.data. "
            f"To seed it again, run: frontdesk reset {workspace.id}",
            file=sys.stderr,
        )


async def prepare_meaning(desk: Desk, workspaces: Sequence[Workspace]) -> None:
    """Shows the download and the embedding until they end, and says once why search uses words alone."""
    library = desk.toolset.library
    affected: dict[str, list[str]] = {}
    for workspace in workspaces:
        with progress_bar() as progress:
            warnings = await library.embed(workspace, progress, bases_in_use(workspace))
            if library.matches_messages(workspace):
                warnings += await library.load_model(workspace, progress)
        for notice in dict.fromkeys(f"{warning.problem} {warning.fix}" for warning in warnings):
            affected.setdefault(notice, []).append(workspace.id)
    for notice, names in affected.items():
        print(f"{', '.join(names)}: {notice}", file=sys.stderr)


def print_key_hint(desk: Desk, workspace: Workspace) -> None:
    """A provider's key is never used unless a model is named, so finding one only prints a hint."""
    if workspace.connected and workspace.connected.replaces_stand_in:
        advice = "For the stand-in, add: --model offline"
        print(f"The connected model, {workspace.default_model}, is answering. {advice}", file=sys.stderr)
        return
    chosen = desk.config.model or any(agent.model for agent in workspace.agents.values())
    if not chosen and workspace.settings.model == "offline" and (flag := key_hint(workspace.env)):
        print(
            f"The offline stand-in is answering. To use the key in your environment, add: {flag}",
            file=sys.stderr,
        )
