"""`frontdesk threads`: lists and searches a workspace's conversations."""

from __future__ import annotations

import json
import sys
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from chat_app.desk.review.search.filters import Filter
    from chat_app.desk.review.search.search import Conversation
    from chat_app.workspace.workspace import Workspace

commands = typer.Typer()

_A_QUERY = 500


def _option(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


@commands.command()
def threads(
    workspace: Annotated[str, typer.Argument(help="A folder, or a workspace's id.")],
    search: Annotated[str, _option("TEXT", "Words in messages, answers, replies or comments.")] = "",
    outcome: Annotated[
        str,
        _option("KIND", "With a turn that is answered, unanswered, failed, handed_off, blocked or waiting."),
    ] = "",
    agent: Annotated[str, _option("ID", "An agent that was spoken to or consulted.")] = "",
    tool: Annotated[str, _option("NAME", "A tool that was called.")] = "",
    rating: Annotated[str, _option("up|down|none", "How an answer was rated.")] = "",
    person: Annotated[str, _option("WHO", "A name, id, email address, customer id or guest's label.")] = "",
    since: Annotated[str, _option("WHEN", "As in 2026-05-03, yesterday, monday, 7d or 12h.")] = "",
    until: Annotated[str, _option("WHEN", "The last day, which is included.")] = "",
    limit: Annotated[int | None, typer.Option(min=1, help="List only the newest so many.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")] = False,
) -> None:
    """List conversations, newest first."""
    import asyncio

    typed = {"text": search, "outcome": outcome, "agent": agent, "tool": tool, "rating": rating}
    typed |= {"person": person, "since": since, "until": until}
    asyncio.run(_list(workspace, typed, limit or sys.maxsize, as_json))


async def _list(name: str, typed: dict[str, str], limit: int, as_json: bool) -> None:
    from chat_app.cli.summarized import summarized
    from chat_app.desk.access import OWNER
    from chat_app.desk.review.search.filters import Filter

    async with summarized(name) as (desk, workspace):
        filter = Filter.read(typed, workspace)
        listed, before = 0, ""
        while listed < limit:
            size = min(limit - listed, _A_QUERY)
            page = await desk.search.find(OWNER, workspace.id, filter, before=before, limit=size)
            for found in page.conversations:
                print(json.dumps(_json(found, workspace)) if as_json else _line(found, workspace, filter))
            listed += len(page.conversations)
            if not (before := page.next or ""):
                break
    if not listed:
        print(_why_none(workspace, filter), file=sys.stderr)


def _why_none(workspace: Workspace, filter: Filter) -> str:
    """An unknown agent or tool is no error, since stored conversations may have used one that has gone."""
    from chat_app.workspace.mistakes import suggest
    from chat_app.workspace.tools.names import GIVEN_BY

    if not filter.query():
        return f"{workspace.id} has no conversations yet."
    tools = [*workspace.tools_by_name, *GIVEN_BY]
    for kind, value, known in (("agent", filter.agent, [*workspace.agents]), ("tool", filter.tool, tools)):
        if value and value not in known:
            return f'No conversation matches, and no {kind} is named "{value}". ' + suggest(
                value, known, f"The {kind}s are"
            )
    return "No conversation matches."


def _json(found: Conversation, workspace: Workspace) -> dict[str, Any]:
    thread, summary, person, excerpt = found.thread, found.summary, found.person, found.excerpt
    ratings = {1: "up", 0: "down", None: None}
    return {
        "id": thread.id,
        "thread": thread.id,
        "title": thread.title,
        "person": {"id": person.id, "name": person.name, "external_id": person.external_id},
        "started_at": _moment(summary.started_at, workspace).isoformat(timespec="seconds"),
        "last_at": _moment(summary.last_at, workspace).isoformat(timespec="seconds"),
        "messages": summary.messages,
        "outcomes": summary.outcomes,
        "agents": summary.agents,
        "tools": summary.tools,
        "ratings": {"up": summary.helpful, "down": summary.unhelpful},
        "comments": [{"rating": ratings[each.rating], "text": each.text} for each in found.comments],
        "dry_run": thread.dry_run,
        "invented": summary.invented,
        "turn": found.turn.turn_id,
        "outcome": found.turn.outcome,
        "cause": found.turn.cause,
        "excerpt": excerpt and excerpt.text,
    }


def _line(found: Conversation, workspace: Workspace, filter: Filter) -> str:
    """One line, so that it can be counted and cut."""
    from chat_app.cli.apis.choice import printable
    from chat_app.views.people import customer_label
    from chat_app.views.reader import Reader

    thread, summary, excerpt = found.thread, found.summary, found.excerpt
    marks = {
        "rated up": summary.helpful,
        "rated down": summary.unhelpful,
        "dry run": thread.dry_run,
        "invented": summary.invented,
    }
    cells = [
        thread.id,
        f"{_moment(summary.last_at, workspace):%Y-%m-%d %H:%M}",
        ", ".join([*summary.outcomes, *(mark for mark, holds in marks.items() if holds)]).ljust(10),
        customer_label(found.person, Reader()) + ":",
        thread.title,
    ]
    if excerpt and filter.query() and excerpt.field != "comment" and excerpt.text != thread.title:
        cells.append(f"[{excerpt.field}: {excerpt.text}]")
    cells += [f"[comment: {each.text}]" for each in found.comments]
    return printable("  ".join(cells)).replace("\n", " ")


def _moment(epoch: float, workspace: Workspace) -> datetime:
    return datetime.fromtimestamp(epoch).astimezone(workspace.settings.zone)
