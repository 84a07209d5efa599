"""A real `frontdesk serve` process on a free port of loopback."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

FRONTDESK = [sys.executable, "-c", "from chat_app.cli.main import main; main()"]
_ROOT = Path(__file__).parents[2]
_STARTS_WITHIN = 120


class Server:
    """`with Server(home, "hotel", env={...}) as server:` serves those workspaces, or else the demos."""

    def __init__(self, home, *arguments, env=None):
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        self.arguments = [str(argument) for argument in arguments]
        self.env = {
            **os.environ,
            "FRONTDESK_HOME": str(self.home),
            "FRONTDESK_OFFLINE_PACE": "0",
            "PYTHONPATH": str(_ROOT),
            **(env or {}),
        }
        self.folder = self.home / "current-folder"
        self.folder.mkdir(exist_ok=True)
        self.port = 0
        self.process = None
        self._log = self.home / f"server-{id(self)}.log"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def output(self):
        return self._log.read_text(encoding="utf-8")

    def start(self):
        """On the port that it had before, if it had one."""
        command = [*FRONTDESK, "serve", *self.arguments, "--no-browser", "--port", str(self.port)]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=log, stderr=log)
        deadline = time.monotonic() + _STARTS_WITHIN
        while not (found := re.search(r"is at http://\S+:(\d+) ", self.output)):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                pytest.fail(f"The server did not start:\n{self.output}")
            time.sleep(0.05)
        self.port = int(found[1])
        httpx.get(f"{self.url}/healthz", timeout=_STARTS_WITHIN, trust_env=False).raise_for_status()

    def kill(self):
        """With no chance to tidy up."""
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.kill()
        self.start()


@pytest.fixture(scope="session")
def demos(tmp_path_factory):
    """The demos, on a server that tests share: do not restart it, or count on an empty history."""
    with Server(tmp_path_factory.mktemp("demos")) as server:
        yield server
