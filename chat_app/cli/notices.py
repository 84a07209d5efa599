"""Warnings and hints that are printed before a workspace starts answering."""

import sys

from chat_app.cli.progress import progress_bar
from chat_app.desk.desk import Desk
from chat_app.models.endpoints import key_hint
from chat_app.workspace.workspace import Workspace


async def prepare_workspace(desk: Desk, workspace: Workspace) -> None:
    """Indexes its documents, and prints its warnings."""
    warnings = list(workspace.warnings)
    if any(agent.knowledge for agent in workspace.agents.values()):
        with progress_bar() as progress:
            warnings += await desk.toolset.library.prepare(workspace, progress)
    for warning in warnings:
        print(f"{workspace.id}: {warning.headline}", file=sys.stderr)
    for name in desk.definitions.changed_seeds[workspace.id]:
        print(
            f"{workspace.id}: data/{name}.json has changed since it seeded ctx.data. "
            f"To seed it again, run: frontdesk reset {workspace.id}",
            file=sys.stderr,
        )


def print_key_hint(desk: Desk, workspace: Workspace) -> None:
    """A provider's key is never used unless a model is named, so finding one only prints a hint."""
    chosen = desk.config.model or any(agent.model for agent in workspace.agents.values())
    if not chosen and workspace.settings.model == "offline" and (flag := key_hint(workspace.env)):
        print(
            f"The offline stand-in is answering. To use the key in your environment, add: {flag}",
            file=sys.stderr,
        )
