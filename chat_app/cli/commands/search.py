"""frontdesk search"""

import asyncio
import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from chat_app.abilities.knowledge.ranking import Hit
    from chat_app.workspace.workspace import Workspace

commands = typer.Typer()


@commands.command()
def search(
    workspace: Annotated[str, typer.Argument(help="A folder, or a workspace's id.")],
    base: Annotated[str, typer.Argument(help="A folder under the workspace's knowledge/.")],
    queries: Annotated[list[str], typer.Argument(metavar="QUERY...", help="Or - to read one a line.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object for each query.")] = False,
) -> None:
    """Search a knowledge base, as an agent would."""
    from chat_app.workspace.finding import find_workspace
    from chat_app.workspace.loading import load_workspace
    from chat_app.workspace.mistakes import Mistake, WorkspaceError, suggest

    loaded = load_workspace(find_workspace(workspace))
    if base not in (known := loaded.folders_in("knowledge")):
        fix = (
            suggest(base, known, "Its bases are") or f"Put documents in {loaded.folder / 'knowledge' / base}."
        )
        raise WorkspaceError([Mistake(workspace, None, f'no knowledge base is named "{base}".', fix)])
    asyncio.run(_search(loaded, base, queries, as_json))


async def _search(workspace: "Workspace", base: str, queries: Sequence[str], as_json: bool) -> None:
    from chat_app.abilities.knowledge.library import Library
    from chat_app.cli.progress import progress_bar
    from chat_app.desk.config import Config

    library = Library(Config().home / "cache")
    try:
        with progress_bar() as progress:
            warnings = await library.prepare(workspace, progress, [base])
        for warning in warnings:
            print(f"Warning: {warning}", file=sys.stderr)
        for query in _each(queries):
            hits = await library.search(workspace, [base], query)
            if as_json:
                print(json.dumps({"query": query, "hits": list(map(asdict, hits))}), flush=True)
            else:
                print(_in_words(query, hits), flush=True)
    finally:
        await library.aclose()


def _each(queries: Sequence[str]) -> Iterator[str]:
    from chat_app.text.decoding import decode

    for query in queries:
        if query == "-":
            yield from filter(None, map(str.strip, decode(sys.stdin.buffer.read()).splitlines()))
        else:
            yield query


def _in_words(query: str, hits: "Sequence[Hit]") -> str:
    lines = [query, ""]
    for number, hit in enumerate(hits, 1):
        page = f"p. {hit.page}" if hit.page else ""
        place = " › ".join(filter(None, dict.fromkeys([hit.document, hit.section, page])))
        lines += [
            f"{number}. {place} ({hit.score:.2f})",
            *(f"   {line}" for line in hit.text.split("\n")),
            "",
        ]
    return "\n".join(lines if hits else [*lines, "The documents do not cover this.", ""])
