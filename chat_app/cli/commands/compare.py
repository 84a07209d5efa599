"""frontdesk compare"""

import json
from typing import Annotated

import typer

from chat_app.cli import scenario_options as shared

commands = typer.Typer()


@commands.command(name="compare")
def compare_team_with_one(
    workspace: shared.WorkspaceName,
    scenarios: shared.ScenarioNames = None,
    model: Annotated[str | None, typer.Option(help="Use this model for every agent.")] = None,
    repeat: shared.Repeat = 1,
    judge: shared.Judge = None,
    max_cost: shared.MaxCost = None,
    jobs: shared.Jobs = 8,
    as_json: shared.AsJson = False,
) -> None:
    """Run the scenarios as a team and as one agent, and say whether the team pays."""
    import asyncio

    from chat_app.cli.progress import progress_bar
    from chat_app.desk.config import Config
    from chat_app.desk.desk import read_state
    from chat_app.scenarios.comparison import comparable, compare
    from chat_app.scenarios.loader import require_scenarios
    from chat_app.scenarios.options import Options
    from chat_app.scenarios.reports.comparison import comparison_json, comparison_sheet
    from chat_app.scenarios.reports.terminal import new_console, print_sheet
    from chat_app.workspace.folders import find_workspace
    from chat_app.workspace.loader import load_workspace

    config = Config()
    loaded = asyncio.run(read_state(load_workspace(find_workspace(workspace)), config)).drafts
    if not loaded.agents[loaded.settings.entry].collaborators:
        raise typer.BadParameter(
            f'"{loaded.settings.entry}" has no collaborators, so there is no team to compare.'
        )
    chosen = require_scenarios(loaded, scenarios or ())
    options = Options(
        models=(model,) if model else (), judge=judge, repeat=repeat, jobs=jobs, max_cost=max_cost
    )
    with progress_bar() as show:
        advance = shared.counter(show, 2 * len(comparable(chosen)) * repeat)
        comparison = asyncio.run(compare(loaded, chosen, options, config, advance))
    if as_json:
        print(json.dumps(comparison_json(comparison)))
    else:
        print_sheet(comparison_sheet(comparison), new_console())
    raise typer.Exit(0 if comparison.choice else 1)
