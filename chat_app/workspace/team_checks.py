"""Checks that what agents name exists, and that the team holds together."""

from collections.abc import Iterator
from functools import partial

from chat_app.text.normalize import fold
from chat_app.workspace.definitions import Agent, GuardrailSpec
from chat_app.workspace.folders import workspaces_in, yaml_files
from chat_app.workspace.guardrail_kinds import KINDS, NATIONAL_IDS, PERSONAL_DATA
from chat_app.workspace.mistakes import KeyPath, Mistake, lines, suggest
from chat_app.workspace.workspace import Workspace

NEEDS_PYTHON = ("unknown_tool", "unknown_function")
"""The codes of mistakes that mean nothing while tools.py cannot be imported."""

_GIVEN_BY = {
    "search_docs": "knowledge",
    "hand_off": "hand_off",
    "open_skill": "skills",
    **dict.fromkeys(("remember", "forget"), "memory"),
    **dict.fromkeys(("list_files", "search_files", "read_file", "write_file"), "files"),
}
_KIND_KEYS = sorted({key for rules in KINDS.values() for key in (*rules.needs, *rules.may_have)})


def given_tools(agent: Agent) -> set[str]:
    """The names of tools that an agent has without listing them under `tools`."""
    names = {f"ask_{link.agent}" for link in agent.collaborators}
    return names | {name for name, key in _GIVEN_BY.items() if getattr(agent, key)}


def agent_mistakes(workspace: Workspace, agent: Agent) -> Iterator[Mistake]:
    """An archived agent has none: it may outlive what it used."""
    if agent.archived:
        return
    yield from _collaborators(workspace, agent)
    yield from _tools(workspace, agent)
    yield from _abilities(workspace, agent)
    for index, spec in enumerate(agent.guardrails):
        for path, problem, fix, code, subject in _guardrail(workspace, agent, spec):
            yield workspace.mistake(agent.id, ("guardrails", index, *path), problem, fix, code, subject)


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
            if home := _other_home(workspace, name):
                problem = f'{consults}, which belongs to another workspace, "{home}".'
                fix = "An agent consults only those of its own workspace. Copy its file here."
            else:
                problem = f"{consults}, but no agent has that name."
                fix = f"To add a new one, create {name}.yaml beside this file."
            yield mistake(problem, lines(hint, fix), "unknown_agent")
        elif workspace.agents[name].archived:
            fix = f'Remove it from the collaborators, or take "archived: true" out of {name}.yaml.'
            yield mistake(f"{consults}, which is archived.", fix, "archived_agent")
        seen.add(name)


def _other_home(workspace: Workspace, name: str) -> str | None:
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
    first_place = _first_places(agent.tools)
    for index, name in enumerate(agent.tools):
        mistake = partial(workspace.mistake, agent.id, ("tools", index), subject=name)
        uses = f'"{agent.id}" uses the tool "{name}"'
        if (tool := workspace.tools.get(name)) is None:
            yield mistake(
                f"{uses}, but tools.py has none of that name.", _tool_fix(workspace, name), "unknown_tool"
            )
        elif first_place[name] < index:
            yield mistake(f"{uses} twice.", "Keep one of the two.", "repeated")
        elif name in given:
            yield mistake(
                f"{uses}, and is given another of that name.", "Rename it in tools.py.", "tool_clash"
            )
        elif (first := tool.after or "") in workspace.tools and first not in (*agent.tools, *given):
            problem = f'{uses}, which runs only after "{first}", a tool that it does not have.'
            yield mistake(problem, f'Add "{first}" to its tools.', "needs_tool", subject=first)


def _first_places(names: list[str]) -> dict[str, int]:
    return {name: index for index, name in reversed(list(enumerate(names)))}


def _tool_fix(workspace: Workspace, name: str) -> str:
    if name in workspace.functions:
        return f'Put @tool on the line above "def {name}".'
    if name in _GIVEN_BY:
        return f'Take it out of this list: the key "{_GIVEN_BY[name]}" gives it.'
    if (other := name.removeprefix("ask_")) in workspace.agents:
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
        first_place = _first_places(names)
        for index, name in enumerate(names):
            mistake = partial(workspace.mistake, agent.id, (key, index), subject=name)
            uses = f'"{agent.id}" uses the {noun} "{name}"'
            if name not in known:
                fix = lines(suggest(name, known, f"Your {noun}s are"), f"To add it, {adding.format(name)}.")
                yield mistake(f"{uses}, which does not exist.", fix, f"unknown_{key}")
            elif first_place[name] < index:
                yield mistake(f"{uses} twice.", "Keep one of the two.", "repeated")


