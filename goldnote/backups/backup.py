"""A backup is one ZIP: the stored files, and the database as a SQLite file on either stack."""

import os
import shutil
import sqlite3
import time
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone

from annotation.erasure.attempts import removals, until_no_erasure
from annotation.erasure.scratch import partial_file, scratch_folder
from annotation.errors import UserError
from annotation.formats.limits import size
from annotation.models import Job
from goldnote.accounts.two_step_keys import encrypt_plain_keys
from goldnote.backups.database_copy import copy_rows, make_tables
from goldnote.databases import snapshot, sqlite_file

DATABASE_ENTRY = "database.sqlite3"
FILES_PREFIX = "files/"
# These hold uploads and downloads, which are copies of notes that are kept for only a day.
_SHORT_LIVED = ("transfers", "archives")
_DAY_SECONDS = 24 * 3600


def backup_path(occasion: str) -> Path:
    folder: Path = settings.BACKUP_FOLDER
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"The backup folder {folder} cannot be made: {error.strerror}.") from None
    return folder / f"goldnote-{occasion}-{timezone.now():%Y%m%d-%H%M%S}.zip"


def save_backup(path: Path) -> Path:
    """People can work meanwhile. The file appears only once it is whole."""
    _require_room()
    try:
        with partial_file(path) as partial:
            for _ in until_no_erasure(removals()):
                _write_backup(partial)
    except OSError as error:
        raise UserError(f"The backup could not be written to {path}: {error.strerror}.") from error
    return path


def _write_backup(path: Path) -> None:
    with (
        scratch_folder() as scratch,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as backup,
    ):
        _copy_database(scratch / DATABASE_ENTRY)
        backup.write(scratch / DATABASE_ENTRY, DATABASE_ENTRY)
        # Files are copied after the database, so that every file that it names exists.
        for name in stored_files():
            with (
                suppress(FileNotFoundError),
                default_storage.open(name) as file,
                backup.open(FILES_PREFIX + name, "w", force_zip64=True) as entry,
            ):
                shutil.copyfileobj(file, entry)
    with path.open("ab") as written:
        os.fsync(written.fileno())


def save_daily_backup() -> Path | None:
    """Takes a backup if the last is a day old, and keeps the newest few."""
    earlier = sorted(settings.BACKUP_FOLDER.glob("goldnote-daily-*.zip"))
    if not settings.DAILY_BACKUPS or (earlier and time.time() - earlier[-1].stat().st_mtime < _DAY_SECONDS):
        return None
    path = save_backup(backup_path("daily"))
    for old in [*earlier, path][: -settings.DAILY_BACKUPS]:
        old.unlink()
    return path


def last_backup_at() -> datetime | None:
    times = [path.stat().st_mtime for path in settings.BACKUP_FOLDER.glob("goldnote-*.zip")]
    return datetime.fromtimestamp(max(times), UTC) if times else None


def stored_files(folder: str = "") -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (folder + name for name in files)
        for name in folders:
            if folder or name not in _SHORT_LIVED:
                yield from stored_files(f"{folder}{name}/")


def _copy_database(path: Path) -> None:
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=60)) as live:
            # Unlike a copy of the pages, this leaves behind the deleted rows that linger in them.
            live.execute("VACUUM INTO ?", [str(path)])
    else:
        with snapshot() as source, sqlite_file(path) as target:
            make_tables(source, target)
            copy_rows(source, target)
    with sqlite_file(path) as copy, copy.cursor() as cursor:
        cursor.execute("PRAGMA journal_mode=DELETE")
        cursor.execute("PRAGMA secure_delete=ON")
        # A session's key would let whoever finds a backup into the live server.
        cursor.execute("DELETE FROM django_session")
        # A backup that is taken before an upgrade may hold keys that are not encrypted yet.
        encrypt_plain_keys(Authenticator.objects.using(copy.alias))
        # Until a scrub has ended, the index holds the words of erased notes.
        # The default manager filters on a column that an older database lacks.
        scrubs = Job.with_chunks.using(copy.alias).filter(kind__in=["scrub", "delete_project"])
        if scrubs.exclude(state=Job.State.DONE).exists():
            cursor.execute("INSERT INTO note_search(note_search) VALUES ('optimize')")


def _require_room() -> None:
    """A backup must not fill the disk, which would stop people from saving their work."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        else:
            cursor.execute("SELECT pg_database_size(current_database())")
        needed = 2 * cursor.fetchone()[0]
    if shutil.disk_usage(settings.HOME).free < needed:
        raise UserError(f"A backup needs {size(needed)} free on the disk that holds {settings.HOME}.")
