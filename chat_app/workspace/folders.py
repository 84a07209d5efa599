"""Finds a workspace by its folder or id, and creates a new one."""

import shutil
from pathlib import Path
from typing import Literal

from chat_app.workspace.mistakes import Mistake, WorkspaceError, lines, suggest

YAML_SUFFIXES = (".yaml", ".yml")
SETTINGS_STEM = "workspace"

_PACKAGE = Path(__file__).resolve().parent.parent
STARTER = Path(__file__).parent / "starter"


def bundled(name: Literal["public", "agents"]) -> Path:
    """A top-level folder of the project: inside the package in a wheel, beside it in a checkout."""
    packed = _PACKAGE / "_bundled" / name
    return packed if packed.is_dir() else _PACKAGE.parent / name


def yaml_files(folder: Path) -> list[Path]:
    """The folder's YAML files, except editors' temporary files and those disabled with a leading `_`."""
    if not folder.is_dir():
        return []
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in YAML_SUFFIXES
        and not path.name.startswith((".", "_", "~"))
        and path.is_file()
    )


def is_workspace(folder: Path) -> bool:
    return any(path.stem.lower() == SETTINGS_STEM for path in yaml_files(folder))


def workspaces_in(parent: Path) -> list[Path]:
    return (
        sorted(path.resolve() for path in parent.iterdir() if is_workspace(path)) if parent.is_dir() else []
    )


def demo_folders() -> list[Path]:
    return workspaces_in(bundled("agents"))


def find_workspace(name_or_folder: str) -> Path:
    """A folder, or the id of a workspace in ./agents or among the demos. Raises WorkspaceError."""
    given = Path(name_or_folder).expanduser()
    if given.is_file() and is_workspace(given.parent):
        return given.parent.resolve()
    if is_workspace(given):
        return given.resolve()
    known = {folder.name: folder for folder in (*demo_folders(), *workspaces_in(Path("agents")))}
    if name_or_folder in known:
        return known[name_or_folder]
    if given.is_dir():
        problem = "this folder has no workspace.yaml."
        hint = suggest("", map(str, workspaces_in(given)), "The workspaces inside it are")
    else:
        problem = "no folder or workspace has that name."
        hint = suggest(given.name, sorted(known), "The workspaces are")
    fix = lines(hint, "To start a new one, run: frontdesk new FOLDER")
    raise WorkspaceError([Mistake(name_or_folder, None, problem, fix)])


def require_empty(folder: Path) -> None:
    """Hidden files, such as .git and .env, may be there."""
    if any(folder.glob("[!.]*")):
        raise WorkspaceError([Mistake(str(folder), None, "this folder is not empty.", "Name a new one.")])


def create_workspace(folder: Path) -> list[Path]:
    """Copies the starter into an empty folder and returns the relative paths. Raises WorkspaceError."""
    files = sorted(
        path.relative_to(STARTER) for path in STARTER.rglob("*") if path.is_file() and path.suffix != ".pyc"
    )
    require_empty(folder)
    try:
        for file in files:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(STARTER / file, folder / file)
    except OSError as error:
        problem = f"no workspace can be written here: {error.strerror}."
        raise WorkspaceError([Mistake(str(folder), None, problem, "Name another folder.")]) from error
    return files
