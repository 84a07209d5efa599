"""A run in a terminal. Only Text is handed to Rich, so nothing that anyone said is read as markup."""

from textwrap import indent
from typing import IO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from chat_app.scenarios.reports.figures import Sheet, facts, gaps, sheets, summary
from chat_app.scenarios.results import Report, Result
from chat_app.views.reader import Reader
from chat_app.views.terminal import printable, turn_tree
from chat_app.workspace.workspace import Workspace

_MARKS = {"passed": ("✓", "green"), "failed": ("✗", "red"), "skipped": ("–", "yellow")}


def print_outcome(result: Result, details: str, console: Console) -> None:
    symbol, colour = _MARKS[result.outcome]
    title = printable(result.scenario.title)
    console.print(
        Text.assemble((f"{symbol} ", colour), title, ("  " + details, "dim")),
        soft_wrap=True,
    )
    notes = result.notes if result.outcome != "failed" else []  # `print_failure` prints those.
    for note in (*notes, *filter(None, [result.stopped])):
        print_text(console, indent(note, "    "), "yellow")


def print_report(report: Report, console: Console) -> None:
    """A line for each run, each different failure, the tables, what was not reached, and the count."""
    several_models = len(report.by_model()) > 1
    for result in report.results:
        print_outcome(result, facts(result, several_models or report.repeat > 1), console)
    failures = {
        (result.model, result.explanation()): result
        for result in report.results
        if result.outcome == "failed"
    }
    for result in failures.values():
        model = f" ({result.model})" if several_models else ""
        console.print()
        console.rule(Text(printable(result.scenario.title + model), "bold red"), style="red", align="left")
        print_failure(result, report.workspace, console)
    for sheet in sheets(report):
        print_sheet(sheet, console)
    console.print()
    for gap in gaps(report):
        print_text(console, gap, "dim")
    print_text(console, summary(report), "bold green" if report.passed else "bold red")


def print_failure(result: Result, workspace: Workspace, console: Console) -> None:
    played = result.played[-1]
    for departure in result.departures:
        print_text(console, result.heading(departure), "bold")
        print_text(console, indent(f"{departure}\n", "  "))
    if played.move:
        print_text(console, f"Turn {len(result.played)}, {played.move}", "bold")
    if played.turn:
        reader = Reader.of(workspace, "en", "detailed")
        console.print(turn_tree(played.turn, reader, mark=played.marked))
    for note in result.notes:
        print_text(console, note, "yellow")


def new_console(file: IO[str] | None = None) -> Console:
    """A log has no width of its own, and 80 columns would fold every table."""
    console = Console(file=file, highlight=False)
    return console if console.is_terminal else Console(file=file, highlight=False, width=120)


def print_sheet(sheet: Sheet, console: Console) -> None:
    table = Table(box=box.SIMPLE_HEAD)
    for place, name in enumerate(sheet.header):
        table.add_column(Text(name), justify="right" if place else "left", overflow="fold")
    for row in sheet.rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    print_text(console, f"\n{sheet.title}", "bold")
    console.print(table)
    if sheet.note:
        print_text(console, sheet.note)


def print_text(console: Console, text: str, style: str = "") -> None:
    console.print(Text(printable(text), style), soft_wrap=True)
