"""The unreliable services beside the model: a bank, a shop's API, an A2A agent and a webhook's receiver."""

import json
import socket
import threading
import time
from contextlib import suppress
from datetime import datetime
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from standardwebhooks import Webhook, WebhookVerificationError

from benchmarks.faults.errands import answer_to, ticket_in
from benchmarks.faults.ledger import Notice
from tests.support.webhook_receiver import SECRET

_AFTER_ACTING = {"error": 4, "stall": 3, "dropped reply": 4}
_STALL_SECONDS = 4  # Callers wait for two.
_RECEIVER = {"error": 12, "dropped reply": 6, "slow reply": 3, "busy": 1}
_FIRST_ATTEMPT_SECONDS = 4
"""Only a younger event is failed. Its retry comes in 5 seconds, and later ones would take minutes."""


class Services(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def __init__(self, ledger):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.ledger = ledger
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.env = {"SERVICES": self.url, "HOOK_SECRET": SECRET}
        self.tasks = {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self._ledger = self.server.ledger
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass

    def do_GET(self):
        if self.path.startswith("/a2a/"):
            interface = {"url": f"{self.server.url}/a2a", "protocolBinding": "JSONRPC"}
            card = {"name": "Courier", "supportedInterfaces": [interface | {"protocolVersion": "1.0"}]}
            self._reply(card)
        else:
            mishap, _ = self._ledger.roll(self.path.rpartition("/")[2], "shop", _AFTER_ACTING)
            self._reply({"state": "on its way"}, mishap)

    def do_POST(self):
        length = int(self.headers.get("content-length", 0))
        if len(body := self.rfile.read(length)) < length:
            raise ConnectionAbortedError  # Its sender was killed.
        match self.path.split("/")[1:]:
            case ["bank", ticket]:
                self._bank(ticket)
            case ["shop", _, ticket]:
                self._shop(ticket)
            case ["a2a"]:
                self._courier(json.loads(body))
            case ["hook"]:
                self._receive(body)

    def _bank(self, ticket):
        mishap, _ = self._ledger.roll(ticket, "bank", {"stall": 3})
        self._ledger.write(ticket, "bank", self.headers)
        self._reply("done", mishap)

    def _shop(self, ticket):
        mishap, _ = self._ledger.roll(ticket, "shop", _AFTER_ACTING | {"busy": 4})
        if mishap != "busy":
            self._ledger.write(ticket, "shop", self.headers)
        self._reply({"done": True}, mishap)

    def _courier(self, call):
        def reply(result, mishap=None):
            self._reply({"jsonrpc": "2.0", "id": call["id"], "result": result}, mishap)

        if call["method"] != "SendMessage":  # It is too late to cancel, so that too gives the finished task.
            return reply(self.server.tasks[call["params"]["id"]])
        message = call["params"]["message"]
        ticket = ticket_in(message["parts"][0]["text"])
        mishap, dice = self._ledger.roll(ticket, "courier", _AFTER_ACTING | {"still working": 20})
        tokens = self._ledger.bill(ticket, "courier", dice)
        self._ledger.write(ticket, "courier", self.headers)
        ids = {"id": message["messageId"], "contextId": ticket}
        finished = self.server.tasks[ids["id"]] = ids | {
            "status": {"state": "TASK_STATE_COMPLETED"},
            "artifacts": [{"artifactId": "answer", "parts": [{"text": answer_to(ticket)}]}],
            "metadata": {"input_tokens": tokens[0], "output_tokens": tokens[1]},
        }
        working = ids | {"status": {"state": "TASK_STATE_WORKING"}}
        return reply({"task": working if mishap == "still working" else finished}, mishap)

    def _receive(self, body):
        event = json.loads(body)
        data = event["data"]
        ticket = ticket_in(data.get("reason") or data.get("message") or data["arguments"]["ticket"])
        is_young = (
            time.time() - datetime.fromisoformat(event["timestamp"]).timestamp() < _FIRST_ATTEMPT_SECONDS
        )
        mishap, _ = self._ledger.roll(ticket, "webhook", _RECEIVER if is_young else {})
        subject = data.get("approval") or data.get("hand_off") or data["turn"]
        signed, taken = self._is_signed(body), mishap in (None, "slow reply")
        self._ledger.notices.append(
            Notice(ticket, self.headers["webhook-id"], event["type"], subject, signed, taken)
        )
        self._reply({}, mishap)

    def _is_signed(self, body):
        try:
            Webhook(SECRET).verify(body, dict(self.headers))
        except WebhookVerificationError:
            return False
        return True

    def _reply(self, content, mishap=None):
        if mishap == "dropped reply":
            raise ConnectionAbortedError
        time.sleep({"stall": _STALL_SECONDS, "slow reply": 0.5}.get(mishap, 0))
        status = {"error": 500, "busy": 429}.get(mishap, 200)
        body = json.dumps(content if status == 200 else {"message": mishap}).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        if mishap == "busy":
            self.send_header("retry-after", "1")
        self.end_headers()
        self.wfile.write(body)
