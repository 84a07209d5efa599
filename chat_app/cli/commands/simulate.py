"""frontdesk simulate"""

import json
import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from chat_app.cli import scenario_options as shared

if TYPE_CHECKING:
    from chat_app.scenarios.simulation.results import Simulation

commands = typer.Typer()


@commands.command(name="simulate")
def simulate_customers(
    workspace: shared.WorkspaceName,
    scenarios: shared.ScenarioNames = None,
    model: shared.Models = None,
    customer_model: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="The model that plays customers. By default, the assistant's."),
    ] = None,
    repeat: shared.Repeat = 4,
    max_cost: shared.MaxCost = None,
    jobs: shared.Jobs = 8,
    production: shared.Production = False,
    save: Annotated[
        bool, typer.Option("--save", help="Write each different failure to scenarios/, as a fixed scenario.")
    ] = False,
    junit: shared.Junit = None,
    html: shared.Html = None,
    as_json: shared.AsJson = False,
) -> None:
    """Have a model play the customer in scenarios that give a goal. It spends at most $1, or --max-cost."""
    import asyncio
    import sys
    from contextlib import redirect_stdout

    from chat_app.cli.progress import progress_bar
    from chat_app.desk.config import Config
    from chat_app.desk.desk import read_state
    from chat_app.scenarios.loader import count_other_kind, require_scenarios
    from chat_app.scenarios.options import Options
    from chat_app.scenarios.reports import machine
    from chat_app.scenarios.reports.page import report_html
    from chat_app.scenarios.reports.terminal import new_console
    from chat_app.scenarios.simulation import reports
    from chat_app.scenarios.simulation.results import runs_of
    from chat_app.scenarios.simulation.runner import plan, simulate
    from chat_app.workspace.folders import find_workspace
    from chat_app.workspace.loader import load_workspace
    from chat_app.workspace.mistakes import Mistake, WorkspaceError

    models = tuple(dict.fromkeys(model or ()))
    options = Options("record" if save else "live", models, repeat=repeat, jobs=jobs, max_cost=max_cost)
    config = Config()
    state = asyncio.run(read_state(load_workspace(find_workspace(workspace)), config))
    mistakes: list[Mistake] = []
    try:
        chosen = require_scenarios(state.drafts, scenarios or (), "simulated")
    except WorkspaceError as error:
        mistakes += error.mistakes
    try:
        planned = plan(state.production if production else state.drafts, options, config, customer_model)
    except WorkspaceError as error:
        mistakes += error.mistakes
    if mistakes:
        raise WorkspaceError(mistakes)
    for path in filter(None, (junit, html)):
        shared.write_report(path, b"")  # Before any money is spent.
    if not as_json:
        reports.print_plan(planned, len(chosen), new_console())
    with progress_bar() as show, redirect_stdout(sys.stderr):  # An author's tools may print.
        advance = shared.counter(show, len(chosen) * repeat * max(1, len(models)))
        simulation = asyncio.run(simulate(planned, chosen, options, config, advance))
    not_saved = _save_failures(simulation) if save else None
    if junit:
        shared.write_report(junit, machine.junit(simulation))
    if html:
        page = report_html(simulation, reports.summary(simulation), reports.sheets(simulation))
        shared.write_report(html, page.encode(errors="replace"))
    _print(simulation, workspace, as_json, save)
    if scenarios and not as_json and (left := count_other_kind(state.drafts, scenarios, "simulated")):
        print(f"Not played: {left} with fixed lines. Those are for `frontdesk test`.")
    if not_saved:
        raise typer.BadParameter(not_saved, param_hint="--save")
    if any(run.ending == "interrupted" for run in runs_of(simulation)):
        raise typer.Exit(130)
    raise typer.Exit(0 if simulation.passed else 1)


def _save_failures(simulation: "Simulation") -> str | None:
    """What went wrong, if anything. It is said after the report, which has been paid for."""
    from chat_app.scenarios.simulation.results import distinct_failures
    from chat_app.scenarios.simulation.saving import save

    folder = simulation.workspace.folder / "scenarios"
    try:
        for run in distinct_failures(simulation):
            run.saved = save(run, folder)
    except OSError as error:
        return f"{error.filename or folder} cannot be written: {error.strerror}."
    return None


def _print(simulation: "Simulation", workspace: str, as_json: bool, save: bool) -> None:
    from chat_app.scenarios.recording import recording_path
    from chat_app.scenarios.reports.terminal import new_console, print_text
    from chat_app.scenarios.simulation import reports
    from chat_app.scenarios.simulation.results import runs_of

    if as_json:
        for run in runs_of(simulation):
            print(json.dumps(reports.run_json(run, simulation)))
        print(json.dumps(reports.summary_json(simulation)))
        return
    reports.print_simulation(simulation, console := new_console())
    for run in runs_of(simulation):
        if run.saved:
            command = ["frontdesk", "test", workspace, run.saved.stem]
            if recording_path(run.saved).exists():
                command.append("--replay")
            print_text(console, f"Wrote {run.saved}\n  To see it fail again: {shlex.join(command)}")
    if simulation.count("failed") and not save:
        print_text(console, "With --save, failed runs are kept as scenarios for `frontdesk test`.", "dim")
