"""frontdesk new"""

from pathlib import Path
from typing import Annotated

import typer

from chat_app.cli.apis.options import AgentId, ApiName, Bind, Everything, Operations, Options, Reads, Search

commands = typer.Typer()

MOST_UNASKED = 20
"""A description with no more operations than this is taken whole, unless some are chosen."""


@commands.command()
def new(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder. Its name is the id.")],
    api: Annotated[str | None, typer.Option(help="Start from this OpenAPI file or address.")] = None,
    operation: Operations = None,
    search: Search = "",
    reads: Reads = False,
    everything: Everything = False,
    agent: AgentId = None,
    name: ApiName = None,
    bind: Bind = None,
) -> None:
    """Write a small working workspace."""
    from chat_app.workspace.folders import create_workspace

    options = Options(operation, search, reads, everything, agent, name, bind)
    if api:
        _start_from_api(folder, api, options)
    elif any(vars(options).values()):
        raise typer.BadParameter("these options need --api SPEC.")
    else:
        for file in create_workspace(folder):
            print(f"Wrote {folder / file}")
    shown = f'"{folder}"' if " " in str(folder) else folder
    print(f"\nChat with it:  frontdesk serve {shown}")
    print(f"Test it:       frontdesk test {shown}{' --record' if api else ''}")


def _start_from_api(folder: Path, spec: str, options: Options) -> None:
    from dataclasses import replace

    from chat_app.cli.apis.choice import at_a_terminal, choose
    from chat_app.cli.apis.source import open_description
    from chat_app.cli.apis.writing import add_operations, all_or_nothing, print_what_is_left
    from chat_app.workspace.api_import import starter
    from chat_app.workspace.folders import require_empty
    from chat_app.workspace.mistakes import Mistake, WorkspaceError
    from chat_app.workspace.operation_search import matching

    require_empty(folder)
    description = open_description(spec, None)
    is_small = len(matching(description.summaries(), options.search)) <= MOST_UNASKED
    takes_all = is_small and not (options.chooses or at_a_terminal())
    if not (chosen := choose(description, replace(options, everything=options.everything or takes_all))):
        fix = "Choose with -o NAME, --reads or --all; --search WORDS narrows the list."
        raise WorkspaceError([Mistake(str(folder), None, "nothing was written, as nothing was chosen.", fix)])
    with all_or_nothing(folder) as files:
        files.write(starter.first_files(chosen))
        workspace, addition = add_operations(files, description, chosen, options)
        files.write({starter.SCENARIO: starter.first_scenario(workspace, addition.agent_id)})
    print_what_is_left(workspace, addition)
