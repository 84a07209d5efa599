"""Lets a test set a variable while a desk's threads connect to PostgreSQL.

libpq reads the environment as it connects, and before glibc 2.41 a `setenv` meanwhile can crash the process.
"""

import os
import threading

import psycopg
import pytest


@pytest.fixture(scope="session", autouse=True)
def _set_variables_between_connections():
    connect, putenv = psycopg.connect, os.putenv
    changed, connecting = threading.Condition(), set()

    def counted_connect(*args, **options):
        with changed:
            connecting.add(threading.get_ident())
        try:
            return connect(*args, **options)
        finally:
            with changed:
                connecting.remove(threading.get_ident())
                changed.notify_all()

    def waiting_putenv(name, value):
        with changed:
            changed.wait_for(lambda: not connecting)
            putenv(name, value)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(psycopg, "connect", counted_connect)
        patch.setattr(os, "putenv", waiting_putenv)
        yield
