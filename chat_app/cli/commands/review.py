"""frontdesk review"""

from __future__ import annotations

import json
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from chat_app.desk.api import Team
    from chat_app.desk.review.queue.items import Example, Item
    from chat_app.views.reader import Reader

commands = typer.Typer()

_EXAMPLES = 3
_READ_AT_ONCE = 500


@commands.command()
def review(
    workspace: Annotated[str, typer.Argument(help="A folder, or a workspace's id.")],
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object an item.")] = False,
    state: Annotated[str, typer.Option(help="open, resolved or dismissed.")] = "open",
    kind: Annotated[str | None, typer.Option(help="unanswered, failed, rated_down or handed_off.")] = None,
    resolve: Annotated[str | None, typer.Option(metavar="ITEM", help="Mark an item as resolved.")] = None,
    dismiss: Annotated[str | None, typer.Option(metavar="ITEM", help="Close one that needs no fix.")] = None,
    reopen: Annotated[str | None, typer.Option(metavar="ITEM", help="Open a closed item again.")] = None,
) -> None:
    """List what went wrong, largest first. Like questions are one item."""
    import asyncio

    from chat_app.cli.summarized import summarized
    from chat_app.desk.api import Team

    given = {"resolve": resolve, "dismiss": dismiss, "reopen": reopen}
    decisions = [(action, item) for action, item in given.items() if item is not None]
    if len(decisions) > 1:
        raise typer.BadParameter("Give only one of --resolve, --dismiss and --reopen.")

    async def run() -> None:
        async with summarized(workspace) as opened:
            team = Team(*opened)
            await (_decide(team, *decisions[0], as_json) if decisions else _list(team, state, kind, as_json))

    asyncio.run(run())


async def _list(team: Team, state: str, kind: str | None, as_json: bool) -> None:
    from chat_app.desk.access import OWNER
    from chat_app.views.reader import Reader

    reader, page, more = Reader.of(team.workspace, "en"), 0, True
    while more:
        page += 1
        listing = await team.desk.review_queue.items(
            OWNER,
            team.workspace.id,
            state=state,
            kind=kind,
            page=page,
            limit=_READ_AT_ONCE,
            examples=_EXAMPLES if as_json else 0,
        )
        for item in listing.items:
            print(_json(item, reader) if as_json else _line(item, reader))
        more = listing.more
    if page == 1 and not listing.items and not as_json:
        print(f"No {state} items.", file=sys.stderr)


async def _decide(team: Team, action: str, item_id: str, as_json: bool) -> None:
    from chat_app.desk.access import OWNER
    from chat_app.views.reader import Reader

    queue, about = team.desk.review_queue, (OWNER, team.workspace.id, item_id)
    reader = Reader.of(team.workspace, "en")
    await getattr(queue, action)(*about)
    print(_json(await queue.item(*about), reader) if as_json else reader.t(f"queue.done_{action}"))


def _line(item: Item, reader: Reader) -> str:
    from chat_app.views.review_items import headline, one_line
    from chat_app.views.terminal import printable

    marks = [*item.kinds, *["came back"] * item.returned, *["invented"] * item.invented]
    comment = "".join(f'  "{one_line(each.comment or "")}"' for each in item.comments)
    return printable(f"{item.count:>5}  {item.id}  {headline(item, reader)}  ({', '.join(marks)}){comment}")


def _json(item: Item, reader: Reader) -> str:
    from chat_app.desk.webhooks.events import timestamp
    from chat_app.views.review_items import headline

    decision = item.decision
    same = ("id", "count", "conversations", "kind", "kinds", "cause", "state", "returned", "grouped_by")
    found = {name: getattr(item, name) for name in same} | {
        "title": headline(item, reader),
        "invented": item.invented,
        "first_at": timestamp(item.first.at),
        "last_at": timestamp(item.last_at),
        "decision": decision and {"action": decision.action, "by": decision.by, "at": timestamp(decision.at)},
        "comments": [each.comment for each in item.comments],
        "examples": list(map(_example, item.examples)),
    }
    return json.dumps(found)


def _example(example: Example) -> dict[str, Any]:
    return {
        "thread": example.thread,
        "turn": example.turn.id,
        "question": example.question,
        "outcome": example.outcome.kind,
        "cause": example.outcome.cause,
        "step": example.outcome.step_id,
        "comment": example.comment,
        "reply": example.reply,
    }
