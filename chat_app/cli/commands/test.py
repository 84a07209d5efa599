"""frontdesk test"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from chat_app.cli import scenario_options as shared

if TYPE_CHECKING:
    from chat_app.scenarios.results import Report

commands = typer.Typer()


@commands.command(name="test")
def run_scenarios(
    workspace: shared.WorkspaceName,
    scenarios: shared.ScenarioNames = None,
    model: shared.Models = None,
    record: Annotated[
        bool, typer.Option("--record", help="Keep models' lines and outside results for --replay.")
    ] = False,
    replay: Annotated[bool, typer.Option("--replay", help="Play the recordings, with no network.")] = False,
    repeat: shared.Repeat = 1,
    judge: shared.Judge = None,
    max_cost: shared.MaxCost = None,
    jobs: shared.Jobs = 8,
    production: shared.Production = False,
    live_writes: Annotated[
        bool, typer.Option("--live-writes", help="Let writing tools without a stub really run.")
    ] = False,
    junit: shared.Junit = None,
    html: shared.Html = None,
    as_json: shared.AsJson = False,
) -> None:
    """Run a workspace's scenarios."""
    import asyncio

    from chat_app.cli.progress import progress_bar
    from chat_app.desk.config import Config
    from chat_app.desk.desk import read_state
    from chat_app.scenarios.loader import count_other_kind, require_scenarios
    from chat_app.scenarios.options import Options
    from chat_app.scenarios.suite import run_suite
    from chat_app.workspace.folders import find_workspace
    from chat_app.workspace.loader import load_workspace

    models = tuple(dict.fromkeys(model or ()))
    if record and replay:
        raise typer.BadParameter("Use --record first, and --replay in a later run.")
    if ((record or replay) and len(models) > 1) or (record and repeat > 1):
        raise typer.BadParameter(
            "A recording holds one run of one model. Drop --repeat, or the other --model."
        )
    options = Options(
        source="record" if record else "replay" if replay else "live",
        models=models,
        judge=judge,
        repeat=repeat,
        jobs=jobs,
        live_writes=live_writes,
        max_cost=max_cost,
    )
    config = Config()
    files = load_workspace(find_workspace(workspace), for_replay=replay)
    state = asyncio.run(read_state(files, config))
    chosen = require_scenarios(state.drafts, scenarios or ())
    loaded = state.production if production else state.drafts
    for path in filter(None, (junit, html)):
        shared.write_report(path, b"")  # Before any money is spent.
    with progress_bar() as show:
        advance = shared.counter(show, len(chosen) * repeat * max(1, len(models)))
        report = asyncio.run(run_suite(loaded, chosen, options, config, advance))
    _write_reports(report, as_json, junit, html)
    if not as_json and (left := count_other_kind(state.drafts, scenarios or (), "fixed")):
        print(f"Not played: {left} with a simulated customer. Those are for `frontdesk simulate`.")
    raise typer.Exit(0 if report.passed else 1)


def _write_reports(report: "Report", as_json: bool, junit: Path | None, html: Path | None) -> None:
    from chat_app.scenarios.reports import machine, terminal

    if junit:
        shared.write_report(junit, machine.junit(report))
    if html:
        from chat_app.scenarios.reports.page import report_html

        shared.write_report(html, report_html(report).encode(errors="replace"))
    if as_json:
        for result in report.results:
            print(json.dumps(machine.result_json(result)))
        print(json.dumps(machine.summary_json(report)))
    else:
        terminal.print_report(report, terminal.new_console())
