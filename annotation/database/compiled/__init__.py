"""Reads and writes whose SQL is worked out once.

Django takes several times longer to build a query than the database takes to answer it, and annotators
make the same two dozen at every item. Only those use this.
"""

from annotation.database.compiled.reads import compiled_once
from annotation.database.compiled.writes import insert, update

__all__ = ["compiled_once", "insert", "update"]
