"""Checks that what agents name exists, and that the team holds together."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from chat_app.text.normalize import fold
from chat_app.workspace.definitions import Agent, GuardrailSpec
from chat_app.workspace.folders import workspaces_in, yaml_files
from chat_app.workspace.guardrail_kinds import kind_module
from chat_app.workspace.mistakes import KeyPath, Mistake, lines, suggest
from chat_app.workspace.openapi.checks import api_warnings, option_path, unknown_operation
from chat_app.workspace.openapi.tools import ApiTool
from chat_app.workspace.remote_checks import remote_mistakes, remote_warnings
from chat_app.workspace.tools.names import ASK_PREFIX, GIVEN_BY, ask_tool
from chat_app.workspace.tools.tool import Tool
from chat_app.workspace.workspace import Workspace

LEVELS = 2
"""A specialist may consult another, and that one nobody."""
NEEDS_PYTHON = ("unknown_tool", "unknown_function")
"""The codes of mistakes that mean nothing while tools.py cannot be imported."""


@dataclass(frozen=True)
class SettingProblem:
    """A mistake or a warning about one guardrail. `path` starts at the guardrail's own keys."""

    path: KeyPath
    problem: str
    fix: str
    code: str = "invalid"
    subject: str = ""

    def located(self, workspace: Workspace, agent: Agent, index: int) -> Mistake:
        path = ("guardrails", index, *self.path)
        return workspace.mistake(agent.id, path, self.problem, self.fix, self.code, self.subject)


def given_tools(agent: Agent) -> set[str]:
    """The names of tools that an agent has without listing them under `tools`."""
    names = {ask_tool(link.agent) for link in agent.collaborators}
    return names | {name for name, key in GIVEN_BY.items() if getattr(agent, key)}


def agent_mistakes(workspace: Workspace, agent: Agent) -> Iterator[Mistake]:
    """An archived agent has none: it may outlive what it used."""
    if agent.archived:
        return
    yield from remote_mistakes(workspace, agent)
    yield from _collaborators(workspace, agent)
    yield from _tools(workspace, agent)
    yield from _abilities(workspace, agent)
    for index, spec in enumerate(agent.guardrails):
        yield from (each.located(workspace, agent, index) for each in _guardrail(spec))
    yield from _found_by_kinds("mistakes", workspace, agent)


def _collaborators(workspace: Workspace, agent: Agent) -> Iterator[Mistake]:
    seen = set()
    for index, link in enumerate(agent.collaborators):
        name = link.agent
        mistake = partial(workspace.mistake, agent.id, ("collaborators", index, "agent"), subject=name)
        consults = f'"{agent.id}" consults "{name}"'
        if name == agent.id:
            yield mistake(f'"{name}" consults itself.', "Remove it from its own collaborators.", "self_link")
        elif name in seen:
            yield mistake(f"{consults} twice.", "Keep one of the two.", "repeated")
        elif name not in workspace.agents:
            others = [
                key for key, other in workspace.agents.items() if key != agent.id and not other.archived
            ]
            hint = suggest(name, others, "Your other agents are")
            if elsewhere := _other_workspace(workspace, name):
                problem = f'{consults}, which belongs to another workspace, "{elsewhere}".'
                fix = "An agent consults only those of its own workspace. Copy its file here."
            else:
                problem = f"{consults}, but no agent has that name."
                fix = f"To add a new one, create {name}.yaml beside this file."
            yield mistake(problem, lines(hint, fix), "unknown_agent")
        elif workspace.agents[name].archived:
            fix = f'Remove it from the collaborators, or take "archived: true" out of {name}.yaml.'
            yield mistake(f"{consults}, which is archived.", fix, "archived_agent")
        seen.add(name)


def _other_workspace(workspace: Workspace, name: str) -> str | None:
    *folders, _ = name.replace("\\", "/").replace(":", "/").split("/")
    if folders:
        return folders[-1] if folders[-1] not in (".", workspace.id) else None
    try:
        neighbours = workspaces_in(workspace.folder.parent)
    except OSError:
        return None
    return next((each.name for each in neighbours if name in (path.stem for path in yaml_files(each))), None)


