"""The files that give a workspace's agent some operations of an API."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chat_app.text.normalize import fold, numbered
from chat_app.workspace.api_import.credentials import Credentials, credentials_for
from chat_app.workspace.apis import Api, OperationOptions
from chat_app.workspace.definitions import Agent, Collaborator
from chat_app.workspace.folders import yaml_files
from chat_app.workspace.loader import id_from, is_agent_id
from chat_app.workspace.mistakes import Mistake, WorkspaceError, shorten
from chat_app.workspace.openapi.description import MAX_DESCRIPTION_BYTES, Description
from chat_app.workspace.openapi.document import parse_document
from chat_app.workspace.openapi.endpoints import Endpoint
from chat_app.workspace.openapi.operations import Operation
from chat_app.workspace.openapi.schemas import bounded
from chat_app.workspace.tools.form_fields import in_words
from chat_app.workspace.workspace import Workspace
from chat_app.workspace.yaml.additions import add_keys, written_values
from chat_app.workspace.yaml.document import read_text
from chat_app.workspace.yaml.rewrite import encode_like, new_file, rewrite

_SAYS_NOTHING = re.compile(r"open|apis?|openapi|swagger|spec|index|rest|docs?|fastapi|latest|agent|v?\d+")
_TITLES_IN_A_DESCRIPTION = 12
_INSTRUCTIONS = "Answer from what your tools return, and never guess an id. Ask for what is missing."


@dataclass
class Addition:
    api_name: str
    agent_id: str
    credentials: Credentials
    files: dict[str, bytes] = field(default_factory=dict)
    """The new content of each file that changes, by its path in the workspace."""
    notes: list[str] = field(default_factory=list)


def api_name_for(workspace: Workspace | None, description: Description) -> str:
    """That of the API which has this description already, or else one from its file's name or its title."""
    for name, api in workspace.apis.items() if workspace else ():
        if _is_same_api(api.description, description):
            return name
    for text in (Path(description.name).stem, description.info["title"]):
        if words := [word for word in id_from(text).split("_") if not _SAYS_NOTHING.fullmatch(word)]:
            return "_".join(words[:3])
    return "service"


def plan_addition(
    workspace: Workspace,
    description: Description,
    operations: Sequence[Operation],
    *,
    api_name: str | None = None,
    agent_id: str | None = None,
    bind: Mapping[str, str] | None = None,
) -> Addition:
    """A key of `bind` is a parameter, or `operation.parameter`. Raises WorkspaceError."""
    name = api_name or api_name_for(workspace, description)
    addition = Addition(name, _agent_for(workspace, description, name, agent_id), Credentials(name))
    spec = _place_description(workspace, description, addition, may_replace=bool(api_name))
    _edit_settings(workspace, description, operations, addition, spec, bind or {})
    if operations:
        _edit_agents(workspace, description, operations, addition, agent_id or name)
    return addition


def signs_in(api: Api) -> bool:
    return bool(api.headers or api.query or api.auth.model_fields_set)


def _is_same_api(one: Description, other: Description) -> bool:
    """A later version counts: it has the title, and most of the operations."""
    if one.file.read_bytes() == other.file.read_bytes():
        return True
    routes, others = ({(each.method, each.path) for each in side.summaries()} for side in (one, other))
    return one.info["title"] == other.info["title"] and 2 * len(routes & others) > len(routes)


def _agent_for(workspace: Workspace, description: Description, api_name: str, asked: str | None) -> str:
    """By default the API's namesake, or else the agent that has its operations."""
    # A YAML description beside the agents is read as one until workspace.yaml names it.
    beside = {path.stem.casefold(): path for path in yaml_files(workspace.folder)}
    agents = {
        id: agent
        for id, agent in workspace.agents.items()
        if beside[id.casefold()] != description.file.resolve()
    }
    if asked is None:
        users = (id for id, agent in agents.items() if any(t.startswith(f"{api_name}.") for t in agent.tools))
        asked = api_name if api_name in agents else next(users, api_name)
    known = {_as_words(agent.name): id for id, agent in agents.items()} | {_as_words(id): id for id in agents}
    free = (
        id for id in numbered(asked if is_agent_id(asked) else id_from(asked)) if id.casefold() not in beside
    )
    return asked if asked in agents else known.get(_as_words(asked)) or next(free)


def _as_words(name: str) -> str:
    return " ".join(re.split(r"[\s_-]+", fold(name).strip()))


def _place_description(
    workspace: Workspace, description: Description, addition: Addition, may_replace: bool
) -> str:
    """Its path in the workspace."""
    folder, source, name = workspace.folder, description.file.resolve(), addition.api_name
    if known := workspace.apis.get(name):
        if not (may_replace or _is_same_api(known.description, description)):
            problem = f'the API "{name}" has another description already.'
            fix = f"Give this one a name of its own with --name, or replace that one with --name {name}."
            raise WorkspaceError([workspace.mistake(None, ("apis", name, "spec"), problem, fix)])
        path = known.description.name
    elif name in workspace.settings.apis:  # Its file is missing or broken.
        path = workspace.settings.apis[name].spec
    elif source.is_relative_to(folder) and source.suffix.lower() in (".json", ".yaml", ".yml"):
        path = source.relative_to(folder).as_posix()
    else:
        is_json = read_text(source, description.name, MAX_DESCRIPTION_BYTES).lstrip().startswith("{")
        paths = (f"apis/{stem}.{'json' if is_json else 'yaml'}" for stem in numbered(name))
        path = next(each for each in paths if not (folder / each).exists())
    if not (folder / path).resolve().is_relative_to(folder):
        raise WorkspaceError(
            [Mistake(path, None, "this is outside the workspace.", "Correct the API's name.")]
        )
    if not (folder / path).is_file() or (folder / path).read_bytes() != source.read_bytes():
        addition.files[path] = source.read_bytes()
    return path


