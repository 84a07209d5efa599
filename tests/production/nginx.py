"""Real nginx, with the configuration that we ship."""

import json
import os
import secrets
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.production.programs import PATIENCE, find, find_library, free_port, wait_for

SHIPPED = Path(__file__).parents[2] / "deploy" / "nginx.conf"
COOKIE = "frontdesk_replica"


class Nginx:
    def __init__(self, folder):
        self._program = find("nginx")
        self._folder = folder
        self._log = folder / "access.log"
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"

    def before(self, replicas):
        """One replica in each group."""
        return self._running({f"frontdesk-{n}:8000": _address(each) for n, each in enumerate(replicas, 1)})

    def before_groups(self, *groups):
        """The replicas share a port, and a group's name resolves to all its addresses, as under Compose."""
        lines = [f"{each.host} frontdesk-{n}\n" for n, group in enumerate(groups, 1) for each in group]
        (hosts := self._folder / "hosts").write_text("".join(lines), encoding="utf-8")
        env = {"LD_PRELOAD": str(find_library("libnss_wrapper.so")), "NSS_WRAPPER_HOSTS": str(hosts)}
        return self._running({":8000": f":{groups[0][0].port}"}, os.environ | env)

    @contextmanager
    def _running(self, addresses, env=None):
        """Only addresses are changed: its own, the replicas', and that of its scratch files."""
        addresses |= {"/tmp/nginx": f"{self._folder}/nginx", "listen 8080": f"listen 127.0.0.1:{self._port}"}
        text = SHIPPED.read_text(encoding="utf-8")
        for shipped, ours in addresses.items():
            assert shipped in text
            text = text.replace(shipped, ours)
        (configuration := self._folder / "nginx.conf").write_text(text, encoding="utf-8")
        command = [self._program, "-e", "stderr", "-c", configuration, "-g", "daemon off;"]
        with self._log.open("a") as log, subprocess.Popen(command, stdout=log, env=env) as process:
            try:
                wait_for(lambda: (self._folder / "nginx.pid").exists() or process.poll() is not None)
                assert process.poll() is None, "nginx did not start."
                yield self
            finally:
                process.terminate()

    def requests(self, agent):
        """From nginx's own log, which has a socket once it has closed."""
        lines = self._log.read_text(encoding="utf-8").split("\n")[:-1]
        return [request for request in map(json.loads, lines) if request["agent"] == agent]

    def served(self, agent, replica):
        """The requests of that User-Agent which went to this replica first."""
        return [r for r in self.requests(agent) if r["replica"].split(", ")[0] == _address(replica)]

    def cookie_for(self, replica):
        """A value of nginx's cookie that leads there, once nginx believes it to be up."""

        def try_one():
            value = secrets.token_hex(8)
            headers = {"user-agent": value, "cookie": f"{COOKIE}={value}"}
            httpx.get(f"{self.url}/healthz", headers=headers, timeout=PATIENCE, trust_env=False)
            return wait_for(lambda: self.requests(value)) and self.served(value, replica) and value

        return {"name": COOKIE, "value": wait_for(try_one), "url": self.url}


def _address(replica):
    return f"{replica.host}:{replica.port}"
