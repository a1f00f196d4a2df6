"""Refusing a database that is not this data folder's, or cannot hold notes, before anything is written."""

import sqlite3
from contextlib import closing, suppress

from django.conf import settings
from django.db import OperationalError, connection

from annotation.errors import UserError
from goldnote import home

_SIGNS_OF_DATA = ("auth_user", "annotation_project")


def require_right_database(*, is_moving: bool = False) -> None:
    """DATABASE_URL is easily forgotten in a second shell or in cron, or set before the data has moved."""
    mark = settings.HOME / home.POSTGRESQL_MARK
    if connection.vendor == "sqlite":
        if mark.exists():
            raise UserError(
                "This data folder's database is PostgreSQL: set DATABASE_URL. To use a SQLite file here "
                f"instead, without the work that is in PostgreSQL, delete {mark}."
            )
        return
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise UserError(f"The database cannot be used: {error}") from None
    if holds_data():
        return
    _require_fit_for_notes()
    if not is_moving and not mark.exists() and _sqlite_file_holds_data():
        raise UserError(
            "This data folder's work is in SQLite, and the database at DATABASE_URL is empty. "
            "Run `goldnote move_to_postgresql` first, or unset DATABASE_URL."
        )


def remember_database() -> None:
    if connection.vendor == "postgresql":
        (settings.HOME / home.POSTGRESQL_MARK).touch()


def holds_data() -> bool:
    with connection.cursor() as cursor:
        for table in set(_SIGNS_OF_DATA).intersection(connection.introspection.table_names()):
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                return True
    return False


def _sqlite_file_holds_data() -> bool:
    address = f"{(settings.HOME / home.DATABASE_FILE).as_uri()}?mode=ro"
    # There may be no file, or no tables in it.
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(address, uri=True)) as file:
        return any(file.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone() for table in _SIGNS_OF_DATA)
    return False


def _require_fit_for_notes() -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT current_setting('server_encoding'), has_schema_privilege(current_schema(), 'CREATE')"
        )
        encoding, may_create = cursor.fetchone()
    # Other encodings refuse some characters, or count bytes where our offsets count code points.
    if encoding != "UTF8":
        raise UserError(
            f"The database at DATABASE_URL is in {encoding}. "
            "Create one with ENCODING 'UTF8' TEMPLATE template0."
        )
    if not may_create:
        raise UserError("The role in DATABASE_URL may not create tables. Make it the database's owner.")
