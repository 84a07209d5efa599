"""A help desk whose real conversations go wrong in every way, for the review queue. The provider is fake."""

from dataclasses import dataclass

import pytest

from chat_app.desk.access import OWNER
from tests.support.firm import PEOPLE
from tests.support.model_server import MODEL, Answer, ModelServer, calls, refuses
from tests.support.workspaces import converse, write_workspace

TOOLS = '''
@tool
def track(parcel: str) -> str:
    """Track a parcel."""
    raise RuntimeError("The carrier is down.")

@tool
def weigh(parcel: str) -> str:
    """Weigh a parcel."""
    raise RuntimeError("The scales are down.")
'''
REWORDED = {"And on Sundays?": "Does the ferry sail on Sundays?"}


def reply(request):
    """It greets, hands off and uses tools when a message says so. For anything else it searches in vain."""
    said = request.question
    if request.body["messages"][-1]["role"] == "tool":
        return "It opens at nine." if "office" in said else "I could not find that out."
    if "human" in said:
        return calls("hand_off", reason="They asked.")
    for tool in ("track", "weigh"):
        if tool in said.lower():
            return calls(tool, parcel="P1")
    if "outage" in said:
        return refuses(400, "No.")
    if said.startswith(("Hello", "Thanks", "Tell me")):
        return Answer("Certainly.")
    return calls("search_docs", query=REWORDED.get(said, said))


def write_help_desk(folder, **settings):
    clerk = {"hand_off": True, "tools": ["track", "weigh"], "knowledge": ["help"]}
    clerk["guardrails"] = [{"kind": "blocked_terms", "at": "input", "terms": ["swordfish"]}]
    usual = {"model": MODEL, "prices": {MODEL: {"input": 1, "output": 1}}, "people": PEOPLE}
    files = {"knowledge/help/hours.md": "# Hours\n\nThe office opens at nine."}
    return write_workspace(folder, {"clerk": clerk}, TOOLS, files, **usual | {"reviewer": "admin"} | settings)


@dataclass
class HelpDesk:
    desk: object
    folder: object
    id = "help"

    def person(self, name):
        return self.desk.person(self.id, name)

    async def says(self, *messages, person="ada"):
        """The turns of one new conversation."""
        chat = await converse(self.desk, self.folder, person=person)
        return [await chat.ask(message) for message in messages]

    async def rate(self, turn, rating, comment=None):
        await self.desk.threads.rate(turn.person, turn.id, rating, comment)

    async def items(self, **options):
        await self.desk.indexer.catch_up(self.id)
        return (await self.desk.review_queue.items(OWNER, self.id, **options)).items

    async def counts(self, **options):
        return [(item.title, item.count) for item in await self.items(**options)]

    async def only_item(self, person=OWNER, **options):
        [item] = await self.items(**options)
        return await self.desk.review_queue.item(person, self.id, item.id)


@pytest.fixture
def help_desk(desk, tmp_path, monkeypatch):
    """To change its settings, call `write_help_desk(help_desk.folder, …)` before the first message."""
    with ModelServer(reply) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield HelpDesk(desk, write_help_desk(tmp_path / HelpDesk.id))
