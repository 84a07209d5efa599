"""The names of scenarios, and the place in scenarios/ that each stored one takes beside the files."""

import re
from collections.abc import Iterable
from pathlib import Path

from chat_app.text.normalize import fold, numbered
from chat_app.workspace.folders import yaml_files
from chat_app.workspace.workspace import Workspace

_WORDS_IN_A_NAME = 6
_LONGEST_NAME = 60
_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


def name_from(title: str) -> str:
    """A file's name without its suffix, which is safe on every operating system."""
    name = "-".join(re.findall(r"[^\W_]+", fold(title))[:_WORDS_IN_A_NAME])[:_LONGEST_NAME]
    return f"{name}-scenario" if _DEVICES.fullmatch(name) else name or "conversation"


def free_name(workspace: Workspace, wanted: str, also_taken: Iterable[str] = ()) -> str:
    """Unlike any file's or stored scenario's. Some file systems ignore case and accents."""
    files = (path.stem for path in yaml_files(workspace.folder / "scenarios"))
    taken = set(map(fold, (*files, *workspace.stored_scenarios, *also_taken)))
    return next(name for name in numbered(wanted) if fold(name) not in taken)


def stored_paths(workspace: Workspace) -> dict[Path, str]:
    """The name of each stored scenario, by the file that `frontdesk pull` would write.

    If a file has since taken its name, both run, and the stored one is numbered. If that file holds the
    same text, the stored one is left out.
    """
    folder, paths = workspace.folder / "scenarios", dict[Path, str]()
    files = {fold(path.stem): path for path in yaml_files(folder)} if workspace.stored_scenarios else {}
    for name, text in workspace.stored_scenarios.items():
        if (file := files.get(fold(name))) is None:
            paths[folder / f"{name}.yaml"] = name
        elif file.read_bytes().splitlines() != text.encode().splitlines():
            paths[folder / f"{free_name(workspace, name, (path.stem for path in paths))}.yaml"] = name
    return paths
