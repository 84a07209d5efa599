"""frontdesk add-api"""

from typing import Annotated

import typer

from chat_app.cli.apis.options import AgentId, ApiName, Bind, Everything, Operations, Options, Reads, Search

commands = typer.Typer()


@commands.command("add-api")
def add_api(
    workspace: Annotated[str, typer.Argument(help="A folder, or a workspace's id.")],
    spec: Annotated[str, typer.Argument(help="An OpenAPI file or its address, or an API that was added.")],
    operation: Operations = None,
    search: Search = "",
    reads: Reads = False,
    everything: Everything = False,
    agent: AgentId = None,
    name: ApiName = None,
    bind: Bind = None,
) -> None:
    """List the operations of an OpenAPI description, and give the chosen ones to an agent."""
    import shlex

    from chat_app.cli.apis.choice import choose
    from chat_app.cli.apis.source import open_description
    from chat_app.cli.apis.writing import add_operations, all_or_nothing, print_what_is_left
    from chat_app.workspace.api_import.addition import api_name_for
    from chat_app.workspace.folders import find_workspace
    from chat_app.workspace.loader import read_workspace
    from chat_app.workspace.mistakes import WorkspaceError
    from chat_app.workspace.openapi.tools import ApiTool

    options = Options(operation, search, reads, everything, agent, name, bind)
    before, mistakes = read_workspace(find_workspace(workspace))
    if before.settings.entry not in before.agents:
        raise WorkspaceError(mistakes)
    description = open_description(spec, before)
    api_name = name or api_name_for(before, description)
    tools = (tool for each in before.agents.values() for tool in before.tools_of(each).values())
    added = [
        t.endpoint.operation.name for t in tools if isinstance(t, ApiTool) and t.endpoint.api_name == api_name
    ]
    only_binds = bool(bind and added and not options.chooses)
    chosen = [] if only_binds else choose(description, options, added)
    if not (chosen or only_binds):
        print(
            "\nNothing was changed. Choose with -o NAME, --reads or --all; --search WORDS narrows the list."
        )
        return
    with all_or_nothing(before.folder) as files:
        after, addition = add_operations(files, description, chosen, options)
    if not files.before:
        print("Nothing to change.")
    print_what_is_left(after, addition)
    folder = shlex.quote(workspace)
    print(f"\nCheck it:  frontdesk check {folder}")
    print(f"An agent that has been published changes only with:  frontdesk publish {folder}")
