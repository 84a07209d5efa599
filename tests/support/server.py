"""A real `frontdesk serve` process on a free port of loopback."""

import json
import os
import re
import subprocess
import sys
import time
import uuid
from pathlib import Path

import httpx
import pytest
from websockets.sync.client import connect

from tests.support.postgres import database_for

_ROOT = Path(__file__).parents[2]
_PATIENCE = 120


class Server:
    """`with Server(home, "hotel", env={...}) as server:` serves those workspaces, or else the demos."""

    def __init__(self, home, *arguments, env=None):
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        self.arguments = [str(argument) for argument in arguments]
        self.env = {
            **os.environ,
            "FRONTDESK_HOME": str(self.home),
            "FRONTDESK_DATABASE_URL": database_for(self.home) or "",
            "FRONTDESK_OFFLINE_PACE": "0",
            "PYTHONPATH": str(_ROOT),
            **(env or {}),
        }
        self.folder = self.home / "current-folder"
        self.folder.mkdir(exist_ok=True)
        self.host, self.port = "127.0.0.1", 0
        self.process = None
        self._log = self.home / f"server-{id(self)}.log"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def url(self):
        return f"http://{self.host}:{self.port}"

    @property
    def output(self):
        return self._log.read_text(encoding="utf-8")

    def start(self):
        """On the port that it had before, if it had one."""
        command = [
            sys.executable,
            "-m",
            "chat_app",
            "serve",
            "--host",
            self.host,
            *self.arguments,
            "--no-browser",
            "--port",
            str(self.port),
        ]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=log, stderr=log)
        deadline = time.monotonic() + _PATIENCE
        while not (found := re.search(r"is at http://\S+:(\d+) ", self.output)):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                pytest.fail(f"The server did not start:\n{self.output}")
            time.sleep(0.05)
        self.port = int(found[1])
        httpx.get(f"{self.url}/healthz", timeout=_PATIENCE, trust_env=False).raise_for_status()

    def kill(self):
        """With no chance to tidy up."""
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.kill()
        self.start()


class ChatSocket:
    """The chat's socket without a browser. `address` is a chat's, such as `{server.url}/chat/hotel/guest`."""

    def __init__(self, address, thread_id="", cookies=None, locale="", headers=None):
        self.session_id = str(uuid.uuid4())
        self.events = []
        self._thread_id = thread_id
        self._connecting = connect(
            f"{address.replace('http', 'ws', 1)}/ws/socket.io/?EIO=4&transport=websocket&locale={locale}",
            additional_headers={
                "cookie": "; ".join(map("=".join, (cookies or {}).items())),
                **(headers or {}),
            },
            proxy=None,
            max_size=None,
            open_timeout=_PATIENCE,
        )

    def __enter__(self):
        """Raises ConnectionRefusedError if the server will not have them."""
        self._socket = self._connecting.__enter__()
        self._socket.recv(_PATIENCE)
        self._socket.send("40" + json.dumps({"sessionId": self.session_id, "threadId": self._thread_id}))
        if not self._socket.recv(_PATIENCE).startswith("40"):
            self._socket.close()
            raise ConnectionRefusedError
        self.emit("connection_successful")
        return self

    def __exit__(self, *_):
        self._socket.close()

    def emit(self, event, *payload):
        self._socket.send("42" + json.dumps([event, *payload]))

    def until(self, event, holding=""):
        """The payload of the next such event whose JSON has that text."""
        while True:
            frame = self._socket.recv(_PATIENCE)
            if frame == "2":
                self._socket.send("3")
            elif frame.startswith("42"):
                self.events.append(received := json.loads(frame[2:]))
                if received[0] == event and holding in json.dumps(received[1], ensure_ascii=False):
                    return received[1]

    def say(self, text):
        self.emit("client_message", {"message": {"id": str(uuid.uuid4()), "output": text}})

    def ask(self, text):
        """What the page is told as the turn ends: its `thread`, `turn`, `status` and answer (`news`)."""
        self.say(text)
        while True:
            state = self.until("window_message", '"status"')["frontdesk"]["state"]
            if state["status"] != "running":
                return state


@pytest.fixture(scope="session")
def demos(tmp_path_factory):
    """The demos, on a server that tests share: do not restart it, or count on an empty history."""
    with Server(tmp_path_factory.mktemp("demos")) as server:
        yield server
