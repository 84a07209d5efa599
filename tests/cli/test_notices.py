"""What the server prints as it starts."""

import socket
import time

from tests.support.server import Server
from tests.support.workspaces import write_workspace

RULES = {"knowledge/rules/a.md": "Dogs are welcome in the garden, and in all of the rooms."}


def test_with_no_network_one_line_names_every_workspace_that_searches_by_words(tmp_path):
    folders = [
        write_workspace(tmp_path / name, {"clerk": {"knowledge": ["rules"]}}, files=RULES)
        for name in ("inn", "lodge")
    ]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "HF_HUB_CACHE": str(tmp_path / "models"),
            "FRONTDESK_EMBEDDINGS": "",
        }
        with Server(tmp_path / "home", *folders, env=env) as server:
            deadline = time.monotonic() + 60
            while "words alone" not in server.output and time.monotonic() < deadline:
                time.sleep(0.05)

    assert "inn, lodge: search uses words alone" in server.output
    assert server.output.count("words alone") == 1
