"""What a search finds, and what the database file holds."""

from pathlib import Path

from django.db import connection

from tests.annotation.batches.working import url


def search(cast, who=None, **typed):
    return cast.client(who or cast.researcher).post(url(cast, "notes"), typed, follow=True)


def found(cast, who=None, **typed):
    return [each.note.key for each in search(cast, who, **typed).context["listed"]]


def database_bytes():
    if connection.vendor == "sqlite":
        path = Path(connection.settings_dict["NAME"])
        return b"".join(file.read_bytes() for file in path.parent.glob(f"{path.name}*")).lower()
    with connection.cursor() as cursor:
        cursor.execute("CHECKPOINT")
        cursor.execute(
            "SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class "
            "WHERE relkind IN ('r', 'i', 't') AND oid >= 16384"
        )
        return b"".join(row[0] for row in cursor.fetchall()).lower()