def _guardrail(
    workspace: Workspace, agent: Agent, spec: GuardrailSpec
) -> Iterator[tuple[KeyPath, str, str, str, str]]:
    rules, kind = KINDS[spec.kind], spec.kind
    for index, point in enumerate(spec.at):
        if point not in rules.actions:
            fix = f"It runs at: {', '.join(rules.actions)}."
            yield ("at", index), f'{kind} cannot run at "{point}".', fix, "guardrail_point", point
        elif spec.action not in (actions := rules.actions[point]):
            fix = f"There it can: {', '.join(actions)}."
            if spec.action == "retry":
                fix = f"Only an answer can be asked for again. {fix}"
            yield ("action",), f'{kind} cannot "{spec.action}" at "{point}".', fix, "guardrail_action", point
    if rules.needs and not any(getattr(spec, key) for key in rules.needs):
        needed = " or ".join(f'"{key}"' for key in rules.needs)
        yield (rules.needs[0],), f"{kind} has nothing to check with.", f"Give it {needed}.", "required", kind
    for key in _KIND_KEYS:
        if getattr(spec, key) and key not in (*rules.needs, *rules.may_have):
            yield (key,), f'{kind} makes no use of "{key}".', "Remove it, or change the kind.", "invalid", key
    for index, term in enumerate(spec.terms):
        if not fold(term).strip():
            yield ("terms", index), "this term has nothing visible in it.", "Remove it.", "required", kind
    for index, name in enumerate(spec.only):
        if name not in PERSONAL_DATA:
            problem = f'"{name}" is not a kind of personal data.'
            yield ("only", index), problem, suggest(name, PERSONAL_DATA), "invalid", name
    if kind == "custom" and spec.function and spec.function not in workspace.functions:
        own = [name for name in workspace.functions if name != "tool"]
        fix = lines(suggest(spec.function, own, "Its functions are"), "Define it there, without @tool.")
        problem = f'tools.py has no plain function "{spec.function}".'
        yield ("function",), problem, fix, "unknown_function", spec.function


LEVELS = 2
"""A specialist may consult another, and that one nobody."""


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


def team_warnings(workspace: Workspace) -> Iterator[Mistake]:
    if (entry := workspace.agents.get(workspace.settings.entry)) is None:
        return
    depth = levels(workspace)
    for agent in workspace.agents.values():
        if not agent.archived:
            yield from _nothing_to_cite(workspace, agent)
        if agent.archived or agent is entry:
            continue
        if agent.hand_off:
            problem = f'"{agent.id}" has "hand_off", but a specialist cannot hand off when it is consulted.'
            fix = f'Move the line to "{entry.id}", the entry agent.'
            yield workspace.mistake(agent.id, ("hand_off",), problem, fix, "specialist_hand_off", entry.id)
        if agent.id in depth:
            yield from _masks_too_late(workspace, agent, entry)
        for index, link in enumerate(agent.collaborators if depth.get(agent.id, 0) >= LEVELS else ()):
            problem = (
                f'"{agent.id}" is {depth[agent.id]} consultations away from "{entry.id}", '
                f'so it is never offered "{link.agent}".'
            )
            fix = f'Consultations go two levels deep. Link "{link.agent}" from an agent nearer "{entry.id}".'
            path = ("collaborators", index, "agent")
            yield workspace.mistake(agent.id, path, problem, fix, "too_deep", link.agent)


def _nothing_to_cite(workspace: Workspace, agent: Agent) -> Iterator[Mistake]:
    for index, spec in enumerate(agent.guardrails):
        if spec.kind == "cite_sources" and not (agent.knowledge or agent.collaborators):
            problem = f'"{agent.id}" has neither knowledge nor collaborators, so it has nothing to cite.'
            fix = "Give it a knowledge base, or remove this guardrail."
            yield workspace.mistake(agent.id, ("guardrails", index), problem, fix, "nothing_to_cite")


def _kinds_found(spec: GuardrailSpec) -> set[str]:
    kinds = set(spec.only or PERSONAL_DATA)
    return kinds - {"national_id"} | set(NATIONAL_IDS) if "national_id" in kinds else kinds


def _masks_too_late(workspace: Workspace, agent: Agent, entry: Agent) -> Iterator[Mistake]:
    stopped = {
        kind
        for spec in entry.guardrails
        if spec.kind == "personal_data" and "input" in spec.at and spec.action in ("mask", "block")
        for kind in _kinds_found(spec)
    }
    for index, spec in enumerate(agent.guardrails):
        masks = spec.kind == "personal_data" and "input" in spec.at and spec.action == "mask"
        if masks and _kinds_found(spec) - stopped:
            problem = (
                f'only the specialist "{agent.id}" masks this personal data on input: '
                f'"{entry.id}", its model and the database have seen it by then.'
            )
            fix = f'Give "{entry.id}" the same guardrail.'
            yield workspace.mistake(agent.id, ("guardrails", index), problem, fix, "masks_late", entry.id)
