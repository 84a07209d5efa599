"""Real PgBouncer with the manual's settings, before a PostgreSQL that has its default limits."""

import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg
from psycopg.rows import dict_row
from sqlalchemy import make_url

from tests.production.cluster import Cluster, open_folder
from tests.production.programs import find, free_port, wait_for

MANUAL = Path(__file__).parents[2] / "docs" / "deployment.md"
ADDRESSES = """
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
[databases]
postgres = host=127.0.0.1 port={server} user=postgres
"""


@dataclass
class PgBouncer:
    url: str
    direct_url: str

    def show(self, what):
        """From its console, about our database."""
        with psycopg.connect(self.url, dbname="pgbouncer", autocommit=True, row_factory=dict_row) as console:
            return [row for row in console.execute(f"SHOW {what}") if row["database"] == "postgres"]

    def server_connections(self):
        """As PostgreSQL counts them, without the one that asks."""
        count = "SELECT count(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'"
        with psycopg.connect(self.direct_url) as connection:
            return connection.execute(count).fetchone()[0]


@contextmanager
def pgbouncer(**changed):
    program, port = find("pgbouncer"), free_port()
    text = re.search(r"```ini\n(\[pgbouncer\].*?)```", MANUAL.read_text(encoding="utf-8"), re.S)[1]
    for name, value in changed.items():
        text, found = re.subn(f"{name} = .*", f"{name} = {value}", text)
        assert found
    with open_folder() as folder, Cluster(folder) as postgres:
        settings = folder / "pgbouncer.ini"
        settings.write_text(text + ADDRESSES.format(server=make_url(postgres.url).port, port=port))
        with subprocess.Popen([program, "-q", settings], **postgres.owner) as process:
            try:
                url = f"postgresql://postgres@127.0.0.1:{port}/postgres"
                assert wait_for(lambda: _answers(url))
                yield PgBouncer(url, postgres.url)
            finally:
                process.kill()


def _answers(url):
    try:
        psycopg.connect(url, connect_timeout=5).close()
    except psycopg.OperationalError:
        return False
    return True
