"""The store records each workspace's folder, so that two folders never share conversations by accident."""

from pathlib import Path

from chat_app.desk.errors import Refused
from chat_app.store import workspaces
from chat_app.store.database import Database
from chat_app.workspace.finding import bundled

_DEMO = "(demo)"


def _on_record(folder: Path) -> str:
    # The demos move with the installation, and are the same demos wherever it is.
    return _DEMO if folder.resolve().parent == bundled("agents").resolve() else str(folder.resolve())


async def register(db: Database, workspace_id: str, folder: Path, *, move: bool = False) -> None:
    known = await db.write(workspaces.register, workspace_id, _on_record(folder), move=move)
    if known != _on_record(folder):
        theirs = await folder_of(db, workspace_id)
        raise Refused("conflict", "desk.other_folder", workspace=workspace_id, theirs=theirs, folder=folder)


async def folder_of(db: Database, workspace_id: str) -> Path:
    if not (known := await db.read(workspaces.folder_of, workspace_id)):
        raise Refused("not_found", "desk.no_workspace", workspace=workspace_id)
    return bundled("agents") / workspace_id if known == _DEMO else Path(known)
