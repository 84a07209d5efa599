"""Reading one agent's file."""

import re
from pathlib import Path

from chat_app.text.folding import fold
from chat_app.workspace.definitions import Agent
from chat_app.workspace.finding import SETTINGS_STEM
from chat_app.workspace.fitting import fit
from chat_app.workspace.mistakes import Mistake, WorkspaceError, suggest
from chat_app.workspace.yaml_file import YamlFile, read_text

MAX_ID_LENGTH = 60
"""Providers allow a tool's name 64 characters, and `ask_` takes four."""


def is_agent_id(text: str) -> bool:
    return bool(re.fullmatch(rf"[A-Za-z0-9][\w-]{{0,{MAX_ID_LENGTH - 1}}}", text, re.ASCII)) and (
        text.lower() != SETTINGS_STEM
    )


def id_from(name: str) -> str:
    """An id that reads like the name, as far as its script allows."""
    made = "_".join(re.findall(r"[a-z0-9]+", fold(name)))[: MAX_ID_LENGTH - 5]
    return made if is_agent_id(made) else "agent"


def stand_in(agent_id: str) -> Agent:
    """In place of an agent whose file cannot be read, so that links to it are not mistakes too."""
    return Agent(id=agent_id, name="?", description="?")


def read_agent(file: YamlFile, agent_id: str, folder: Path) -> tuple[Agent, list[Mistake]]:
    """The agent, as far as it can be read, and the mistakes that its file shows by itself."""
    agent, mistakes = fit(file, Agent, {"name": "?", "description": "?"})
    agent = agent or stand_in(agent_id)
    if not is_agent_id(agent_id):
        problem = (
            f'"{agent_id}" cannot be an agent\'s id: models are offered it as the tool "ask_{agent_id}".'
        )
        fix = f"Use unaccented letters, digits, _ and -: rename the file to {id_from(agent_id)}.yaml."
        mistakes.append(Mistake(file.name, None, problem, fix))
    instructions = agent.instructions
    if agent.instructions_file:
        try:
            instructions = _read_instructions(file, agent, agent.instructions_file.replace("\\", "/"), folder)
        except WorkspaceError as error:
            mistakes += error.mistakes
    return agent.model_copy(update={"id": agent_id, "instructions": instructions.strip()}), mistakes


def _read_instructions(file: YamlFile, agent: Agent, name: str, folder: Path) -> str:
    if agent.instructions:
        problem, fix = 'there are both "instructions" and "instructions_file".', "Keep one of them."
    elif not (folder / name).is_file():
        problem = f'the instructions are in "{name}", but there is no such file.'
        beside = [path.name for path in sorted(folder.iterdir()) if path.suffix.lower() in (".md", ".txt")]
        fix = suggest(name, beside, "Beside this file are") or f"Create {name} beside this file."
    else:
        return read_text(folder / name, name)
    raise WorkspaceError([file.mistake(("instructions_file",), problem, fix)])
