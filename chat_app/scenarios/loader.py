"""Finds a workspace's scenario files, and reads each one, reporting all of its mistakes."""

import json
import re
from collections.abc import Sequence
from datetime import datetime
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal

from chat_app.models.protocol import ModelError
from chat_app.scenarios.expectations import conversation_expectations, expectations, report_likely_typos
from chat_app.scenarios.fake_model import Line
from chat_app.scenarios.file_format import (
    ScriptedCall,
    WrittenLine,
    WrittenMove,
    WrittenScenario,
    WrittenSimulation,
)
from chat_app.scenarios.names import KnownNames, NameChecker
from chat_app.scenarios.scenario import Move, Scenario
from chat_app.scenarios.simulation.definition import read_customer, report_conflicts
from chat_app.scenarios.values import as_typed
from chat_app.text.catalogue import LANGUAGES, nearest_language
from chat_app.workspace.folders import yaml_files
from chat_app.workspace.mistakes import KeyPath, Mistake, WorkspaceError, suggest
from chat_app.workspace.stored_scenarios import stored_paths
from chat_app.workspace.tools.context import ToolError
from chat_app.workspace.tools.names import ASK_PREFIX
from chat_app.workspace.workspace import Workspace
from chat_app.workspace.yaml.document import MAX_FILE_BYTES, Node, parse_yaml, read_text, read_yaml
from chat_app.workspace.yaml.validation import validate

Kind = Literal["fixed", "simulated"]
_ACTIONS = ("user", "edit", "decide", "operator", "hand_back")
_BELONGS_WITH = {"reason": ["decide"], **{key: ["decide", "edit"] for key in ("tool", "card", "optional")}}
_SCRIPTED = "This failure is in the scenario's script."


def scenario_files(workspace_folder: Path) -> list[Path]:
    return _files_under(workspace_folder / "scenarios")


def scenario_paths(workspace: Workspace) -> list[Path]:
    """The files, and then the stored scenarios, each under the path that `pull` would give it."""
    return [*scenario_files(workspace.folder), *stored_paths(workspace)]


def load_scenarios(
    workspace: Workspace, names: Sequence[str] = (), kind: Kind | None = "fixed"
) -> list[Scenario]:
    """All of a kind, or those named by an id, a pattern, a file or a folder. Raises WorkspaceError."""
    files, mistakes = _chosen(workspace, names)
    known, scenarios = KnownNames(workspace), []
    for path in files:
        if kind and _is_other_kind(path, kind):
            continue
        try:
            scenarios.append(read_scenario(path, known))
        except WorkspaceError as error:
            mistakes += error.mistakes
    if mistakes:
        raise WorkspaceError(mistakes)
    return scenarios


def require_scenarios(
    workspace: Workspace, names: Sequence[str] = (), kind: Kind = "fixed"
) -> list[Scenario]:
    """Finding none is a mistake, since a run of nothing would pass."""
    if scenarios := load_scenarios(workspace, names, kind):
        return scenarios
    problem = "there is no scenario here."
    fix = "Write one there as NAME.yaml, or make one from a conversation: frontdesk scenario THREAD"
    if kind == "simulated":
        problem = 'no scenario here has a "customer".'
        fix = (
            'Write one with "customer: {goal: …}" in place of "turns". Fixed lines are for `frontdesk test`.'
        )
    elif count_other_kind(workspace, names, kind):
        problem, fix = 'only a simulated "customer" is here, and no fixed lines.', "Use `frontdesk simulate`."
    raise WorkspaceError(
        [Mistake(", ".join(names) or str(workspace.folder / "scenarios"), None, problem, fix)]
    )


def count_other_kind(workspace: Workspace, names: Sequence[str], kind: Kind) -> int:
    """How many of those named `load_scenarios` leaves out."""
    return sum(_is_other_kind(path, kind) for path in _chosen(workspace, names)[0])


def is_simulated(path: Path) -> bool:
    return _is_other_kind(path, "fixed")


def _is_other_kind(path: Path, kind: Kind) -> bool:
    """False for a file whose kind cannot be told, so that reading it reports why."""
    own, other = ("turns", "customer") if kind == "fixed" else ("customer", "turns")
    if not path.exists():  # It is stored, and only fixed ones are.
        return kind != "fixed"
    try:
        text = read_text(path, path.name, MAX_FILE_BYTES)
        keys = (other in text and parse_yaml(text, path.name).root.entries) or {}
    except WorkspaceError:
        return False
    return other in keys and own not in keys


