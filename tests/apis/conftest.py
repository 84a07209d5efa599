import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.workspace.loader import read_workspace
from tests.support.shop import running_shop
from tests.support.workspaces import converse, steps_of, write_workspace


@pytest.fixture
def shop():
    with running_shop() as running:
        yield running


@dataclass
class Received:
    method: str
    target: str
    headers: object
    body: bytes

    @property
    def query(self):
        return parse_qsl(urlsplit(self.target).query, keep_blank_values=True)

    @property
    def form(self):
        return parse_qsl(self.body.decode(), keep_blank_values=True)

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Service:
    """Gives its `replies` in order and then repeats the last. Each is (status, body, headers), "drop" or
    "hang", or a function from the request to one of those."""

    url: str = ""
    replies: list = field(default_factory=lambda: [(200, {"ok": True})])
    received: list = field(default_factory=list)
    closing: threading.Event = field(default_factory=threading.Event)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        service = self.server.service
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        service.received.append(request := Received(self.command, self.path, self.headers, body))
        reply = service.replies.pop(0) if service.replies[1:] else service.replies[0]
        reply = reply(request) if callable(reply) else reply
        if reply in ("drop", "hang"):
            service.closing.wait(None if reply == "hang" else 0)
            self.close_connection = True
            return
        status, body, headers = (*reply, {})[:3]
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (
            {"Content-Type": "application/json", "Content-Length": len(body)} | headers
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass


def _serve():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.service = Service(f"http://127.0.0.1:{server.server_port}")
        server.handle_error = lambda *_: None  # A client may hang up on a reply that is too long.
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.service
        server.service.closing.set()
        server.shutdown()


service = pytest.fixture(_serve, name="service")
elsewhere = pytest.fixture(_serve, name="elsewhere")


@dataclass
class OneOperation:
    """A workspace whose agent has one operation, `shop.act`, of the scripted service."""

    folder: object
    desk: object
    service: Service

    def write(self, route="GET /things", operation=None, *, options=None, document=None, env="", **api):
        method, path = route.split()
        paths = {path: {method.lower(): {"operationId": "act"} | (operation or {})}}
        description = {"openapi": "3.0.3", "paths": paths} | (document or {})
        api = {"spec": "shop.json", "base_url": self.service.url, "operations": {"act": options or {}}} | api
        people = {
            "noor": {"name": "Noor", "external_id": "42", "attributes": {"team": "north"}},
            "ivo": {"name": "Ivo"},
        }
        files = {"shop.json": description, ".env": env}
        agents = {"support": {"tools": ["shop.act"]}}
        settings = {"people": people, "timezone": "Europe/Madrid", "apis": {"shop": api}}
        write_workspace(self.folder, agents, files=files, **settings)
        return self

    @property
    def tool(self):
        workspace, mistakes = read_workspace(self.folder)
        assert not mistakes
        return workspace.tools["shop.act"]

    @property
    def mistakes(self):
        return "\n".join(map(str, read_workspace(self.folder)[1]))

    @property
    def warnings(self):
        return "\n".join(map(str, read_workspace(self.folder)[0].warnings))

    async def call(self, person="noor", /, **arguments):
        """The tool's step, after any card has been approved."""
        with FakeModel(support=[calls("act", **arguments), says("Done.")]) as self.model:
            chat = await converse(self.desk, self.folder, self.model, person)
            self.turn = await chat.ask("Go on.")
            self.asked_first = bool(self.turn.approvals)
            if self.asked_first:
                self.turn = await chat.decide(self.turn)
        return steps_of(self.turn, "tool")[0]

    async def sent(self, /, **arguments):
        step = await self.call(**arguments)
        assert step.error is None
        return self.service.received[-1]


@pytest.fixture
def api(tmp_path, desk, service):
    return OneOperation(tmp_path / "shop", desk, service)
