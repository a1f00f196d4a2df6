"""Bringing a backup back, and moving from SQLite to PostgreSQL."""

import sqlite3
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.core.exceptions import SuspiciousFileOperation
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.files.utils import validate_file_name
from django.db import DEFAULT_DB_ALIAS, DatabaseError, connection, connections, transaction
from django.db.models import Max
from django.utils import timezone

from annotation.erasure.scratch import partial_file
from annotation.errors import UserError
from annotation.jobs.running import run_job
from annotation.models import AuditEntry, Job, Transfer
from goldnote import home
from goldnote.accounts.two_step_keys import accounts_with_unreadable_keys
from goldnote.backups.backup import DATABASE_ENTRY, FILES_PREFIX, backup_path, save_backup, stored_files
from goldnote.backups.carry_over import carry_over
from goldnote.backups.database_copy import applied_migrations, copy_rows, make_tables
from goldnote.backups.history import History
from goldnote.backups.upgrade import is_damage, one_at_a_time, upgrade
from goldnote.database_check import holds_data, remember_database, require_right_database
from goldnote.databases import sqlite_file


def restore_backup(path: Path, *, replace: bool) -> list[str]:
    """Returns what to tell the operator."""
    unfinished = settings.HOME / home.UNFINISHED_RESTORE
    require_right_database()
    with (
        home.exclusive_use(settings.HOME),
        tempfile.TemporaryDirectory() as scratch,
        _opened(path) as backup,
        one_at_a_time(),
    ):
        database = Path(backup.extract(DATABASE_ENTRY, scratch))
        _check(database)
        is_damaged = _is_live_file_damaged()
        if (is_damaged or holds_data()) and not replace:
            raise UserError(
                "This Goldnote already has accounts or projects. Restore into an empty data folder and "
                "database, or add --replace, which backs up what is here and then replaces it."
            )
        set_aside = _set_live_file_aside() if is_damaged else None
        replaced = _back_up_live_data(unfinished)
        names = [
            name.removeprefix(FILES_PREFIX) for name in backup.namelist() if name.startswith(FILES_PREFIX)
        ]
        for name in names:
            with backup.open(FILES_PREFIX + name) as entry:
                default_storage.delete(name)
                default_storage.save(name, File(entry))
        _load(database)
        _delete_unknown_copies()
        if replaced:
            for name in set(stored_files()).difference(names):
                default_storage.delete(name)
            remarks = _carry_over_from(replaced, Path(scratch, "replaced"))
        else:
            remarks = [_may_have_come_back()]
        unfinished.unlink(missing_ok=True)
    for job in Job.objects.filter(kind="scrub", state=Job.State.WAITING):
        run_job(job.pk)
    if kept := replaced or set_aside:
        remarks.insert(0, f"What was here before is in {kept}.")
    if locked_out := accounts_with_unreadable_keys():
        remarks.append(
            "The backup's two-step keys need another secret key, so these accounts cannot sign in: "
            f"{', '.join(locked_out)}. Copy the file secret_key, or GOLDNOTE_SECRET_KEY, from the server "
            "that took the backup, or run: goldnote account NAME --remove-two-step"
        )
    return remarks


def _back_up_live_data(unfinished: Path) -> Path | None:
    """After a restore that was cut short, the latest data is in the backup that it took."""
    if unfinished.exists():
        replaced = Path(unfinished.read_text("utf-8"))
        if not replaced.is_file():
            raise UserError(
                f"The restore that was cut short needs {replaced}. Put it back, or delete {unfinished} to "
                "go on without the erasures and changes to accounts that it holds."
            )
        return replaced
    if not holds_data():
        return None
    replaced = save_backup(backup_path("before-restore"))
    with partial_file(unfinished) as mark:
        mark.write_text(str(replaced), "utf-8")
    return replaced


def _carry_over_from(replaced: Path, folder: Path) -> list[str]:
    with zipfile.ZipFile(replaced) as backup:
        database = Path(backup.extract(DATABASE_ENTRY, folder))
    with sqlite_file(database) as latest:
        return carry_over(History(latest))