def _chosen(workspace: Workspace, names: Sequence[str]) -> tuple[list[Path], list[Mistake]]:
    files = scenario_paths(workspace)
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
    return list(dict.fromkeys(files)), mistakes


def _named(name: str, folder: Path, ids: dict[str, Path]) -> list[Path]:
    if matching := [path for each, path in ids.items() if each == name or fnmatchcase(each, name)]:
        return matching
    for path in (folder / "scenarios" / name, folder / name, Path(name).absolute()):
        stored = [each for each in ids.values() if path in (each, each.parent) and not each.exists()]
        if found := ([path] if path.is_file() else _files_under(path)) + stored:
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


def read_scenario(path: Path, known: KnownNames) -> Scenario:
    """Raises WorkspaceError."""
    folder = known.workspace.folder / "scenarios"
    inside = path.relative_to(folder) if path.is_relative_to(folder) else None
    label, stored = f"scenarios/{inside.as_posix()}" if inside else str(path), known.stored.get(path)
    file = parse_yaml(known.workspace.stored_scenarios[stored], label) if stored else read_yaml(path, label)
    names = NameChecker(known, file, is_stored=bool(stored))
    for at, node in file.root.walk():
        if at == ("expect",) or (at[:1] == ("turns",) and at[-1] == "expect" and len(at) <= 3):
            report_likely_typos(node, at, names)
    # YAML reads " #" as a comment: a mistake in "order #W12", but only a warning in "paid #for now".
    cut_short = [warning for warning in file.warnings if re.search(r'"#\S*\d', warning.problem)]
    simulated = "customer" in (file.root.entries or ())
    stand_ins: dict[str, Any] = {"customer": {"goal": "…"}} if simulated else {"turns": []}
    written, schema_mistakes = validate(file, WrittenSimulation if simulated else WrittenScenario, stand_ins)
    flagged = {mistake.line for mistake in schema_mistakes}
    names.mistakes = [
        *schema_mistakes,
        *cut_short,
        *(each for each in names.mistakes if each.line not in flagged),
    ]
    if written is None:
        raise WorkspaceError(names.mistakes)

    names.person(("as",), written.person)
    names.agent(("agent",), written.agent)
    if written.language and not nearest_language(written.language, ""):
        names.among(("language",), written.language, LANGUAGES, "language")
    moves = [
        _move(move, ("turns", place), names, bool(schema_mistakes))
        for place, move in enumerate(written.turns)
    ]
    expect = conversation_expectations(written.expect, names) if written.expect else []
    if not names.mistakes:
        report_conflicts(written, expect, names)
    if not (schema_mistakes or simulated or (moves and moves[0].user)):
        names.add(("turns",), "a scenario begins with a message.", 'Start "turns" with "- user: …".')
    scenario = Scenario(
        id=(inside or Path(path.name)).with_suffix("").as_posix(),
        file=path,
        stored=stored,
        title=written.title or path.stem,
        turns=moves,
        about=written.about,
        person=written.person,
        groups=written.groups,
        agent=written.agent,
        now=_parse_now(written.now, names),
        language=written.language,
        tour=written.tour,
        forms=written.forms,
        customer=read_customer(written.customer, names) if written.customer else None,
        staff=written.staff,
        expect=expect,
        stubs={tool: _stub(tool, node, names) for tool, node in written.stubs.items()},
        script={name: _script(name, lines, moves, names) for name, lines in written.script.items()},
        script_lines={
            name: [
                names.line(("script", name)),
                *(names.line(("script", name, i)) for i in range(len(lines))),
            ]
            for name, lines in written.script.items()
        },
        varies=written.varies,
        warnings=[each for each in file.warnings if each not in cut_short],
        unconfirmed=names.unconfirmed,
    )
    if names.mistakes:
        raise WorkspaceError(names.mistakes)
    return scenario


