"""frontdesk webhooks"""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

if TYPE_CHECKING:
    from chat_app.desk.desk import Desk
    from chat_app.desk.webhooks.webhooks import Health

T = TypeVar("T")

commands = typer.Typer()
webhooks = typer.Typer(help="Make a webhook's secret, send a test, and see or retry what failed.")
commands.add_typer(webhooks, name="webhooks", no_args_is_help=True)

Folder = Annotated[str, typer.Argument(help="A folder, or a workspace's id.")]
Name = Annotated[str | None, typer.Argument(help="One webhook. By default, all of them.")]


@webhooks.command()
def secret() -> None:
    """Print a new signing secret, for .env and for the receiver."""
    from base64 import b64encode
    from secrets import token_bytes

    from chat_app.workspace.webhooks import SECRET_PREFIX

    print(SECRET_PREFIX + b64encode(token_bytes(32)).decode())


@webhooks.command()
def test(workspace: Folder, name: Name = None) -> None:
    """Send a signed `webhook.test` event. Exits with 1 if a receiver does not accept it."""
    from chat_app.desk.access import OWNER

    outcomes = _with_desk(workspace, lambda desk, id: desk.webhooks.send_test(OWNER, id, name))
    for each, outcome in outcomes.items():
        print(f"{each}: {outcome.error or f'accepted, HTTP {outcome.status}'}")
    raise typer.Exit(any(outcome.error for outcome in outcomes.values()))


@webhooks.command()
def status(
    workspace: Folder,
    name: Name = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a webhook.")] = False,
) -> None:
    """Count the deliveries and list the failing ones. Exits with 1 if any is failing."""
    import json

    from chat_app.desk.access import OWNER

    found = _with_desk(workspace, lambda desk, id: desk.webhooks.health(OWNER, id, name))
    for report in map(_report, found):
        print(json.dumps(report, ensure_ascii=False) if as_json else _described(report))
    raise typer.Exit(any(each.failing or each.gone for each in found))


@webhooks.command()
def retry(workspace: Folder, name: Name = None) -> None:
    """Send the failing deliveries again now, also to a receiver that answered 410 Gone."""
    from chat_app.desk.access import OWNER

    count = _with_desk(workspace, lambda desk, id: desk.webhooks.retry(OWNER, id, name))
    print(f"Queued again: {count}. `frontdesk webhooks status` says how they fare.")


def _with_desk(workspace: str, work: Callable[[Desk, str], Awaitable[T]]) -> T:
    import asyncio

    from chat_app.desk.api import open_team

    async def run() -> T:
        async with open_team(workspace) as team:
            return await work(team.desk, team.workspace.id)

    return asyncio.run(run())


def _report(health: Health) -> dict[str, Any]:
    from chat_app.desk.webhooks.events import timestamp

    failing = [
        {"id": each.id, "type": each.type, "thread": each.thread_id, "timestamp": timestamp(each.created_at)}
        | {"attempts": each.attempts, "error": each.error}
        | {"next_attempt": timestamp(each.due_at) if each.state == "pending" else None}
        for each in health.failing
    ]
    return {
        "webhook": health.name,
        **{state: health.counts.get(state, 0) for state in ("delivered", "pending", "failed")},
        "gone": health.gone,
        "paused_until": health.paused_until and timestamp(health.paused_until),
        "failing": failing,
    }


def _described(report: dict[str, Any]) -> str:
    lines = ["{webhook}: {delivered} delivered, {pending} pending, {failed} failed".format_map(report)]
    if report["gone"]:
        lines.append("  It answered 410 Gone. Change its url, or run `frontdesk webhooks retry`.")
    if report["paused_until"]:
        lines.append(f"  It asked us to wait, until {report['paused_until']}.")
    for each in report["failing"]:
        then = f"next at {each['next_attempt']}" if each["next_attempt"] else "given up"
        lines.append("  {timestamp} {type} {id}: {error} (attempt {attempts}, ".format_map(each) + f"{then})")
    return "\n".join(lines)
