"""Two servers on one database, and the things that can happen to them. Only its own processes and folder."""

import errno
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil

from tests.production.cluster import Cluster, open_folder
from tests.production.programs import find, start_together
from tests.support.server import Server

WORKSPACE = Path(__file__).parent / "bank"


class Site:
    """Each fault is a context manager: entering breaks something, and leaving mends it."""

    def __init__(self, database, env, tmpfs):
        self._database, self._env, self._tmpfs = database, env, tmpfs
        self._prlimit = None if tmpfs else find("prlimit")
        self._postgres = None
        self._past_output = []

    def __enter__(self):
        with ExitStack() as stack:
            folder = stack.enter_context(open_folder())
            self._disk = folder / "disk"
            self._disk.mkdir()
            if self._tmpfs:
                subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256m", "tmpfs", self._disk], check=True)
                stack.callback(subprocess.run, ["umount", self._disk], check=True)
            if self._database == "postgresql":
                self._postgres = stack.enter_context(Cluster(self._disk))
            self.url = self._postgres.url if self._postgres else f"sqlite:///{self._disk}/frontdesk.db"
            env = self._env | {"FRONTDESK_DATABASE_URL": self.url, "FRONTDESK_MODEL_TIMEOUT": "2"}
            self.servers = [Server(folder / name, WORKSPACE, env=env | {"SERVER": name}) for name in "ab"]
            start_together(stack, self.servers)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    @property
    def output(self):
        return "".join([*self._past_output, *map(_output_of, self.servers)])

    @contextmanager
    def killed(self, writer, dice):
        server = next(
            (each for each in self.servers if each.env["SERVER"] == writer), dice.choice(self.servers)
        )
        self._kill(server)
        yield
        server.start()

    @contextmanager
    def all_crashed(self, writer, dice):
        """No server is left to store again what PostgreSQL had not yet written."""
        for server in self.servers:
            self._kill(server)
        if self._postgres:
            self._postgres.stop(crash=True)
        yield
        if self._postgres:
            self._postgres.start()
        with ThreadPoolExecutor() as pool:
            list(pool.map(Server.start, self.servers))

    def _kill(self, server):
        server.kill()
        self._past_output.append(_output_of(server))

    @contextmanager
    def database_away(self, writer, dice):
        """PostgreSQL is shut down or crashes. SQLite has no server, so another program locks it."""
        if self._postgres:
            self._postgres.stop(crash=dice.random() < 0.5)
            yield
            self._postgres.start()
        else:
            with closing(sqlite3.connect(self._disk / "frontdesk.db", timeout=60)) as intruder:
                intruder.execute("BEGIN IMMEDIATE")
                yield

    @contextmanager
    def disk_full(self, writer, dice):
        with self._filled() if self._tmpfs else self._limited():
            yield
        if self._postgres:
            self._postgres.start()  # It shuts itself down when it cannot write its log.

    @contextmanager
    def _filled(self):
        filler = self._disk / "filler"
        with filler.open("wb", buffering=0) as file:
            try:
                while True:
                    file.write(bytes(1 << 20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
        yield
        filler.unlink()

    @contextmanager
    def _limited(self):
        self._limit_file_size("0")
        yield
        self._limit_file_size("unlimited")

    def _limit_file_size(self, size):
        def limit(process, **owner):
            command = [self._prlimit, f"--pid={process.pid}", f"--fsize={size}:"]
            subprocess.run(command, stderr=subprocess.DEVNULL, **owner)  # It may have just ended.

        if not self._postgres:
            for server in self.servers:
                limit(server.process)
        elif self._postgres.process.poll() is None:
            limit(self._postgres.process, **self._postgres.owner)
            with suppress(psutil.NoSuchProcess):
                for child in psutil.Process(self._postgres.process.pid).children():
                    limit(child, **self._postgres.owner)


def _output_of(server):
    return f"== Server {server.env['SERVER']}, process {server.process.pid}\n{server.output}"
