"""Imports a workspace's tools.py as a package of its own, and finds its tools and its mistakes."""

import builtins
import inspect
import itertools
import re
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from chat_app.workspace.mistakes import Mistake, WorkspaceError, excerpt, suggest, unreadable
from chat_app.workspace.tools.signatures import Flaw
from chat_app.workspace.tools.tool import Tool, build_tool
from chat_app.workspace.yaml.document import read_text

PREFIX = "frontdesk_workspace_"

DECLARATION_LINES = 30
"""How far below `@tool` to look for the word that a flaw is about."""


_loads = itertools.count(1)


def import_from(folder: Path, module: str) -> ModuleType:
    """Each load gets a new package: two workspaces may both have a `helpers.py`, and a reload sees edits."""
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


@dataclass
class Toolbox:
    tools: dict[str, Tool] = field(default_factory=dict)
    functions: dict[str, Callable[..., Any]] = field(default_factory=dict)
    mistakes: list[Mistake] = field(default_factory=list)
    imported: bool = True
    """False when tools.py failed, so that nothing is known of what it defines."""


def read_toolbox(folder: Path) -> Toolbox:
    if not (folder / "tools.py").is_file() and not (folder / "tools" / "__init__.py").is_file():
        return Toolbox()
    try:
        module = import_from(folder, "tools")
    except WorkspaceError as error:
        return Toolbox(mistakes=list(map(unreadable, error.mistakes)), imported=False)
    except (Exception, SystemExit) as error:
        return Toolbox(mistakes=[unreadable(_import_mistake(folder, error))], imported=False)
    box = Toolbox(
        functions={name: value for name, value in vars(module).items() if inspect.isfunction(value)}
    )
    for found in _tools_in(module):
        # Built again, now that the types defined further down the file exist.
        tool = build_tool(found.declaration) if found.flaws and found.declaration else found
        flaws = list(tool.flaws)
        if box.tools.setdefault(tool.name, tool) is not tool:
            flaws.append(Flaw("name", "has the same name as another.", "Rename one of them."))
        box.mistakes += [tool_mistake(folder, tool, flaw) for flaw in flaws]
    return box


def _tools_in(module: ModuleType) -> Iterator[Tool]:
    """Tools made in a loop count too, if they are kept in a list or a dictionary."""
    found: dict[Tool, None] = {}
    for name, value in vars(module).items():
        if not name.startswith("__"):
            held = (
                value.values() if type(value) is dict else value if type(value) in (list, tuple) else [value]
            )
            found |= dict.fromkeys(each for each in held if isinstance(each, Tool))
    return iter(found)


def order_flaws(tool: Tool, tools: dict[str, Tool], other_names: set[str] | None) -> Iterator[Flaw]:
    """Whether `after` can ever be met. `other_names` is None where they cannot all be known."""
    if tool.after and other_names is not None and tool.after not in tools and tool.after not in other_names:
        others = [name for name in tools if name != tool.name]
        problem = f'must run after "{tool.after}", but no tool has that name.'
        yield Flaw("after", problem, suggest(tool.after, others, "The other tools are") or "Remove `after`.")
    chain = [tool.name]
    while (last := tools.get(chain[-1])) and last.after and last.after not in chain[1:]:
        chain.append(last.after)
        if last.after == tool.name:
            yield Flaw("after", f"can never run: {' after '.join(chain)}.", "Remove one of those `after`s.")


def tool_mistake(folder: Path, tool: Tool, flaw: Flaw) -> Mistake:
    problem = f'the tool "{tool.name}" {flaw.problem}'
    code = getattr(inspect.unwrap(tool.function), "__code__", None)
    if code is None or not (source := _source_lines(code.co_filename)):
        return Mistake("tools.py", None, problem, flaw.fix)
    first = code.co_firstlineno
    number, span = first, (0, None)
    for offset, line in enumerate(source[first - 1 : first + DECLARATION_LINES]):
        if found := re.search(rf"(?<![\w{{\"]){re.escape(flaw.word)}\b(?=\s*[=:,)]| \w+\()", line):
            number, span = first + offset, found.span()  # type: ignore[assignment]
            break
        if line.rstrip().endswith(":"):
            break
    shown = excerpt(number, source[number - 1], *span)
    return Mistake(_name_in(folder, code.co_filename), number, problem, flaw.fix, shown)


def _import_mistake(folder: Path, error: BaseException) -> Mistake:
    frames = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    told = f"loading stopped here with {type(error).__name__}: {error}"
    fix = "This line runs when the workspace loads. Correct it, or move the work into a tool."
    if isinstance(error, SyntaxError):
        frames.append((error.filename or "", error.lineno))
        told, fix = f"this is not valid Python: {error.msg}", "Correct the line."
    elif isinstance(error, ModuleNotFoundError):
        fix = "Install the package where Frontdesk runs (uv add NAME), or put the module beside tools.py."
    problem = re.sub(rf"{PREFIX}\d+\.?", "", told).rstrip(". ") + "."
    own = [(file, line) for file, line in frames if line and Path(file).is_relative_to(folder)]
    own = [(file, line) for file, line in own if "site-packages" not in Path(file).relative_to(folder).parts]
    if not own:
        return Mistake("tools.py", None, problem, fix)
    file, number = own[-1]
    line = "".join(_source_lines(file)[number - 1 : number])
    return Mistake(_name_in(folder, file), number, problem, fix, excerpt(number, line) if line else "")


def _source_lines(file: str) -> list[str]:
    try:
        return read_text(Path(file), file).split("\n")
    except WorkspaceError:
        return []


def _name_in(folder: Path, file: str) -> str:
    path = Path(file)
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else file
