"""frontdesk check"""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from pathlib import Path

    from chat_app.desk.config import Config
    from chat_app.workspace.mistakes import Mistake
    from chat_app.workspace.workspace import Workspace

commands = typer.Typer()


@commands.command()
def check(
    workspace: Annotated[str, typer.Argument(help="A folder, or the id of a workspace.")],
    model: Annotated[str | None, typer.Option(help="Check as if every agent used this model.")] = None,
) -> None:
    """Report every mistake in a workspace, its scenarios and its documents."""
    import asyncio

    from chat_app.desk.config import Config
    from chat_app.workspace.folders import find_workspace
    from chat_app.workspace.mistakes import in_reading_order

    folder = find_workspace(workspace)
    mistakes, warnings = map(in_reading_order, asyncio.run(_find_mistakes(folder, Config.with_model(model))))
    for warning in warnings:
        print(f"Warning: {warning}\n", flush=True)
    for mistake in mistakes:
        print(f"{mistake}\n", file=sys.stderr)
    summary = f"{folder.name}: {_count(len(mistakes), 'mistake')}"
    summary += f", {_count(len(warnings), 'warning')}." if warnings else "."
    print(summary, file=sys.stderr if mistakes else sys.stdout)
    raise typer.Exit(2 if mistakes else 0)


async def _find_mistakes(folder: "Path", config: "Config") -> tuple[list["Mistake"], list["Mistake"]]:
    from contextlib import AsyncExitStack, aclosing

    from chat_app.abilities.knowledge.embedding import OFF
    from chat_app.abilities.knowledge.library import Library
    from chat_app.cli.progress import progress_bar
    from chat_app.desk.config import Mode
    from chat_app.desk.desk import Desk, read_state
    from chat_app.desk.workspaces.checks import examine
    from chat_app.scenarios.loader import load_scenarios
    from chat_app.store.database import StoreUnavailable
    from chat_app.workspace.mistakes import Mistake, WorkspaceError

    workspace, mistakes = examine(folder, config.model)
    warnings = list(workspace.warnings)
    # Files that could not be read whole would seem to differ from their published versions.
    if not mistakes:
        try:
            state = await read_state(workspace, config)
            workspace, warnings = state.drafts, [*warnings, *state.notes()]
            warnings += await _audience_warnings(workspace, config)
        except StoreUnavailable as error:
            warnings.append(Mistake("the database", None, f"published versions were not checked. {error}"))
    try:
        scenarios = load_scenarios(workspace, kind=None)
        warnings += [warning for scenario in scenarios for warning in scenario.warnings]
    except WorkspaceError as error:
        # A name in a scenario may be unknown only because its file is one of those that are broken.
        if not any(mistake.code == "unreadable" for mistake in mistakes):
            mistakes += error.mistakes
    async with AsyncExitStack() as stack:
        embeddings = workspace.settings.embeddings or config.embeddings
        if is_remote := embeddings != OFF and not embeddings.startswith("local:"):
            # Embeddings may cost money, so they go through the desk's ledger and caps.
            library = (await stack.enter_async_context(Desk.open(config, Mode(local=True)))).toolset.library
        else:
            cache = config.cache or config.home / "cache"
            library = await stack.enter_async_context(aclosing(Library(cache, None, config.embeddings)))
        with progress_bar() as progress:
            warnings += await library.read(workspace, progress)
            states = [library.state(workspace, base) for base in workspace.folders_in("knowledge")]
            # A local model that opens will work, so a large base need not be embedded to check it.
            if is_remote:
                warnings += await library.embed(workspace, progress)
            elif library.matches_messages(workspace) or any(
                state.stage != "other_language" for state in states
            ):
                warnings += await library.load_model(workspace, progress)
    return mistakes, warnings


async def _audience_warnings(workspace: "Workspace", config: "Config") -> list["Mistake"]:
    from chat_app.desk.access import OWNER
    from chat_app.desk.accounts.settings import SignInSettings
    from chat_app.desk.config import Mode
    from chat_app.desk.desk import Desk, store_exists
    from chat_app.desk.workspaces.checks import empty_audiences, locked_out

    if not any(agent.audience for agent in workspace.agents.values()):
        return []
    members = []
    if store_exists(config):
        async with Desk.open(config, Mode(local=True)) as desk:
            members = await desk.audiences.members(OWNER, workspace.id)
    warnings = list(locked_out(workspace, members))
    # With single sign-on no group is empty for certain, since the provider may name any tomorrow.
    if not SignInSettings().oidc_issuer:
        warnings += empty_audiences(workspace, (group for member in members for group in member.groups))
    return warnings


def _count(number: int, noun: str) -> str:
    return f"{number or 'no'} {noun}{'' if number == 1 else 's'}"
