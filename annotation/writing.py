"""The transaction that every write uses."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar

from django.db import connection, transaction

# SQLite takes one writer at a time and makes the others poll. Queueing here is fairer and faster.
_one_writer = threading.RLock()
_is_writing = ContextVar("is_writing", default=False)


@contextmanager
def write() -> Iterator[None]:
    """Use as `with write():` or `@write()`. Keep it short: on SQLite annotators wait for it.

    One inside another joins it, so catch an action's refusal only outside them all.
    """
    if _is_writing.get():
        yield
        return
    with _one_writer if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        outside = _is_writing.set(True)
        try:
            yield
        finally:
            _is_writing.reset(outside)
