"""Runs queries in threads, off the event loop. Each call is one transaction."""

import asyncio
import logging
import sqlite3
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError
from tenacity import (
    AsyncRetrying,
    RetryError,
    retry_if_exception_type,
    retry_if_not_result,
    stop_after_attempt,
    stop_after_delay,
    wait_fixed,
)

from chat_app.store.at_commit import collecting
from chat_app.store.base import replace_unstorable
from chat_app.store.sqlite_scrubber import Scrubber, notice_erasure

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")
Job = tuple[Callable[[Connection], Any], Future[Any]]

CONNECTIONS = 4
"""To PostgreSQL, at most. Each is opened when it is first needed."""
_SQLITE_READERS = 6
_RETRY_SECONDS = 20
_IDLE_TIMEOUT = "idle_in_transaction_session_timeout = '60s'"
_SCRUB_ATTEMPTS = 5
_SCRUB_INTERVAL_SECONDS = 3
_scrub_later = ContextVar("scrub_later", default=False)


class StoreUnavailable(Exception):
    """The database is down, locked or full. The text names no query and no password."""

    @classmethod
    def of(cls, error: DBAPIError) -> "StoreUnavailable":
        return cls(str(error.orig).strip().partition("\n")[0])


async def with_retries(attempt: Callable[[], Awaitable[T]]) -> T:
    """Retries while the database restarts. `attempt` must be safe to repeat."""
    with suppress(StoreUnavailable):  # Nearly every call succeeds at once, and so need not pay for tenacity.
        return await attempt()
    retrying = AsyncRetrying(
        retry=retry_if_exception_type(StoreUnavailable),
        stop=stop_after_delay(_RETRY_SECONDS),
        wait=wait_fixed(0.25),
        reraise=True,
    )

    async def call() -> T:  # tenacity would not await what a lambda returns.
        return await attempt()

    return await retrying(call)


def database_url(given: str | None, home: Path) -> URL:
    if given is None:
        return URL.create("sqlite", database=str(home / "frontdesk.db"))
    try:
        url = make_url(given)
    except ArgumentError:
        url = None
    if url and url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url and url.get_backend_name() == "sqlite" and url.database:
        return url.set(drivername="sqlite")
    raise StoreUnavailable("Its address should look like postgresql://user:password@host/name.")


def make_engine(url: URL, connections: int = CONNECTIONS) -> Engine:
    engine = _engine(url, connections)
    event.listen(engine, "before_cursor_execute", replace_unstorable, retval=True)
    return engine


