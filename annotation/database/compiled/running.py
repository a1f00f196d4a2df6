"""Running a statement that the database plans once a connection."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from django.db.backends.sqlite3.base import SQLiteCursorWrapper


def run(connection: Any, sql: str, values: Sequence[object]) -> list[Any]:
    """The rows that a statement gives."""
    connection.close_if_health_check_failed()
    connection.ensure_connection()
    if connection.vendor == "postgresql":
        cursor, sql = _kept_cursor(connection, sql), _with_places(sql, "${}")
    else:
        cursor = connection.connection.cursor(_SQLiteCursor)
    connection._prepare_cursor(cursor).execute(sql, values)
    with connection.wrap_database_errors:
        return list(cursor.fetchall())


def _kept_cursor(connection: Any, sql: str) -> Any:
    """Django's own cursor cannot prepare a statement. A cursor that is reused keeps its converters."""
    kept = vars(connection.connection).setdefault("kept_cursors", {})
    if sql not in kept:
        kept[sql] = connection.Database.RawCursor(connection.connection)
    return kept[sql]


class _SQLiteCursor(SQLiteCursorWrapper):
    def convert_query(self, query: str, *, param_names: Any = None) -> str:
        return _with_places(query, "?")


@cache
def _with_places(sql: str, place: str) -> str:
    return sql % tuple(place.format(number + 1) for number in range(sql.count("%s")))
