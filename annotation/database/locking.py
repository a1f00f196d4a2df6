from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.files import locks


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """One thread of one process at a time. The system lets go of the lock if its holder dies."""
    with path.open("ab", buffering=0) as file:
        locks.lock(file, locks.LOCK_EX)
        try:
            yield
        finally:
            locks.unlock(file)
