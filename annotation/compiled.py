"""Reads whose SQL is worked out once.

Django takes several times longer to build a query than the database takes to answer it, and annotators
make the same dozen reads at every edit. Only those use this.
"""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import QuerySet

_Arguments = ParamSpec("_Arguments")
_Row = TypeVar("_Row")

# Unlikely numbers, which fit any integer column, hold the ids' places while the SQL is built.
_FIRST_STAND_IN = 2_147_400_001
_MOST_IDS = 4


def compiled_once(build: Callable[_Arguments, QuerySet[Any, _Row]]) -> Callable[_Arguments, list[_Row]]:
    """Positional arguments are ids, which `build` may only pass to filters. Keywords choose its shape.

    It must depend on nothing else, such as the time. Every call still reads the database.
    """

    @cache
    def compile_for(vendor: str, count: int, **shape: Any) -> _Compiled:
        stand_ins = range(_FIRST_STAND_IN, _FIRST_STAND_IN + count)
        return _Compiled(build(*stand_ins, **shape), stand_ins)

    @wraps(build)
    def read(*ids: _Arguments.args, **shape: _Arguments.kwargs) -> list[_Row]:
        if len(ids) > _MOST_IDS or not ids or not all(type(pk) is int and abs(pk) < 2**63 for pk in ids):
            return list(build(*ids, **shape))
        keywords: dict[str, Any] = shape
        return compile_for(connections[DEFAULT_DB_ALIAS].vendor, len(ids), **keywords).read(ids)

    return read


class _Compiled:
    def __init__(self, rows: Any, stand_ins: range) -> None:
        self.rows, self.places = rows, {stand_in: place for place, stand_in in enumerate(stand_ins)}
        self.compiler = rows.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.values = self.compiler.as_sql()
        if not self.places.keys() <= set(self.values):
            raise ValueError("A compiled query must use each of its ids as it is.")

    def read(self, ids: Sequence[object]) -> list[Any]:
        """Django's own code runs the SQL and makes the rows, from copies, as threads share this object."""
        values = [ids[self.places[value]] if value in self.places else value for value in self.values]
        compiler, query = copy(self.compiler), copy(self.rows.query)
        compiler.connection = connections[DEFAULT_DB_ALIAS]
        compiler.as_sql = lambda: (self.sql, values)
        query.get_compiler = lambda *_, **__: compiler
        rows: Any = QuerySet(self.rows.model, query)
        rows._fields = self.rows._fields
        return list(self.rows._iterable_class(rows))
