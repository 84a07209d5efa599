"""Scenarios that name an agent which was deleted in the Studio. They cannot run until they are edited."""

from pathlib import Path

from chat_app.scenarios.loader import is_simulated, load_scenarios, read_scenario, scenario_paths
from chat_app.scenarios.names import KnownNames
from chat_app.scenarios.scenario import Scenario
from chat_app.workspace.mistakes import WorkspaceError
from chat_app.workspace.tools.names import ask_tool
from chat_app.workspace.workspace import Workspace


def about_deleted_agents(workspace: Workspace) -> list[Path]:
    gone = {name for id in workspace.deleted for name in (id, ask_tool(id))}
    known, found = KnownNames(workspace), []
    for path in scenario_paths(workspace) if gone else ():
        try:
            mistakes = list(read_scenario(path, known).unconfirmed)
        except WorkspaceError as error:
            mistakes = error.mistakes
        if any(mistake.subject in gone for mistake in mistakes) and not is_simulated(path):
            found.append(path)
    return found


def load_for_publishing(workspace: Workspace) -> list[Scenario]:
    """Without those scenarios, since a builder cannot edit them, and could never publish again."""
    if not (obsolete := about_deleted_agents(workspace)):
        return load_scenarios(workspace)
    others = [str(path) for path in scenario_paths(workspace) if path not in obsolete]
    return load_scenarios(workspace, others) if others else []
