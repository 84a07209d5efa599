"""One real server with accounts, and someone of every kind to try it."""

from contextlib import contextmanager

import httpx
import pytest

from chat_app.store import tokens
from chat_app.store.database import begin_writing, database_url, make_engine
from tests.support import postgres
from tests.support.accounts import ACCOUNTS_ON, add_accounts
from tests.support.model_server import MODEL, Answer, ModelServer
from tests.support.server import ChatSocket, Server
from tests.support.workspaces import write_workspace

PEOPLE = {
    "owner": {"shop": "user"},
    "other": {"shop": "user", "vault": "user"},
    "operator": {"shop": "operator"},
    "builder": {"shop": "builder staff"},
    "admin": {"shop": "admin"},
    "outsider": {"vault": "admin"},
    "ana@example.com": {"shop": "user"},
}
TOOLS = '''
@tool(says="PLAIN-SENTENCE")
def look_up(code: str) -> dict:
    """Look something up."""
    return {"ledger": "TOOL-RESULT"}

@tool(needs_approval=True, local=True)
def refund(why: str) -> str:
    """Refund."""
    return "done"

@tool(needs_approval="operator", local=True)
def write_off() -> str:
    """Write a debt off."""
    return "done"
'''
AGENTS = {
    "front": {
        "instructions": "AGENT-INSTRUCTIONS",
        "collaborators": ["billing", "payroll"],
        "tools": ["refund", "write_off"],
        "files": "read",
        "hand_off": True,
        "memory": True,
    },
    "billing": {"instructions": "AGENT-INSTRUCTIONS", "tools": ["look_up"]},
    "payroll": {"name": "STAFF-AGENT", "audience": ["staff"], "knowledge": ["pay"]},
    "spare": {},
}
FILES = {
    "knowledge/pay/rates.md": "# Rates\n\nPay day is Friday.",
    "scenarios/hello.yaml": {"title": "Hello", "tour": True, "turns": [{"user": "Hello"}]},
}
SETTINGS = {
    "model": MODEL,
    "prices": {MODEL: {"input": 3, "output": 15}},
    "caps": {"messages_per_minute": 10_000},
}
SHOP = {"guests": True, "reviewer": "builder", "sees": {"user": "agents", "operator": "steps"}}
USAGE = (4321, 10, 0)


def reply(request):
    """The last word of a message names the tool to call."""
    if request.body["messages"][-1]["role"] == "tool":
        return Answer("That is done.", usage=USAGE)
    tool = request.question.split()[-1]
    arguments = {
        "ask_billing": {"question": "SPECIALIST-QUESTION look_up"},
        "look_up": {"code": "TOOL-ARGUMENT"},
        "hand_off": {"reason": "They asked."},
        "refund": {"why": "Broken"},
        "write_off": {},
    }
    if tool in arguments:
        return Answer("", calls=[(tool, arguments[tool])], usage=USAGE)
    return Answer("Hello.", usage=USAGE)


def request_or_open(http, method, path, **options):
    """A stream of events never ends, so it is closed unread."""
    with http.stream(method, path, **options) as reply:
        if reply.headers.get("content-type", "").startswith("text/event-stream") and method == "GET":
            return httpx.Response(reply.status_code)
        reply.read()
        return reply


class Site:
    def __init__(self, server, model, engine, http):
        self.server, self.model, self._engine, self._http = server, model, engine, http

    def store(self, query, *arguments):
        with self._engine.begin() as connection:
            begin_writing(connection)
            return query(connection, *arguments)

    def token(self, who, kind="login"):
        """A new one and its secret. A stranger has none, and a guest no key."""
        if who == "stranger" or (who, kind) == ("guest", "key"):
            return None, "none"
        return self.store(tokens.issue, kind, None if who == "guest" else who, 3600)

    def request(self, who, method, path, secret=None, **options):
        is_api = path.startswith(("/v1", "/a2a"))
        secret = secret or self.token(who, "key" if is_api else "login")[1]
        cookie = f"frontdesk_login={secret}; frontdesk_csrf=token; frontdesk_as=owner"
        headers = {"authorization": f"Bearer {secret}"} if is_api else {"cookie": cookie}
        headers["x-csrf-token"] = "token"
        self._http.cookies.clear()
        return request_or_open(self._http, method, path, headers=headers, **options)

    def socket(self, who, thread="", workspace="shop", secret=None):
        """Whoever they are, the address claims that they are the owner."""
        cookies = {"frontdesk_login": secret or self.token(who)[1], "frontdesk_depth": "detailed"}
        return ChatSocket(f"{self.server.url}/chat/{workspace}/owner", thread, cookies)


@contextmanager
def _served(home):
    shop = write_workspace(home / "shop", AGENTS, TOOLS, FILES, **SETTINGS, **SHOP)
    vault = write_workspace(home / "vault", AGENTS, TOOLS, FILES, **SETTINGS)
    with postgres.database_if_asked() as url, ModelServer(reply) as model:
        env = {**ACCOUNTS_ON, **model.env, "FRONTDESK_DATABASE_URL": url or ""}
        add_accounts(home, env, **PEOPLE)
        engine = make_engine(database_url(url, home))
        with (
            Server(home, shop, vault, env=env) as server,
            httpx.Client(base_url=server.url, trust_env=False, timeout=120) as http,
        ):
            yield Site(server, model, engine, http)
        engine.dispose()


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    with _served(tmp_path_factory.mktemp("site")) as served:
        yield served
