"""Scratch files hold patient text. Each has an owner, so that those of a killed process can be deleted.

An owner has a folder in tmp/, and holds a lock on a file in it. The system lets go of the lock if it dies.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.core.files import locks

from annotation.database.locking import locked

_OWNER = "owner.lock"
# Holds the path of the owner's unfinished file, which is outside the folder.
_PARTIAL = "partial-path"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with ExitStack() as held:
        with _no_sweeping():
            folder = Path(tempfile.mkdtemp(dir=settings.TEMPORARY_FOLDER))
            held.callback(lambda: _remove(_partial_of(folder), folder))
            locks.lock(held.enter_context((folder / _OWNER).open("ab")), locks.LOCK_EX)
        yield folder


@contextmanager
def partial_file(path: Path) -> Iterator[Path]:
    """Gives the file to write, which becomes `path` only if the block ends well."""
    partial = path.with_name(f"{path.name}.partial").absolute()
    with scratch_folder() as folder:
        with _no_sweeping():
            (folder / _PARTIAL).write_bytes(os.fsencode(partial))
            partial.touch(mode=0o600)
        yield partial
        partial.replace(path)


def delete_leftovers() -> None:
    with _no_sweeping():
        entries = list(settings.TEMPORARY_FOLDER.iterdir())
        owned = [entry for entry in entries if _is_owned(entry)]
        in_use = {_partial_of(folder) for folder in owned}
        abandoned = set(entries).difference(owned)
        partials = {*settings.BACKUP_FOLDER.glob("*.zip.partial"), *map(_partial_of, abandoned)} - in_use
        _remove(*partials, *abandoned)


def _no_sweeping() -> AbstractContextManager[None]:
    return locked(settings.HOME / "scratch.lock")


def _is_owned(entry: Path) -> bool:
    try:
        with (entry / _OWNER).open("r+b") as file:
            return not locks.lock(file, locks.LOCK_EX | locks.LOCK_NB)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except PermissionError:
        # Another user's command made it.
        return True


def _partial_of(folder: Path) -> Path | None:
    with suppress(OSError):
        if written := (folder / _PARTIAL).read_bytes():
            return Path(os.fsdecode(written))
    return None


def _remove(*paths: Path | None) -> None:
    """Windows cannot delete a file that is still open. The next sweep tries again."""
    for path in filter(None, paths):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            with suppress(OSError):
                path.unlink()
