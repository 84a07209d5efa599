from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event, text

from chat_app.desk.config import Config
from chat_app.store.database import StoreUnavailable, database_url, make_engine
from chat_app.store.schema import all_tables, migrate
from chat_app.store.search_index import FULL_TEXT_INDEX


@pytest.fixture
def engine(home):
    made = make_engine(database_url(Config().database_url, home))
    yield made
    made.dispose()


def test_the_migrations_build_exactly_the_declared_tables(engine):
    migrate(engine)
    with engine.connect() as connection:
        declarable = {"include_name": lambda name, *_: not (name or "").startswith(FULL_TEXT_INDEX)}
        assert compare_metadata(MigrationContext.configure(connection, opts=declarable), all_tables()) == []


def test_migrating_does_not_depend_on_cursors_being_garbage_collected(engine):
    kept = []  # As a logged traceback keeps them.
    event.listen(engine, "after_cursor_execute", lambda _connection, cursor, *_: kept.append(cursor))
    migrate(engine)
    with engine.connect() as connection:
        assert connection.scalar(text("SELECT count(*) FROM alembic_version")) == 1


def test_several_may_migrate_at_once(engine):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(migrate, [engine] * 4))
    with engine.connect() as connection:
        assert connection.scalar(text("SELECT count(*) FROM alembic_version")) == 1


def test_a_newer_releases_database_is_left_alone(engine):
    migrate(engine)
    with engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StoreUnavailable, match="newer"):
        migrate(engine)


def test_an_address_that_is_not_postgresqls_is_refused_without_repeating_it(home):
    with pytest.raises(StoreUnavailable, match=r"^Its address should look like"):
        database_url("mysql://root:hunter2@db/x", home)
