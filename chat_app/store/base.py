"""Helpers shared by all tables. Each table's module holds its queries, as functions of a connection."""

import json
import re
from collections.abc import Callable, Container
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import Connection, Executable, MetaData, Table

T = TypeVar("T")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


def upsert(
    connection: Connection,
    table: Table,
    rows: list[dict[str, Any]],
    *,
    keep: bool = False,
    fixed: Container[str] = (),
) -> None:
    """Inserts rows. Where the key exists it updates the columns given but not `fixed`; with `keep`, none."""
    if rows:
        changed = () if keep else tuple(name for name in rows[0] if name not in fixed)
        connection.execute(_upsert_statement(connection.dialect.name, table, changed), rows)


@cache
def _upsert_statement(dialect: str, table: Table, columns: tuple[str, ...]) -> Executable:
    statement = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    changes = {name: statement.excluded[name] for name in columns if not table.c[name].primary_key}
    key = list(table.primary_key)
    result: Executable = (
        statement.on_conflict_do_update(index_elements=key, set_=changes)
        if changes
        else statement.on_conflict_do_nothing(index_elements=key)
    )
    return result


_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def encode(value: Any) -> str:
    """ASCII-only JSON, because PostgreSQL rejects NUL and both databases reject lone surrogates."""
    return json.dumps(_adapter(type(value)).dump_python(value), default=str, separators=(",", ":"))


def decode(kind: type[T], text: str) -> T:
    value: T = _adapter(kind).validate_python(json.loads(text))
    return value


def replace_unstorable(
    connection: Connection, cursor: object, statement: str, values: Any, context: object, many: bool
) -> tuple[str, Any]:
    """A SQLAlchemy hook that replaces NUL and lone surrogates in every query's parameters.

    They become U+FFFD rather than being dropped, or an id containing one could match another row.
    """
    return statement, _sanitize(values)


def _sanitize(value: Any) -> Any:
    if isinstance(value, str):
        return value if value.isascii() and "\0" not in value else _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {name: _sanitize(each) for name, each in value.items()}
    return type(value)(map(_sanitize, value)) if type(value) in (tuple, list) else value


def storable(text: str) -> str:
    """Text that is safe in a text column: no NUL and no lone surrogates."""
    return text.replace("\0", "").encode(errors="replace").decode()
