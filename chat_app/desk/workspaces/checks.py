"""Every mistake in a workspace at once: its own, and those that its models and abilities find."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from chat_app.models.checks import RETIRED, model_problems
from chat_app.workspace.connected_model import ConnectedModel
from chat_app.workspace.definitions import ROLE_AUDIENCES, Person, group_key
from chat_app.workspace.loader import read_workspace
from chat_app.workspace.mistakes import (
    MAX_NAMES_LISTED,
    Mistake,
    WorkspaceError,
    in_reading_order,
    lines,
    suggest,
)
from chat_app.workspace.workspace import Workspace


def check_workspace(
    folder: Path, model: str | None = None, connected: ConnectedModel | None = None
) -> tuple[Workspace, list[Mistake]]:
    """The workspace and its warnings. `model` overrides every agent's. Raises WorkspaceError."""
    workspace, mistakes = examine(folder, model, connected)
    # A date that passes must not stop a server from starting: its other models and fallbacks still answer.
    retired = [mistake for mistake in mistakes if mistake.code == RETIRED]
    if len(mistakes) > len(retired):
        raise WorkspaceError(mistakes)
    workspace = replace(workspace, warnings=[*retired, *workspace.warnings])
    return workspace, list(workspace.warnings)


def examine(
    folder: Path, model: str | None = None, connected: ConnectedModel | None = None
) -> tuple[Workspace, list[Mistake]]:
    """As much of the workspace as can be read, and its mistakes."""
    workspace, mistakes = read_workspace(folder)
    workspace = replace(workspace, connected=connected)
    model_mistakes, model_warnings = model_problems(workspace, model)
    # Only here is it a mistake: the list of retirements may be wrong, and must not block a test or a save.
    model_mistakes += [each for each in model_warnings if each.code == RETIRED]
    warnings = [*workspace.warnings, *(each for each in model_warnings if each.code != RETIRED)]
    if workspace.folders_in("skills"):
        from chat_app.abilities.skills.skill_file import skill_problems

        warnings += skill_problems(workspace)
    return replace(workspace, warnings=in_reading_order(warnings)), [*mistakes, *model_mistakes]


def empty_audiences(workspace: Workspace, account_groups: Iterable[str]) -> Iterator[Mistake]:
    """A warning for each group in an audience that neither `people` nor any account is in."""
    written = (group for person in workspace.settings.people.values() for group in person.groups)
    known = {group_key(group): group for group in (*written, *account_groups)}
    for agent in workspace.agents.values():
        for index, group in enumerate(() if agent.archived else agent.audience):
            choices = ROLE_AUDIENCES if group_key(group).startswith("role:") else known.values()
            if group_key(group) not in (*known, *ROLE_AUDIENCES):
                problem = f'the audience of "{agent.id}" names the group "{group}", but nobody is in it.'
                adding = 'Give it to someone under "people" in workspace.yaml, or to an account.'
                fix = lines(suggest(group, choices, "The groups are"), adding)
                yield workspace.mistake(agent.id, ("audience", index), problem, fix, "empty_group", group)


def locked_out(workspace: Workspace, members: Iterable[Person]) -> Iterator[Mistake]:
    """A warning if the entry agent's audience leaves out any of `people`, these accounts or guests."""
    settings = workspace.settings
    entry = workspace.agents[settings.entry]
    everyone = [*settings.people.values(), *members]
    left_out = [person.name for person in everyone if not entry.admits(person)]
    nobody = len(left_out) == len(everyone)
    if len(left_out) > MAX_NAMES_LISTED:
        left_out[MAX_NAMES_LISTED:] = [f"{len(left_out) - MAX_NAMES_LISTED} more"]
    if entry.audience and (left_out := left_out + ["every guest"] * settings.guests):
        who = "everyone" if nobody else "these people"
        problem = f'"{entry.id}" is the entry agent, so its audience locks {who} out of the chat: '
        fix = "Unless you mean that, remove it, and give an audience to the specialists that need one."
        yield workspace.mistake(entry.id, ("audience",), f"{problem}{', '.join(left_out)}.", fix, "locks_out")
