"""Copies a consistent snapshot of the store, for a backup, a restore or a move to PostgreSQL."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import URL, Connection, Engine, Table, func, insert, inspect, select, update
from sqlalchemy.exc import DBAPIError

from chat_app.store.approvals import approvals
from chat_app.store.database import StoreUnavailable, begin_writing, make_engine
from chat_app.store.schema import all_tables, migrate

_TRANSIENT_TABLES = {"processes", "presence", "signals", "arrivals", "reservations"}
"""These describe processes that are running now, and mean nothing in a copy."""
_BATCH_ROWS = 500


class CopyRefused(Exception):
    pass


def back_up(source: URL, file: Path) -> int:
    """Copies either kind of database into one SQLite file, which is created atomically."""
    if file.exists():
        raise CopyRefused(f"{file} exists already. Choose another name.")
    if not file.parent.is_dir():
        raise CopyRefused(f"There is no folder {file.parent}. Create it, or choose another.")
    with TemporaryDirectory(dir=file.parent) as scratch:
        partial = Path(scratch) / "backup.db"
        conversations = copy(source, _sqlite_url(partial))
        partial.chmod(0o600)
        partial.rename(file)
    return conversations


def restore(file: Path, target: URL) -> int:
    """Open approvals expire: they may have been approved since the backup, and must not run twice."""
    if not file.is_file():
        raise CopyRefused(f"There is no file {file}.")
    with TemporaryDirectory() as scratch:
        # A backup from an earlier release is migrated, and the original must not change.
        source = _sqlite_url(Path(shutil.copyfile(file, Path(scratch) / "backup.db")))
        with _open_engine(source) as engine:
            if not _is_a_store(engine):
                raise CopyRefused(f"{file} is not a Frontdesk backup. `frontdesk backup` writes one.")
            migrate(engine)
            with engine.begin() as connection:
                connection.execute(update(approvals).where(approvals.c.state == "open").values(expires_at=0))
        return copy(source, target)


def copy(source: URL, target: URL) -> int:
    """Returns how many conversations were copied. The target must be empty, and stays so if this fails."""
    tables = [table for table in all_tables().sorted_tables if table.name not in _TRANSIENT_TABLES]
    with _open_engine(source) as old, _open_engine(target) as new:
        if not _is_a_store(old):
            raise CopyRefused("There is nothing to copy: check FRONTDESK_HOME and FRONTDESK_DATABASE_URL.")
        migrate(old)
        migrate(new)
        with _snapshot(old) as reading, new.begin() as writing:
            begin_writing(writing)
            if any(writing.scalar(select(1).select_from(table).limit(1)) for table in tables):
                raise CopyRefused("The database to copy into is not empty. Give a new one.")
            for table in tables:
                _copy_table(table, reading, writing)
            return writing.scalar(select(func.count()).select_from(all_tables().tables["threads"])) or 0


def _copy_table(table: Table, reading: Connection, writing: Connection) -> None:
    rows = reading.execute(select(table), execution_options={"yield_per": _BATCH_ROWS})
    for batch in rows.partitions():
        writing.execute(insert(table), [dict(zip(table.c.keys(), row, strict=True)) for row in batch])


def _is_a_store(engine: Engine) -> bool:
    if engine.dialect.name == "sqlite":
        path = Path(engine.url.database or "")
        if not path.is_file():
            return False
        with path.open("rb") as file:
            if file.read(6) != b"SQLite":
                return False
    return {"alembic_version", "threads"} <= set(inspect(engine).get_table_names())


@contextmanager
def _snapshot(engine: Engine) -> Iterator[Connection]:
    with engine.connect() as connection:
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN")
        else:
            connection.execution_options(isolation_level="REPEATABLE READ")
        yield connection


@contextmanager
def _open_engine(url: URL) -> Iterator[Engine]:
    engine = make_engine(url)
    try:
        yield engine
    except DBAPIError as error:
        raise StoreUnavailable.of(error) from error
    finally:
        engine.dispose()


def _sqlite_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path))
