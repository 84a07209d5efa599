"""A PostgreSQL server of one's own, to restart, crash or starve of disk."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

from tests.production.programs import find, free_port, wait_for


@contextmanager
def open_folder():
    """A scratch folder that other users can enter, as they cannot pytest's."""
    with TemporaryDirectory(prefix="frontdesk-") as name:
        Path(name).chmod(0o755)
        yield Path(name)


class Cluster:
    """`with Cluster(folder) as postgres:` serves an empty database at `postgres.url`."""

    def __init__(self, folder):
        self._initdb = find("initdb").resolve()
        self._data = folder / "postgres"
        self._port = free_port()
        # PostgreSQL refuses to run as root.
        self.owner = {"user": "postgres", "group": "postgres", "cwd": "/"} if os.geteuid() == 0 else {}
        self.url = f"postgresql://postgres@127.0.0.1:{self._port}/postgres"
        self.process = None

    def __enter__(self):
        self._data.mkdir()
        if self.owner:
            shutil.chown(self._data, "postgres")
        options = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync", "--wal-segsize=1"]
        subprocess.run(
            [self._initdb, *options, self._data], check=True, stdout=subprocess.DEVNULL, **self.owner
        )
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(crash=True)

    def start(self):
        """Returns once it answers. It may be running already, or about to give up."""
        assert wait_for(self._answers), "PostgreSQL did not start."

    def stop(self, crash=False):
        self.process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self.process.wait()

    def _answers(self):
        if self.process is None or self.process.poll() is not None:
            where = ["-D", self._data, "-h", "127.0.0.1", "-p", str(self._port), "-k", ""]
            self.process = subprocess.Popen(
                [self._initdb.with_name("postgres"), *where], stderr=subprocess.DEVNULL, **self.owner
            )
        try:
            psycopg.connect(self.url, connect_timeout=5).close()
        except psycopg.OperationalError:
            return False
        return True
