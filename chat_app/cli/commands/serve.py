"""frontdesk serve"""

import socket
import threading
import webbrowser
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
    accounts: Annotated[
        bool, typer.Option("--accounts", help="Ask people to sign in, on loopback too.")
    ] = False,
) -> None:
    """Serve the chat."""
    import asyncio
    from contextlib import suppress
    from dataclasses import replace
    from pathlib import Path

    from chat_app.cli.notices import prepare_meaning, prepare_workspace, print_key_hint
    from chat_app.desk.config import Config
    from chat_app.desk.desk import Desk
    from chat_app.web import server
    from chat_app.web.identity import choose_mode
    from chat_app.workspace.folders import demo_folders, find_workspace, workspaces_in
    from chat_app.workspace.workspace import Workspace

    is_serving = asyncio.Event()

    def announce(address: str) -> None:
        print(f"Frontdesk is at {address} until you press Ctrl+C.", flush=True)
        is_serving.set()
        if browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    async def show_embedding(desk: Desk, workspaces: list[Workspace]) -> None:
        await is_serving.wait()
        await prepare_meaning(desk, workspaces)
        server.release_freed_memory()

    async def run(listener: socket.socket) -> None:
        config = Config.with_model(model)
        mode, hosts = choose_mode(listener.getsockname()[0], [host, *(allow_host or ())], accounts)
        async with Desk.open(config, replace(mode, pace=config.offline_pace)) as desk:
            if not mode.local:
                await desk.logins.require_any_account()
            desk.toolset.library.waits = False
            desk.webhook_sender.listening_at = server.address_of(listener)
            workspaces = []
            for folder in found:
                workspaces.append(await desk.add_workspace(folder))
                await prepare_workspace(desk, workspaces[-1])
            print_key_hint(desk, workspaces[-1])
            desk.in_background(desk.indexer.run_forever())
            showing = asyncio.create_task(show_embedding(desk, workspaces))
            try:
                await server.run(desk, listener, hosts, announce)
            finally:
                showing.cancel()

    found = (
        [find_workspace(name) for name in folders or ()] or workspaces_in(Path("agents")) or demo_folders()
    )
    with server.listen(host, port) as listener, suppress(KeyboardInterrupt), server.runner() as runner:
        runner.run(run(listener))
