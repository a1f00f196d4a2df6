"""The data folder, GOLDNOTE_HOME. Settings use this module, so it must not use them."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.core.files import locks
from platformdirs import user_data_path

from annotation.database.locking import locked
from annotation.errors import UserError

DATABASE_FILE = "goldnote.sqlite3"
POSTGRESQL_MARK = "uses-postgresql"
# Names the backup of what a restore replaced, until its erasures and accounts have been carried over.
UNFINISHED_RESTORE = "unfinished-restore"
_DEMO_MARK = "synthetic-demo"
_USE_LOCK = "in-use.lock"


def find() -> Path:
    return Path(os.environ.get("GOLDNOTE_HOME") or user_data_path("goldnote", False)).expanduser().resolve()


def make_private(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = folder.stat().st_mode
    # A sticky folder, or another user's, is shared on purpose, so its permissions are left as they are.
    if mode & 0o077 and not mode & stat.S_ISVTX:
        with suppress(PermissionError):
            folder.chmod(0o700)


def is_demo(folder: Path) -> bool:
    return (folder / _DEMO_MARK).exists()


def enter_demo() -> None:
    """Point this process and its children at the demo's own subfolder."""
    folder = find()
    if not is_demo(folder):
        make_private(folder)
        folder = folder / "demo"
        # The demo lets a link stand in for a password, which must never apply to real notes.
        if (folder / "secret_key").exists() and not is_demo(folder):
            raise SystemExit(f"{folder} holds other data. Set GOLDNOTE_HOME to another folder for the demo.")
        make_private(folder)
        (folder / _DEMO_MARK).touch()
    os.environ["GOLDNOTE_HOME"] = str(folder)


@contextmanager
def in_use(folder: Path) -> Iterator[None]:
    """The server and every command hold this shared lock, so that `exclusive_use` can detect them."""
    with (folder / _USE_LOCK).open("a+b") as file:
        locks.lock(file, locks.LOCK_SH)
        yield


@contextmanager
def exclusive_use(folder: Path) -> Iterator[None]:
    """Hold this while replacing the database, or whatever anyone saved meanwhile would be lost."""
    with (folder / _USE_LOCK).open("a+b") as file:
        if not locks.lock(file, locks.LOCK_EX | locks.LOCK_NB):
            raise UserError(
                "Goldnote is running on this data folder. Stop the server, its workers and any other "
                "command first. Nothing was changed."
            )
        yield


def secret_key(folder: Path) -> str:
    path = folder / "secret_key"
    if not path.exists():
        with locked(folder / "secret_key.lock"):
            if not path.exists():
                draft = path.with_suffix(".new")
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_urlsafe(50))
                draft.replace(path)
    return path.read_text().strip()
