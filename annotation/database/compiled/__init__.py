"""Reads and writes whose SQL is worked out once.

Django takes several times longer to build a query than the database takes to answer it. Only the
annotation cycle (save a draft, submit, take the next item) uses this, as it runs at every item.
"""

from annotation.database.compiled.reads import compiled_once
from annotation.database.compiled.writes import insert, update

__all__ = ["compiled_once", "insert", "update"]
