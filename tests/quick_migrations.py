"""Makes an empty database quickly, by replaying the SQL that Alembic ran for the first one."""

from alembic.command import upgrade
from sqlalchemy import event, inspect

_statements_by_dialect = {}


def replaying_upgrade(config, revision):
    """Stands in for `alembic.command.upgrade`. A database that already has tables gets the real one."""
    connection = config.attributes["connection"]
    if revision != "head" or inspect(connection).get_table_names():
        upgrade(config, revision)
    elif statements := _statements_by_dialect.get(connection.dialect.name):
        for statement, parameters in statements:
            connection.exec_driver_sql(statement, parameters)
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
