"""Showing a turn in the terminal: a live tree of steps, or one line of JSON."""

import asyncio
import json
import sys
from collections.abc import Awaitable, Iterator
from contextlib import aclosing, contextmanager, redirect_stdout
from typing import TextIO

from chat_app.desk.desk import Desk
from chat_app.engine.turn import Turn
from chat_app.workspace.definitions import Person
from chat_app.workspace.workspace import Workspace

FAILED = ("failed", "budget_exhausted", "cancelled")


class Printer:
    def __init__(self, out: TextIO, as_json: bool) -> None:
        self._out = out
        self._as_json = as_json
        self.exit_status = 0

    async def show(
        self, desk: Desk, person: Person, thread_id: str, workspace: Workspace, work: Awaitable[Turn]
    ) -> None:
        if self._as_json:
            turn = await work
            print(json.dumps(turn.to_json(), ensure_ascii=False), file=self._out, flush=True)
        else:
            turn = await self._draw(desk, person, thread_id, workspace, work)
        if turn.status in FAILED:
            self.exit_status = 1

    async def _draw(
        self, desk: Desk, person: Person, thread_id: str, workspace: Workspace, work: Awaitable[Turn]
    ) -> Turn:
        from rich.console import Console
        from rich.live import Live

        from chat_app.views.outcomes import what_went_wrong
        from chat_app.views.reader import Reader
        from chat_app.views.terminal import turn_tree

        reader, console = Reader.of(workspace, depth="detailed"), Console(file=self._out)

        async def follow() -> None:
            with Live(console=console, transient=True, redirect_stdout=False) as live:
                async with aclosing(desk.watch(person, thread_id)) as updates:
                    async for update in updates:
                        if update.status == "running":
                            live.update(turn_tree(update, reader))

        following = [asyncio.create_task(follow())] if console.is_terminal else []
        try:
            turn = await work
        finally:
            for task in following:
                task.cancel()
            await asyncio.gather(*following, return_exceptions=True)
        console.print(turn_tree(turn, reader))
        if turn.status == "completed" and (trouble := what_went_wrong(turn, reader)):
            console.print(trouble, style="yellow", highlight=False, markup=False)
        for approval in turn.approvals:
            console.print(f"frontdesk decide {approval.id} approve|reject", style="bold", markup=False)
            if approval.input:
                console.print(
                    f"frontdesk decide {approval.id} edit --set NAME=VALUE", style="dim", markup=False
                )
        console.print(f"--thread {turn.thread}", style="dim", highlight=False, markup=False, end="\n\n")
        return turn


@contextmanager
def printer(as_json: bool) -> Iterator[Printer]:
    """While it is open, whatever an author's tools print goes to standard error."""
    out = sys.stdout
    with redirect_stdout(sys.stderr):
        yield Printer(out, as_json)