def _tools(workspace: Workspace, agent: Agent) -> Iterator[Mistake]:
    given = given_tools(agent)
    names = workspace.tools_of(agent).keys() | given
    first_listed: dict[str, str] = {}
    for index, name in enumerate(agent.tools):
        mistake = partial(workspace.mistake, agent.id, ("tools", index), subject=name)
        uses = f'"{agent.id}" uses the tool "{name}"'
        if (tool := workspace.tools.get(name)) is None:
            problem, fix = _unknown_tool(workspace, name)
            yield mistake(f"{uses}, {problem}.", fix, "unknown_tool")
            continue
        twin = first_listed.get(tool.name)
        first_listed.setdefault(tool.name, name)
        if twin and workspace.tools[twin] is tool:
            yield mistake(f"{uses} twice.", "Keep one of the two.", "repeated")
        elif twin:
            problem = f'{uses} and "{twin}", which a model would both know as "{tool.name}".'
            yield mistake(problem, _rename_fix(tool), "tool_clash")
        elif tool.name in given:
            yield mistake(f"{uses}, and is given another of that name.", _rename_fix(tool), "tool_clash")
        elif (first := tool.after or "") in workspace.tools_by_name and first not in names:
            first = next(listed for listed, each in workspace.tools.items() if each.name == first)
            problem = f'{uses}, which runs only after "{first}", a tool that it does not have.'
            yield mistake(problem, f'Add "{first}" to its tools.', "needs_tool", subject=first)


def _unknown_tool(workspace: Workspace, name: str) -> tuple[str, str]:
    if "." in name:
        return unknown_operation(workspace, name)
    if owner := next((key for key, api in workspace.apis.items() if api.tool(name)), None):
        return f'which is an operation of "{owner}"', f'Write it as "{owner}.{name}".'
    return "but tools.py has none of that name", _tool_fix(workspace, name)


def _rename_fix(tool: Tool) -> str:
    if not isinstance(tool, ApiTool):
        return "Rename it in tools.py."
    _, api, _, key = option_path(tool)
    return f"Rename it under apis.{api} in workspace.yaml: operations: {{{key}: {{name: {api}_{tool.name}}}}}"


def _first_indexes(names: list[str]) -> dict[str, int]:
    return {name: index for index, name in reversed(list(enumerate(names)))}


def _tool_fix(workspace: Workspace, name: str) -> str:
    if name in workspace.functions:
        return f'Put @tool on the line above "def {name}".'
    if name in GIVEN_BY:
        return f'Take it out of this list: the key "{GIVEN_BY[name]}" gives it.'
    if (other := name.removeprefix(ASK_PREFIX)) in workspace.agents:
        return f'"{other}" is an agent: list it under "collaborators".'
    adding = "To add one, write a function in tools.py and put @tool above it."
    return lines(suggest(name, workspace.tools, "Your tools are"), adding)


def _abilities(workspace: Workspace, agent: Agent) -> Iterator[Mistake]:
    kinds = (
        ("knowledge", agent.knowledge, "knowledge base", "put documents in knowledge/{}/"),
        ("skills", agent.skills, "skill", "write skills/{}/SKILL.md"),
        ("mcp", [use.server for use in agent.mcp], "MCP server", 'define {} under "mcp" in workspace.yaml'),
    )
    for key, names, noun, adding in kinds:
        known = list(workspace.settings.mcp) if key == "mcp" else workspace.folders_in(key) if names else []
        first_index = _first_indexes(names)
        for index, name in enumerate(names):
            mistake = partial(workspace.mistake, agent.id, (key, index), subject=name)
            uses = f'"{agent.id}" uses the {noun} "{name}"'
            if name not in known:
                fix = lines(suggest(name, known, f"Your {noun}s are"), f"To add it, {adding.format(name)}.")
                yield mistake(f"{uses}, which does not exist.", fix, f"unknown_{key}")
            elif first_index[name] < index:
                yield mistake(f"{uses} twice.", "Keep one of the two.", "repeated")


def _guardrail(spec: GuardrailSpec) -> Iterator[SettingProblem]:
    kind = spec.kind
    for index, point in enumerate(spec.at):
        if point not in spec.actions:
            problem, fix = f'{kind} cannot run at "{point}".', f"It runs at: {', '.join(spec.actions)}."
            yield SettingProblem(("at", index), problem, fix, "guardrail_point", point)
        elif spec.action not in (actions := spec.actions[point]):
            problem = f'{kind} cannot "{spec.action}" at "{point}".'
            fix = f"There it can: {', '.join(actions)}."
            if spec.action == "retry":
                fix = f"Only an answer can be asked for again. {fix}"
            yield SettingProblem(("action",), problem, fix, "guardrail_action", point)
    if spec.needs and not any(getattr(spec, key) for key in spec.needs):
        needed = " or ".join(f'"{key}"' for key in spec.needs)
        problem = f"{kind} has nothing to check with."
        yield SettingProblem(spec.needs[:1], problem, f"Give it {needed}.", "required", kind)
    for key in [*(spec.model_extra or ()), *(["model"] if spec.model and not spec.calls_model else ())]:
        problem = f'{kind} makes no use of "{key}".'
        yield SettingProblem((key,), problem, "Remove it, or change the kind.", subject=key)


