"""The transaction that every write uses."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from django.db import connection, transaction

# SQLite takes one writer at a time and makes the others poll. Queueing here is fairer and faster.
_one_writer = threading.RLock()


@contextmanager
def write() -> Iterator[None]:
    """Use as `with write():` or `@write()`. Keep it short: on SQLite annotators wait for it."""
    with _one_writer if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        yield
