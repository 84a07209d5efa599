"""The pages and the API, without the chat, over real HTTP in the test's own event loop."""

import asyncio
import socket
from contextlib import asynccontextmanager

import uvicorn

from chat_app.web.app import create_app


def serving(desk):
    return serving_app(create_app(desk))


@asynccontextmanager
async def serving_app(app):
    """Gives its address."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        task = asyncio.create_task(server.serve([listener]))
        try:
            yield address
        finally:
            server.should_exit = True
            await task