def _found_by_kinds(function: str, workspace: Workspace, agent: Agent) -> Iterator[Mistake]:
    """Calls `mistakes` or `warnings` in the module of each guardrail's kind, if it has that function."""
    for index, spec in enumerate(agent.guardrails):
        if find := getattr(kind_module(spec.kind), function, None):
            yield from (each.located(workspace, agent, index) for each in find(spec, workspace, agent))


def levels(workspace: Workspace) -> dict[str, int]:
    """How many consultations each agent is from the entry agent, by the shortest way."""
    entry = workspace.settings.entry
    found = {entry: 0} if entry in workspace.agents else {}
    queue = list(found)
    for agent_id in queue:
        for link in workspace.agents[agent_id].collaborators:
            other = workspace.agents.get(link.agent)
            if other and not other.archived and link.agent not in found:
                found[link.agent] = found[agent_id] + 1
                queue.append(link.agent)
    return found


def entry_mistakes(workspace: Workspace) -> Iterator[Mistake]:
    entry = workspace.settings.entry
    if entry not in workspace.agents:
        hint = suggest(entry, workspace.agents, "Your agents are")
        fix = lines(hint, f"To add a new one, create {entry}.yaml beside this file.")
        problem = f'the entry agent is "{entry}", but no agent has that name.'
        yield workspace.mistake(None, ("entry",), problem, fix, "unknown_agent", entry)
    elif workspace.agents[entry].archived:
        fix = 'Restore it, or name another as "entry" in workspace.yaml.'
        problem = f'"{entry}" is the entry agent, and it is archived.'
        yield workspace.mistake(entry, ("archived",), problem, fix, "archived_entry", entry)


def name_key(name: str) -> str:
    """Agents' names are the same whatever their case, accents, width or spaces."""
    return "".join(fold(name).split())


def same_names(workspace: Workspace) -> Iterator[tuple[Agent, Agent]]:
    """Each agent that shares its name, with another that has it."""
    by_name: dict[str, list[Agent]] = {}
    for agent in workspace.agents.values():
        if not agent.archived and agent.name != "?":  # The placeholder for a name that could not be read.
            by_name.setdefault(name_key(agent.name), []).append(agent)
    for first, *others in by_name.values():
        yield from ((first, other) for other in others[:1])
        yield from ((other, first) for other in others)


def team_warnings(workspace: Workspace) -> Iterator[Mistake]:
    yield from api_warnings(workspace)
    for agent, other in same_names(workspace):
        problem = f'"{agent.id}" has the same name as "{other.id}", so people cannot tell them apart.'
        yield workspace.mistake(agent.id, ("name",), problem, "Rename one of them.", "same_name", other.id)
    if (entry := workspace.agents.get(workspace.settings.entry)) is None:
        return
    depth = levels(workspace)
    for agent in workspace.agents.values():
        if not agent.archived:
            yield from _found_by_kinds("warnings", workspace, agent)
            yield from remote_warnings(workspace, agent)
        if agent.archived or agent is entry:
            continue
        if agent.hand_off:
            problem = f'"{agent.id}" has "hand_off", but a specialist cannot hand off when it is consulted.'
            fix = f'Move the line to "{entry.id}", the entry agent.'
            yield workspace.mistake(agent.id, ("hand_off",), problem, fix, "specialist_hand_off", entry.id)
        for index, link in enumerate(agent.collaborators if depth.get(agent.id, 0) >= LEVELS else ()):
            problem = (
                f'"{agent.id}" is {depth[agent.id]} consultations away from "{entry.id}", '
                f'so it is never offered "{link.agent}".'
            )
            fix = f'Consultations go two levels deep. Link "{link.agent}" from an agent nearer "{entry.id}".'
            path = ("collaborators", index, "agent")
            yield workspace.mistake(agent.id, path, problem, fix, "too_deep", link.agent)
