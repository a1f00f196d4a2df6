from collections.abc import Sequence
from typing import Any


def run(connection: Any, sql: str, values: Sequence[object]) -> list[Any]:
    """The rows that a statement gives. The database plans it once a connection."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # Django's own cursor writes the values into the SQL, so that it cannot be prepared.
            cursor.cursor = connection.Database.Cursor(connection.connection)
        cursor.execute(sql, values)
        return list(cursor.fetchall())
