"""The two servers, each a real process with a store of its own and one person signed in."""

import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil
from sqlalchemy import Boolean, Column, Engine, MetaData, Table, Text, Uuid, create_engine, make_url, text

from benchmarks.chats.cpu import cpu_seconds_under
from benchmarks.turns import heavy
from benchmarks.turns.ours import environment, write_workspace
from chat_app.store.database import database_url
from tests.support.accounts import ACCOUNTS_ON, add_accounts
from tests.support.server import Server

_START_SECONDS = 120


@dataclass
class Target:
    address: str
    cookies: dict
    process: psutil.Process
    store: Engine
    answers_query: str

    def cpu_seconds(self):
        return cpu_seconds_under(self.process)

    def stored_answers(self):
        with self.store.connect() as connection:
            return connection.scalar(text(self.answers_query))


@contextmanager
def _store(postgres):
    """A scratch folder, and an engine for a new database: SQLite there, or one on that PostgreSQL server."""
    with TemporaryDirectory() as folder, _database(postgres) as url:
        engine = create_engine(database_url(url, Path(folder)))
        try:
            yield Path(folder), engine
        finally:
            engine.dispose()


@contextmanager
def _database(postgres):
    if not postgres:
        yield None
        return
    import psycopg

    name = f"bench_{secrets.token_hex(6)}"
    with psycopg.connect(postgres, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield make_url(postgres).set(database=name).render_as_string(hide_password=False)
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def frontdesk(model_url, postgres=None, variant="compatible"):
    """With its default settings."""
    with _store(postgres) as (folder, store):
        env = ACCOUNTS_ON | environment(model_url, variant)
        env["FRONTDESK_DATABASE_URL"] = store.url.render_as_string(hide_password=False)
        cookies = add_accounts(folder, env, alex={"bench": "user"})["alex"].cookies
        if variant == "heavy":
            with store.begin() as connection:
                heavy.fill_ledger(connection)
        with Server(folder, write_workspace(folder, model_url, variant), env=env) as server:
            answers = "SELECT count(*) FROM turns WHERE status = 'completed'"
            yield Target(
                f"{server.url}/chat/bench/alex", cookies, psutil.Process(server.process.pid), store, answers
            )


@contextmanager
def plain_chainlit(model_url, postgres=None):
    with _store(postgres) as (folder, store), (folder / "log").open("w") as log:
        _create_chainlits_tables(store)
        url = store.url.set(drivername="postgresql+asyncpg" if postgres else "sqlite+aiosqlite")
        env = {
            "STORE_URL": url.render_as_string(hide_password=False),
            "MODEL_URL": model_url,
            "CHAINLIT_AUTH_SECRET": secrets.token_hex(32),
            "PYTHONPATH": str(Path(__file__).parents[2]),
        }
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        app = Path(__file__).with_name("plain_app.py")
        command = [sys.executable, "-m", "chainlit", "run", str(app), "--headless", "--port", str(port)]
        process = subprocess.Popen(command, env=os.environ | env, cwd=folder, stdout=log, stderr=log)
        try:
            address = f"http://127.0.0.1:{port}"
            if not (cookies := _sign_in(address, process)):
                raise SystemExit(f"The plain app did not start:\n{(folder / 'log').read_text()}")
            answers = "SELECT count(*) FROM steps WHERE type = 'assistant_message'"
            yield Target(address, cookies, psutil.Process(process.pid), store, answers)
        finally:
            process.kill()
            process.wait()


def _sign_in(address, process):
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.ConnectError):
            return dict(httpx.post(f"{address}/auth/header", timeout=60, trust_env=False).cookies)
        time.sleep(0.2)
    return None


def _create_chainlits_tables(store):
    """The columns that its data layer writes, which it does not create."""
    key = Text if store.name == "sqlite" else Uuid
    tables = MetaData()

    def table(name, texts, flags=""):
        typed = {Text: texts, Boolean: flags}
        columns = [Column(each, kind) for kind, names in typed.items() for each in names.split()]
        Table(name, tables, Column("id", key, primary_key=True), *columns)

    table("users", "identifier metadata createdAt")
    table("threads", "createdAt name userId userIdentifier tags metadata")
    table(
        "steps",
        "name type threadId parentId metadata tags input output createdAt command modes start end generation "
        "showInput language",
        "streaming waitForAnswer isError defaultOpen autoCollapse",
    )
    tables.create_all(store)
    if store.name == "sqlite":
        with store.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
