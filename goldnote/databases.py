"""Reading and writing whole tables, the same way on SQLite and PostgreSQL."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Field, JSONField, Model, QuerySet
from django.db.utils import load_backend

from annotation.database.transactions import write

Row = Sequence[Any]
_Fields = Sequence["Field[Any, Any]"]
# This is small because a row can hold a note of a megabyte.
CHUNK = 200


@contextmanager
def _connected(configuration: dict[str, Any]) -> Iterator[BaseDatabaseWrapper]:
    alias = uuid.uuid4().hex
    complete = connections.configure_settings({DEFAULT_DB_ALIAS: configuration})[DEFAULT_DB_ALIAS]
    database = connections[alias] = load_backend(complete["ENGINE"]).DatabaseWrapper(complete, alias)
    try:
        yield database
    finally:
        database.close()
        del connections[alias]


def sqlite_file(path: Path) -> AbstractContextManager[BaseDatabaseWrapper]:
    """A connection to a scratch file. It skips syncing, as the file need not survive a power cut."""
    options = {"init_command": "PRAGMA synchronous=OFF"}
    return _connected({"ENGINE": "django.db.backends.sqlite3", "NAME": str(path), "OPTIONS": options})


@contextmanager
def snapshot() -> Iterator[BaseDatabaseWrapper]:
    """The database as it stands at the first read. It holds up no writer, however long it is kept."""
    live = connections[DEFAULT_DB_ALIAS]
    configuration = dict(live.settings_dict)
    if live.vendor == "sqlite":
        # Our usual connections take the write lock at the start of every transaction.
        configuration["OPTIONS"] = {"timeout": 60}
    with _connected(configuration) as database, transaction.atomic(database.alias):
        if database.vendor == "postgresql":
            with database.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        yield database


def read_rows(rows: QuerySet[Any], fields: _Fields) -> Iterator[Row]:
    return rows.order_by("pk").values_list(*(field.attname for field in fields)).iterator(CHUNK)


def insert_rows(
    database: BaseDatabaseWrapper, model: type[Model], fields: _Fields, rows: Sequence[Row]
) -> None:
    """Unlike `bulk_create`, it leaves timestamps as they are."""
    quote = database.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields)
    places = ", ".join([f"({', '.join(['%s'] * len(fields))})"] * len(rows))
    values = [
        _stored(database, field, value) for row in rows for field, value in zip(fields, row, strict=True)
    ]
    with database.cursor() as cursor:
        cursor.execute(f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES {places}", values)


@write()
def reserve_ids(model: type[Model], count: int) -> Sequence[int]:
    """Ascending ids that the database will give to no other row."""
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT nextval(pg_get_serial_sequence(%s, 'id')) FROM generate_series(1, %s) ORDER BY 1",
                [table, count],
            )
            return [pk for (pk,) in cursor.fetchall()]
    last = last_id(connection, table)
    set_last_id(connection, table, last + count)
    return range(last + 1, last + count + 1)


def last_id(database: BaseDatabaseWrapper, table: str) -> int:
    """The highest id that the table has given out, even if that row is gone."""
    with database.cursor() as cursor:
        if database.vendor == "postgresql":
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))", [table])
        else:
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        return cursor.fetchone()[0] or 0


def set_last_id(database: BaseDatabaseWrapper, table: str, last: int) -> None:
    with database.cursor() as cursor:
        if database.vendor == "postgresql":
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last])
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last])


def _stored(database: BaseDatabaseWrapper, field: "Field[Any, Any]", value: Any) -> Any:
    if value is None and isinstance(field, JSONField) and not field.null:
        return field.get_db_prep_value(None, database)
    return field.get_db_prep_save(value, database)
