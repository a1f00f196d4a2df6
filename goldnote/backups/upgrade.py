"""Making the database on first use, and bringing it up to date after an upgrade."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from annotation.database.locking import locked
from annotation.erasure.scratch import delete_leftovers
from annotation.errors import UserError
from goldnote import home
from goldnote.backups.backup import backup_path, save_backup
from goldnote.backups.database_copy import applied_migrations
from goldnote.database_check import remember_database, require_right_database

logger = logging.getLogger(__name__)

_UNFINISHED = "unfinished-upgrade"
# Any number will do, so long as every Goldnote uses the same.
_SET_UP_LOCK = 0x601D

_REFUSAL = "The audit log is append-only"
# Made here and not in a migration, because SQLite drops a table's triggers whenever a migration alters it.
_AUDIT_GUARDS = {
    "sqlite": [
        f"CREATE TRIGGER IF NOT EXISTS audit_refuses_{change} BEFORE {change} ON annotation_auditentry "
        f"BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
        for change in ("update", "delete")
    ],
    "postgresql": [
        f"""DO $$ BEGIN IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgname = 'audit_refuses_change') THEN
            CREATE OR REPLACE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN RAISE integrity_constraint_violation USING MESSAGE = ''{_REFUSAL}''; END';
            CREATE TRIGGER audit_refuses_change BEFORE UPDATE OR DELETE OR TRUNCATE ON annotation_auditentry
                EXECUTE FUNCTION refuse_change();
        END IF; END $$"""
    ],
}


def prepare_database() -> None:
    try:
        require_right_database()
        if (mark := settings.HOME / home.UNFINISHED_RESTORE).exists():
            raise UserError(
                "A restore was cut short, so erased patients and old passwords may be back. "
                f"Run it again, or go back with: goldnote restore {mark.read_text('utf-8')} --replace"
            )
        with one_at_a_time():
            upgrade(back_up=True)
        remember_database()
    except UserError as error:
        raise SystemExit(str(error)) from None
    except OperationalError as error:
        raise SystemExit(f"The database cannot be used: {error}") from None
    except DatabaseError as error:
        if not is_damage(error):
            raise
        raise SystemExit(
            f"The database is damaged. Bring back a backup from {settings.BACKUP_FOLDER} with: "
            "goldnote restore FILE --replace"
        ) from None


def is_damage(error: DatabaseError) -> bool:
    return getattr(error.__cause__, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def upgrade(*, back_up: bool) -> None:
    applied = applied_migrations(connection)
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        # A first set-up that was cut short has nothing to back up.
        if back_up and {"annotation", "sessions"} <= {app for app, _ in applied}:
            _migrate_after(_backup_before_upgrade())
        else:
            call_command("migrate", verbosity=0, skip_checks=True)
    (settings.HOME / _UNFINISHED).unlink(missing_ok=True)
    with connection.cursor() as cursor:
        for statement in _AUDIT_GUARDS[connection.vendor]:
            cursor.execute(statement)


def _backup_before_upgrade() -> Path:
    """A failing upgrade is tried at every restart. Its backup is reused until somebody does more work."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT max(id) FROM annotation_auditentry")
        last_action = str(cursor.fetchone()[0])
    mark = settings.HOME / _UNFINISHED
    seen, _, name = (mark.read_text() if mark.exists() else "").partition(" ")
    path: Path = settings.BACKUP_FOLDER / name
    if seen != last_action or not path.is_file():
        delete_leftovers()
        path = save_backup(backup_path("before-upgrade"))
        mark.write_text(f"{last_action} {path.name}")
    return path


def _migrate_after(backup: Path) -> None:
    print(f"Upgrading the database. It was first backed up to {backup}", file=sys.stderr)
    try:
        call_command("migrate", verbosity=0, skip_checks=True)
    except Exception as error:
        # The database's own message can quote a row.
        logger.exception("The upgrade failed")
        raise UserError(
            f"The upgrade failed ({type(error).__name__}), and is tried again at each start. To go back, "
            f"restore {backup} with the earlier version of Goldnote, into an empty data folder and database."
        ) from None


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Commands and containers that start together take turns."""
    if connection.vendor == "sqlite":
        with locked(settings.HOME / "set-up.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_SET_UP_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_SET_UP_LOCK])