def _edit_settings(
    workspace: Workspace,
    description: Description,
    operations: Sequence[Operation],
    addition: Addition,
    spec: str,
    bind: Mapping[str, str],
) -> None:
    name, file = addition.api_name, workspace.sources[None]
    known = workspace.settings.apis.get(name)
    # Only operations that are new bring settings, so that what an author took out stays out.
    fresh = [each for each in operations if not (known and f"{name}.{each.name}" in workspace.tools)]
    api = known or Api(spec=spec, base_url="")
    endpoints = [Endpoint(name, api, each, OperationOptions()) for each in fresh]
    document = parse_document(
        read_text(description.file, description.name, MAX_DESCRIPTION_BYTES), description.name
    )
    withheld = (parameter for each in endpoints for parameter in each.missing_credentials)
    named = (word for each in workspace.sources.values() for word in re.findall(r"\w+", each.text))
    in_use = {*workspace.env, *named}
    # Where the author has chosen how to sign in, only a key that a call cannot do without is added.
    addition.credentials = credentials_for(name, document, () if signs_in(api) else fresh, withheld, in_use)
    settings: dict[str, Any] = {"spec": spec, **addition.credentials.settings}
    for key, source in bind.items():
        operation, _, parameter = key.partition(".")
        is_for_one = parameter and description.operation(operation)
        target = settings.setdefault("operations", {}).setdefault(operation, {}) if is_for_one else settings
        target.setdefault("bind", {})[parameter if is_for_one else key] = source
    for endpoint in endpoints:
        if bounded(endpoint.schema()) is None:
            settings.setdefault("operations", {}).setdefault(endpoint.operation.name, {})["arguments"] = []
            addition.notes.append(
                f"{endpoint.operation.name} has too many arguments for a model, so it is offered only the "
                f'required ones. List others under its "arguments" in {file.name}.'
            )
    text = add_keys(file.name, file.text, {"apis": {name: settings}})
    _change(workspace, addition, file.name, file.text, text)
    written = written_values(text)["apis"][name]
    for key, source in bind.items():
        if (kept := written.get("bind", {}).get(key, source)) != source:
            addition.notes.append(f'"{key}" stays bound to {kept}. To change that, edit {file.name}.')


def _edit_agents(
    workspace: Workspace,
    description: Description,
    operations: Sequence[Operation],
    addition: Addition,
    new_name: str,
) -> None:
    api = workspace.apis.get(addition.api_name)
    agent = workspace.agents.get(addition.agent_id)
    theirs = [workspace.tools.get(name) for name in agent.tools] if agent else []
    tools = [
        f"{addition.api_name}.{each.name}"
        for each in operations
        if not (api and (tool := api.tool(each.name)) and tool in theirs)
    ]
    if agent:
        more = [name for name in tools if name not in agent.tools]
        _rewrite_agent(workspace, addition, agent, tools=[*agent.tools, *more])
        return
    titles = [each.title or in_words(each.name) for each in operations[:_TITLES_IN_A_DESCRIPTION]]
    about = shorten(re.split(r"(?<=[.。])\s", description.info["description"])[0], 200)
    specialist = Agent(
        name=in_words(new_name) if is_agent_id(new_name) else new_name,
        description=" ".join(f"{each.rstrip('.。')}." for each in (about, "; ".join(titles)) if each),
        instructions=_INSTRUCTIONS,
        tools=tools,
    )
    addition.files[f"{addition.agent_id}.yaml"] = new_file(specialist).encode()
    entry = workspace.agents[workspace.settings.entry]
    if all(link.agent != addition.agent_id for link in entry.collaborators):
        links = [*entry.collaborators, Collaborator(agent=addition.agent_id)]
        _rewrite_agent(workspace, addition, entry, collaborators=links)


def _rewrite_agent(workspace: Workspace, addition: Addition, agent: Agent, **changes: Any) -> None:
    if (changed := agent.model_copy(update=changes)) == agent:
        return
    file = workspace.sources.get(agent.id)
    try:
        text = file and rewrite(file.name, file.text, agent, changed)
    except WorkspaceError:
        text = None
    if not (file and text):
        problem = f'"{next(iter(changes))}" cannot be added to in this file.'
        fix = "Correct what `frontdesk check` reports in it, and run the command again."
        raise WorkspaceError([workspace.mistake(agent.id, (), problem, fix)])
    _change(workspace, addition, file.name, file.text, text)


def _change(workspace: Workspace, addition: Addition, name: str, before: str, after: str) -> None:
    if after != before:
        addition.files[name] = encode_like((workspace.folder / name).read_bytes(), after)
