"""With TEST_POSTGRES_URL set to a server's address, tests run on PostgreSQL in place of SQLite."""

import os
import secrets
from contextlib import ExitStack, contextmanager

import pytest
from sqlalchemy import make_url

SERVER = os.environ.get("TEST_POSTGRES_URL")

needs_postgres = pytest.mark.skipif(not SERVER, reason="TEST_POSTGRES_URL names no PostgreSQL server")


_of_servers = {}
KEPT = ExitStack()
"""Drops the shared servers' schemas when the tests end."""


def database_for(home):
    """The test's own database, or one that lasts, for a server that several tests share."""
    if home not in _of_servers:
        _of_servers[home] = os.environ.get("FRONTDESK_DATABASE_URL") or KEPT.enter_context(
            database_if_asked()
        )
    return _of_servers[home]


@contextmanager
def database_if_asked():
    """The address of an empty schema, or None for SQLite. A schema is far quicker to make than a database."""
    if not SERVER:
        yield None
        return
    import psycopg

    name = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(SERVER, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {name}")
        try:
            url = make_url(SERVER).update_query_dict({"options": f"-csearch_path={name}"})
            yield url.render_as_string(hide_password=False)
        finally:
            connection.execute(f"DROP SCHEMA {name} CASCADE")
