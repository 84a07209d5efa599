"""Finding a workspace's scenarios."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from chat_app.scenarios.names import Known
from chat_app.scenarios.reading import read_scenario
from chat_app.scenarios.scenario import Scenario
from chat_app.workspace.finding import yaml_files
from chat_app.workspace.mistakes import Mistake, WorkspaceError, suggest
from chat_app.workspace.workspace import Workspace


def scenario_files(workspace_folder: Path) -> list[Path]:
    return _files_under(workspace_folder / "scenarios")


def load_scenarios(workspace: Workspace, names: Sequence[str] = ()) -> list[Scenario]:
    """All of them, or those named by an id, a pattern, a file or a folder. Raises WorkspaceError."""
    files = scenario_files(workspace.folder)
    mistakes: list[Mistake] = []
    ids: dict[str, Path] = {}
    for path in files:
        name = path.relative_to(workspace.folder / "scenarios").with_suffix("").as_posix()
        if ids.setdefault(name, path) != path:
            problem = f'{ids[name].name} and {path.name} are both the scenario "{name}".'
            mistakes.append(Mistake(f"scenarios/{name}{path.suffix}", None, problem, "Rename one."))
    if names:
        files = []
        for name in names:
            files += (found := _named(name, workspace.folder, ids))
            if not found:
                fix = suggest(Path(name).stem, ids, "The scenarios are") or "This workspace has none."
                mistakes.append(Mistake(name, None, "no scenario has that name.", fix))

    known, scenarios = Known(workspace), []
    for path in dict.fromkeys(files):
        try:
            scenarios.append(read_scenario(path, known))
        except WorkspaceError as error:
            mistakes += error.mistakes
    if mistakes:
        raise WorkspaceError(mistakes)
    return scenarios


def require_scenarios(workspace: Workspace, names: Sequence[str] = ()) -> list[Scenario]:
    """Finding none is a mistake, since a run of nothing would pass."""
    if scenarios := load_scenarios(workspace, names):
        return scenarios
    fix = "Write one there as NAME.yaml, or make one from a conversation: frontdesk scenario THREAD"
    raise WorkspaceError(
        [Mistake(str(workspace.folder / "scenarios"), None, "there is no scenario here.", fix)]
    )


def _named(name: str, folder: Path, ids: dict[str, Path]) -> list[Path]:
    if matching := [path for each, path in ids.items() if each == name or fnmatchcase(each, name)]:
        return matching
    for path in (folder / "scenarios" / name, folder / name, Path(name).absolute()):
        if found := [path] if path.is_file() else _files_under(path):
            return [each.parent.resolve() / each.name for each in found]
    return []


def _files_under(folder: Path) -> list[Path]:
    if not folder.is_dir():
        return []
    inner = sorted(
        path for path in folder.iterdir() if path.is_dir() and not path.name.startswith((".", "_"))
    )
    return yaml_files(folder) + [
        file for path in inner if not path.is_symlink() for file in _files_under(path)
    ]
