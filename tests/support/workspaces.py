"""Small workspaces, and conversations with them in which only the model is fake."""

import json
from contextlib import aclosing
from dataclasses import dataclass
from textwrap import dedent

from chat_app.desk.conversations.dry_run import DryRun
from chat_app.engine.steps import walk


def write_workspace(folder, agents, tools="", files=None, **settings):
    """`agents` maps ids to their files' keys; the first is the entry agent. JSON is YAML too."""
    contents = {"workspace.yaml": {"entry": next(iter(agents))} | settings}
    for name, keys in agents.items():
        contents[f"{name}.yaml"] = {"name": name.title(), "description": f"The {name} desk."} | keys
    if tools:
        contents["tools.py"] = "from chat_app import Context, ToolError, tool\n" + dedent(tools)
    for name, content in (contents | (files or {})).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


@dataclass
class Conversation:
    desk: object
    workspace: object
    person: object
    thread: str

    async def ask(self, message):
        return await self.desk.ask(self.person, self.thread, message)

    async def send(self, message):
        return await self.desk.send(self.person, self.thread, message)

    async def decide(self, turn, approve=True, reason=None, index=0):
        return await self.desk.decide(self.person, turn.approvals[index].id, approve, reason)

    async def until(self, condition):
        """The first state of a turn, as a watcher is shown it, that meets the condition."""
        async with aclosing(self.desk.watch(self.person, self.thread)) as updates:
            async for turn in updates:
                if condition(turn):
                    return turn
        raise AssertionError("The watch ended.")


async def converse(desk, folder, model=None, person=None, agent=None, **dry_run):
    """With a FakeModel it is a dry run whose writes are live; without one, a real conversation."""
    workspace = desk.workspaces.get(folder.name) or await desk.add_workspace(folder)
    speaker = desk.person(workspace.id, person)
    desk.mode.run_by_author |= bool(agent)  # As with `frontdesk ask --agent`.
    setting = model and DryRun(models=model.for_agent, **({"live_writes": True} | dry_run))
    thread = await desk.start_thread(speaker, workspace.id, agent=agent, dry_run=setting)
    return Conversation(desk, workspace, speaker, thread.id)


def steps_of(turn, kind=None, name=None):
    return [step for step in walk(turn.steps) if kind in (None, step.kind) and name in (None, step.name)]
