"""`frontdesk estimate`: one agent or a team?"""

import json
from typing import Annotated

import typer

from chat_app.desk.errors import Refused

commands = typer.Typer()


@commands.command()
def estimate(
    shared: Annotated[str, typer.Option(metavar="N", help="Tokens that every agent must read.")],
    parts: Annotated[str, typer.Option(metavar="N,N…", help="Tokens in each part of the work.")],
    coupled: Annotated[bool, typer.Option("--coupled", help="The parts depend on each other.")] = False,
    window: Annotated[str, typer.Option(metavar="N", help="Tokens that one agent can hold.")] = "8000",
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Estimate whether a job is better done by one agent or by a team."""
    from chat_app.views.estimate import PARSERS, Estimate
    from chat_app.views.reader import Reader

    numbers, reader = {}, Reader()
    for name, typed in {"shared": shared, "parts": parts, "window": window}.items():
        try:
            numbers[name] = PARSERS[name](typed, reader.locale)
        except Refused as refusal:
            typer.echo(f"--{name}: {refusal}", err=True)
            raise typer.Exit(2) from None
    found = Estimate(**numbers, coupled=coupled)
    if as_json:
        print(json.dumps(found.to_json()))
        return
    print(f"{reader.t(f'estimate.choice_{found.choice}')}.", *found.reasons(reader))
    print("", *found.arithmetic(reader), "", reader.t("estimate.caveat"), sep="\n")
