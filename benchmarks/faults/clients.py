"""The ways to reach the servers: `/v1`, the chat's socket and the website's widget.

Each request goes to either server. A client notes in `Said` what it was told, and raises one of AWAY if the
server is gone or refuses, as it does when it is busy.
"""

import html
import json
import re
import time
from contextlib import contextmanager, suppress
from hashlib import sha256

import httpx
from websockets.exceptions import WebSocketException

from tests.production.programs import PATIENCE
from tests.support.server import ChatSocket

AWAY = (httpx.HTTPError, WebSocketException, OSError)
_WITHOUT_WAITING = httpx.Timeout(PATIENCE, read=0.005)


class Client:
    """One conversation. `send` gives a message, and `look` learns more of its turn."""

    def __init__(self, servers, http, dice):
        self._servers, self._http, self._dice = servers, http, dice
        self._thread = None

    def look(self, said):
        self._hear(said, self._json(said, "GET", f"/v1/turns/{said.turn}"))

    def decide(self, said, card):
        self._click(said, f"/v1/approvals/{card}")

    def decide_as_staff(self, said, card):
        self._click(said, f"/v1/approvals/{card}?as=clerk", headers={"authorization": ""})

    def rate_down(self, said):
        self._json(said, "POST", f"/v1/turns/{said.turn}/rating", json={"value": "down"})

    def _click(self, said, path, **options):
        """The same click reaches each server, without waiting for the last one's reply."""
        decision = {"decision": "approve" if said.approves else "reject"}
        for server in self._dice.sample(self._servers, len(self._servers)):
            with suppress(*AWAY):
                self._http.post(server.url + path, json=decision, timeout=_WITHOUT_WAITING, **options)

    def _url(self, path):
        return self._dice.choice(self._servers).url + path

    @contextmanager
    def _request(self, said, method, path, also=(), **options):
        with self._http.stream(method, self._url(path), **options) as reply:
            if not reply.is_success and reply.status_code not in also:
                said.refusals.append((reply.status_code, path, reply.read().decode()[:300]))
                reply.raise_for_status()
            yield reply

    def _json(self, said, method, path, **options):
        with self._request(said, method, path, **options) as reply:
            return json.loads(reply.read())

    def _hear(self, said, turn):
        self._thread = turn["thread"]
        said.hear(turn["id"], turn["status"], turn["answer"], [card["id"] for card in turn["approvals"]])

    def _completion(self, said):
        messages = [{"role": "user", "content": said.text}]
        return {"model": "bank", "messages": messages, "frontdesk": {"thread": self._thread}}


class Completions(Client):
    def send(self, said):
        reply = self._json(said, "POST", "/v1/chat/completions", also=[502], json=self._completion(said))
        self._hear(said, reply["frontdesk"])


class StreamedCompletions(Client):
    def send(self, said):
        body = self._completion(said) | {"stream": True}
        with self._request(said, "POST", "/v1/chat/completions", json=body) as reply:
            for chunk in _events(reply):
                if "frontdesk" in chunk:
                    self._hear(said, chunk["frontdesk"])
                elif "id" in chunk and not said.turn:
                    said.hear(chunk["id"].removeprefix("chatcmpl-"))
                if said.accepted and said.hangs_up:
                    return


class Chat(Client):
    def send(self, said):
        with _Tab(self._url("/chat/bank/guest"), self._thread or "") as tab:
            tab.say(said.text)
            is_shown = False  # Until then, the state is an earlier turn's.
            for event, payload in tab.news():
                if event in ("new_message", "update_message") and payload.get("type") == "user_message":
                    is_shown |= said.ticket in payload["output"]
                ours = payload.get("frontdesk", {}) if event == "window_message" else {}
                said.accepted |= is_shown or "sent" in ours
                if is_shown and (state := ours.get("state")):
                    self._thread, said.turn = state["thread"], state["turn"]
                    if said.hangs_up or state["status"] != "running":
                        return
                if "unsent" in ours or payload.get("isError") or event == "resume_thread_error":
                    said.refusals.append(("notice", "/chat", json.dumps(payload)[:300]))
                    return


class Widget(Client):
    """Like the panel, it reads turns as HTML, and resends a message under one id until it has a receipt."""

    def send(self, said):
        form = {
            "id": sha256(said.ticket.encode()).hexdigest(),
            "text": said.text,
            "thread": self._thread or "",
        }
        said.may_resend = True
        try:
            if said.hangs_up:  # The first copy's receipt is lost.
                with suppress(httpx.ReadTimeout):
                    self._http.post(self._url("/widget/bank/messages"), data=form, timeout=_WITHOUT_WAITING)
            with self._request(said, "POST", "/widget/bank/messages", data=form) as reply:
                for event in _events(reply):
                    if event.get("send_again"):
                        said.may_resend = False
                        return
                    if "turn" in event:
                        self._thread = event["thread"]
                        said.hear(event["turn"])
                    self._read(said, event)
                    if said.hangs_up:
                        return
        except httpx.HTTPStatusError:
            said.may_resend = '"went_wrong"' not in said.refusals[-1][2]
            raise

    def look(self, said):
        with self._request(said, "GET", f"/widget/bank/threads/{self._thread}/events") as reply:
            for event in _events(reply):
                if self._read(said, event) and said.status != "running":
                    return

    def decide(self, said, card):
        self._click(said, f"/widget/bank/approvals/{card}")

    def _read(self, said, change):
        """Whether the change shows the message's turn."""
        for page in change.get("turns", ()):
            if f'data-turn="{said.turn}"' in page:
                answer = re.search(r'data-key="answer"[^>]*>\s*<p>(.*?)</p>', page, re.DOTALL)
                cards = re.findall(r'data-state="open" data-card="([^"]+)"', page)
                status = re.search(r'data-status="(\w+)"', page)[1]
                said.hear(said.turn, status, answer and html.unescape(answer[1]), cards)
                return True
        return False


def _events(reply):
    """Keep-alive comments would otherwise hold a silent stream open for ever."""
    deadline = time.monotonic() + PATIENCE
    for line in reply.iter_lines():
        if time.monotonic() > deadline:
            raise TimeoutError
        if line.startswith("data: {"):
            yield json.loads(line.removeprefix("data: "))


class _Tab(ChatSocket):
    def news(self):
        deadline = time.monotonic() + PATIENCE
        while True:
            frame = self._socket.recv(max(0, deadline - time.monotonic()))
            if frame == "2":
                self._socket.send("3")
            elif frame.startswith("42"):
                event, payload, *_ = [*json.loads(frame[2:]), {}]
                yield event, payload if isinstance(payload, dict) else {}