def _engine(url: URL, connections: int) -> Engine:
    if url.get_backend_name() != "sqlite":
        arguments = {} if "connect_timeout" in url.query else {"connect_timeout": 10}
        engine = create_engine(url, pool_size=connections, hide_parameters=True, connect_args=arguments)
        event.listen(engine, "do_connect", _connect_to_postgres)
        return engine
    engine = create_engine(
        url, pool_size=_SQLITE_READERS + 1, hide_parameters=True, connect_args={"timeout": 30}
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = None
        connection.execute("PRAGMA foreign_keys=ON")
        connection.execute("PRAGMA secure_delete=ON")

    return engine


def _connect_to_postgres(dialect: Any, record: Any, args: list[Any], options: dict[str, Any]) -> Any:
    connection = dialect.connect(*args, **options)
    backend, has_no_timeout = connection.execute(
        "SELECT pg_backend_pid(), source = 'default' FROM pg_settings "
        "WHERE name = 'idle_in_transaction_session_timeout'"
    ).fetchone()
    # A pooler makes up the process id that it announces, and may run each transaction in another session.
    if is_pooled := backend != connection.info.backend_pid:
        connection.prepare_threshold = None
    # A frozen process must not hold row locks for ever. Not a start-up option, which PgBouncer refuses.
    if has_no_timeout and is_pooled:
        record.info["begin"] = f"SET LOCAL {_IDLE_TIMEOUT}"
    elif has_no_timeout:
        connection.execute(f"SET {_IDLE_TIMEOUT}")
    connection.commit()
    return connection


def _driver(connection: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)


def begin_writing(connection: Connection) -> None:
    """On SQLite, takes the write lock at once: a reader that turns writer fails instead of waiting."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    elif setting := connection.info.get("begin"):
        connection.exec_driver_sql(setting)


class Database:
    def __init__(self, url: URL, *, durable: bool = True, connections: int = CONNECTIONS) -> None:
        self.url = url
        self.engine = make_engine(url, connections)
        self._durable = durable
        self._sync_queued = False
        self._synchronous: bool | None = None
        self.is_sqlite = url.get_backend_name() == "sqlite"
        # Each statement sees the latest commit either way, and this saves two round trips.
        self._read_engine = (
            self.engine if self.is_sqlite else self.engine.execution_options(isolation_level="AUTOCOMMIT")
        )
        self._pool = ThreadPoolExecutor(_SQLITE_READERS if self.is_sqlite else connections, "store")
        self._writer = ThreadPoolExecutor(1, "store-writer")
        # Writes may wait for a lock, so one connection is kept for reads, steps and the heartbeat.
        self._postgres_writes = asyncio.Semaphore(max(1, connections - 1))
        self._writer_connection: Connection | None = None
        self._queued: list[Job] = []
        self._queue_lock = threading.Lock()
        self._scrubber = Scrubber() if self.is_sqlite and durable else None
        if self._scrubber:
            event.listen(self.engine, "after_execute", notice_erasure)

    async def read(self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kw: P.kwargs) -> T:
        return await self._result(self._pool.submit(self._read, lambda c: query(c, *args, **kw)))

    async def write(self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kw: P.kwargs) -> T:
        """`query` runs again if another write in its batch fails, so it must have no other effects."""
        return await self._write(lambda connection: query(connection, *args, **kw), sync=self._durable)

    async def write_unsynced(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kw: P.kwargs
    ) -> T:
        """Skips SQLite's fsync: it survives a crash, but a power cut only once a `write` has followed."""
        return await self._write(lambda connection: query(connection, *args, **kw), sync=False)

    async def write_statement(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kw: P.kwargs
    ) -> T:
        """As `write_unsynced`, for one statement that is safe to repeat. PostgreSQL needs no BEGIN for it."""
        return await (self.write_unsynced if self.is_sqlite else self.read)(query, *args, **kw)

    async def _write(self, query: Callable[[Connection], T], *, sync: bool) -> T:
        def query_and_erased(connection: Connection) -> tuple[T, bool]:
            return query(connection), connection.info.pop("erased", False)

        job: Job = (query_and_erased, Future())
        job[1].set_running_or_notify_cancel()
        if self.is_sqlite:
            with self._queue_lock:
                self._queued.append(job)
                self._sync_queued |= sync
                if len(self._queued) == 1:
                    self._writer.submit(self._commit_queued)
        else:
            await self._postgres_writes.acquire()
            # Released with the thread, which goes on waiting even if the caller is cancelled.
            committing = asyncio.wrap_future(self._pool.submit(self._commit, [job], sync))
            committing.add_done_callback(lambda _: self._postgres_writes.release())
        result, erased = await self._result(job[1])
        if erased and not _scrub_later.get():
            await self.scrub()
        return cast(T, result)

    async def scrub(self) -> None:
        """Removes erased text from SQLite's files. What cannot be removed now is left to `keep_scrubbed`."""
        if not (scrubber := self._scrubber):
            return

        def attempt() -> bool:
            with self._connection(sync=True) as connection:
                return scrubber.scrub(_driver(connection))

        async def on_writer_thread() -> bool:
            return await asyncio.wrap_future(self._writer.submit(attempt))

        until_scrubbed = AsyncRetrying(
            retry=retry_if_not_result(bool), stop=stop_after_attempt(_SCRUB_ATTEMPTS), wait=wait_fixed(0.2)
        )
        try:
            with suppress(RetryError):
                await until_scrubbed(on_writer_thread)
        except (sqlite3.Error, DBAPIError) as error:
            log.warning("Erased text is still in the database's file; trying again later: %s", error)

    async def keep_scrubbed(self) -> None:
        while self._scrubber:
            await asyncio.sleep(_SCRUB_INTERVAL_SECONDS)
            await self.scrub()

    @asynccontextmanager
    async def scrubbing_once(self) -> AsyncIterator[None]:
        """Scrubs once at the end of the block, not after each deletion in it."""
        token = _scrub_later.set(True)
        try:
            yield
        finally:
            _scrub_later.reset(token)
        await self.scrub()

    async def prepare(self, work: Callable[[Engine], None]) -> None:
        await self._result(self._pool.submit(work, self.engine))

    async def close(self) -> None:
        for executor in (self._writer, self._pool):
            await asyncio.to_thread(partial(executor.shutdown, wait=True))
        if self._writer_connection:
            self._writer_connection.close()
        self.engine.dispose()

    @staticmethod
    async def _result(future: Future[T]) -> T:
        try:
            return await asyncio.wrap_future(future)
        except IntegrityError:
            raise
        except DBAPIError as error:
            raise StoreUnavailable.of(error) from error

    def _read(self, query: Callable[[Connection], T]) -> T:
        def attempt() -> T:
            with self._read_engine.connect() as connection:
                return query(connection)

        try:
            return attempt()
        except DBAPIError as error:  # A stale pooled connection is replaced once.
            if not error.connection_invalidated:
                raise
        return attempt()

    def _commit_queued(self) -> None:
        """SQLite has one writer, so the writes that queued up during a commit share the next one."""
        with self._queue_lock:
            jobs, self._queued = self._queued, []
            sync, self._sync_queued = self._sync_queued, False
        self._commit(jobs, sync)

    def _connection(self, sync: bool) -> AbstractContextManager[Connection]:
        if not self.is_sqlite:
            return self.engine.connect()
        # Only the writer's thread comes here, so it keeps one connection.
        self._writer_connection = self._writer_connection or self.engine.connect()
        if sync != self._synchronous:
            _driver(self._writer_connection).execute(f"PRAGMA synchronous={'FULL' if sync else 'NORMAL'}")
            self._synchronous = sync
        return nullcontext(self._writer_connection)

    def _commit(self, jobs: list[Job], sync: bool, *, may_reconnect: bool = True) -> None:
        results = None
        try:
            with self._connection(sync) as connection, connection.begin():
                begin_writing(connection)
                with collecting(connection):
                    returned = [query(connection) for query, _ in jobs]
                results = returned
        except Exception as error:
            # A connection that went stale before COMMIT changed nothing. Pinging each first costs more.
            stale = isinstance(error, DBAPIError) and error.connection_invalidated and results is None
            if stale and may_reconnect:
                self._commit(jobs, sync, may_reconnect=False)
            elif len(jobs) == 1:
                jobs[0][1].set_exception(error)
            else:
                for job in jobs:
                    self._commit([job], sync)
        else:
            for (_, future), result in zip(jobs, results, strict=True):
                future.set_result(result)
