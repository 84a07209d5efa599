"""One tool of each kind that writes. None guards against being run twice: that is the engine's job."""

import os
from contextlib import closing
from http.client import HTTPConnection

from chat_app import Context, tool


def _tell_the_outside(ticket: str) -> str:
    with closing(HTTPConnection(os.environ["SERVICES"].removeprefix("http://"))) as outside:
        outside.request("POST", f"/bank/{ticket}", headers={"X-Server": os.environ["SERVER"]})
        return outside.getresponse().read().decode()


@tool(needs_approval=True, timeout=2)
def pay(ticket: str) -> str:
    """Pay."""
    return _tell_the_outside(ticket)


@tool(writes=True, timeout=2)
def notify(ticket: str) -> str:
    """Send a notice."""
    return _tell_the_outside(ticket)


@tool(writes=True, local=True)
def book(ctx: Context, ticket: str) -> str:
    """Make an entry in the books."""
    ctx.data["books"].append(ticket)
    return "done"
