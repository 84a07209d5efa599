"""Every route and socket event, tried as every kind of caller. A new one fails here until it has a row."""

import json
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from string import Template
from uuid import uuid4

import pytest
from fastapi.routing import iter_route_contexts
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from chat_app.store import files, notes, turns
from chat_app.web.app import create_app
from chat_app.web.chat.mount import mount_chat
from chat_app.web.chat.seat import PREFIX
from chat_app.web.chat.socket import EVENTS
from tests.support.accounts import PASSWORD

# `owner` and `other` are users, `outsider` administers another workspace, and builders are the reviewers.
ADMIN, OWNER, REVIEWER = {"admin"}, {"owner"}, {"builder"}
OPERATORS, BUILDERS = ADMIN | {"operator"}, ADMIN | {"builder"}
STAFF, READERS = OPERATORS | BUILDERS, OWNER | REVIEWER
ACCOUNTS = STAFF | {"owner", "other", "outsider"}
VISITORS = ACCOUNTS | {"guest"}
ANYONE = VISITORS | {"stranger"}
PRIVATE = "PRIVATE-WORDS"
REFUSAL = ("new_message", '"isError": true')


@dataclass
class Row:
    """`route` is the method and the path as declared. `$name` and `{name}` stand for one of `Things`."""

    route: str
    allowed: set
    query: str = ""
    form: dict | None = None
    json: dict | None = None
    status: int | None = None
    """What those who are allowed get, if not a success."""
    uses: dict | None = None
    """Another of `Things` for a name in the path."""
    anywhere: bool = False
    """It belongs to no workspace."""


