"""A workspace's scenarios one by one, so that a mistake in one hides no other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from chat_app.scenarios.loader import is_simulated, read_scenario, scenario_paths
from chat_app.scenarios.names import KnownNames, documents_of, is_document
from chat_app.scenarios.scenario import Scenario
from chat_app.workspace.mistakes import Mistake, WorkspaceError, suggest
from chat_app.workspace.stored_scenarios import free_name
from chat_app.workspace.workspace import Workspace


@dataclass(frozen=True)
class Entry:
    id: str
    path: Path
    stored: str | None
    """Its name in the store. None for a file."""
    scenario: Scenario | None
    mistakes: Sequence[Mistake] = ()
    """Why there is no `scenario`."""

    @property
    def title(self) -> str:
        return self.scenario.title if self.scenario else self.id

    def text(self, workspace: Workspace) -> str:
        if self.stored:
            return workspace.stored_scenarios[self.stored]
        return self.path.read_text(encoding="utf-8-sig", errors="replace")


def entries(workspace: Workspace, only: str | None = None) -> list[Entry]:
    """Those that publishing runs, or the one with that id."""
    known, found = KnownNames(workspace), []
    for path in scenario_paths(workspace):
        id = path.relative_to(workspace.folder / "scenarios").with_suffix("").as_posix()
        if only in (None, id) and not is_simulated(path):
            try:
                found.append(Entry(id, path, known.stored.get(path), read_scenario(path, known)))
            except WorkspaceError as error:
                found.append(Entry(id, path, known.stored.get(path), None, error.mistakes))
    return found


def read_text(workspace: Workspace, text: str) -> Scenario:
    """A scenario that is about to be stored. Raises WorkspaceError."""
    name = free_name(workspace, "new")
    [entry] = entries(replace(workspace, stored_scenarios={name: text}), name)
    if entry.scenario is None:
        raise WorkspaceError(list(entry.mistakes))
    if mistakes := list(_not_storable(entry.scenario, workspace)):
        raise WorkspaceError(mistakes)
    return entry.scenario


def _not_storable(scenario: Scenario, workspace: Workspace) -> Iterator[Mistake]:
    """Documents are checked only now, so that one which goes later fails its scenario and no other."""
    file = f"scenarios/{scenario.id}.yaml"
    if scenario.customer:
        yield Mistake(file, scenario.customer.line, "a simulated customer needs a file.", 'Write "turns".')
    documents = [path for _, path in documents_of(workspace)]
    for each in (*scenario.expect, *(each for move in scenario.turns for each in move.expect)):
        if each.key in ("cites", "never_cites") and not any(is_document(d, each.value) for d in documents):
            yield Mistake(
                file, each.line, f'no document is named "{each.value}".', suggest(each.value, documents)
            )
