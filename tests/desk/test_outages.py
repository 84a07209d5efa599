"""The database stays away for longer than a turn waits for it."""

import pytest

from chat_app.desk.config import Mode
from chat_app.desk.conversations.turn_host import TurnHost
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.store import database
from chat_app.store.database import Database, StoreUnavailable
from tests.support.workspaces import converse, write_workspace


async def test_a_message_that_could_not_be_stored_is_refused_so_that_its_sender_keeps_it(
    tmp_path, monkeypatch
):
    folder, accept = write_workspace(tmp_path / "bank", {"teller": {}}), TurnHost.accept

    async def disk_is_full(*_, **__):
        raise StoreUnavailable("full")

    async with Desk.open(mode=Mode(local=True)) as desk:
        chat = await converse(desk, folder)
        with monkeypatch.context() as outage:

            def fill_the_disk(host):
                outage.setattr(Database, "_write", disk_is_full)
                accept(host)

            outage.setattr(database, "_RETRY_SECONDS", 0)
            outage.setattr(TurnHost, "accept", fill_the_disk)
            with pytest.raises(Refused) as refusal:
                await desk.send(chat.person, chat.thread, "Pay my rent.")

        assert refusal.value.reason == "unavailable"
        assert [turn.message for turn in await desk.threads.read_turns(chat.person, chat.thread)] == [""]
