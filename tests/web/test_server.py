import signal
import socket
import sys

import pytest

from chat_app.desk.errors import Refused
from chat_app.web.server import listen
from tests.support.model_server import MODEL, Answer, ModelServer
from tests.support.server import ChatSocket, Server
from tests.support.workspaces import write_workspace


def test_a_busy_port_is_named_with_the_way_out():
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        with pytest.raises(Refused, match=f"Port {port} is in use.*--port {port + 1}"):
            listen("127.0.0.1", port)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send these signals to one process.")
@pytest.mark.parametrize(("sent", "status"), [(signal.SIGTERM, "completed"), (signal.SIGINT, "cancelled")])
def test_sigterm_lets_a_turn_finish_and_ctrl_c_stops_it(tmp_path, sent, status):
    folder = write_workspace(tmp_path / "shop", {"front": {}}, model=MODEL)
    with (
        ModelServer(Answer("One two three.", stall_after=1)) as model,
        Server(tmp_path / "home", folder, env=model.env) as server,
        ChatSocket(f"{server.url}/chat/shop/guest") as chat,
    ):
        chat.say("Count.")
        assert model.stalled.wait(60)

        server.process.send_signal(sent)
        if sent == signal.SIGTERM:
            refusal = ""
            while "busy" not in refusal:
                chat.say("More.")
                refusal = chat.until("new_message", '"isError": true')["output"]
            model.release()

        chat.until("window_message", f'"status": "{status}"')
        assert server.process.wait(60) == 0
        assert "Traceback" not in server.output


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells another process's limits.")
def test_the_server_raises_its_own_limit_on_open_files(tmp_path):
    import resource

    before = _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1000, hard))
    try:
        with Server(tmp_path / "home", write_workspace(tmp_path / "shop", {"front": {}})) as server:
            soft, _ = resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)

    assert soft == min(hard, 1_048_576)
