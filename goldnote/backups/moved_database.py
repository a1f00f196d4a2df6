"""The SQLite file that `move_to_postgresql` leaves behind, which an erasure cannot rewrite."""

import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime

from django.conf import settings
from django.db import connection
from django.dispatch import receiver

from annotation.models import AuditEntry
from annotation.signals import scrubbing
from goldnote import home


@receiver(scrubbing)
def delete_moved_database(**_: object) -> None:
    """The file is kept unless its last audit row is in PostgreSQL, as it may hold work that never moved."""
    path = settings.HOME / home.DATABASE_FILE
    if connection.vendor == "sqlite" or not path.exists():
        return
    last = None
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path)) as file:
        last = file.execute("SELECT at, action FROM annotation_auditentry ORDER BY id DESC").fetchone()
    if last and AuditEntry.objects.filter(
        at=datetime.fromisoformat(last[0]).replace(tzinfo=UTC), action=last[1]
    ):
        path.unlink()
