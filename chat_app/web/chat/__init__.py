"""The chat, and the only package that imports Chainlit."""

import logging
import os
import sys
import tempfile
from importlib import import_module
from types import ModuleType

_CHAINLITS_OWN = ("CHAINLIT_", "SLACK_", "TEAMS_", "LITERAL_")


def import_chainlit() -> None:
    """Importing Chainlit writes into the current folder, loads its .env and obeys variables meant for
    other apps. So it is imported in a folder that is thrown away, with those variables out of sight."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith(_CHAINLITS_OWN)}
    logging.getLogger("chainlit").setLevel(logging.ERROR)
    # Chainlit wants only types from literalai, whose client would load a telemetry stack of 35 MB.
    client = sys.modules["literalai.client"] = ModuleType("literalai.client")
    vars(client).update(LiteralClient=None, AsyncLiteralClient=None)
    with tempfile.TemporaryDirectory() as root:
        os.environ.update(CHAINLIT_APP_ROOT=root, CHAINLIT_ENV_FILE=f"{root}/.env")
        try:
            import_module("chainlit.server")
        finally:
            del os.environ["CHAINLIT_APP_ROOT"], os.environ["CHAINLIT_ENV_FILE"]
            os.environ.update(hidden)


import_chainlit()
