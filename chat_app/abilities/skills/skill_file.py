"""Reading a SKILL.md: YAML front matter with a name and a description, then Markdown."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from chat_app.abilities.helpers import files_inside
from chat_app.abilities.knowledge.blocks import Unreadable, tidy
from chat_app.abilities.knowledge.documents import DocumentFile
from chat_app.abilities.knowledge.formats.plain import text_of
from chat_app.workspace.mistakes import Mistake, WorkspaceError
from chat_app.workspace.workspace import Workspace
from chat_app.workspace.yaml.document import parse_yaml

MOST_MEGABYTES = 2
MOST_DESCRIPTION = 1024
_PARTS = re.compile(r"(\s*---[ \t]*\n.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_EXAMPLE = "Begin it like this:\n\n  ---\n  name: {}\n  description: What it does, and when to use it.\n  ---"


@dataclass(frozen=True)
class Skill:
    name: str
    """Its folder's name, by which agents list it."""
    description: str
    body: str
    warnings: tuple[Mistake, ...]
    files: dict[str, DocumentFile]
    """Those beside SKILL.md."""


def read_skill(workspace: Workspace, name: str) -> Skill:
    """Raises WorkspaceError if it cannot be used."""
    files = files_inside(workspace.folder / "skills" / name)
    main = next((each for each in files if each.lower() == "skill.md"), None)
    if main is None:
        problem = "this skill has no SKILL.md."
        raise WorkspaceError([Mistake(f"skills/{name}", None, problem, _EXAMPLE.format(name))])
    found = files.pop(main)
    try:
        return replace(_parse(name, f"skills/{name}/{main}", read_text(found)), files=files)
    except Unreadable as why:
        raise WorkspaceError([Mistake(f"skills/{name}/{main}", None, str(why))]) from None


def read_text(found: DocumentFile) -> str:
    """Raises Unreadable."""
    if found.stamp[0] > MOST_MEGABYTES * 2**20:
        raise Unreadable("knowledge.too_large", limit=MOST_MEGABYTES)
    return _text(found.path, tuple(found.stamp))


def skill_problems(workspace: Workspace) -> list[Mistake]:
    """An agent goes on without a skill that cannot be read, so these are warnings."""
    problems: list[Mistake] = []
    for name in workspace.folders_in("skills"):
        try:
            problems += read_skill(workspace, name).warnings
        except WorkspaceError as error:
            problems += error.mistakes
    return problems


@lru_cache(maxsize=256)
def _text(path: str, stamp: tuple[int, ...]) -> str:
    try:
        return text_of(Path(path).read_bytes())
    except OSError as error:
        raise Unreadable("knowledge.cannot_open", cause=error.strerror) from error


@lru_cache(maxsize=256)
def _parse(name: str, path: str, text: str) -> Skill:
    def malformed(problem: str) -> WorkspaceError:
        return WorkspaceError([Mistake(path, 1, problem, _EXAMPLE.format(name))])

    if not (parts := _PARTS.match(text)):
        raise malformed("a skill starts with its name and description, between two lines of ---.")
    front = parse_yaml(parts[1], path)
    fields = front.root.value if front.root else None
    if not isinstance(fields, dict):
        raise malformed("this skill has no name and no description.")
    description = fields.get("description")
    if not isinstance(description, str) or not (description := tidy(description)):
        raise malformed("this skill has no description, so a model cannot tell when to open it.")
    warnings = [*front.mistakes, *front.warnings]
    if str(fields.get("name")) != name:
        problem = f'its name should be that of its folder, "{name}", by which it is known here.'
        warnings.append(front.mistake(("name",), problem, f"Write name: {name}"))
    if len(description) > MOST_DESCRIPTION:
        problem = f"a description holds {MOST_DESCRIPTION} characters, so this one is cut."
        warnings.append(front.mistake(("description",), problem, "Move the rest below the second ---."))
    return Skill(name, description[:MOST_DESCRIPTION], parts[2].strip(), tuple(warnings), {})
