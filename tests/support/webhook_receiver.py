"""A webhook receiver on loopback, which verifies each request with the official library."""

import asyncio
import base64
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()
HANG = "hang"


@dataclass
class Received:
    path: str
    headers: dict
    body: bytes

    @property
    def id(self):
        return self.headers["webhook-id"]

    def verified(self, secret=SECRET):
        return Webhook(secret).verify(self.body, self.headers)


@dataclass
class Receiver:
    replies: list
    """For each request in turn a status, (status, headers) or HANG. After those, 204."""
    url: str = ""
    requests: list = field(default_factory=list)
    released: threading.Event = field(default_factory=threading.Event)

    @property
    def events(self):
        return [each.verified() for each in self.requests]

    async def until(self, count):
        await eventually(lambda: len(self.requests) >= count)
        return self.events


async def eventually(condition):
    deadline = time.monotonic() + 30
    while not (await result if asyncio.iscoroutine(result := condition()) else result):
        assert time.monotonic() < deadline, "It never happened."
        await asyncio.sleep(0.02)


@contextmanager
def receiving(*replies):
    receiver = Receiver(list(replies))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            reply = receiver.replies.pop(0) if receiver.replies else 204
            headers = {name.lower(): value for name, value in self.headers.items()}
            receiver.requests.append(Received(self.path, headers, body))
            if reply == HANG:
                receiver.released.wait()
                reply = 204
            status, headers = reply if isinstance(reply, tuple) else (reply, {})
            with suppress(ConnectionError):
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        receiver.url = f"http://127.0.0.1:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.released.set()
            server.shutdown()
