"""Reads a folder as a Workspace, with every mistake in it."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from chat_app.text.normalize import fold
from chat_app.workspace.definitions import Agent, WorkspaceSettings
from chat_app.workspace.folders import SETTINGS_STEM, yaml_files
from chat_app.workspace.mistakes import (
    Mistake,
    WorkspaceError,
    excerpt,
    in_reading_order,
    suggest,
    unreadable,
)
from chat_app.workspace.openapi.checks import api_mistakes, option_path
from chat_app.workspace.openapi.settings import open_apis, without_credentials, written_descriptions
from chat_app.workspace.openapi.tools import ApiTool, ApiTools, listed_tools
from chat_app.workspace.settings import read_env, read_settings, refuse_newer_format
from chat_app.workspace.team_checks import (
    NEEDS_PYTHON,
    agent_mistakes,
    entry_mistakes,
    given_tools,
    team_warnings,
)
from chat_app.workspace.tools.names import ASK_PREFIX, ask_tool
from chat_app.workspace.tools.toolbox import order_flaws, read_toolbox, tool_mistake
from chat_app.workspace.workspace import Workspace
from chat_app.workspace.yaml.document import YamlFile, parse_yaml, read_text
from chat_app.workspace.yaml.validation import validate

MAX_ID_LENGTH = 64 - len(ASK_PREFIX)
"""Providers allow a tool's name 64 characters."""
MAX_SEED_BYTES = 20_000_000
_OUTSIDE_KEYS = ("apis", "mcp", "providers", "remote", "webhooks", "website")


def is_agent_id(text: str) -> bool:
    return bool(re.fullmatch(rf"[A-Za-z0-9][\w-]{{0,{MAX_ID_LENGTH - 1}}}", text, re.ASCII)) and (
        text.lower() != SETTINGS_STEM
    )


def id_from(name: str) -> str:
    """An id that reads like the name, as far as its script allows."""
    made = "_".join(re.findall(r"[a-z0-9]+", fold(name)))[: MAX_ID_LENGTH - 5]
    return made if is_agent_id(made) else "agent"


def placeholder_agent(agent_id: str) -> Agent:
    """In place of an agent whose file cannot be read, so that links to it are not mistakes too."""
    return Agent(id=agent_id, name="?", description="?")


def read_agent(file: YamlFile, agent_id: str, folder: Path) -> tuple[Agent, list[Mistake]]:
    """The agent, as far as it can be read, and the mistakes that its file shows by itself."""
    agent, mistakes = validate(file, Agent, {"name": "?", "description": "?"})
    agent = agent or placeholder_agent(agent_id)
    if not is_agent_id(agent_id):
        offered = f'models are offered it as the tool "{ask_tool(agent_id)}"'
        problem = f'"{agent_id}" cannot be an agent\'s id: {offered}.'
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


def load_workspace(folder: Path, *, for_replay: bool = False) -> Workspace:
    """Raises WorkspaceError, with every mistake. A replay needs no outside system's address or key."""
    workspace, mistakes = read_workspace(folder)
    if for_replay:
        mistakes = [
            each for each in mistakes if each.code != "unset_variable" or each.path[0] not in _OUTSIDE_KEYS
        ]
    if mistakes:
        raise WorkspaceError(mistakes)
    return workspace


def read_workspace(folder: Path) -> tuple[Workspace, list[Mistake]]:
    """As much of the workspace as can be read, for further checks, and its mistakes.

    Raises WorkspaceError only if the folder is no workspace, or is one of a newer format.
    """
    folder = folder.resolve()
    mistakes: list[Mistake] = []
    settings_path = _paths_by_id(folder, (), [])[None]
    sources = _read_files({None: settings_path}, mistakes)
    try:
        env = read_env(folder)
    except WorkspaceError as error:
        env, mistakes = {}, mistakes + error.mistakes
    settings = WorkspaceSettings(entry="")
    apis: dict[str, ApiTools] = {}
    written_apis = written_descriptions(sources.get(None), folder)
    if None in sources:
        refuse_newer_format(sources[None])
        settings, found = read_settings(sources[None], folder, env)
        apis, api_settings_mistakes = open_apis(sources[None], settings.apis, folder)
        mistakes += [*map(without_credentials, found), *api_settings_mistakes]
    descriptions = [*written_apis.values(), *(api.spec_path(folder) for api in settings.apis.values())]
    paths = _paths_by_id(folder, descriptions, mistakes)
    sources |= _read_files({key: path for key, path in paths.items() if key}, mistakes)
    agents: dict[str, Agent] = {}
    for agent_id in filter(None, paths):
        file = sources.get(agent_id)
        agents[agent_id], found = (
            read_agent(file, agent_id, folder) if file else (placeholder_agent(agent_id), [])
        )
        mistakes += found
    box = read_toolbox(folder)
    seeds = dict(_read_seeds(folder, mistakes))
    workspace = Workspace(
        folder.name,
        folder,
        settings,
        agents,
        box.tools,
        box.functions,
        seeds,
        env,
        sources=sources,
        apis=apis,
    )
    workspace = _with_chosen_operations(workspace)
    mistakes += [*box.mistakes, *api_mistakes(workspace), *_order_mistakes(workspace)]
    if settings.entry or not any(mistake.file == paths[None].name for mistake in mistakes):
        mistakes += entry_mistakes(workspace)
    unknowable = [*(() if box.imported else NEEDS_PYTHON), *(() if None in sources else ["unknown_mcp"])]
    unread = tuple(f"{name}." for name in written_apis if name not in apis)
    for mistake in (each for agent in agents.values() for each in agent_mistakes(workspace, agent)):
        is_operation = mistake.code == "unknown_tool" and "." in mistake.subject
        if is_operation and (None not in sources or mistake.subject.startswith(unread)):
            continue
        if is_operation or mistake.code not in unknowable:
            mistakes.append(mistake)
    warnings = [*team_warnings(workspace), *(each for file in sources.values() for each in file.warnings)]
    return replace(workspace, warnings=in_reading_order(warnings)), in_reading_order(mistakes)


