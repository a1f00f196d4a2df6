"""Making the database on first use, and bringing it up to date after an upgrade."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from goldnote import home

# Any number will do, so long as every Goldnote uses the same.
_SET_UP_LOCK = 0x601D


def prepare_database() -> None:
    try:
        with one_at_a_time():
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0, skip_checks=True)
    except OperationalError as error:
        raise SystemExit(f"The database cannot be used: {error}") from None


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Commands and containers that start together take turns."""
    if connection.vendor == "sqlite":
        with home.locked(settings.HOME / "set-up.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_SET_UP_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_SET_UP_LOCK])
