from collections.abc import Sequence
from typing import Any


def run(connection: Any, sql: str, values: Sequence[object]) -> list[Any]:
    """The rows that a statement gives. The database plans it once a connection."""
    if connection.vendor != "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(sql, values)
            return list(cursor.fetchall())
    connection.close_if_health_check_failed()
    connection.ensure_connection()
    # Django's own cursor writes the values into the SQL, so that it cannot be prepared. And one that
    # runs the same statement again keeps its converters.
    kept = vars(connection.connection).setdefault("kept_cursors", {})
    if sql not in kept:
        numbered = sql % tuple(f"${place + 1}" for place in range(len(values)))
        kept[sql] = connection.Database.RawCursor(connection.connection), numbered
    cursor, numbered = kept[sql]
    connection._prepare_cursor(cursor).execute(numbered, values)
    return list(cursor.fetchall())
