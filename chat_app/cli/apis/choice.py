"""Lists a description's operations, and settles which to add: by options, or by asking at a terminal."""

import re
import sys
from collections.abc import Collection, Sequence

import typer

from chat_app.cli.apis.options import Options
from chat_app.workspace.mistakes import Mistake, WorkspaceError, suggest
from chat_app.workspace.openapi.description import Description
from chat_app.workspace.openapi.operations import Operation, Summary
from chat_app.workspace.operation_search import matching

MOST_AT_ONCE = 100
"""Providers take 128 tools at most, and an agent has some of its own."""
_SCREENFUL = 50
_WIDEST_COLUMN = 44


def at_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def printable(text: str) -> str:
    """A description is someone else's text, and must not steer the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)


def print_operations(
    description: Description, shown: Sequence[Summary], added: Collection[str], *, numbered: bool = False
) -> None:
    total = len(description.summaries())
    count = f"{total:,} operation{'s' * (total != 1)}"
    count = count if len(shown) == total else f"{len(shown):,} of {count}"
    print(printable(f"{description.info['title'] or description.name}: {count}\n"))
    rows = [(each.name, f"{each.method} {each.path}") for each in shown]
    widths = [min(_WIDEST_COLUMN, max(map(len, column))) for column in zip(*rows, strict=True)]
    for number, (each, (name, route)) in enumerate(zip(shown, rows, strict=True), 1):
        marks = ["added"] * (each.name in added) + ["deprecated"] * each.deprecated
        marks += [f"unsupported: {each.problem}"] * bool(each.problem)
        cells = [f"{number:>3}"] * numbered + ["writes" if each.writes else "reads ", name.ljust(widths[0])]
        cells += [route.ljust(widths[1]), " ".join([each.title, *(f"[{mark}]" for mark in marks)]).strip()]
        print(printable("  " + "  ".join(cells).replace("\n", " ")).rstrip())


def choose(description: Description, options: Options, added: Collection[str] = ()) -> list[Operation]:
    """Empty if it only listed them."""
    shown = matching(description.summaries(), options.search)
    if options.chooses:
        names = [name for each in options.operations or () for name in _split(description, each)]
        taken = [each for each in shown if options.everything or (options.reads and not each.writes)]
        for each in (each for each in taken if each.problem):
            print(printable(f"Left out {each.name}: {each.problem}."))
        return _operations(description, [*names, *(each.name for each in taken if not each.problem)])
    if at_a_terminal():
        return _ask(description, shown, added)
    print_operations(description, shown, added)
    return []


def _ask(description: Description, shown: list[Summary], added: Collection[str]) -> list[Operation]:
    print_operations(description, shown := shown[:_SCREENFUL], added, numbered=True)
    question = "\nAdd which? Give numbers (1 3-5), names or all, /words to search, or nothing to stop"
    while typed := typer.prompt(question, default="", show_default=False).strip():
        if typed.startswith("/"):
            shown = matching(description.summaries(), typed[1:])[:_SCREENFUL]
            print_operations(description, shown, added, numbered=True)
            continue
        try:
            items = _split(description, re.sub(r"(?<=\d)\s*[-–]\s*(?=\d)", "-", typed))
            return _operations(description, [name for item in items for name in _names(item, shown)])
        except WorkspaceError as error:
            print(printable(str(error)))
    return []


def _split(description: Description, typed: str) -> list[str]:
    """An operationId may itself hold a space."""
    return [typed] if description.operation(typed) else re.findall(r"[^\s,，、]+", typed)


def _names(item: str, shown: Sequence[Summary]) -> list[str]:
    if item.lower() == "all" and all(each.name != item for each in shown):
        return [each.name for each in shown if not each.problem]
    if not (numbers := re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?", item)):
        return [item]
    first, last = int(numbers[1]), int(numbers[2] or numbers[1])
    if not 1 <= first <= last <= len(shown):
        raise WorkspaceError([Mistake(item, None, f"the list has {len(shown)} operations.")])
    return [each.name for each in shown[first - 1 : last] if first == last or not each.problem]


def _operations(description: Description, names: Sequence[str]) -> list[Operation]:
    def refuse(problem: str, fix: str) -> WorkspaceError:
        return WorkspaceError([Mistake(description.name, None, printable(problem), fix)])

    if not names:
        raise refuse("no usable operation matches.", "To list them, leave out --reads, --all and --search.")
    if len(set(names)) > MOST_AT_ONCE:
        problem = f"that is {len(set(names)):,} operations, and one agent can take {MOST_AT_ONCE}."
        raise refuse(problem, "Narrow them with --search. A model chooses best among a dozen or so.")
    found = {}
    for name in names:
        # As an agent lists it, it has the API's name in front.
        if not (operation := description.operation(name) or description.operation(name.partition(".")[2])):
            known = [each.name for each in description.summaries()]
            raise refuse(f'there is no operation "{name}".', suggest(name, known, "Its operations are"))
        if operation.problem:
            fix = "Leave it out, correct the description, or call it from tools.py."
            raise refuse(f'"{operation.name}" cannot be used: {operation.problem}.', fix)
        found[operation.name] = operation
    return list(found.values())
