"""frontdesk search"""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from chat_app.cli.lines import with_standard_input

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
    import asyncio

    from chat_app.workspace.folders import find_workspace
    from chat_app.workspace.loader import load_workspace

    asyncio.run(_search(load_workspace(find_workspace(workspace)), base, queries, as_json))


async def _search(files: "Workspace", base: str, queries: Sequence[str], as_json: bool) -> None:
    from chat_app.cli.progress import progress_bar
    from chat_app.desk.config import Mode
    from chat_app.desk.desk import Desk
    from chat_app.workspace.mistakes import Mistake, WorkspaceError, suggest

    async with Desk.open(mode=Mode(local=True)) as desk:
        # Includes the documents that the Studio has added or removed.
        workspace, library = (await desk.definitions.peek(files)).drafts, desk.toolset.library
        if base not in (known := workspace.folders_in("knowledge")):
            fix = suggest(base, known, "Its bases are") or f"Put documents in knowledge/{base}/."
            raise WorkspaceError([Mistake(workspace.id, None, f'no knowledge base is named "{base}".', fix)])
        with progress_bar() as progress:
            warnings = await library.prepare(workspace, progress, [base])
        for warning in warnings:
            print(f"Warning: {warning}", file=sys.stderr)
        if (state := library.state(workspace, base)).stage == "other_language":
            print(state.sentence(), file=sys.stderr)
        for query in with_standard_input(queries):
            hits = await library.search(workspace, [base], query)
            if as_json:
                print(json.dumps({"query": query, "hits": list(map(asdict, hits))}), flush=True)
            else:
                print(_format_hits(query, hits), flush=True)


def _format_hits(query: str, hits: "Sequence[Hit]") -> str:
    lines = [query, ""]
    for number, hit in enumerate(hits, 1):
        page = f"p. {hit.page}" if hit.page else ""
        path = [hit.title or hit.document, *hit.headings, hit.section, page]
        place = " › ".join(filter(None, dict.fromkeys(path)))
        origin = hit.link or (hit.document if hit.title else None)
        lines += [
            f"{number}. {place} ({hit.score:.2f})",
            *([f"   {origin}"] if origin else []),
            *(f"   {line}" for line in hit.text.split("\n")),
            "",
        ]
    if not hits:
        lines += ["Nothing was found, so an agent would say that its documents do not cover this.", ""]
    return "\n".join(lines)
