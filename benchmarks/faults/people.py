"""People who talk to whichever server is up, hang up at random, and remember what they were told."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from random import Random

import httpx
from websockets.exceptions import WebSocketException

from tests.production.programs import PATIENCE, wait_for
from tests.support.server import ChatSocket

_AWAY = (httpx.TransportError, WebSocketException, OSError)
_PAUSE = 0.3


@dataclass
class Said:
    """One message. If it is not accepted, the person sends another, with a new ticket."""

    ticket: str
    text: str
    hangs_up: bool
    approves: bool
    accepted: bool = False
    """The server said that it had the message."""
    thread: str | None = None
    turn: str | None = None
    answer: str | None = None
    """What they were shown of a completed turn."""


class Person:
    def __init__(self, seed, number, servers, http, said):
        self._name = f"{seed} {number}"
        self._number = number
        self._servers = servers
        self._http = http
        self._said = said
        self._thread = None
        self._routes = Random(self._name)

    def converse(self, turns):
        for turn in range(turns):
            dice = Random(f"{self._name} {turn}")
            tool = dice.choice(["nothing", "pay", "pay", "notify", "book"])
            errand = f"{tool} {dice.choice(['front', 'teller'])}"
            send = dice.choice([self._ask, self._stream, self._chat])
            hangs_up, approves = dice.random() < 0.25 and send != self._ask, dice.random() < 0.8
            deadline = time.monotonic() + PATIENCE
            for attempt in count():
                ticket = f"T{self._number}-{turn}-{attempt}x"
                self._said.append(said := Said(ticket, f"{ticket} {errand}", hangs_up, approves))
                with suppress(*_AWAY):
                    send(said)
                if said.accepted:
                    break
                if time.monotonic() > deadline:
                    raise TimeoutError(f"No server would take {ticket}.")
                time.sleep(_PAUSE)
            self._thread = said.thread or self._thread
            # A turn that never ends is for the checks to find.
            if said.turn and not wait_for(lambda said=said: self._has_ended(said)):
                return

    def _url(self, path):
        return self._routes.choice(self._servers).url + path

    def _body(self, said):
        messages = [{"role": "user", "content": said.text}]
        return {"model": "bank", "messages": messages, "frontdesk": {"thread": self._thread}}

    def _ask(self, said):
        reply = self._http.post(self._url("/v1/chat/completions"), json=self._body(said))
        if reply.status_code in (200, 502):
            _hear(said, reply.json()["frontdesk"])

    def _stream(self, said):
        body = self._body(said) | {"stream": True}
        with self._http.stream("POST", self._url("/v1/chat/completions"), json=body) as reply:
            for line in reply.iter_lines():
                if line.startswith("data: {") and "id" in (chunk := json.loads(line[6:])):
                    said.accepted, said.turn = True, chunk["id"].removeprefix("chatcmpl-")
                    if "frontdesk" in chunk:
                        _hear(said, chunk["frontdesk"])
                    if said.hangs_up:
                        return

    def _chat(self, said):
        with _Tab(self._url("/chat/bank/guest"), self._thread or "") as tab:
            tab.say(said.text)
            for event, payload in tab.news():
                if event in ("new_message", "update_message") and payload.get("type") == "user_message":
                    said.accepted |= said.ticket in payload["output"]
                ours = payload.get("frontdesk", {}) if event == "window_message" else {}
                if said.accepted and (state := ours.get("state")):
                    said.thread, said.turn = state["thread"], state["turn"]
                    if said.hangs_up or state["status"] != "running":
                        return
                if "unsent" in ours or payload.get("isError") or event == "resume_thread_error":
                    return

    def _has_ended(self, said):
        with suppress(*_AWAY):
            reply = self._http.get(self._url(f"/v1/turns/{said.turn}"))
            if reply.status_code == 404:
                return True
            if reply.is_success:
                _hear(said, turn := reply.json())
                self._thread = said.thread
                if turn["status"] not in ("running", "waiting"):
                    return True
                for card in turn["approvals"]:
                    self._decide_everywhere(said, card["id"])
        time.sleep(_PAUSE)
        return False

    def _decide_everywhere(self, said, card):
        """The same click reaches each server, without waiting for the last one's reply."""
        decision = {"decision": "approve" if said.approves else "reject"}
        brief = httpx.Timeout(PATIENCE, read=0.005)
        for server in self._routes.sample(self._servers, len(self._servers)):
            with suppress(*_AWAY):
                self._http.post(f"{server.url}/v1/approvals/{card}", json=decision, timeout=brief)


def _hear(said, turn):
    said.accepted, said.thread, said.turn = True, turn["thread"], turn["id"]
    if turn["status"] == "completed":
        said.answer = said.answer or turn["answer"]


class _Tab(ChatSocket):
    def news(self):
        while True:
            frame = self._socket.recv(PATIENCE)
            if frame == "2":
                self._socket.send("3")
            elif frame.startswith("42"):
                event, payload, *_ = [*json.loads(frame[2:]), {}]
                yield event, payload if isinstance(payload, dict) else {}
