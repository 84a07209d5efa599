"""Each test has a new database. These spare it the migrations and SQL compilation that earlier tests did."""

from functools import partial

from alembic.command import upgrade
from sqlalchemy import create_engine, event, inspect

_statements_by_dialect = {}


class _SharedCompiledCache(dict):
    """SQLAlchemy's keys start with an engine's own dialect object. Keyed by its name, engines can share."""

    def get(self, key, default=None):
        return super().get((key[0].name, *key[1:]), default)

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


create_engine_sharing_cache = partial(
    create_engine, execution_options={"compiled_cache": _SharedCompiledCache()}
)


def replaying_upgrade(config, revision):
    """`alembic.command.upgrade`, but an empty database replays the SQL that the first empty one ran."""
    connection = config.attributes["connection"]
    if revision != "head" or inspect(connection).get_table_names():
        upgrade(config, revision)
    elif statements := _statements_by_dialect.get(connection.dialect.name):
        for statement, parameters in statements:
            connection.exec_driver_sql(statement, parameters).close()  # One has a RETURNING clause.
    else:
        _statements_by_dialect[connection.dialect.name] = _recorded_upgrade(config, connection)


def _recorded_upgrade(config, connection):
    statements = []

    def record(_connection, _cursor, statement, parameters, *_):
        if not statement.lstrip().startswith(("SELECT", "PRAGMA")):
            statements.append((statement, parameters))

    event.listen(connection, "after_cursor_execute", record)
    upgrade(config, "head")
    event.remove(connection, "after_cursor_execute", record)
    return statements
