"""The scenarios that a builder may present, and where the models' replies can come from."""

from functools import lru_cache
from pathlib import Path

from chat_app.desk.desk import Desk
from chat_app.models.checks import OFFLINE
from chat_app.scenarios.loader import is_simulated, read_scenario, scenario_files
from chat_app.scenarios.names import KnownNames
from chat_app.scenarios.options import Source
from chat_app.scenarios.recording import recording_path
from chat_app.scenarios.scenario import Scenario
from chat_app.scenarios.suite import models_used
from chat_app.workspace.definitions import Person
from chat_app.workspace.mistakes import Mistake, WorkspaceError
from chat_app.workspace.workspace import Workspace

LoadedScenarios = tuple[list[Scenario], list[Mistake]]


def on_offer(desk: Desk, person: Person, workspace: Workspace) -> LoadedScenarios:
    """For builders: tours first, and the mistakes that keep other files from playing. It reads the disk."""
    desk.visibility.require_builder(person, workspace.id)
    return _read(
        workspace, tuple((path, path.stat().st_mtime_ns) for path in scenario_files(workspace.folder))
    )


def sources_for(desk: Desk, workspace: Workspace, scenario: Scenario) -> list[Source]:
    """The first is the default."""
    live = models_used(workspace, desk.config.model) != [OFFLINE]
    recorded = recording_path(scenario.file).exists()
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
    for path in (path for path, _ in files if not is_simulated(path)):
        try:
            scenarios.append(read_scenario(path, known))
        except WorkspaceError as error:
            mistakes += error.mistakes
    return sorted(scenarios, key=lambda each: not each.tour), mistakes
