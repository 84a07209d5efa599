"""A client of `/v1` that checks every reply and event against the server's own OpenAPI description."""

import asyncio
import json
import re
from contextlib import asynccontextmanager
from typing import NamedTuple

import httpx
from httpx_sse import EventSource
from jsonschema import Draft202012Validator

PATIENCE = 60


class Event(NamedTuple):
    name: str
    data: dict
    id: str


class Description:
    def __init__(self, document):
        self._paths = {
            re.compile(re.sub(r"{\w+}", "[^/]+", path)): item for path, item in document["paths"].items()
        }
        # Closed, so that a field which is sent but not described fails.
        closed = {
            name: {"additionalProperties": False} | schema
            for name, schema in document["components"]["schemas"].items()
        }
        self._components = {"components": {"schemas": closed}}

    def content(self, reply):
        """What the description says of this reply's status and media type."""
        path, method = reply.request.url.raw_path.decode().partition("?")[0], reply.request.method.lower()
        responses = next(item for each, item in self._paths.items() if each.fullmatch(path))[method][
            "responses"
        ]
        described = responses[str(reply.status_code) if reply.is_success else "default"]
        return described["content"][reply.headers["content-type"].partition(";")[0]]

    def check(self, schema, value):
        Draft202012Validator(schema | self._components).validate(value)


class Stream:
    """Open events. `seen` has all that were read."""

    def __init__(self, reply, description):
        self.reply, self.seen, self._description = reply, [], description
        self._events = EventSource(reply).aiter_sse()

    async def next(self):
        """None once the server has ended the stream."""
        async with asyncio.timeout(PATIENCE):
            async for each in self._events:
                if each.data:
                    event = Event(each.event, json.loads(each.data), each.id)
                    schema = self._description.content(self.reply)["x-events"][event.name]
                    self._description.check(schema, event.data)
                    self.seen.append(event)
                    return event
        return None

    async def until(self, name, /, **fields):
        while event := await self.next():
            if event.name == name and fields.items() <= event.data.items():
                return event
        raise AssertionError(f"The stream ended with no {name}: {self.seen[-3:]}")


class Client:
    def __init__(self, http, description, headers=None):
        self._http, self._description, self._headers = http, description, headers or {}

    def with_token(self, token):
        return Client(self._http, self._description, {"authorization": f"Bearer {token}"})

    async def request(self, method, path, headers=None, **options):
        """A stream of events is closed unread."""
        async with self._http.stream(
            method, path, headers=self._headers | (headers or {}), **options
        ) as reply:
            if reply.status_code != 204 and "x-events" in self._description.content(reply):
                return httpx.Response(reply.status_code)
            await reply.aread()
        if reply.headers.get("content-type") == "application/json" and reply.status_code != 204:
            self._description.check(self._description.content(reply)["schema"], reply.json())
        return reply

    async def get(self, path, **params):
        return _json(await self.request("GET", path, params=params))

    async def post(self, path, **body):
        return _json(await self.request("POST", path, json=body or None))

    async def ask(self, text, workspace=None, thread=None, **more):
        """Sends the message, and gives its turn once it has ended or paused."""
        path, where = (
            (f"/threads/{thread}/messages", {}) if thread else ("/threads", {"workspace": workspace})
        )
        return await self.ended(await self.post(path, text=text, **where, **more))

    async def ended(self, turn):
        async with self.follow(turn["thread"]) as stream:
            return (await stream.until("turn", id=turn["id"])).data

    def follow(self, thread, after=""):
        return self.stream(f"/threads/{thread}/events", {"last-event-id": after})

    @asynccontextmanager
    async def stream(self, path, headers=None):
        async with self._http.stream("GET", path, headers=self._headers | (headers or {})) as reply:
            assert reply.status_code == 200, await reply.aread()
            yield Stream(reply, self._description)


def _json(reply):
    assert reply.is_success, reply.text
    return reply.json()


@asynccontextmanager
async def v1_client(address):
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    options = {"timeout": PATIENCE, "limits": limits, "trust_env": False, "verify": False}
    async with httpx.AsyncClient(base_url=f"{address}/v1", **options) as http:
        yield Client(http, Description((await http.get("/openapi.json")).json()))


def text_of(events, turn):
    """The answer, as a client rebuilds it."""
    text = ""
    for name, data, _ in events:
        if name == "text" and data["turn"] == turn:
            text = data["text"] if data["replace"] else text + data["text"]
    return text
