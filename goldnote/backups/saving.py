"""A backup is one ZIP: the stored files, and the database as a SQLite file on either stack."""

import os
import shutil
import sqlite3
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone

from annotation.errors import UserError
from annotation.formats.limits import size
from goldnote.backups.copying import copy_rows, make_tables
from goldnote.databases import snapshot, sqlite_file

DATABASE_ENTRY = "database.sqlite3"
FILES_PREFIX = "files/"
# Uploads and downloads: copies of notes, kept for a day.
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
    partial = path.with_name(f"{path.name}.partial")
    try:
        partial.touch(mode=0o600)
        with (
            tempfile.TemporaryDirectory() as scratch,
            zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as backup,
        ):
            database = Path(scratch, DATABASE_ENTRY)
            _copy_database(database)
            backup.write(database, DATABASE_ENTRY)
            # After the database, so that every file that it names has been written.
            for name in stored_files():
                with (
                    suppress(FileNotFoundError),
                    default_storage.open(name) as file,
                    backup.open(FILES_PREFIX + name, "w", force_zip64=True) as entry,
                ):
                    shutil.copyfileobj(file, entry)
        with partial.open("ab") as written:
            os.fsync(written.fileno())
        return partial.replace(path)
    except OSError as error:
        raise UserError(f"The backup could not be written to {path}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def save_daily_backup() -> Path | None:
    """Takes one if the last is a day old, and keeps the newest few."""
    earlier = sorted(settings.BACKUP_FOLDER.glob("goldnote-daily-*.zip"))
    if not settings.DAILY_BACKUPS or (earlier and time.time() - earlier[-1].stat().st_mtime < _DAY_SECONDS):
        return None
    path = save_backup(backup_path("daily"))
    for old in [*[*earlier, path][: -settings.DAILY_BACKUPS], *path.parent.glob("goldnote-daily-*.partial")]:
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
        copy_sqlite(Path(connection.settings_dict["NAME"]), path)
    else:
        with snapshot() as source, sqlite_file(path) as target:
            make_tables(source, target)
            copy_rows(source, target)
    with closing(sqlite3.connect(path)) as copy:
        # A session's key would let whoever finds a backup into the live server.
        copy.executescript("PRAGMA journal_mode=DELETE; PRAGMA secure_delete=ON; DELETE FROM django_session")


def copy_sqlite(source: Path, target: Path) -> None:
    with (
        closing(sqlite3.connect(source, timeout=60)) as old,
        closing(sqlite3.connect(target, timeout=60)) as new,
    ):
        old.backup(new)


def _require_room() -> None:
    """A backup must not be what fills the disk under people's work."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        else:
            cursor.execute("SELECT pg_database_size(current_database())")
        needed = 2 * cursor.fetchone()[0]
    if shutil.disk_usage(settings.HOME).free < needed:
        raise UserError(f"A backup needs {size(needed)} free on the disk that holds {settings.HOME}.")
