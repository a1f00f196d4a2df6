"""Saving one row of a model that has no `save` of its own, and no signal receivers."""

from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model

from annotation.database.compiled.running import run

_Row = TypeVar("_Row", bound=Model)
_Statement = tuple[str, list[Any]]


def insert(row: _Row) -> _Row:
    """As `row.save()` does for a new row."""
    connection = connections[DEFAULT_DB_ALIAS]
    sql, fields = _inserting(type(row))
    values = [field.get_db_prep_save(field.pre_save(row, True), connection) for field in fields]
    [(row.pk,)] = run(connection, sql, values)
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


def update(row: Model, names: Iterable[str], **only_if: int) -> bool:
    """As `row.save(update_fields=names)`. `only_if` gives values that the stored row must still have."""
    connection = connections[DEFAULT_DB_ALIAS]
    sql, fields = _updating(type(row), tuple(names), tuple(only_if))
    values = [field.get_db_prep_save(field.pre_save(row, False), connection) for field in fields]
    return bool(run(connection, sql, [*values, row.pk, *only_if.values()]))


@cache
def _inserting(model: Any) -> _Statement:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns, values = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    return f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES ({values}) RETURNING "id"', fields


@cache
def _updating(model: Any, names: tuple[str, ...], conditions: tuple[str, ...]) -> _Statement:
    fields = [model._meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    where = " AND ".join(f'"{model._meta.get_field(name).column}" = %s' for name in ("id", *conditions))
    return f'UPDATE "{model._meta.db_table}" SET {changes} WHERE {where} RETURNING "id"', fields