def _may_have_come_back() -> str:
    last = AuditEntry.objects.aggregate(at=Max("at"))["at"]
    since = f"{timezone.localtime(last):%Y-%m-%d %H:%M %Z}" if last else "the backup"
    return (
        f"There was no live database to read, so nothing done after {since} is here, not even in the audit "
        "log. These may have come back: erased patients and notes, deleted projects, revoked API tokens, old "
        "passwords and two-step keys, used invitations, deactivated accounts and removed members. Repeat "
        "those changes before anyone starts work."
    )


def move_to_postgresql() -> None:
    """The stored files stay where they are, and the SQLite file is left as it was."""
    original = settings.HOME / home.DATABASE_FILE
    if connection.vendor != "postgresql":
        raise UserError("Set DATABASE_URL to the new, empty PostgreSQL database first.")
    if not original.exists():
        raise UserError(f"There is nothing to move: {original} does not exist. Check GOLDNOTE_HOME.")
    require_right_database(is_moving=True)
    with home.exclusive_use(settings.HOME), tempfile.TemporaryDirectory() as scratch, one_at_a_time():
        if holds_data():
            raise UserError("That PostgreSQL database already has accounts or projects. Use an empty one.")
        copy = Path(scratch, DATABASE_ENTRY)
        _copy_sqlite(original, copy)
        _check(copy)
        _load(copy)


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        backup = zipfile.ZipFile(path)
        is_whole = DATABASE_ENTRY in backup.namelist() and backup.testzip() is None
        for name in backup.namelist():
            validate_file_name(name, allow_relative_path=True)
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, SuspiciousFileOperation):
        is_whole = False
    if not is_whole:
        raise UserError(f"{path} is damaged, or is not a backup. A project's archive goes to import_project.")
    with backup:
        yield backup


def _check(database: Path) -> None:
    try:
        with sqlite_file(database) as source, source.cursor() as cursor:
            cursor.execute("PRAGMA quick_check")
            is_sound = cursor.fetchone() == ("ok",) and applied_migrations(source)
    except (DatabaseError, sqlite3.DatabaseError):
        is_sound = False
    if not is_sound:
        raise UserError("The database to be copied is damaged. Nothing was changed.")


def _is_live_file_damaged() -> bool:
    if connection.vendor != "sqlite":
        return False
    try:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA quick_check")
            return bool(cursor.fetchone() != ("ok",))
    except DatabaseError as error:
        if is_damage(error):
            return True
        raise


def _set_live_file_aside() -> Path:
    """A damaged database cannot be backed up, but may hold work that can still be salvaged."""
    connection.close()
    live = Path(connection.settings_dict["NAME"])
    folder = live.with_name(f"damaged-{timezone.now():%Y%m%d-%H%M%S}")
    folder.mkdir()
    for name in (f"{live.name}-wal", f"{live.name}-shm", live.name):
        with suppress(FileNotFoundError):
            live.with_name(name).rename(folder / name)
    return folder


def _delete_unknown_copies() -> None:
    """Uploads and exports made since the backup hold notes, and no row is left to say when they expire."""
    known = tuple(transfer.stored("") for transfer in Transfer.objects.all())
    for name in list(stored_files("transfers/")):
        if not name.startswith(known):
            default_storage.delete(name)


def _copy_sqlite(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target, timeout=60)) as new:
        old.backup(new)


def _load(database: Path) -> None:
    """Replace the live database in one transaction, then bring it up to date."""
    live = connections[DEFAULT_DB_ALIAS]
    if live.vendor == "sqlite":
        live.close()
        _copy_sqlite(database, Path(live.settings_dict["NAME"]))
    else:
        with sqlite_file(database) as source, transaction.atomic(), live.cursor() as cursor:
            for table in {*live.introspection.django_table_names(), "django_migrations"}:
                cursor.execute(f"DROP TABLE IF EXISTS {live.ops.quote_name(table)} CASCADE")
            make_tables(source, live)
            copy_rows(source, live)
    remember_database()
    upgrade(back_up=False)