def _move(move: WrittenMove, path: KeyPath, names: NameChecker, pruned: bool) -> Move:
    given = [action for action in _ACTIONS if getattr(move, action)]
    if len(given) > 1:
        fix = f'Put "- " before "{given[1]}:" to make it a turn of its own.'
        names.add(
            (*path, given[1]), f'a turn does one thing, but this has "{given[0]}" and "{given[1]}".', fix
        )
    elif not given and not pruned:
        fix = f'Give it one of: {", ".join(_ACTIONS)}. An "expect" belongs in the turn above, with no dash.'
        names.add(path, "this turn does nothing.", fix)
    for key, actions in _BELONGS_WITH.items():
        if getattr(move, key) and given and not set(given) & set(actions):
            belongs = " or ".join(f'"{action}"' for action in actions)
            names.add((*path, key), f'"{key}" belongs with {belongs}.', "Remove it.")
    names.person((*path, "as"), move.person)
    names.tool((*path, "tool"), move.tool)
    expect = list(expectations(move.expect, (*path, "expect"), names)) if move.expect else []
    return Move(
        line=names.line(path), expect=expect, edit=move.edit, **move.model_dump(exclude={"expect", "edit"})
    )


def _parse_now(text: str | None, names: NameChecker) -> datetime | None:
    try:
        return (
            datetime.fromisoformat(re.sub(r"\b(\d)\b", r"0\1", text.strip().replace("/", "-")))
            if text
            else None
        )
    except ValueError:
        names.add(("now",), f'"now" cannot be "{text}".', "Write the year first, as in 2026-05-15 15:00.")
        return None


def _stub(tool: str, node: Node, names: NameChecker) -> Any:
    names.tool(("stubs", tool), tool)
    agent = tool.removeprefix(ASK_PREFIX)
    consulted = names.workspace.agents.get(agent) if agent != tool else None
    if consulted and not consulted.remote and tool not in names.workspace.tools_by_name:
        names.add(("stubs", tool), "a consultation cannot be stubbed.", f'Give "{agent}" a script instead.')
    if list(node.entries or ()) != ["raises"]:
        return node.value
    error = (node.entries or {})["raises"]
    parts = {key: part.text or "" for key, part in (error.entries or {"message": error}).items()}
    for key in parts:
        names.among(("stubs", tool, "raises", key), key, ("code", "message", "hint"), "part of an error")
    code = parts.get("code") or "tool_failed"
    return ToolError(parts.get("message") or code, code, parts.get("hint"))


def _script(name: str, lines: list[WrittenLine], moves: list[Move], names: NameChecker) -> list[Line]:
    names.agent(("script", name), re.sub(r"\.(check|summary)$", "", name))
    if (agent := names.workspace.agents.get(name)) and agent.remote:
        problem = f'"{name}" runs elsewhere, so it has no model to script.'
        names.add(("script", name), problem, f'Give its answer under `stubs`, as "{ASK_PREFIX}{name}".')
    script = []
    for place, line in enumerate(lines):
        path = ("script", name, place)
        if line.says is None and not line.calls and not line.fails:
            names.add(path, "this line does nothing.", 'Give it "says", "calls" or "fails".')
        calls = [_scripted(call, (*path, "calls", i), moves, names) for i, call in enumerate(line.calls)]
        error = ModelError(line.fails, _SCRIPTED) if line.fails else None
        script.append(Line(line.says or "", tuple(calls), error, when=line.when, repeats=line.repeats))
    return script


def _scripted(call: ScriptedCall, path: KeyPath, moves: list[Move], names: NameChecker) -> tuple[str, str]:
    if not _unknown_on_purpose(call.tool, moves, names):
        names.tool((*path, "tool"), call.tool)
    tool = names.workspace.tools_by_name.get(call.tool)
    texts = {"properties": {name: {"type": "string"} for name in ("question", "query", "reason")}}
    schema = tool.parameters if tool else texts
    arguments = as_typed(Node(0, entries=call.arguments), schema, schema)
    return call.tool, json.dumps(arguments, ensure_ascii=False)


def _unknown_on_purpose(tool: str, moves: list[Move], names: NameChecker) -> bool:
    """A script may call a tool that does not exist, to see it refused."""
    if any(
        each.tool == tool and each.error == "unknown_tool"
        for m in moves
        for each in m.expected("calls") or ()
    ):
        return True
    failure_expected = any(move.expected("task_success") is False for move in moves)
    return failure_expected and not get_close_matches(tool, names.known.tools, cutoff=0.8)
