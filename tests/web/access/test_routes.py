"""Every route and socket event, tried as every kind of caller. A new one fails here until it has a row."""

import json
from contextlib import ExitStack
from functools import cached_property
from string import Template
from uuid import uuid4

import pytest
from fastapi.routing import iter_route_contexts
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from chat_app.store import files, notes, review_items, turns
from chat_app.web.app import create_app
from chat_app.web.chat.mount import mount_chat
from chat_app.web.chat.socket import EVENTS
from tests.web.access.table import (
    ANYONE,
    CHAT,
    CHAT_SOCKET,
    EVENT_ROWS,
    OWNER,
    PRIVATE,
    READERS,
    ROWS,
    STATIC,
    VISITORS,
)

REFUSAL = ("new_message", '"isError": true')


class Things:
    """What a request can name, all of it the owner's. Each is made when it is first asked for."""

    acting_as, agent, name = "owner", "spare", "private.txt"

    def __init__(self, site, stack, uses=None, workspace="shop"):
        self.site, self.stack, self.uses, self.workspace = site, stack, uses or {}, workspace

    def __getitem__(self, name):
        name = name if hasattr(Things, name) else name.removesuffix("_id")
        return getattr(self, self.uses.get(name, name))

    def _ask(self, text, who="owner"):
        with self.site.socket(who) as socket:
            return self.site.store(turns.get, socket.ask(text)["turn"])

    @cached_property
    def _waiting(self):
        turn = self._ask(f"{PRIVATE} refund")
        self.site.store(files.put, turn.thread, self.name, "upload", PRIVATE.encode(), PRIVATE)
        return turn

    thread = property(lambda self: self._waiting.thread)
    turn = property(lambda self: self._waiting.id)
    approval = property(lambda self: self._waiting.approvals[0].id)
    request = cached_property(lambda self: self._ask("write_off").approvals[0].id)
    handed_off = cached_property(lambda self: self._ask("hand_off").thread)
    tab = cached_property(lambda self: self.stack.enter_context(self.site.socket("owner")).session_id)
    login = cached_property(lambda self: self.site.token("owner")[1])
    login_id = cached_property(lambda self: self.site.token("owner")[0].id)
    invitation = cached_property(lambda self: self.site.token("other", "invitation")[1])
    unused = cached_property(lambda self: f"n{uuid4().hex[:8]}")

    @cached_property
    def invited(self):
        self.site.request("admin", "POST", "/people/invite", data={"username": self.unused, "role": "user"})
        return self.unused

    @cached_property
    def note(self):
        whose = notes.NoteFilter("shop", "owner", "front")
        self.site.store(notes.add, whose, PRIVATE, 10)
        return self.site.store(notes.read, whose)[0].id

    @cached_property
    def customer(self):
        whose = notes.NoteFilter("shop", f"guest-{uuid4().hex[:16]}", "front")
        self.site.store(notes.add, whose, "Likes tea.", 10)
        return whose.owner

    @cached_property
    def item(self):
        turn = self._ask(f"{PRIVATE} Hello")
        self.site.store(turns.rate, turn.id, 0, PRIVATE)
        while not (examples := self.site.store(review_items.of_threads, [turn.thread])):
            assert self.site.request("builder", "GET", "/review/queue?workspace=shop").is_success
        return examples[0].item_id

    @cached_property
    def tour(self):
        begun = self.site.request("builder", "POST", "/chat/shop/builder/tours", json={"scenario": "hello"})
        return begun.json()["go"].rpartition("/")[2]


def attempt(site, row, who, things):
    """The status, and the text."""
    method, path = row.route.split()
    if path.startswith(CHAT) and method == "GET" and who not in ("guest", "stranger"):
        path = path.replace("{acting_as}", who)  # Or the page would only redirect them there.
    address = Template(f"{path.format_map(things)}?workspace=$workspace&as=owner&{row.query}").substitute(
        things
    )
    if method == "SOCKET":
        headers = {"cookie": f"frontdesk_login={site.token(who)[1]}"}
        try:
            url = site.server.url.replace("http", "ws", 1) + address
            with connect(url, additional_headers=headers, proxy=None, open_timeout=120) as socket:
                return 200, socket.recv(120)
        except InvalidStatus as refusal:
            return refusal.response.status_code, ""
    body = json.loads(Template(json.dumps({"data": row.form, "json": row.json})).substitute(things))
    upload = {"file": ("a.txt", b"Hello")} if path.endswith("/file") else None
    secret = site.token(who, "key" if path.startswith(("/v1", "/a2a")) else "login")[1]
    reply = site.request(who, method, address, secret, files=upload, **body)
    if method == "GET" and reply.is_redirect and reply.headers["location"].startswith("/chat/"):
        reply = site.request(who, method, reply.headers["location"], secret)
    return reply.status_code, reply.text


async def test_every_route_and_socket_event_has_a_row(desk):
    app = create_app(desk)
    mount_chat(app)
    declared = {
        f"{method} {route.path}"
        for route in iter_route_contexts(app.routes)
        for method in route.methods or ["MOUNT" if hasattr(route.original_route, "routes") else "SOCKET"]
    }

    assert declared == {row.route for row in ROWS} | STATIC | {CHAT_SOCKET}, "Bring table.py up to date."
    assert set(EVENTS) == set(EVENT_ROWS)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.route.replace(CHAT, "/chat/…"))
def test_a_route_opens_to_those_in_its_row_and_nobody_else(site, row):
    with ExitStack() as stack:
        things = Things(site, stack, row.uses)
        # The refused go first, so that what the allowed then do shows that nothing was changed.
        for who in sorted(ANYONE, key=lambda who: (who in row.allowed, who)):
            status, text = attempt(site, row, who, things)

            assert PRIVATE not in text or who in READERS, who
            if who not in row.allowed:
                assert status in (401, 403, 404), who
                continue
            assert status == row.status if row.status else status < 400, (who, status, text[-300:])
            if not row.route.startswith("GET"):
                things = Things(site, stack, row.uses)

        if "admin" in row.allowed and not (row.anywhere or row.uses or "stranger" in row.allowed):
            elsewhere = Things(site, stack, workspace="vault")
            for who in ("admin", "guest"):
                assert attempt(site, row, who, elsewhere)[0] in (401, 403, 404), f"{who} in another workspace"


@pytest.mark.parametrize("event", EVENT_ROWS)
def test_a_socket_event_reaches_a_conversation_only_for_its_owner(site, event):
    payload, answer, words = EVENT_ROWS[event]
    thread = Things(site, None).thread

    for who, workspace in (("stranger", "shop"), ("guest", "vault"), ("admin", "vault")):
        with pytest.raises(ConnectionRefusedError), site.socket(who, thread, workspace):
            pass
    for who in sorted(VISITORS - OWNER):
        with site.socket(who, thread) as socket:
            socket.until("resume_thread_error")
            for _ in range(5):  # What the first one sets going may arrive after its refusal.
                socket.emit(event, payload)
                socket.until(*(["resume_thread_error"] if event == "connection_successful" else REFUSAL))
        assert PRIVATE not in str(socket.events), who
    assert [turn.status for turn in site.store(turns.of_thread, thread, 1)] == ["waiting"]

    with site.socket("owner", thread) as socket:
        socket.until("first_interaction")
        socket.emit(event, payload)
        socket.until(answer, words)


def test_a_workspace_on_no_website_shows_its_widget_only_to_its_members(site):
    statuses = [
        site.request(who, "GET", "/widget/vault").status_code for who in ("stranger", "admin", "outsider")
    ]

    assert statuses == [404, 404, 200]
