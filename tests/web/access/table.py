"""Who may use each route and socket event."""

from dataclasses import dataclass

from chat_app.web.chat.chat_user import PREFIX as CHAT
from tests.support.accounts import PASSWORD

# `owner` and `other` are users, `outsider` administers another workspace, and builders are the reviewers.
ADMIN, OWNER, REVIEWER = {"admin"}, {"owner"}, {"builder"}
OPERATORS, BUILDERS = ADMIN | {"operator"}, ADMIN | {"builder"}
STAFF, READERS = OPERATORS | BUILDERS, OWNER | REVIEWER
ACCOUNTS = STAFF | {"owner", "other", "outsider"}
VISITORS = ACCOUNTS | {"guest"}
ANYONE = VISITORS | {"stranger"}
PRIVATE = "PRIVATE-WORDS"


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


COMPLETION = {"model": "$workspace", "messages": [{"role": "user", "content": "Hello"}]}
A2A_MESSAGE = {"messageId": "$unused", "role": "user", "parts": [{"kind": "text", "text": "Hello"}]}
A2A_SEND = {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": A2A_MESSAGE}}
HANDED_OFF = {"thread": "handed_off"}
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
    Row("GET /chainlit.js", ANYONE),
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
    Row(
        f"POST {CHAT}/thread/{{thread_id}}/form",
        OWNER,
        json={"turn": "$turn", "tool": "none", "entries": {}},
        status=409,
    ),
    Row(f"POST {CHAT}/thread/{{thread_id}}/take-back", OWNER, uses={"thread": "handed_off"}),
    Row(f"POST {CHAT}/thread/{{thread_id}}/contact", OWNER, json={"details": "555 0100"}, uses=HANDED_OFF),
    Row(f"POST {CHAT}/thread/{{thread_id}}/contact/remove", OWNER, uses=HANDED_OFF),
    Row(f"POST {CHAT}/approvals/{{approval_id}}", OWNER, json={"approve": True}),
    Row(f"POST {CHAT}/approvals/{{approval_id}}/withdraw", OWNER, uses={"approval": "request"}),
    Row(
        f"POST {CHAT}/approvals/{{approval_id}}",
        OPERATORS,
        json={"approve": True},
        uses={"approval": "request"},
    ),
    Row(f"GET {CHAT}/tours", BUILDERS),
    Row(f"POST {CHAT}/tours", BUILDERS, json={"scenario": "hello"}),
    Row(f"GET {CHAT}/thread/{{thread_id}}/tour", REVIEWER, uses={"thread": "tour"}),
    Row(
        f"POST {CHAT}/thread/{{thread_id}}/tour",
        REVIEWER,
        json={"do": "leave", "at": 0},
        uses={"thread": "tour"},
    ),
    Row("GET /receipt/{thread}", READERS),
    Row("GET /receipt/{thread}", READERS | OPERATORS, uses={"thread": "handed_off"}),
    Row("GET /projection/{thread}", REVIEWER),  # The only builder who may read it.
    Row("GET /files/{thread_id}/{name}", READERS),
    Row("GET /tokens", VISITORS),
    Row("POST /tokens", VISITORS, form={"text": "Hello"}),
    Row("GET /connect", set()),  # These four are for local mode.
    Row("POST /connect/models", set(), form={"stored": "on"}),
    Row("POST /connect/check", set(), form={"model": "house"}),
    Row("POST /connect/disconnect", set()),
    Row("GET /estimate", VISITORS),
    Row("GET /notes", VISITORS),
    Row("POST /notes", VISITORS),
    Row("POST /notes/{note_id}", OWNER, form={"do": "delete"}),
    Row("GET /privacy", VISITORS),
    Row("GET /privacy/export", VISITORS),
    Row("POST /privacy/erase", VISITORS, form={"sure": "on"}),
    Row("POST /privacy/customers", ADMIN, form={"kind": "label", "who": "$customer"}),
    Row("GET /privacy/customers/{customer}", ADMIN),
    Row("GET /privacy/customers/{customer}/export", ADMIN),
    Row("POST /privacy/customers/{customer}/erase", ADMIN, form={"sure": "on"}),
    Row("GET /inbox", STAFF),
    Row("GET /inbox", STAFF, "thread=$thread"),
    Row("SOCKET /inbox/news", STAFF),
    Row("POST /inbox/hand-offs/{thread}", OPERATORS, form={"do": "claim"}, uses={"thread": "handed_off"}),
    Row("POST /inbox/approvals/{approval}", OPERATORS, form={"do": "approve"}, uses={"approval": "request"}),
    Row("POST /inbox/approvals/{approval}", OWNER, form={"do": "approve"}),
    Row("GET /review", REVIEWER),
    Row("GET /review/{thread}", REVIEWER),
    Row("GET /review/overview", REVIEWER),
    Row("POST /review/overview/invented", set(), form={}),
    Row("POST /review/overview/invented/remove", REVIEWER, form={}),
    Row("GET /review/queue", REVIEWER),
    Row("GET /review/queue/{item}", REVIEWER),
    Row("POST /review/queue/{item}", REVIEWER, form={"do": "dismiss", "seen": "0"}),
    Row("GET /review/queue/{item}/fix", REVIEWER),
    Row("POST /review/queue/{item}/fix", REVIEWER, status=400),
    Row("GET /studio/answer", BUILDERS, "base=pay&name=none.md", status=404),
    Row("POST /studio/answer", BUILDERS, status=400),
    Row("GET /usage", ADMIN),
    Row("GET /usage.csv", ADMIN),
    Row("GET /audit", ADMIN),
    Row("GET /studio", BUILDERS),
    Row("GET /studio/document", BUILDERS, "base=pay&name=rates.md"),
    Row("GET /studio/index-state", BUILDERS, "base=pay"),
    Row("GET /widget.js", ANYONE),
    Row("GET /website/{workspace}/", set()),  # These three are for local mode.
    Row("GET /website/{workspace}/{name}", set()),
    Row("POST /website/{workspace}/", set(), form={"visitor": "priya"}),
    Row("GET /studio/scenarios", BUILDERS),
    Row("POST /studio/scenarios", BUILDERS),
    Row("GET /studio/scenarios/show", BUILDERS, "name=$unused", status=404),
    Row("POST /studio/scenarios/show", BUILDERS, "name=$unused", status=404),
    Row("POST /studio/scenarios/delete", ADMIN, "name=$unused", status=404),
    Row("GET /studio/scenarios/new", REVIEWER, "thread=$thread"),
    Row("POST /studio/scenarios/new", BUILDERS, status=400),
    Row("GET /studio/website", BUILDERS),
    Row("GET /studio/website/preview", BUILDERS),
    Row("GET /studio/website/widget.js", BUILDERS),
    Row("GET /studio/new", BUILDERS),
    Row("POST /studio/new", BUILDERS, form={"name": "$unused", "description": "New."}),
    Row("GET /studio/publish", BUILDERS),
    Row("POST /studio/publish", BUILDERS, status=409),
    Row("GET /studio/agents/{agent_id}", BUILDERS),
    Row("POST /studio/agents/{agent_id}", BUILDERS, status=400),
    Row("POST /studio/agents/{agent_id}/trial", BUILDERS, status=400),
    Row("GET /studio/agents/{agent_id}/versions", BUILDERS),
    Row("POST /studio/agents/{agent_id}/rollback", BUILDERS, status=409),
    Row("POST /studio/agents/{agent_id}/duplicate", BUILDERS),
    Row("POST /studio/agents/{agent_id}/archive", BUILDERS),
    Row("POST /studio/agents/{agent_id}/link", BUILDERS, status=404, uses={"agent": "unused"}),
    Row("GET /studio/agents/{agent_id}/delete", BUILDERS),
    Row("POST /studio/agents/{agent_id}/delete", BUILDERS, status=400),
    Row("GET /widget/{workspace}", ANYONE),
    # These take only a website's tokens, which tests/web/widget/test_panel_routes.py tries.
    Row("GET /widget/{workspace}/session", set()),
    Row("POST /widget/{workspace}/messages", set(), form={"id": "0" * 32, "text": "Hello"}),
    Row("GET /widget/{workspace}/threads/{thread_id}/events", set()),
    Row("POST /widget/{workspace}/threads/{thread_id}/form", set()),
    Row("POST /widget/{workspace}/approvals/{approval_id}", set()),
    Row("GET /widget/{workspace}/approvals/{approval_id}/edit", set()),
    Row("POST /widget/{workspace}/approvals/{approval_id}/edit", set()),
    Row("POST /v1/guests", ANYONE, json={"workspace": "$workspace"}),
    Row("POST /v1/guests/merge", set(), json={"token": "fdg_none"}),  # Only for a website's visitors.
    # A2A refuses another caller's task inside a 200, which tests/web/a2a/test_serving.py checks.
    Row("GET /a2a/{workspace}/.well-known/agent-card.json", ACCOUNTS),
    Row("POST /a2a/{workspace}", ACCOUNTS, json=A2A_SEND),
    Row("POST /a2a/{workspace}/", ACCOUNTS, json=A2A_SEND),
    Row("GET /v1/models", ACCOUNTS, anywhere=True),
    Row("GET /v1/models/{workspace}", ACCOUNTS),
    Row("POST /v1/chat/completions", ACCOUNTS, json=COMPLETION),
    Row("POST /v1/chat/completions", OWNER, json=COMPLETION | {"frontdesk": {"thread": "$thread"}}),
    Row("GET /v1/turns/{turn_id}", READERS),
    Row("POST /v1/approvals/{approval_id}", OWNER, json={"decision": "approve"}),
    Row("GET /v1/openapi.json", ANYONE),
    Row("POST /v1/threads", ACCOUNTS, json={"workspace": "$workspace", "text": "Hello"}),
    Row("GET /v1/threads", ACCOUNTS, "search=refund&limit=5"),
    Row("GET /v1/threads/{thread_id}", READERS),
    Row("GET /v1/threads/{thread_id}", READERS | OPERATORS, uses=HANDED_OFF),
    Row("GET /v1/threads/{thread_id}/events", READERS, "after="),
    Row("GET /v1/threads/{thread_id}/events", READERS | OPERATORS, uses=HANDED_OFF),
    Row("GET /v1/workspaces/{workspace}", ACCOUNTS),
    Row("GET /v1/threads/{thread_id}/receipt", READERS),
    Row("GET /v1/threads/{thread_id}/files", READERS),
    Row("GET /v1/threads/{thread_id}/files/{name}", READERS),
    Row("PATCH /v1/threads/{thread_id}", OWNER, json={"title": "Renamed"}, uses=HANDED_OFF),
    Row("DELETE /v1/threads/{thread_id}", OWNER, uses=HANDED_OFF),
    Row("POST /v1/threads/{thread_id}/messages", OWNER, json={"text": "Hello"}, uses=HANDED_OFF),
    Row("POST /v1/threads/{thread_id}/stop", OWNER, uses=HANDED_OFF),
    Row("POST /v1/threads/{thread_id}/take-back", OWNER, uses=HANDED_OFF),
    Row("POST /v1/threads/{thread_id}/contact", OWNER, json={"details": "555 0100"}, uses=HANDED_OFF),
    Row("DELETE /v1/threads/{thread_id}/contact", OWNER, uses=HANDED_OFF),
    Row("POST /v1/turns/{turn_id}/rating", OWNER, json={"value": "down", "comment": "Slow"}),
    Row("POST /v1/turns/{turn_id}/form", OWNER, json={"tool": "none", "values": {}}, status=409),
    Row("GET /v1/inbox", OPERATORS),
    Row("GET /v1/inbox/events", OPERATORS),
    Row("POST /v1/threads/{thread_id}/claim", OPERATORS, uses=HANDED_OFF),
    Row("POST /v1/threads/{thread_id}/release", OPERATORS, json={"to": "operator"}, uses=HANDED_OFF),
    Row("POST /v1/threads/{thread_id}/replies", OPERATORS, json={"text": "Hello"}, uses=HANDED_OFF),
    Row("POST /v1/threads/{thread_id}/hand-back", OPERATORS, uses=HANDED_OFF),
    Row("GET /v1/notes", ACCOUNTS),
    Row("DELETE /v1/notes", ACCOUNTS),
    Row("PATCH /v1/notes/{note_id}", OWNER, json={"text": "Likes tea."}),
    Row("DELETE /v1/notes/{note_id}", OWNER),
    Row("GET /v1/privacy/export", ACCOUNTS),
    Row("POST /v1/privacy/erase", ACCOUNTS),
    Row("GET /v1/approvals", ACCOUNTS),
    Row(
        "POST /v1/approvals/{approval_id}",
        OPERATORS,
        json={"decision": "reject"},
        uses={"approval": "request"},
    ),
    Row("POST /v1/approvals/{approval_id}/withdraw", OWNER, uses={"approval": "request"}),
    Row("POST /v1/approvals/{approval_id}/edit", OWNER, json={"input": {"why": "Late"}}),
    Row(f"GET {CHAT}/approvals/{{approval_id}}/edit", OWNER),
    Row(f"POST {CHAT}/approvals/{{approval_id}}/edit", OWNER, json={"entries": {"why": ["Late"]}}),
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
