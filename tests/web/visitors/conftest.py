"""Two businesses on one server, each with its own website."""

import json
from dataclasses import dataclass

import httpx
import pytest

from chat_app.desk.access import Member
from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from chat_app.store.schema import all_tables
from tests.support.model_server import MODEL, Answer, ModelServer
from tests.support.serving import serving
from tests.support.visitors import SECRET_FILE, bearer, website
from tests.support.workspaces import write_workspace

SHOP_SITE, BANK_SITE = "https://shop.example", "https://bank.example"
ADMIN = Member(workspace="shop", id="root", name="Root", role="admin")
OPERATOR = Member(workspace="shop", id="olga", name="Olga", role="operator")
TOOLS = '''
import asyncio, pathlib

def _who(ctx):
    user = ctx.user
    return {"id": user.id, "external_id": user.external_id, "attributes": user.attributes, "role": user.role}

@tool
def whoami(ctx: Context) -> dict:
    """Say who is asking."""
    return _who(ctx)

@tool(needs_approval=True, local=True)
def book(ctx: Context) -> dict:
    """Book."""
    return _who(ctx)

@tool(needs_approval="operator", local=True)
def refund(ctx: Context) -> dict:
    """Refund."""
    return _who(ctx)

@tool
async def linger() -> str:
    """Wait until the test says so."""
    while not pathlib.Path(__file__).with_name("go").exists():
        await asyncio.sleep(0.02)
    return "done"
'''
AGENTS = {
    "front": {
        "tools": ["whoami", "book", "refund", "linger"],
        "collaborators": ["gold", "staff", "members", "billing"],
        "hand_off": True,
        "memory": True,
        "files": "read",
    },
    "billing": {},
    "gold": {"audience": ["gold"]},
    "staff": {"audience": ["role:operator", "role:admin"]},
    "members": {"audience": ["role:user"]},
}
ARGUMENTS = {"hand_off": {"reason": "They asked."}, "remember": {"note": "Likes tea."}}


def reply(request):
    """Calls the tools that the message names, in turn, and then repeats the last result."""
    messages = request.body["messages"]
    asked = max(index for index, message in enumerate(messages) if message["role"] == "user")
    results = [message["content"] for message in messages[asked:] if message["role"] == "tool"]
    offered = {tool["function"]["name"] for tool in request.body.get("tools", [])}
    wanted = [word for word in str(request.question).split() if word in offered][len(results) :]
    if wanted:
        return Answer("", calls=[(wanted[0], ARGUMENTS.get(wanted[0], {}))], usage=(1000, 10, 0))
    answer = json.dumps(json.loads(results[-1]).get("data")) if results else "Hello."
    return Answer(answer, usage=(1000, 10, 0))


@dataclass
class Shop:
    desk: Desk
    http: httpx.AsyncClient
    model: ModelServer

    async def say(self, token, text="Hello", thread=None, workspace="shop", **headers):
        body = {"model": workspace, "messages": [{"role": "user", "content": text}]}
        body |= {"frontdesk": {"thread": thread}}
        return await self.http.post("/v1/chat/completions", json=body, headers=bearer(token) | headers)

    async def turn(self, token, text="Hello", thread=None, **options):
        reply = await self.say(token, text, thread, **options)
        assert reply.status_code == 200, reply.text
        return reply.json()["frontdesk"]

    async def guest(self, workspace="shop", **headers):
        reply = await self.http.post("/v1/guests", json={"workspace": workspace}, headers=headers)
        assert reply.status_code == 200, reply.text
        return reply.json()["token"]

    async def merge(self, token, guest):
        return await self.http.post("/v1/guests/merge", json={"token": guest}, headers=bearer(token))

    async def person(self, token, workspace="shop"):
        return (await self.desk.visitors.authenticate(token))[workspace]

    async def threads(self, token):
        reply = await self.http.get("/v1/threads?workspace=shop", headers=bearer(token))
        return [thread["id"] for thread in reply.json()["data"]]

    async def decide(self, token, turn):
        path = f"/v1/approvals/{turn['approvals'][0]['id']}"
        return await self.http.post(path, json={"decision": "approve"}, headers=bearer(token))

    async def spending(self):
        rows = (await self.desk.usage.report(ADMIN, "shop", "person", 7)).rows
        return {who: sum(calls.usd for calls in row.calls.values()) for who, row in rows.items()}

    async def rows_holding(self, text):
        """The tables in which the text is stored."""

        def search(connection):
            tables = all_tables().tables.values()
            return {
                each.name
                for each in tables
                if text in str([tuple(row) for row in connection.execute(each.select())])
            }

        return await self.desk.db.read(search)


@pytest.fixture
def settings():
    return {}


@pytest.fixture
def local():
    return False


@pytest.fixture
async def shop(tmp_path, monkeypatch, settings, local):
    common = {"model": MODEL, "prices": {MODEL: {"input": 10, "output": 0}}, "reviewer": "admin"}
    own = {"guests": True, "website": website(SHOP_SITE)} | settings
    folders = [
        write_workspace(tmp_path / "shop", AGENTS, TOOLS, SECRET_FILE, **common | own),
        write_workspace(tmp_path / "bank", AGENTS, TOOLS, SECRET_FILE, **common, website=website(BANK_SITE)),
    ]
    with ModelServer(reply) as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        async with Desk.open(Config(retries=0), Mode(local=local)) as desk, serving(desk) as address:
            for folder in folders:
                await desk.add_workspace(folder)
            async with httpx.AsyncClient(base_url=address, trust_env=False, timeout=120) as http:
                yield Shop(desk, http, model)
