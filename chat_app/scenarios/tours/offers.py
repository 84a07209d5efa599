"""Which scenarios someone may present, and where the models' replies can come from."""

from functools import lru_cache
from pathlib import Path

from chat_app.desk.access import agents_in_service, has_role
from chat_app.desk.desk import Desk
from chat_app.models.checks import OFFLINE
from chat_app.scenarios.loader import read_scenario, scenario_files
from chat_app.scenarios.names import KnownNames
from chat_app.scenarios.options import Source
from chat_app.scenarios.recording import recording_path
from chat_app.scenarios.scenario import Scenario
from chat_app.scenarios.suite import models_used
from chat_app.workspace.definitions import Person
from chat_app.workspace.mistakes import Mistake, WorkspaceError
from chat_app.workspace.workspace import Workspace

LoadedScenarios = tuple[list[Scenario], list[Mistake]]


def is_author(desk: Desk, person: Person, workspace: Workspace) -> bool:
    """They may present any scenario, as any of its people, and see why a check failed."""
    return desk.mode.local or has_role(person, workspace.id, "builder")


def may_present(desk: Desk, person: Person, workspace: Workspace, scenario: Scenario) -> bool:
    if is_author(desk, person, workspace):
        return True
    in_service = scenario.agent is None or scenario.agent in agents_in_service(workspace, person)
    return scenario.tour and in_service and not _needs_other_people(workspace, scenario)


def on_offer(desk: Desk, person: Person, workspace: Workspace) -> LoadedScenarios:
    """Tours first, and for authors the mistakes that keep other files from playing. It reads the disk."""
    files = tuple((path, path.stat().st_mtime_ns) for path in scenario_files(workspace.folder))
    scenarios, mistakes = _read(workspace, files)
    theirs = [each for each in scenarios if may_present(desk, person, workspace, each)]
    return theirs, mistakes if is_author(desk, person, workspace) else []


def sources_for(desk: Desk, workspace: Workspace, scenario: Scenario) -> list[Source]:
    """The first is the default."""
    live = models_used(workspace, desk.config.model) != [OFFLINE]
    recorded = recording_path(scenario).exists()
    possible: dict[Source, bool] = {
        "live": live,
        "live_then_replay": live and recorded,
        "replay": recorded,
        "offline": True,
    }
    sources = [source for source, can in possible.items() if can]
    # Connecting a model for the chat is no request to pay for a tour, so the free sources lead.
    if models_used(workspace.with_named_models_only(), desk.config.model) == [OFFLINE]:
        sources.sort(key=lambda source: source in ("live", "live_then_replay"))
    return sources


@lru_cache(32)
def _read(workspace: Workspace, files: tuple[tuple[Path, int], ...]) -> LoadedScenarios:
    known, scenarios, mistakes = KnownNames(workspace), [], []
    for path, _ in files:
        try:
            scenarios.append(read_scenario(path, known))
        except WorkspaceError as error:
            mistakes += error.mistakes
    return sorted(scenarios, key=lambda each: not each.tour), mistakes


def _needs_other_people(workspace: Workspace, scenario: Scenario) -> bool:
    """Whether it needs more than one person, or a person with a role or a group."""
    first, *later = scenario.turns
    person = workspace.settings.people[first.person or scenario.person or workspace.default_person.id]
    others = any(move.person not in (None, person.id) or move.operator or move.hand_back for move in later)
    asked = (
        each.value.tool for move in scenario.turns for each in move.expect if each.key == "asks_approval"
    )
    tools = (workspace.tools[name] for name in asked if name in workspace.tools)
    for_a_role = any(isinstance(tool.needs_approval, str) for tool in tools)
    return person.role != "user" or bool(person.groups) or others or for_a_role
