"""frontdesk publish, rollback and pull"""

import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk
    from chat_app.workspace.workspace import Workspace

commands = typer.Typer()

WorkspaceName = Annotated[str, typer.Argument(help="A folder, or the id of a workspace.")]


@commands.command()
def publish(
    workspace: WorkspaceName,
    agents: Annotated[list[str] | None, typer.Argument(help="Default: all that have changed.")] = None,
    model: Annotated[str | None, typer.Option(help="Run the scenarios with this model.")] = None,
    override: Annotated[
        str | None, typer.Option(metavar="REASON", help="Publish even if a scenario fails. It is logged.")
    ] = None,
) -> None:
    """Run the scenarios, and freeze agents' drafts as the versions that answer people."""
    from chat_app.desk.access import OWNER
    from chat_app.desk.studio import releases
    from chat_app.desk.studio.links import belong_together
    from chat_app.scenarios.gate import failures, skipped_rubrics, try_out
    from chat_app.views.reader import Reader
    from chat_app.workspace.changes import changes

    async def work(desk: "Desk", workspace_id: str) -> None:
        async def gate(candidate: "Workspace") -> list[str]:
            reader = Reader.of(candidate, "en")
            report = await try_out(desk, OWNER, candidate, reader)
            if count := skipped_rubrics(report):
                print(reader.t("studio.rubrics_skipped", count=count))
            _name_obsolete_scenarios(candidate)
            failed = failures(report)
            for failure in failed if override else ():
                print(f"Overridden: {failure}\n")
            return failed

        state = desk.definitions.of(workspace_id)
        for id in releases.unpublished(state, agents or ()):
            if before := state.published.get(id):
                print(
                    f"{id}, since version {before.version}:",
                    *changes(before, state.written[id]),
                    "",
                    sep="\n",
                )
        numbers = await desk.releases.publish(OWNER, workspace_id, agents or (), gate, override=override)
        for id, number in numbers.items():
            print(f"Published {id} as version {number}.")
        if not numbers:
            print("Nothing to publish: the drafts are the same as the published versions.")
        if left := [id for id in belong_together(state, numbers) if id not in numbers]:
            print(f"These drafts go with it. To publish them: frontdesk publish {workspace} {' '.join(left)}")

    _run(workspace, work, "Nothing was published.", model)


@commands.command()
def rollback(
    workspace: WorkspaceName,
    agent: Annotated[str, typer.Argument(help="The agent's id.")],
    to: Annotated[int | None, typer.Option(min=1, help="Default: the version before this one.")] = None,
) -> None:
    """Put an agent's earlier version back in production. Its draft stays as it is."""
    from chat_app.desk.access import OWNER

    async def work(desk: "Desk", workspace_id: str) -> None:
        print(f"{agent} is at version {await desk.releases.roll_back(OWNER, workspace_id, agent, to)} again.")

    _run(workspace, work, "Nothing was rolled back.")


@commands.command()
def pull(
    workspace: WorkspaceName,
    force: Annotated[bool, typer.Option("--force", help="Write over newer files, keeping copies.")] = False,
) -> None:
    """Write the Studio's edits and documents back to the workspace's files."""
    from chat_app.desk.access import OWNER

    async def work(desk: "Desk", workspace_id: str) -> None:
        lines = await desk.write_back.pull(OWNER, workspace_id, force=force)
        print("\n".join(lines) or "Nothing to pull: the files and the Studio agree.")
        _name_obsolete_scenarios(desk.definitions.of(workspace_id).drafts)

    _run(workspace, work, "Nothing was pulled.")


def _name_obsolete_scenarios(workspace: "Workspace") -> None:
    from chat_app.scenarios.deleted_agents import about_deleted_agents

    for path in about_deleted_agents(workspace):
        name = path.relative_to(workspace.folder).as_posix()
        print(f"{name} names a deleted agent, so publishing leaves it out. Edit it, or delete it.")


def _run(
    name: str, work: Callable[["Desk", str], Awaitable[None]], if_stopped: str, model: str | None = None
) -> None:
    import asyncio

    from chat_app.desk.config import Config, Mode
    from chat_app.desk.desk import Desk
    from chat_app.desk.errors import Refused
    from chat_app.desk.studio.releases import Stopped
    from chat_app.workspace.folders import find_workspace

    def stop(why: Exception) -> NoReturn:
        print(f"{why}\n\n{if_stopped}", file=sys.stderr)
        raise typer.Exit(1)

    async def main() -> None:
        async with Desk.open(Config.with_model(model), Mode(local=True)) as desk:
            workspace = await desk.add_workspace(find_workspace(name))
            try:
                await work(desk, workspace.id)
            except Stopped as stopped:
                stop(stopped)
            except Refused as refusal:
                if refusal.reason == "conflict":
                    stop(refusal)
                raise

    asyncio.run(main())
