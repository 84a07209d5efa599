"""frontdesk serve"""

from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def serve(
    folders: Annotated[
        list[str] | None,
        typer.Argument(help="Workspaces to serve. By default those in ./agents, or the demos."),
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    model: Annotated[str | None, typer.Option(help="Use this model for every agent.")] = None,
    browser: Annotated[bool, typer.Option(help="Open the chat in a browser.")] = True,
    allow_host: Annotated[
        list[str] | None, typer.Option(help="A name that people reach the server by, besides localhost.")
    ] = None,
) -> None:
    """Serve the chat."""
    import asyncio
    from contextlib import suppress
    from pathlib import Path

    from chat_app.desk.config import Config
    from chat_app.web.server import listen, run
    from chat_app.workspace.finding import demo_folders, find_workspace, workspaces_in

    found = (
        [find_workspace(name) for name in folders or ()] or workspaces_in(Path("agents")) or demo_folders()
    )
    config = Config(model=model) if model else Config()
    with listen(host, port) as listener, suppress(KeyboardInterrupt):
        asyncio.run(run(config, found, listener, hosts=[host, *(allow_host or ())], open_browser=browser))
