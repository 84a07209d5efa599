"""Importing a workspace's Python as a package of its own.

Each load gets a new package, so two workspaces may both have a `helpers.py`, and a reload sees edits.
"""

import builtins
import itertools
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from chat_app.workspace.yaml_file import read_text

PREFIX = "frontdesk_workspace_"

_loads = itertools.count(1)


def import_from(folder: Path, module: str) -> ModuleType:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    package = module_from_spec(_folder_spec(f"{PREFIX}{next(_loads)}", folder))
    sys.modules[package.__name__] = package
    return import_module(f"{package.__name__}.{module}")


def _folder_spec(name: str, folder: Path) -> ModuleSpec:
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    return spec


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not name.startswith(PREFIX) or not path:
            return None
        place = Path(path[0]) / name.rpartition(".")[2]
        for file in (place / "__init__.py", place.with_suffix(".py")):
            if file.is_file():
                return spec_from_file_location(name, file, loader=_Loader(name, str(file)))
        return _folder_spec(name, place) if place.is_dir() else None


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        # Never from cached bytecode, which can miss an edit made within the same second.
        path = Path(self.path)
        return compile(read_text(path, path.name), self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        package = module.__name__.partition(".")[0]
        folder = Path(sys.modules[package].__path__[0])
        beside = {path.stem for path in folder.glob("*.py")}
        beside |= {path.parent.name for path in folder.glob("*/*.py")}

        def import_beside(
            name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
        ) -> ModuleType:
            top = name.partition(".")[0]
            if level or top not in beside:
                return builtins.__import__(name, globals, locals, fromlist, level)
            imported = builtins.__import__(f"{package}.{name}", globals, locals, fromlist)
            return imported if fromlist else sys.modules[f"{package}.{top}"]

        vars(module)["__builtins__"] = vars(builtins) | {"__import__": import_beside}
        super().exec_module(module)
