"""A front desk that consults `legal`, which runs elsewhere."""

import json
import socket

from chat_app.scenarios.fake_model import FakeModel, calls, says
from tests.support.workspaces import converse, steps_of, write_workspace

QUESTION = "What is the notice period?"
ASK = calls("ask_legal", question=QUESTION)
KEY = "lk-9f8e7d6c5b4a3210"
MASK_EMAILS = [{"kind": "personal_data", "action": "mask", "at": ["input", "output"]}]


def firm(tmp_path, remote, legal=None, link=None, front=None, others=None, name="firm", **more):
    """`remote` is its settings, or the address of an OpenAI-compatible server."""
    remote = {"openai": remote} if isinstance(remote, str) else remote
    links = [{"agent": "legal"} | (link or {}), *(others or ())]
    agents = {"front": {"collaborators": links} | (front or {}), "legal": {"remote": remote} | (legal or {})}
    return write_workspace(tmp_path / name, agents | (others or {}), **more)


async def consult(desk, folder, *lines, **options):
    """One turn, by default a consultation and an answer. Gives it, its first consultation and the model."""
    with FakeModel(front=lines or [ASK, says("Done.")]) as model:
        turn = await (await converse(desk, folder, model, **options)).ask("I am Noor. Help me.")
    return turn, steps_of(turn, "agent")[0], model


def results(model, agent="front"):
    """What the agent's model was told of its calls."""
    messages = model.requests_of(agent)[-1].messages
    return [json.loads(message.text) for message in messages if message.role == "tool"]


def closed_port():
    """An address on loopback where nothing listens."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
