"""Writes a format version's database and recording, once, from the workspace already in its folder.

python -m tests.formats.freeze tests/formats/2
"""

import asyncio
import json
import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from chat_app.desk.access import OWNER
from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from chat_app.store import backups
from tests.support.accounts import add_account
from tests.support.command import frontdesk
from tests.support.model_server import ModelServer, calls
from tests.support.workspaces import converse

ORDER = [calls("ask_till", question="Is 88 paid?"), calls("find_order", number=88)]


async def nothing_fails(_):
    return []


async def live(desk, folder, server):
    chat, handed = await converse(desk, folder), await converse(desk, folder)
    await desk.releases.publish(OWNER, "shop", (), nothing_fails)
    server.script(
        *ORDER,
        calls("search_docs", query="refund days"),
        "Paid. A refund takes five days [1].",
        calls("remember", note="Ada likes tea."),
        calls("write_file", name="order.md", content="Order 88, año 好"),
        "It is paid, and a refund takes five days [1].",
    )
    first = await chat.ask("Is order 88 paid? My card is 4242 4242 4242 4242.")
    await desk.threads.rate(chat.person, first.id, 1)
    server.script(calls("ask_till", question="Refund it."), calls("refund", number=88))
    await chat.ask("Refund it.")
    server.script(calls("hand_off", reason="Wants a person."))
    await handed.ask("A person, please.")
    olga = desk.person("shop", "olga")
    await desk.hand_offs.claim(olga, handed.thread)
    await desk.hand_offs.reply(olga, handed.thread, "Olga here.")
    await add_account(desk, "root", shop="admin")
    return {
        name: [turn.to_json() for turn in await desk.threads.read_turns(OWNER, each.thread)]
        for name, each in (("waiting", chat), ("handed_off", handed))
    }


async def freeze(version, home):
    with ModelServer(*ORDER, "Paid.", "It is paid.") as server:
        os.environ.update(server.env, FRONTDESK_HOME=str(home / "recording"))
        recorded = frontdesk("test", version / "shop", "--record")
        assert recorded.returncode == 0, recorded.stdout + recorded.stderr
        async with Desk.open(Config(home=home, database_url=None), Mode(local=True)) as desk:
            turns = await live(desk, version / "shop", server)
            backups.back_up(desk.db.url, home / "backup.db")
    (version / "turns.json").write_text(json.dumps(turns, indent=1) + "\n", encoding="utf-8")
    with closing(sqlite3.connect(home / "backup.db")) as database:
        database.execute("UPDATE workspaces SET folder = '/srv/shop'")
        (version / "database.sql").write_text("\n".join(database.iterdump()) + "\n", encoding="utf-8")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        asyncio.run(freeze(Path(sys.argv[1]).resolve(), Path(scratch)))