CHAT = PREFIX
COMPLETION = {"model": "$workspace", "messages": [{"role": "user", "content": "Hello"}]}
NEW_PASSWORD = {"password": PASSWORD, "again": PASSWORD}
ROWS = [
    Row("GET /healthz", ANYONE),
    Row("GET /readyz", ANYONE),
    Row("GET /favicon.ico", ANYONE),
    Row("GET /sign-in", ANYONE),
    Row("POST /sign-in", ANYONE, form={"username": "other", "password": PASSWORD}),
    Row("POST /sign-in/guest", ANYONE),
    Row("GET /sign-in/provider", ANYONE, status=404),
    Row("GET /sign-in/provider/back", ANYONE, status=404),
    Row("GET /invitation", ANYONE, "code=$invitation"),
    Row("GET /invitation", set(), "code=$login"),
    Row("POST /invitation", set(), "code=$login", form=NEW_PASSWORD),
    Row("POST /sign-out", ANYONE),
    Row("GET /account", VISITORS, anywhere=True),
    Row("POST /account/password", ACCOUNTS, form={"current": PASSWORD}, status=400, anywhere=True),
    Row("POST /account/keys", ACCOUNTS, anywhere=True),
    Row("POST /account/revoke", OWNER, form={"token": "$login_id"}),
    Row("GET /people", ADMIN),
    Row("POST /people/invite", ADMIN, form={"username": "$unused", "role": "user"}),
    Row("POST /people/membership", ADMIN, form={"username": "$invited", "role": "operator"}),
    Row("POST /people/link", ADMIN, form={"username": "$invited"}),
    Row("POST /people/link", set(), form={"username": "outsider"}),
    Row("POST /people/shut-out", ADMIN, form={"username": "$invited"}),
    Row("GET /", VISITORS, anywhere=True),
    Row("GET /chat/{workspace}", VISITORS),
    Row(f"GET {CHAT}", VISITORS),
    Row(f"GET {CHAT}/auth/config", ANYONE),
    Row(f"GET {CHAT}/login", ANYONE),
    Row(f"POST {CHAT}/set-session-cookie", ANYONE),
    Row(f"GET {CHAT}/user", VISITORS),
    Row(f"GET {CHAT}/project/settings", VISITORS),
    Row(f"GET {CHAT}/project/translations", VISITORS),
    Row(f"POST {CHAT}/project/threads", VISITORS, json={"pagination": {"first": 50}, "filter": {}}),
    Row(f"POST {CHAT}/project/file", OWNER, "session_id=$tab"),
    Row(f"PUT {CHAT}/project/thread", OWNER, json={"threadId": "$thread", "name": "Renamed"}),
    Row(f"DELETE {CHAT}/project/thread", OWNER, json={"threadId": "$thread"}),
    Row(f"PUT {CHAT}/feedback", OWNER, json={"sessionId": "", "feedback": {"forId": "$turn", "value": 1}}),
    Row(f"DELETE {CHAT}/feedback", OWNER, json={"feedbackId": "$turn"}),
    Row(f"GET {CHAT}/thread/{{thread_id}}", OWNER),
    Row(f"GET {CHAT}/thread/{{thread_id}}/summary", OWNER),
    Row(f"GET {CHAT}/thread/{{thread_id}}/scenario", REVIEWER, uses={"thread": "builders_thread"}),
    Row(f"GET {CHAT}/thread/{{thread_id}}/scenario", set()),
    Row(f"POST {CHAT}/thread/{{thread_id}}/take-back", OWNER, uses={"thread": "handed_off"}),
    Row(f"POST {CHAT}/approvals/{{approval_id}}", OWNER, json={"approve": True}),
    Row(
        f"POST {CHAT}/approvals/{{approval_id}}",
        OPERATORS,
        json={"approve": True},
        uses={"approval": "request"},
    ),
    Row(f"GET {CHAT}/tours", VISITORS),
    Row(f"POST {CHAT}/tours", VISITORS, json={"scenario": "hello"}),
    Row(f"GET {CHAT}/thread/{{thread_id}}/tour", OWNER, uses={"thread": "tour"}),
    Row(
        f"POST {CHAT}/thread/{{thread_id}}/tour",
        OWNER,
        json={"do": "leave", "at": 0},
        uses={"thread": "tour"},
    ),
    Row("GET /receipt/{thread}", READERS),
    Row("GET /receipt/{thread}", READERS | OPERATORS, uses={"thread": "handed_off"}),
    Row("GET /projection/{thread}", REVIEWER),  # Users here are shown no costs.
    Row("GET /files/{thread_id}/{name}", READERS),
    Row("GET /tokens", VISITORS),
    Row("POST /tokens", VISITORS, form={"text": "Hello"}),
    Row("GET /estimate", VISITORS),
    Row("GET /notes", VISITORS),
    Row("POST /notes", VISITORS),
    Row("POST /notes/{note_id}", OWNER, form={"do": "delete"}),
    Row("GET /privacy", VISITORS),
    Row("GET /privacy/export", VISITORS),
    Row("POST /privacy/erase", VISITORS, form={"sure": "on"}),
    Row("GET /inbox", STAFF),
    Row("GET /inbox", STAFF, "thread=$thread"),
    Row("SOCKET /inbox/news", STAFF),
    Row("POST /inbox/hand-offs/{thread}", OPERATORS, form={"do": "claim"}, uses={"thread": "handed_off"}),
    Row("POST /inbox/approvals/{approval}", OPERATORS, form={"do": "approve"}, uses={"approval": "request"}),
    Row("POST /inbox/approvals/{approval}", OWNER, form={"do": "approve"}),
    Row("GET /review", REVIEWER),
    Row("GET /review/{thread}", REVIEWER),
    Row("GET /usage", ADMIN),
    Row("GET /usage.csv", ADMIN),
    Row("GET /audit", ADMIN),
    Row("GET /studio", BUILDERS),
    Row("GET /studio/document", BUILDERS, "base=pay&name=rates.md"),
    Row("GET /studio/new", BUILDERS),
    Row("POST /studio/new", BUILDERS, form={"name": "$unused", "description": "New."}),
    Row("GET /studio/publish", BUILDERS),
    Row("POST /studio/publish", BUILDERS, status=409),
    Row("GET /studio/agents/{agent_id}", BUILDERS),
    Row("POST /studio/agents/{agent_id}", BUILDERS, status=400),
    Row("GET /studio/agents/{agent_id}/versions", BUILDERS),
    Row("POST /studio/agents/{agent_id}/rollback", BUILDERS, status=409),
    Row("POST /studio/agents/{agent_id}/duplicate", BUILDERS),
    Row("POST /studio/agents/{agent_id}/archive", BUILDERS),
    Row("GET /v1/models", ACCOUNTS, anywhere=True),
    Row("GET /v1/models/{workspace}", ACCOUNTS),
    Row("POST /v1/chat/completions", ACCOUNTS, json=COMPLETION),
    Row("POST /v1/chat/completions", OWNER, json=COMPLETION | {"frontdesk": {"thread": "$thread"}}),
    Row("GET /v1/turns/{turn_id}", READERS),
    Row("POST /v1/approvals/{approval_id}", OWNER, json={"decision": "approve"}),
]
STATIC = {"MOUNT /public", "MOUNT /assets"}
CHAT_SOCKET = f"SOCKET {CHAT}/ws/socket.io/"
# The payload, and the event and words that tell the owner that it worked.
EVENT_ROWS = {
    "connection_successful": ({}, "resume_thread", PRIVATE),
    "window_message": ({"depth": "simple"}, "resume_thread", PRIVATE),
    "client_message": ({"message": {"id": "typed", "output": "Hello"}}, "window_message", "completed"),
    "stop": ({}, "window_message", "cancelled"),
}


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
    builders_thread = cached_property(lambda self: self._ask("Hello", "builder").thread)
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
        whose = notes.Whose("shop", "owner", "front")
        self.site.store(notes.add, whose, PRIVATE, 10)
        return self.site.store(notes.read, whose)[0].id

    @cached_property
    def tour(self):
        begun = self.site.request("owner", "POST", "/chat/shop/owner/tours", json={"scenario": "hello"})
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
    secret = site.token(who, "key" if path.startswith("/v1") else "login")[1]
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

    assert declared == {row.route for row in ROWS} | STATIC | {CHAT_SOCKET}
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
            socket.emit(event, payload)
            socket.until(*(["resume_thread_error"] if event == "connection_successful" else REFUSAL))
        assert PRIVATE not in str(socket.events), who
    assert [turn.status for turn in site.store(turns.of_thread, thread, 1)] == ["waiting"]

    with site.socket("owner", thread) as socket:
        socket.until("first_interaction")
        socket.emit(event, payload)
        socket.until(answer, words)
