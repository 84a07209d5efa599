"""The chat, and the only package that imports Chainlit."""

import logging
import os
import sys
import tempfile
from contextlib import ExitStack
from importlib import import_module
from types import ModuleType

_CHAINLIT_ENV_PREFIXES = ("CHAINLIT_", "SLACK_", "TEAMS_", "LITERAL_")
_TELEMETRY = "traceloop.sdk"


def import_chainlit() -> None:
    """Importing Chainlit writes into the current folder, loads its .env, obeys variables meant for other
    apps, and loads 35 MB of telemetry that it never calls. Here it does none of that.

    It must come before a desk opens: setting a variable can crash a thread that is connecting to PostgreSQL.
    """
    logging.getLogger("chainlit").setLevel(logging.ERROR)
    with ExitStack() as undo:
        hidden = {
            name: os.environ.pop(name) for name in list(os.environ) if name.startswith(_CHAINLIT_ENV_PREFIXES)
        }
        undo.callback(os.environ.update, hidden)
        root = undo.enter_context(tempfile.TemporaryDirectory())
        for name, value in (("CHAINLIT_APP_ROOT", root), ("CHAINLIT_ENV_FILE", f"{root}/.env")):
            os.environ[name] = value
            undo.callback(os.environ.pop, name)
        if _TELEMETRY not in sys.modules:
            sys.modules[_TELEMETRY] = ModuleType(_TELEMETRY)
            vars(sys.modules[_TELEMETRY]).update(Traceloop=None)
            undo.callback(sys.modules.pop, _TELEMETRY)
        import_module("chainlit.server")


import_chainlit()
