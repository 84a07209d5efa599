"""The shipped nginx file with several replicas under one name, as `REPLICAS_EACH` gives it."""

import secrets
from contextlib import ExitStack

import httpx

from tests.production.cluster import Cluster, open_folder
from tests.production.nginx import COOKIE, Nginx
from tests.production.programs import PATIENCE, find_library, free_port, start_together, wait_for
from tests.support.accounts import add_accounts
from tests.support.server import ChatSocket, Server
from tests.support.workspaces import write_workspace


def test_every_replica_of_a_group_is_used_and_a_browser_stays_on_one():
    find_library("libnss_wrapper.so")
    with ExitStack() as stack:
        folder, port = stack.enter_context(open_folder()), free_port()
        nginx = Nginx(folder)
        shop = write_workspace(folder / "shop", {"front": {"files": "read"}})
        env = {"FRONTDESK_DATABASE_URL": stack.enter_context(Cluster(folder)).url}
        env["FRONTDESK_PUBLIC_URL"] = nginx.url
        ana = add_accounts(folder / "command", env, ana={"shop": "user"})["ana"]
        replicas = [Server(folder / name, shop, env=env) for name in "abc"]
        for number, replica in enumerate(replicas, 1):
            replica.host, replica.port = f"127.0.0.{number}", port
        start_together(stack, replicas)
        stack.enter_context(nginx.before_groups(replicas[:2], replicas[2:]))
        address = f"{nginx.url}/chat/shop/ana"

        for replica in replicas:
            cookies = ana.cookies | {COOKIE: nginx.cookie_for(replica)["value"]}
            headers = {"user-agent": (agent := secrets.token_hex(4)), "origin": nginx.url}
            with (
                httpx.Client(cookies=cookies, headers=headers, timeout=PATIENCE, trust_env=False) as browser,
                ChatSocket(address, cookies=cookies, headers=headers) as tab,
            ):
                assert tab.ask("Hello")["status"] == "completed"
                for _ in range(4):
                    browser.post(
                        f"{address}/project/file?session_id={tab.session_id}",
                        files={"file": ("receipt.txt", b"One lamp.")},
                    ).raise_for_status()

            assert wait_for(lambda agent=agent: len(nginx.requests(agent)) == 5)
            assert {request["replica"] for request in nginx.requests(agent)} == {f"{replica.host}:{port}"}
