"""The server's memory: idle with the demos, and as conversations come and go over the socket.

uv run python -m benchmarks.chat_memory
"""

import argparse
import asyncio
import time
from contextlib import AsyncExitStack
from tempfile import TemporaryDirectory

import psutil

from benchmarks.chats.load import browsers, open_chat
from benchmarks.chats.servers import frontdesk
from benchmarks.turns.workload import model_server
from chat_app.workspace.folders import demo_folders
from chat_app.workspace.loader import load_workspace
from tests.support.server import ChatSocket, Server

_IDLE_SECONDS = 4
_AT_ONCE = 50
_LEAVES_EARLY = 10
"""One person in so many closes the tab while the turn is running."""


def megabytes(*processes):
    return sum(process.memory_info().rss for process in processes) / 1e6


def idle():
    def show(moment):
        time.sleep(_IDLE_SECONDS)
        own, others = megabytes(process), megabytes(*process.children(recursive=True))
        print(f"{moment}: {own:.0f} MB (target 250), and {others:.0f} MB in child processes", flush=True)

    with TemporaryDirectory() as home, Server(home) as server:
        process = psutil.Process(server.process.pid)
        show("Idle with the demos")
        for workspace in map(load_workspace, demo_folders()):
            with ChatSocket(f"{server.url}/chat/{workspace.id}/{workspace.default_person.id}") as chat:
                if (status := chat.ask(workspace.settings.starters[0])["status"]) == "failed":
                    raise SystemExit(f"{workspace.id} {status}:\n{server.output}")
        show("After each has answered once")


async def come_and_go(target, numbers):
    async def keep_visiting():
        for number in waiting:
            async with asyncio.timeout(60), open_chat(session, target) as chat:
                await chat.say()
                if number % _LEAVES_EARLY == 0:
                    await chat.until("first_interaction")
                elif not await chat.read_answer():
                    raise SystemExit(f"Conversation {number} did not get its answer.")

    waiting = iter(numbers)
    async with browsers(target) as session:
        await asyncio.gather(*(keep_visiting() for _ in range(_AT_ONCE)))


def churn(conversations):
    sizes, done = [], 0
    with model_server() as model, frontdesk(model) as target:
        for total in (conversations // 10, conversations // 2, conversations):
            asyncio.run(come_and_go(target, range(done, total)))
            done = total
            time.sleep(1)
            sizes.append(megabytes(target.process))
            print(
                f"After {total} conversations ({target.stored_answers()} stored): {sizes[-1]:.0f} MB",
                flush=True,
            )
    print(f"Last / first: {sizes[-1] / sizes[0]:.2f} (target 1.20)")


async def stay(target, chats):
    """Megabytes that the server gains while so many tabs, each with one answer, stay open."""

    async def keep_opening():
        for _ in waiting:
            chat = await tabs.enter_async_context(open_chat(session, target))
            await chat.say()
            if not await chat.read_answer():
                raise SystemExit("A conversation did not get its answer.")
            readers.append(asyncio.create_task(chat.until("reload")))  # It answers the server's pings.

    await come_and_go(target, range(4 * _AT_ONCE))
    before, waiting, readers = megabytes(target.process), iter(range(chats)), []
    async with browsers(target) as session, AsyncExitStack() as tabs:
        await asyncio.gather(*(keep_opening() for _ in range(_AT_ONCE)))
        gained = megabytes(target.process) - before
        for reader in readers:
            if not reader.cancel():
                raise SystemExit("The server closed a tab that should have stayed open.")
        await asyncio.wait(readers)
    return gained


def open_tabs(chats):
    with model_server() as model, frontdesk(model) as target:
        print(f"Each of {chats} open chats: {asyncio.run(stay(target, chats)) * 1000 / chats:.0f} kB")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--conversations", type=int, default=10_000)
    parser.add_argument("--open", type=int, metavar="CHATS", help="instead, weigh so many open chats")
    options = parser.parse_args()
    if options.open:
        open_tabs(options.open)
    else:
        idle()
        churn(options.conversations)


if __name__ == "__main__":
    main()
