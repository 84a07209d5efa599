"""Starts the server: its port, its workspaces, and what it prints."""

import errno
import gc
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path

import uvicorn

from chat_app.desk.config import Config
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.models.endpoints import key_hint
from chat_app.web.app import create_app
from chat_app.web.guard import BODY_LIMIT
from chat_app.web.identity import check_address
from chat_app.web.models import models_in


def listen(host: str, port: int) -> socket.socket:
    """Before anything slow, so that a busy port is reported at once."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Refused("conflict", "web.port_busy", port=port, other=port % 65535 + 1) from None
        raise Refused("invalid", "web.cannot_listen", host=host, port=port, why=error.strerror) from None


async def run(
    config: Config, folders: Sequence[Path], listener: socket.socket, hosts: Sequence[str], open_browser: bool
) -> None:
    async with Desk.open(config) as desk:
        await check_address(desk, listener.getsockname()[0])
        desk.pace = config.offline_pace
        for folder in folders:
            for warning in (await desk.add_workspace(folder)).warnings:
                print(f"Warning: {warning}\n", file=sys.stderr)

        from chat_app.web.chat.mount import mount_chat

        app = create_app(desk, hosts)
        mount_chat(app)
        # What has been loaded lives as long as the process, so the collector need not look at it again.
        gc.freeze()
        address = _address(listener)
        _greet(desk, address)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        settings = uvicorn.Config(
            app, log_level="warning", ws_max_size=BODY_LIMIT, ws_per_message_deflate=False, lifespan="on"
        )
        await uvicorn.Server(settings).serve([listener])


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _greet(desk: Desk, address: str) -> None:
    print(f"Frontdesk is at {address} with {', '.join(desk.workspaces)}. Ctrl+C stops it.")
    if any("offline" in models_in(workspace, desk.config) for workspace in desk.workspaces.values()):
        print("The offline stand-in answers in place of a model, and costs are simulated.")
        hint = key_hint(os.environ)
        print(
            f"Your provider's key is not used unless you add: {hint}"
            if hint
            else "To use a model, add --model."
        )
    sys.stdout.flush()
