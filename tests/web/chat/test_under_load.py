"""More turns than the server will run, and readers that stop reading, over the real socket."""

from contextlib import suppress

import httpx
import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.model_server import DONE, MODEL, Answer, ModelServer, delta
from tests.support.server import ChatSocket, Server
from tests.support.workspaces import write_workspace


@pytest.fixture(scope="module")
def model():
    with ModelServer() as model:
        yield model


@pytest.fixture(scope="module")
def address(tmp_path_factory, model):
    """Of a server that runs two turns at once."""
    folder = tmp_path_factory.mktemp("load")
    shop = write_workspace(folder / "shop", {"front": {}}, model=MODEL)
    with Server(folder / "home", shop, env=model.env | {"FRONTDESK_MAX_TURNS": "2"}) as server:
        yield f"{server.url}/chat/shop/guest"
        assert "Traceback" not in server.output


@pytest.fixture
def long_thread(address, model):
    """Drawing it a dozen times fills every buffer between the server and a reader."""
    model.script(Answer(raw=delta("stop", content="🙂" * 40_000) + DONE), "Still here.")
    with ChatSocket(address) as chat:
        return chat.ask("Say a lot.")["thread"]


def ask_to_redraw(chat):
    chat.emit("window_message", {"depth": "simple"})


def titles(address):
    query = {"pagination": {"first": 50}, "filter": {}}
    listed = httpx.post(f"{address}/project/threads", json=query, timeout=120, trust_env=False)
    return [thread["name"] for thread in listed.json()["data"]]


def test_past_capacity_a_new_turn_is_told_to_try_again_and_running_ones_finish(address, model):
    model.script(Answer("One two three.", stall_after=1))
    with ChatSocket(address) as first, ChatSocket(address) as second, ChatSocket(address) as third:
        for chat in (first, second):
            chat.say("Count.")
            chat.until("new_message", "One")
        before = titles(address)

        third.say("Count too.")

        third.until("window_message", '"waiting"')
        assert "busy right now" in third.until("new_message", '"isError": true')["output"]
        third.until("window_message", '"unsent"')
        assert titles(address) == before
        model.release()
        for chat in (first, second):
            assert (
                chat.until("window_message", '"completed"')["frontdesk"]["state"]["news"] == "One two three."
            )
        assert third.ask("Count too.")["news"] == "One two three."


def test_a_reader_that_falls_behind_holds_up_nobody_and_catches_up(address, long_thread):
    with ChatSocket(address, long_thread) as slow, ChatSocket(address, long_thread) as keen:
        keen.until("first_interaction")
        for _ in range(14):
            for chat in (slow, keen):
                ask_to_redraw(chat)
            keen.until("first_interaction")

        keen.say("Hello?")

        keen.until("window_message", '"news": "Still here."')
        slow.until("window_message", '"news": "Still here."')


def test_the_server_keeps_only_so_much_for_a_reader_that_asks_and_never_reads(address, long_thread):
    asked = 80
    with ChatSocket(address, long_thread) as deaf, ChatSocket(address, long_thread) as keen:
        for _ in range(asked):
            with suppress(ConnectionClosed):
                ask_to_redraw(deaf)
            ask_to_redraw(keen)
            keen.until("first_interaction")
            keen.events.clear()

        # Whatever was kept arrives now, and then the end of the connection.
        with pytest.raises(ConnectionClosed):
            for _ in range(asked):
                deaf.until("resume_thread")
