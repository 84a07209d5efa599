"""Runs the migrations. Safe for several processes to do at once."""

import pkgutil
import threading
from importlib import import_module
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, Engine, MetaData, inspect, text

from chat_app import store
from chat_app.store.base import metadata
from chat_app.store.database import StoreUnavailable, begin_writing

MIGRATIONS = Path(__file__).parent / "migrations"
_LOCK_KEY = 0x66726F6E
_ALEMBIC_LOCK = threading.Lock()  # Alembic's context is a module global.


def all_tables() -> MetaData:
    for module in pkgutil.iter_modules(store.__path__):
        import_module(f"{store.__name__}.{module.name}")
    return metadata


def migrate(engine: Engine) -> None:
    # A revision is its file's number, so an up-to-date database is known without importing Alembic.
    revisions = sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
    if engine.dialect.name == "sqlite":
        # Switching to WAL does not wait for other processes, as other statements do.
        with FileLock(f"{engine.url.database}.lock"), engine.connect() as connection:
            # Its row is read, since SQLite refuses a DROP while a cursor is open.
            connection.exec_driver_sql("PRAGMA journal_mode=WAL").one()
    with engine.begin() as connection:
        if (current := _revision(connection)) == revisions[-1]:
            return
        if current and current not in revisions:
            raise StoreUnavailable("It was written by a newer Frontdesk. Upgrade this one.")
        begin_writing(connection)
        if connection.dialect.name == "postgresql":
            connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": _LOCK_KEY})
        _upgrade(connection)


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with _ALEMBIC_LOCK:
        command.upgrade(config, "head")
