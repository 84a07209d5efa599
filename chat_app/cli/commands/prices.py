"""frontdesk prices"""

from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def prices(
    refresh: Annotated[bool, typer.Option("--refresh", help="Download the latest list.")] = False,
    url: Annotated[
        str | None,
        typer.Option(envvar="FRONTDESK_PRICES_URL", help="Download it from here, such as a mirror."),
    ] = None,
) -> None:
    """Show how old the list of models' prices is, or refresh it."""
    import asyncio

    from chat_app.models import price_list
    from chat_app.workspace.home import default_home

    before = price_list.current()
    if not refresh:
        source = "downloaded on" if before.downloaded else "installed with Frontdesk, as of"
        print(f"{before.size:,} models' prices, {source} {before.day}.")
        print(f"For the latest, run: {price_list.REFRESH_COMMAND}")
        return
    try:
        after = asyncio.run(price_list.refresh(default_home(), url))
    except price_list.BadPrices as error:
        typer.echo(
            f"The prices were not refreshed, so those of {before.day} stay in use. {error}\n"
            "Try again later, or give another address with --url.",
            err=True,
        )
        raise typer.Exit(1) from None
    print(f"Refreshed: {after.size:,} models have prices, where {before.size:,} had.")
