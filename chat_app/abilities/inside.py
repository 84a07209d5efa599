"""The files that are really inside a folder."""

from pathlib import Path

from chat_app.abilities.knowledge.documents import Found, find_documents


def files_inside(folder: Path) -> dict[str, Found]:
    """By relative path. Models choose among these names and never give a path, so none leads outside."""
    root = folder.resolve()
    return find_documents(folder, lambda link: Path(link).resolve().is_relative_to(root))
