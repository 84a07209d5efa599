import pytest

from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from tests.support import workspaces

TOOLS = '''
import asyncio


@tool
def file_note(text: str) -> str:
    """File a note."""
    return "Filed."


@tool
def read_note() -> dict:
    """Read the note."""
    return {"note": NOTE, "total_cents": 13600}


def no_herons(text):
    return text.replace("Heron", "a bird") if "Heron" in text else None


def crashes(text):
    raise ValueError(text)


async def hangs(text):
    await asyncio.Event().wait()
'''


@pytest.fixture
async def converse(tmp_path, home):
    """Opens a thread with `front`, which has two tools and may consult `back`, which has a document."""

    async def start(model, front=(), back=(), note="Nothing new.", relay=False, instructions="", **settings):
        link = {"agent": "back", "relay": relay}
        agents = {
            "front": {
                "instructions": instructions,
                "guardrails": front,
                "tools": ["file_note", "read_note"],
                "collaborators": [link],
            },
            "back": {"guardrails": back, "knowledge": ["rules"]},
        }
        files = {"knowledge/rules/pets.md": "# Pets\n\nDogs are welcome for 25 euros a stay."}
        people = {"noor": {"name": "Noor", "role": "admin"}}
        tools = f"{TOOLS}\n\nNOTE = {note!r}\n"
        folder = workspaces.write_workspace(
            tmp_path / "shop", agents, tools, files, people=people, **settings
        )
        return await workspaces.converse(desk, folder, model)

    # Always SQLite, so that a test can read every byte that was stored.
    async with Desk.open(Config(home=home, database_url=None, scratch=True), Mode(local=True)) as desk:
        yield start
