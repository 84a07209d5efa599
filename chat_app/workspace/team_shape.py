"""Mistakes and warnings about the team as a whole."""

from collections.abc import Iterator

from chat_app.workspace.definitions import Agent, GuardrailSpec
from chat_app.workspace.guardrail_kinds import NATIONAL_IDS, PERSONAL_DATA
from chat_app.workspace.mistakes import Mistake, lines, suggest
from chat_app.workspace.workspace import Workspace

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