def _with_chosen_operations(workspace: Workspace) -> Workspace:
    """Those that agents list, and those under `operations` that none lists yet."""
    workspace = workspace.with_agents(workspace.agents)
    chosen = listed_tools(workspace.apis, (name for api in workspace.apis.values() for name in api.chosen))
    unlisted = {name: tool for name, tool in chosen.items() if tool not in workspace.tools.values()}
    return replace(workspace, tools={**workspace.tools, **unlisted})


def _paths_by_id(
    folder: Path, descriptions: Collection[Path], mistakes: list[Mistake]
) -> dict[str | None, Path]:
    """Each agent's file, and workspace.yaml under None."""
    by_stem: dict[str, Path] = {}
    for path in yaml_files(folder):
        if path in descriptions and path.stem.lower() != SETTINGS_STEM:
            continue
        if (twin := by_stem.setdefault(path.stem.lower(), path)) is not path:
            problem = f'{twin.name} and {path.name} both define "{twin.stem}".'
            mistakes.append(Mistake(path.name, None, problem, "Delete or rename one of them."))
    if SETTINGS_STEM not in by_stem:
        problem = "this folder has no workspace.yaml." if folder.is_dir() else "there is no such folder."
        fix = "To start a new workspace, run: frontdesk new FOLDER"
        raise WorkspaceError([Mistake(str(folder), None, problem, fix)])
    return {None if stem == SETTINGS_STEM else path.stem: path for stem, path in by_stem.items()}


def _read_files(paths: dict[str | None, Path], mistakes: list[Mistake]) -> dict[str | None, YamlFile]:
    files = {}
    for key, path in paths.items():
        try:
            # Text copied from a web page brings no-break spaces, which YAML does not count as spaces.
            files[key] = parse_yaml(read_text(path, path.name).replace("\xa0", " "), path.name)
        except WorkspaceError as error:
            mistakes += map(unreadable, error.mistakes)
    return files


def _order_mistakes(workspace: Workspace) -> Iterator[Mistake]:
    agents = workspace.agents.values()
    given = {name for agent in agents for name in given_tools(agent)}
    for tool in workspace.tools.values():
        users = (agent for agent in agents if tool.name in workspace.tools_of(agent))
        open_ended = tool.after and any(agent.mcp for agent in users)
        for flaw in order_flaws(tool, workspace.tools_by_name, None if open_ended else given):
            if isinstance(tool, ApiTool):
                problem = f'the tool "{tool.name}" {flaw.problem}'
                yield workspace.mistake(None, (*option_path(tool), "after"), problem, flaw.fix)
            else:
                yield tool_mistake(workspace.folder, tool, flaw)


def _read_seeds(folder: Path, mistakes: list[Mistake]) -> Iterator[tuple[str, str]]:
    for path in sorted((folder / "data").glob("[!.]*.[jJ][sS][oO][nN]")):
        name = f"data/{path.name}"
        try:
            text = read_text(path, name, MAX_SEED_BYTES)
            # The hook keeps nothing, and lets other threads run between one object and the next.
            json.loads(text, parse_constant=_refuse_constant, object_hook=lambda _: None)
            yield path.stem, text
        except WorkspaceError as error:
            mistakes += error.mistakes
        except json.JSONDecodeError as error:
            shown = excerpt(error.lineno, text.split("\n")[error.lineno - 1], error.colno - 1, error.colno)
            fix = "JSON wants double quotes, no comments, and no comma after the last item."
            mistakes.append(Mistake(name, error.lineno, f"this is not valid JSON: {error.msg}.", fix, shown))
        except (ValueError, RecursionError) as error:
            mistakes.append(Mistake(name, None, f"this JSON cannot be read: {error}.", "Correct the file."))


def _refuse_constant(word: str) -> None:
    raise ValueError(f"{word} is not a JSON number")
