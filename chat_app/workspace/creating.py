"""Writing a small working workspace."""

import shutil
from pathlib import Path

from chat_app.workspace.mistakes import Mistake, WorkspaceError

STARTER = Path(__file__).parent / "starter"


def create_workspace(folder: Path) -> list[Path]:
    """The files written, relative to the folder. Raises WorkspaceError; it never overwrites."""
    files = sorted(
        path.relative_to(STARTER) for path in STARTER.rglob("*") if path.is_file() and path.suffix != ".pyc"
    )
    try:
        if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
            raise WorkspaceError([Mistake(str(folder), None, "this folder is not empty.", "Name a new one.")])
        for file in files:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(STARTER / file, folder / file)
    except OSError as error:
        problem = f"no workspace can be written here: {error.strerror}."
        raise WorkspaceError([Mistake(str(folder), None, problem, "Name another folder.")]) from error
    return files
