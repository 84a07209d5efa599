"""The options that `test`, `simulate` and `compare` share."""

from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from itertools import count
from pathlib import Path
from typing import Annotated

import typer


def _dollars(text: str) -> Decimal:
    try:
        amount = Decimal(text.strip().removeprefix("$"))
    except InvalidOperation:
        amount = Decimal("NaN")
    if not amount.is_finite() or amount <= 0:
        raise typer.BadParameter(f'"{text}" is not an amount of US dollars above zero, such as 0.50.')
    return amount


WorkspaceName = Annotated[str, typer.Argument(help="A folder, or the id of a workspace.")]
ScenarioNames = Annotated[
    list[str] | None, typer.Argument(help="Names, patterns, files or folders. By default, all.")
]
Models = Annotated[
    list[str] | None, typer.Option(help="Use this model for every agent. Give several to compare them.")
]
Production = Annotated[
    bool, typer.Option("--production", help="Test the published versions, not the drafts.")
]
Junit = Annotated[Path | None, typer.Option(dir_okay=False, help="Write JUnit XML here.")]
Html = Annotated[Path | None, typer.Option(dir_okay=False, help="Write a page of every step here.")]
Judge = Annotated[str | None, typer.Option(metavar="MODEL", help="The model that judges rubrics.")]
Repeat = Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="Run each scenario this many times.")]
Jobs = Annotated[int, typer.Option(min=1, max=200, metavar="N", help="Scenarios to run at once.")]
MaxCost = Annotated[
    Decimal | None, typer.Option(parser=_dollars, metavar="USD", help="Stop before the run costs more.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON alone, one object a line.")]


def counter(show: Callable[[str, int, int], None], total: int) -> Callable[[object], None]:
    """Moves a progress bar on by one each time that it is called."""
    done = count(1)
    show("Scenarios", 0, total)
    return lambda _: show("Scenarios", next(done), total)


def write_report(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise typer.BadParameter(f"{path} cannot be written: {error.strerror}.") from None
